"""Bring the worktree back in line with the journal, whatever a crash left behind."""

from bot.git.commits import resolve, tree_of
from bot.git.worktree import remove
from bot.journal.events import StageInterrupted, WorktreeReset
from bot.journal.state import Fold
from bot.run.branch import follow_branch
from bot.run.chunks import commit_verified
from bot.run.clones import require_history
from bot.run.contents import fetch_contents, has_lost_content
from bot.run.context import Run
from bot.run.drivers import DRIVERS
from bot.run.drivers.mapping import discard_lane
from bot.run.saving import mark_rebuilt_work, save_work


def recover(run: Run) -> None:
    """Every step may be repeated: a crash in here loses nothing and doubles nothing."""
    run.runner.reap()
    _prepare(run)
    run.untracked_files.recover()
    if run.state.verified:
        commit_verified(run)
    mark_rebuilt_work(run)
    empty_lanes(run, "interrupted")
    if not keeps_tree(run):
        _save_and_reset(run)
    run.worktree.fill_in()  # What an earlier owner could not get may be there by now.
    close_open_stages(run)
    run.is_recovered = True


def keeps_tree(run: Run) -> bool:
    state = run.state
    return not state.fold and state.chunk_stage in DRIVERS[state.request.driver].keeps_tree_in


def close_open_stages(run: Run) -> None:
    for stage in run.state.open_stages:
        run.record(StageInterrupted(number=stage.number, stage=stage.name))


def empty_lanes(run: Run, reason: str) -> None:
    """Save what the agents of a `map` left unfinished."""
    lanes = run.folder / "lanes"
    for folder in sorted(lanes.glob("*")):
        lane = run.open_worktree(folder)
        if (head := lane.head()) and not lane.is_empty and not lane.is_half_written:
            lane.keep_line_endings(head)
            save_work(run, reason, lane=lane)
        discard_lane(run, folder)
    remove(run.folder / "spent")


def _prepare(run: Run) -> None:
    state, worktree = run.state, run.worktree
    if not state.head:
        follow_branch(run, "start")
    elif _objects_are_missing(run):
        for branch in (state.request.branch, *state.try_branches):
            run.host.origin.tip(branch)  # Fetches all that was pushed.
        if _objects_are_missing(run):
            follow_branch(run, "disk_lost")

    require_history(run, run.main)
    fetch_contents(run, *_needed_objects(run))
    worktree.keep_line_endings(run.head)
    if worktree.is_empty:
        worktree.reset(run.head)
    worktree.finish_checkout(run.head)
    if not worktree.head():
        worktree.reset_index(run.head)


def _needed_objects(run: Run) -> list[str]:
    state = run.state
    needed = [*_commits_of(state.fold), state.head, state.verified and state.verified.tree]
    needed += [state.candidate.request.commit] if state.candidate else []
    return [name for name in needed if isinstance(name, str)]


def _commits_of(fold: Fold | None) -> list[str | None]:
    """A repair may bring back a submodule or an LFS file of any of them."""
    if not fold:
        return []
    return [fold.theirs, fold.ours, fold.merge, *(repair.commit for repair in fold.repairs)]


def _objects_are_missing(run: Run) -> bool:
    are_there = all(resolve(run.worktree.repo, name, "tree") for name in _needed_objects(run))
    return not are_there or has_lost_content(run)


def _save_and_reset(run: Run) -> None:
    state, worktree = run.state, run.worktree
    # A commit is recorded before HEAD moves to it, so after a crash HEAD may be one step behind.
    # A HEAD that the journal never had is an agent's own commit, which is unverified work.
    base = worktree.head()
    if base not in state.heads:
        base = run.head
    elif base != run.head and worktree.staged_tree() == tree_of(worktree.repo, run.head):
        worktree.move_head(base := run.head)

    # The last recovery may have died after its reset, but before recording it.
    unrecorded = bool(state.recovery and state.recovery.saved and not state.recovery.reset_to)
    was_dirty = save_work(run, "interrupted", base=base) or unrecorded
    if was_dirty or base != run.head:
        worktree.reset(run.head)
    else:
        worktree.move_head(run.head)  # A merge that changed no file still left MERGE_HEAD.
    if was_dirty:
        run.record(WorktreeReset(commit=run.head))
