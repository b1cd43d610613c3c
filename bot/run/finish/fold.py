"""One merge into the branch, from its first conflict to its reconciliation."""

from dataclasses import dataclass

from bot.git.commits import is_ancestor
from bot.git.conflicts import settle, unmerged
from bot.git.history import folded_commits
from bot.git.merge import merge_bases
from bot.git.submodules import SubmoduleConflict
from bot.journal.events import FoldRepaired, FoldStarted, MergeCommitted, MergeReconciled
from bot.journal.state import Fold
from bot.journal.values import FoldSource, TrialReason
from bot.proof.model import CommitSummary
from bot.run import commit_messages, prompts
from bot.run.attempts import AttemptFailure, allowed_attempts, try_attempts
from bot.run.branch import require_supported
from bot.run.call_outs.signs import call_out_fold
from bot.run.checks import work_in_ci
from bot.run.clones import require_history
from bot.run.context import Run
from bot.run.filters import refuse_filtered_fold
from bot.run.finish import changelogs, lock_files, trial
from bot.run.finish.proving import Prover
from bot.run.finish.repair import FoldRepair
from bot.run.stages import run_agent
from bot.run.stops import Halt


def fold(run: Run, source: FoldSource, theirs: str, only_try: TrialReason | None = None) -> None:
    run.journal.raise_if_stopped()
    require_history(run, theirs)
    require_supported(run, theirs)
    run.record(FoldStarted(source=source, theirs=theirs, trial=only_try or ""))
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
    conflicts = trial.conflicts_on_github(run, merging) if merging.trial else ()
    may_push = merging.trial in ("", "not_needed")  # The second only if it proves to need work.
    has_theirs = merging.merge or is_ancestor(repo, merging.theirs, merging.ours)
    if not has_theirs and (may_push or not conflicts):
        _merge(run, merging, prover, folded)
        refuse_filtered_fold(run, merging)  # Before any of its hunks is quoted in the journal.
    needs_work = conflicts or merging.repairs or work_in_ci(run)
    if merging.trial and not (may_push and needs_work):
        tried = trial.judge(run, merging, prover, conflicts)
        if tried.is_sound or not may_push:
            run.record(tried)
            run.worktree.reset(run.head)
            return
    hunks = FoldRepair(run, merging, prover).repair_all()
    refuse_filtered_fold(run, merging)
    call_out_fold(run, merging)
    changelogs.call_out_released(run, merging)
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
            combined=merging.combined,
            regenerated=merging.regenerated,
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
    begun = _begin_merge(run, merging)
    conflicts, left = begun.conflicts, begun.left
    tree = _resolve(run, merging, prover, left) if left else run.worktree.stage_all()
    if begun.lock_files:
        tree = lock_files.regenerate(run, resolved := tree, begun.lock_files)
        if failure := prover.why_not_commit(resolved, tree, begun.lock_files):
            raise failure.halt("finish", "A lock file that was generated again can't be committed.")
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
            combined=tuple(map(run.redact, begun.changelogs)),
            regenerated=tuple(map(run.redact, begun.lock_files)),
        )
    )
    run.worktree.move_head(run.head)


@dataclass(frozen=True)
class _Begun:
    conflicts: list[str]
    changelogs: list[str]
    lock_files: list[str]

    @property
    def left(self) -> list[str]:
        """For an agent."""
        return sorted(set(self.conflicts).difference(self.changelogs, self.lock_files))


def _begin_merge(run: Run, merging: Fold) -> _Begun:
    """Merge into the files, combine changelogs, and take the other side's lock files for now."""
    repo, config = run.worktree.repo, run.config
    try:
        conflicts, combined, taken = run.worktree.merge(merging.theirs), {}, {}
    except SubmoduleConflict as conflict:
        raise Halt("finish", run.redact(str(conflict))) from conflict
    for path, versions in unmerged(repo).items() if conflicts else ():
        if lock_files.command_for(config, path):
            if versions.ours and versions.theirs:  # Whether a file should go is a decision.
                taken[path] = versions.theirs
        elif changelogs.is_changelog(config, path) and (both := changelogs.combine(repo, versions)):
            combined[path] = both
    settle(repo, combined | taken)
    return _Begun(conflicts, list(combined), list(taken))


def _resolve(run: Run, merging: Fold, prover: Prover, conflicts: list[str]) -> str:
    worktree = run.worktree
    conflicted = worktree.tree_of_files()  # Not staged, so that agents see unmerged paths.

    def attempt(failure: AttemptFailure | None) -> AttemptFailure | None:
        prompt = prompts.resolve_prompt(run, merging, conflicts, failure)
        if (outcome := run_agent(run, "resolve", prompt)).ending != "ok":
            worktree.reset(run.head)
            _begin_merge(run, merging)
            run.summaries.clear()
            return AttemptFailure.of_agent(outcome)
        run.keep_summary(outcome)
        return prover.why_not_commit(conflicted, worktree.tree_of_files(), conflicts)

    if failure := try_attempts(run, attempt):
        raise failure.halt("finish", f"The conflicts were not resolved in {allowed_attempts(run)}.")
    return worktree.stage_all()
