"""Judge the merge with the base without pushing it, and find what a rebase will meet."""

from bot.git.history import log_entries
from bot.git.merge import auto_merges
from bot.git.rebase import commits_to_rebase, first_conflict
from bot.git.temp_repo import objects_only_repo
from bot.journal.events import MergeTried
from bot.journal.state import Fold
from bot.journal.values import RebaseStop
from bot.run.context import Run
from bot.run.finish.proving import Prover
from bot.run.gate import gate

_MOST_REBASED = 500


def conflicts_on_github(run: Run, fold: Fold) -> tuple[str, ...]:
    """It knows no merge driver, not even `union`."""
    with objects_only_repo(run.worktree.repo) as scratch:
        [merged] = auto_merges(scratch, [(fold.ours, fold.theirs)])
    return tuple(run.redact(path) for path in sorted(merged.conflicted))


def judge(run: Run, fold: Fold, prover: Prover, conflicts: tuple[str, ...]) -> MergeTried:
    """Unless there are `conflicts`, the head is git's own merge. No agent is asked."""
    tried = MergeTried(head=fold.ours, theirs=fold.theirs, why=fold.trial, conflicts=conflicts)
    if not conflicts:
        tree = run.head_tree
        failure = gate(run, tree, None)
        found = {
            "broken": tuple(prover.fold_finding(one, "unresolved") for one in prover.broken(tree)),
            "unchecked": prover.unchecked(tree),
            "failure": failure.what if failure else "",
            "log": failure.log if failure else "",
        }
        tried = tried.model_copy(update=found)
    commits = commits_to_rebase(run.worktree.repo, fold.ours, fold.theirs)
    if len(commits) > _MOST_REBASED:
        return tried.model_copy(update={"is_rebase_known": False})
    return tried.model_copy(update={"rebase_stop": _rebase_stop(run, commits, fold.theirs)})


def _rebase_stop(run: Run, commits: list[str], onto: str) -> RebaseStop | None:
    with objects_only_repo(run.worktree.repo) as scratch:
        if not (found := first_conflict(scratch, commits, onto)):
            return None
    commit, paths = found
    subject = run.redact(log_entries(run.worktree.repo, [commit])[commit].subject)
    return RebaseStop(commit=commit, subject=subject, paths=tuple(map(run.redact, paths)))
