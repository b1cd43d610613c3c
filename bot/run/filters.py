"""Refuse work on files under a filter other than LFS. Without it, git-crypt's are plain text."""

from collections.abc import Collection
from contextlib import suppress

from bot.git.attributes import LFS, filters_on
from bot.git.diff import diff_trees
from bot.git.lfs import is_installed
from bot.git.repo import Repo
from bot.journal.state import Fold
from bot.run.attempts import listed
from bot.run.context import Run
from bot.run.stops import Halt


def filtered(
    run: Run, tree: str, paths: Collection[str], repo: Repo | None = None
) -> dict[str, str]:
    """Those of `paths` with a filter in `tree`, the head or main, and the filter's name.

    The head counts because work may remove the attribute along with the encryption.
    """
    trees = {tree, run.head, run.newest_main or run.main}
    return _foreign_filters(run, trees, paths, repo)


def refuse_filtered(run: Run, tree: str, paths: Collection[str], repo: Repo | None = None) -> None:
    _refuse(run, filtered(run, tree, paths, repo))


def refuse_filtered_chunk(run: Run, tree: str, paths: Collection[str]) -> None:
    """Main may have put these under a filter meanwhile. An outage leaves that look to the push."""
    run.has_checked_filters = False
    with suppress(*run.host.outages):
        run.look_at_main()
        run.has_checked_filters = True
    refuse_filtered(run, tree, paths)


def refuse_filtered_push(run: Run) -> None:
    """For chunks that were committed during an outage, or by an earlier owner."""
    commits = [one.commit for one in run.state.chunks.values() if one.commit and not one.is_pushed]
    if run.has_checked_filters or not commits:
        return
    run.look_at_main()
    for commit in commits:
        changes = diff_trees(run.worktree.repo, f"{commit}^", commit)
        refuse_filtered(run, commit, [change.path for change in changes if change.new])


def refuse_filtered_fold(run: Run, fold: Fold) -> None:
    """A side's own version of a file has been through its filter, if that side knew of it."""
    repo = run.worktree.repo

    def written(since: str, commit: str) -> set[str]:
        return {change.path for change in diff_trees(repo, since, commit) if change.new}

    for commit in filter(None, [fold.merge, *(repair.commit for repair in fold.repairs)]):
        paths = written(fold.ours, commit) & written(fold.theirs, commit)
        trees = {commit, fold.ours, fold.theirs, run.newest_main or run.main}
        _refuse(run, _foreign_filters(run, trees, paths))
    if fold.merge and (now := _foreign_filters(run, [run.head], written(fold.theirs, run.head))):
        known = _foreign_filters(run, [fold.ours], now)
        ours = now.keys() - written(fold.ours, run.head)
        _refuse(run, {path: now[path] for path in ours if path not in known})


def _foreign_filters(
    run: Run, trees: Collection[str], paths: Collection[str], repo: Repo | None = None
) -> dict[str, str]:
    known = [LFS] if is_installed() else []
    return filters_on(repo or run.worktree.repo, trees, paths, run.local_attributes, known)


def _refuse(run: Run, filters: dict[str, str]) -> None:
    if filters:
        message = (
            f"Gantry doesn't run the git filter {listed(list(set(filters.values())))}, so it can't "
            f"commit {listed(list(filters))}. Commit that yourself, or leave it out of the work."
        )
        advice = " For Git LFS, install git-lfs where Gantry runs." * (LFS in filters.values())
        raise Halt("unsupported", run.redact(message + advice))
