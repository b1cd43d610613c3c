"""The `map` driver: one instruction for many files, several at a time, and one commit.

Each agent works in a lane, a worktree of its own. What it leaves becomes a patch, the unit's
artifact, which is stored and journalled before it enters the run's tree.
"""

import hashlib
import os
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bot.git.diff import FileChange, changed_paths, without_index
from bot.git.lane import Lane
from bot.git.patches import apply_patch, make_patch
from bot.git.repo import GitError, Repo
from bot.git.size_limits import object_sizes
from bot.git.worktree import remove
from bot.journal.events import ChunkAlreadyDone, PlanMade, UnitFinished
from bot.journal.values import Chunk
from bot.run import prompts
from bot.run.attempts import AttemptFailure, listed, try_attempts
from bot.run.call_outs.ignored import call_out_ignored_source
from bot.run.checks import work_in_ci
from bot.run.chunks import verify_and_commit
from bot.run.contents import journal_lfs_content, new_lfs_sizes, recall_lfs_content
from bot.run.context import Run
from bot.run.filters import refuse_filtered
from bot.run.inspection import inspect, protected_among
from bot.run.remarks import read_remarks
from bot.run.saving import save_work
from bot.run.stages import run_agent
from bot.run.stops import Halt

MAX_UNITS = 2000
_MOST_GROWTH = 16 * 2**20  # For each unit, since its artifact is held in memory and in the journal.
_LONGEST_TITLE = 72
_NO_CHANGE = "No file needed a change."


def plan(run: Run) -> None:
    glob, instruction = run.state.request.glob, run.state.request.goal
    try:
        matching = run.worktree.matching(glob) if glob else []
    except GitError as error:
        raise Halt("plan", f"The glob {glob} can't be used: {error}") from error
    protected = set(protected_among(run, matching))
    units = [path for path in matching if path not in protected]
    if not 0 < len(units) <= MAX_UNITS:
        found = f"“{glob}” matches {len(units)} files that may be changed"
        raise Halt("plan", f"{found}; a map takes 1 to {MAX_UNITS}.")
    if protected:
        run.notice("left_out", "The glob matches protected files too.", None, [*protected])
    title = " ".join(instruction.split())
    title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"
    chunk = Chunk(key=f"map-{run.state.id}", title=title, brief=f"In {glob}: {instruction}")
    run.record(PlanMade(chunks=(chunk,), units=tuple(units)))


def build_chunk(run: Run, chunk: Chunk) -> None:
    if work_in_ci(run):
        verify_and_commit(run, chunk, run.head_tree, may_replan=False)
        return
    map_run = _MapRun(run, chunk)
    map_run.apply_finished_units()
    map_run.run_remaining_units()
    map_run.stage_artifacts()
    said = "\n".join(
        f"- {unit}{'' if run.state.finished_units[unit] else ' (unchanged)'}: {summary}"
        for unit, summary in sorted(run.state.unit_summaries.items())
        if summary
    )
    run.summaries = [said]
    if (tree := run.worktree.stage_all()) == run.head_tree:
        reason = f"No file was changed.\n{run.take_summary()}" if said else _NO_CHANGE
        run.record(ChunkAlreadyDone(chunk=chunk.key, reason=reason))
    else:
        verify_and_commit(run, chunk, tree, may_replan=False)


def discard_lane(run: Run, folder: Path) -> None:
    """It is renamed first, which is atomic, so that a half-deleted lane is never taken for work."""
    spent = run.folder / "spent" / folder.name
    remove(spent)
    spent.parent.mkdir(exist_ok=True)
    folder.rename(spent)
    remove(spent)


class _MapRun:
    def __init__(self, run: Run, chunk: Chunk) -> None:
        self._run, self._chunk = run, chunk
        self._tree = run.head_tree  # With every finished unit's artifact.
        self._lock = threading.Lock()
        self._waiting = deque(u for u in run.state.units if u not in run.state.finished_units)
        self._failed: dict[str, AttemptFailure] = {}

    def apply_finished_units(self) -> None:
        """Make sure that the tree holds every artifact. After a lost disk, it holds none."""
        run, repo = self._run, self._run.worktree.repo
        for unit, artifact in run.state.finished_units.items():
            if not artifact:
                continue
            if tree := apply_patch(repo, self._tree, run.journal.blob(artifact) or b""):
                self._tree = tree
            else:  # The branch has changed under it.
                self._waiting.append(unit)
        recall_lfs_content(run, self._tree)
        self.stage_artifacts()

    def stage_artifacts(self) -> None:
        run, repo = self._run, self._run.worktree.repo
        lacking = changed_paths(repo, run.worktree.stage_all(), self._tree)
        run.worktree.checkout_paths(
            self._tree, sorted(lacking & changed_paths(repo, run.head, self._tree))
        )

    def run_remaining_units(self) -> None:
        lanes = min(self._run.config.map_parallel, len(self._waiting))
        with ThreadPoolExecutor(max(lanes, 1)) as pool:
            list(pool.map(self._work_in_lane, range(lanes)))
        if self._failed:
            lead = f"Some files were not done: {listed(list(self._failed))}."
            raise next(iter(self._failed.values())).halt("chunk", lead)

    def _work_in_lane(self, number: int) -> None:
        run, folder = self._run, self._run.folder / "lanes" / str(number)
        try:
            lane = Lane(folder, run.host.origin.store, run.host.author, run.head, run.contents)
            with closing(lane):
                while unit := self._next_unit():
                    if failure := self._do_unit(lane, unit):
                        self._failed[unit] = failure
                if lane.has_unseen_changes():
                    save_work(run, "failed", lane=lane)
                    message = "An edit could not be traced to its unit. It is in the saved work."
                    run.notice("left_out", message, self._chunk)
            discard_lane(run, folder)
        except BaseException:
            with self._lock:
                self._waiting.clear()
            raise

    def _next_unit(self) -> str | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting else None

    def _do_unit(self, lane: Lane, unit: str) -> AttemptFailure | None:
        run, has_collided = self._run, False

        def attempt(failure: AttemptFailure | None) -> AttemptFailure | None:
            nonlocal has_collided
            while True:
                before = self._start_lane(lane, with_artifacts=has_collided)
                work = self._edit(lane, unit, before, failure)
                if isinstance(work, AttemptFailure):
                    return work
                if self._accept(unit, *work):
                    return None
                # Another unit changed the same lines first. That costs this one no attempt.
                has_collided, failure = True, None

        failure = try_attempts(run, attempt)
        lane.clear()  # Or a stop before the next unit would save this one's work again.
        return failure

    def _edit(
        self, lane: Lane, unit: str, before: str, failure: AttemptFailure | None
    ) -> tuple[bytes, str] | AttemptFailure:
        """What a fresh agent does to the tree `before`, as a patch, and its summary."""
        run, chunk = self._run, self._chunk
        prompt = prompts.unit_prompt(run, chunk, unit, failure)
        outcome = run_agent(run, "execute", prompt, chunk=chunk, unit=unit, lane=lane)
        if outcome.ending != "ok":
            return AttemptFailure.of_agent(outcome)
        tree = lane.stage_all()
        inspection = inspect(run, before, tree, lane=lane)
        if failure := inspection.failure or _grows_too_much(run, lane.repo, inspection.changes):
            run.notice("sent_back", failure.what, chunk)
            save_work(run, "failed", lane=lane)
            return failure
        refuse_filtered(run, tree, [c.path for c in inspection.changes if c.new], lane.repo)
        call_out_ignored_source(run, chunk, lane)
        summary = run.redact(" ".join(read_remarks(outcome).summary.split()))
        return make_patch(without_index(lane.repo), before, tree), summary

    def _start_lane(self, lane: Lane, *, with_artifacts: bool) -> str:
        run, tree = self._run, self._tree
        if not with_artifacts:
            lane.clear()
            return run.head_tree
        lane.start_from(tree, run.worktree.repo)
        return tree

    def _accept(self, unit: str, patch: bytes, summary: str) -> bool:
        """Store the patch and apply it to the run's tree. False if it conflicts there."""
        run, repo = self._run, self._run.worktree.repo
        if not patch:
            run.record(UnitFinished(unit=unit, artifact=None, summary=summary))
            return True
        with self._lock:
            if not (tree := apply_patch(repo, self._tree, patch)):
                return False
            artifact = f"unit/{hashlib.sha256(os.fsencode(unit)).hexdigest()}"
            journal_lfs_content(run, self._tree, tree)
            run.journal.put_blob(artifact, patch)
            run.record(UnitFinished(unit=unit, artifact=artifact, summary=summary))
            run.worktree.write_paths(tree, sorted(changed_paths(repo, self._tree, tree)))
            self._tree = tree
        return True


def _grows_too_much(run: Run, repo: Repo, changes: list[FileChange]) -> AttemptFailure | None:
    sizes = object_sizes(repo, (v.object for c in changes for v in (c.old, c.new) if v))
    growth = {
        c.path: sizes.get(c.new.object, 0) - (sizes.get(c.old.object, 0) if c.old else 0)
        for c in changes
        if c.new
    } | new_lfs_sizes(run, repo, changes)
    if sum(max(grown, 0) for grown in growth.values()) <= _MOST_GROWTH:
        return None
    largest = max(growth, key=growth.__getitem__)
    limit = f"The work on one file may add at most {_MOST_GROWTH >> 20} MiB"
    return AttemptFailure(run.redact(f"{limit}, and the largest part of this is {largest}."))
