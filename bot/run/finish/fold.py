"""One merge into the branch, from its first conflict to its reconciliation."""

from bot.git.commits import is_ancestor
from bot.git.history import folded_commits
from bot.git.merge import merge_bases
from bot.journal.events import FoldRepaired, FoldStarted, MergeCommitted, MergeReconciled
from bot.journal.state import Fold
from bot.journal.values import FoldSource
from bot.proof.model import CommitSummary
from bot.run import commit_messages, prompts
from bot.run.attempts import AttemptFailure, allowed_attempts, try_attempts
from bot.run.branch import require_supported
from bot.run.call_outs.signs import call_out_fold
from bot.run.clones import require_history
from bot.run.context import Run
from bot.run.filters import refuse_filtered_fold
from bot.run.finish.proving import Prover
from bot.run.finish.repair import FoldRepair
from bot.run.stages import run_agent


def fold(run: Run, source: FoldSource, theirs: str) -> None:
    run.journal.raise_if_stopped()
    require_history(run, theirs)
    require_supported(run, theirs)
    run.record(FoldStarted(source=source, theirs=theirs))
    continue_fold(run)


def continue_fold(run: Run) -> None:
    """Each step ends in a commit and an event, so a resume starts at the first one missing."""
    merging, repo = run.state.fold, run.worktree.repo
    assert merging
    run.adopt_main(_main_in(run, merging))
    prover = Prover(run, merging)
    folded = tuple(
        CommitSummary(commit, run.redact(subject))
        for commit, subject in folded_commits(repo, merging.ours, merging.theirs)
    )
    if not merging.merge and not is_ancestor(repo, merging.theirs, merging.ours):
        _merge(run, merging, prover, folded)
        refuse_filtered_fold(run, merging)  # Before any of its hunks is quoted in the journal.
    hunks = FoldRepair(run, merging, prover).repair_all()
    refuse_filtered_fold(run, merging)
    call_out_fold(run, merging)
    commits: list[Fold | FoldRepaired] = [merging, *merging.repairs]
    run.record(
        MergeReconciled(
            source=merging.source,
            theirs=merging.theirs,
            merge=merging.merge,
            folded=folded,
            conflicts=merging.conflicts,
            counts=merging.counts or dict(prover.prove(merging.ours).counts),
            hunks=hunks,
            unchecked=prover.unchecked(run.head_tree),
            summaries=tuple(one.summary for one in commits if one.summary),
        )
    )


def _main_in(run: Run, merging: Fold) -> str:
    """The commit of main whose config judges the fold. Someone's push may bring a newer one too."""
    if merging.source == "main":
        return merging.theirs
    repo = run.worktree.repo
    [bases] = merge_bases(repo, [(merging.theirs, run.look_at_main() or run.main)])
    return next((base for base in bases if is_ancestor(repo, run.main, base)), run.main)


def _merge(run: Run, merging: Fold, prover: Prover, folded: tuple[CommitSummary, ...]) -> None:
    name = run.state.base if merging.source == "main" else "commits pushed meanwhile"
    run.worktree.keep_line_endings(merging.theirs)
    conflicts = run.worktree.merge(merging.theirs)
    tree = _resolve(run, merging, prover, conflicts) if conflicts else run.worktree.stage_all()
    summary = run.take_summary()
    message = commit_messages.for_merge(run.state, name, folded, conflicts)
    run.record(
        MergeCommitted(
            commit=run.commit(
                tree, commit_messages.with_summary(message, summary), merging=merging.theirs
            ),
            conflicts=tuple(map(run.redact, conflicts)),
            counts=dict(prover.prove(tree).counts),
            summary=summary,
        )
    )
    run.worktree.move_head(run.head)


def _resolve(run: Run, merging: Fold, prover: Prover, conflicts: list[str]) -> str:
    worktree = run.worktree
    conflicted = worktree.tree_of_files()  # Not staged, so that agents see unmerged paths.

    def attempt(failure: AttemptFailure | None) -> AttemptFailure | None:
        prompt = prompts.resolve_prompt(run, merging, conflicts, failure)
        if (outcome := run_agent(run, "resolve", prompt)).ending != "ok":
            worktree.reset(run.head)
            worktree.merge(merging.theirs)
            run.summaries.clear()
            return AttemptFailure.of_agent(outcome)
        run.keep_summary(outcome)
        return prover.why_not_commit(conflicted, worktree.tree_of_files(), conflicts)

    if failure := try_attempts(run, attempt):
        raise failure.halt("finish", f"The conflicts were not resolved in {allowed_attempts(run)}.")
    return worktree.stage_all()
