"""Give the code that a merge broke to the fix agent, though the gate is green."""

import re
from collections.abc import Sequence

from bot.git.diff import FileChange, changed_paths
from bot.journal.events import FoldRepaired
from bot.journal.values import FoldFinding
from bot.proof.model import Finding
from bot.run.attempts import AttemptFailure
from bot.run.chunks import fix_until_accepted
from bot.run.context import Run
from bot.run.finish.proving import Prover
from bot.run.gate import gate
from bot.run.remarks import clipped
from bot.run.saving import save_work
from bot.run.stops import Halt

_LISTED = 30
_LONGEST_REMARK = 500
_QUOTED_NAME = re.compile(r"`(\w+)`")
_CAUSES = {
    "budget": "the budget is spent",
    "daily_budget": "the day's budget is spent",
    "checks": "the checks gave no verdict on its work",
    "config": "none is chosen",
    "bad_key": "its key was refused",
    "agent_unavailable": "it is unavailable",
    "agent_misconfigured": "it is set up wrongly",
}


def mend(run: Run, prover: Prover) -> tuple[str, str]:
    """The best green tree, which may be the head's, and why no agent went further.

    This never halts: with no budget or no agent, the green fold is still worth pushing.
    """
    before = best = run.head_tree
    said_of_best: list[str] = []

    def keys(tree: str) -> set[str]:
        return {finding.key for finding in prover.broken(tree)}

    def examine(tree: str) -> tuple[str, AttemptFailure | None]:
        nonlocal best, said_of_best
        if tree != before:
            if objection := prover.why_not_commit(before, tree) or gate(run, tree, None):
                return tree, objection
            # Fewer is not enough: a file that no longer parses has only that one finding.
            if keys(tree) <= keys(before) and len(keys(tree)) < len(keys(best)):
                best, said_of_best = tree, list(run.summaries)
        if not (broken := prover.broken(tree)):
            return tree, None
        what = "The gate passes, but the merge broke code that is sound on each side alone."
        return tree, AttemptFailure(what, listing(run, broken))

    remark = ""
    try:
        _, failure = fix_until_accepted(run, before, None, examine)
        if failure and failure.remark:
            remark = f"The agent says: {clipped(failure.remark, _LONGEST_REMARK)}"
    except Halt as halt:
        remark = why_no_agent(halt)
    run.summaries = said_of_best  # Later attempts are thrown away.
    return go_back(run, best), remark


def why_no_agent(halt: Halt) -> str:
    """Not the halt's own message, which says how to resume: this run will be done."""
    return f"No agent could work on it: {_CAUSES.get(halt.reason, 'it could not be started')}."


def go_back(run: Run, tree: str) -> str:
    """Check `tree` out, and save whatever else an agent has left."""
    if run.worktree.stage_all() != tree:
        save_work(run, "failed")
        run.worktree.checkout_tree(tree)
    return tree


def rewritten_by(run: Run, prover: Prover, mended: FoldRepaired, before: str) -> set[str]:
    """The keys of the hunks that are contested only because the mend reworded their broken lines.

    To call a function by its new name is what the agent was asked for, and the proof shows the new
    line as `foreign`. A mend that takes lines away, or rewords any other, is not excused.
    """
    trees = [prover.tree_of(commit) for commit in (before, mended.commit)]
    paths = {one.path for one in prover.changes(*trees) if _rewords_only(one, mended.hunks)}
    paths -= changed_paths(run.worktree.repo, mended.commit, run.head)
    earlier, now = (prover.prove(tree).failures for tree in trees)
    contested = {one.key for one in now if one.verdict == "contested" and one.path in paths}
    return contested - {one.key for one in earlier}


def _rewords_only(change: FileChange, broken: Sequence[FoldFinding]) -> bool:
    """Whether each line that it replaces was found broken, or has a name that a finding quotes."""
    here = [one for one in broken if one.path == change.old_path]
    numbers = {one.line for one in here}
    names = {name.encode() for one in here for name in _QUOTED_NAME.findall(one.reason)}
    spans = change.spans
    if not here or sum(s.new_end - s.new_start - (s.end - s.start) for s in spans) < 0:
        return False
    return bool(spans) and all(
        number in numbers or not names.isdisjoint(re.findall(rb"\w+", line))
        for span, lines in change.pieces()
        for number, line in enumerate(lines[: span.end - span.start], span.start + 1)
    )


def listing(run: Run, broken: Sequence[Finding]) -> str:
    lines = [f"{one.path}:{one.line}: {one.reason}" for one in broken[:_LISTED]]
    more = [f"… and {len(broken) - _LISTED} more"] if len(broken) > _LISTED else []
    return run.redact("\n".join(lines + more))
