"""Give the code that a merge broke to the fix agent, though the gate is green."""

from collections.abc import Sequence
from contextlib import suppress

from bot.git.commits import tree_of
from bot.git.diff import changed_paths
from bot.git.patches import edited_lines
from bot.journal.events import FoldRepaired
from bot.proof.model import Finding
from bot.run.attempts import AttemptFailure
from bot.run.chunks import fix_until_accepted
from bot.run.context import Run
from bot.run.finish.proving import Prover
from bot.run.gate import gate
from bot.run.saving import save_work
from bot.run.stops import Halt

_LISTED = 30


def mend(run: Run, prover: Prover) -> str:
    """The green tree with the least broken in it, which may be the head's. This never halts."""
    before = best = run.head_tree

    def examine(tree: str) -> tuple[str, AttemptFailure | None]:
        nonlocal best
        if tree != before:
            if objection := prover.why_not_commit(before, tree) or gate(run, tree, None):
                return tree, objection
            best = min(best, tree, key=lambda one: len(prover.broken(one)))
        if not (broken := prover.broken(tree)):
            return tree, None
        what = "The gate passes, but the merge broke code that is sound on each side alone."
        return tree, AttemptFailure(what, listing(run, broken))

    with suppress(Halt):  # With no budget or no agent, the green fold is still worth pushing.
        fix_until_accepted(run, before, None, examine)
    return go_back(run, best)


def go_back(run: Run, tree: str) -> str:
    """Check `tree` out, and save whatever else an agent has left."""
    if run.worktree.stage_all() != tree:
        save_work(run, "failed")
        run.worktree.checkout_tree(tree)
    return tree


def rewritten_by(run: Run, prover: Prover, mended: FoldRepaired, before: str) -> set[str]:
    """The keys of the hunks that are contested only because the mend reworded their broken lines.

    To call a function by its new name is what the agent was asked for, and the proof shows the new
    line as `foreign`. A mend that takes lines away, or edits another file, is not excused.
    """
    repo = run.worktree.repo
    edits = edited_lines(repo, before, mended.commit)
    paths = {path for path, removed, added in edits if len(added) >= len(removed)}
    paths &= {hunk.path for hunk in mended.hunks} - changed_paths(repo, mended.commit, run.head)
    earlier, now = (prover.prove(tree_of(repo, one)).failures for one in (before, mended.commit))
    contested = {one.key for one in now if one.verdict == "contested" and one.path in paths}
    return contested - {one.key for one in earlier}


def listing(run: Run, broken: Sequence[Finding]) -> str:
    lines = [f"{one.path}:{one.line}: {one.reason}" for one in broken[:_LISTED]]
    more = [f"… and {len(broken) - _LISTED} more"] if len(broken) > _LISTED else []
    return run.redact("\n".join(lines + more))
