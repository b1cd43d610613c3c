"""Run the repository's own commands on a staged tree: setup, format and the gate.

The gate is to end as it would in a fresh clone. A *fresh* gate starts from nothing, as that does.
The others keep what earlier commands made, as far as no change can have outdated it.
"""

import hashlib
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from bot.agents.outcome import Outcome
from bot.git.as_cloned import (
    check_out_again,
    has_changed_permissions,
    head_at,
    reset_permissions,
    unseen_by_git,
)
from bot.git.diff import FileChange, changed_paths, diff_trees
from bot.journal.events import GatePassed, HealthChecked
from bot.journal.values import Chunk, StageName
from bot.run.attempts import AttemptFailure, listed
from bot.run.call_outs.counts import compare_test_counts
from bot.run.checks import check, have_passed
from bot.run.context import Run
from bot.run.folder import delete
from bot.run.incremental import Reuse, reusable
from bot.run.inputs import Inputs
from bot.run.inspection import protected_among
from bot.run.path_gates import gates_for, own_changes
from bot.run.stages import run_command
from bot.run.start_failures import why_not_started
from bot.run.stops import Halt

_LONGEST_PATH_LIST = 100_000  # In bytes, well within what a system passes to a program.
_RED_BEFORE_WORK = (
    "The branch is red before any work. "
    "Mend the tests, or set allow_red_start if the plan is meant to mend them."
)
_ONLY_WHEN_FRESH = "The tree passed with what earlier commands left, but not in a fresh checkout."


class _SetupFailure(AttemptFailure):
    pass


def check_health(run: Run, *, may_be_red: bool = False) -> None:
    """Set up, and make sure that no agent is sent after failures that were there before it."""
    # A fold asks CI about the branch alone only once the merge has failed there.
    judge = _run_gate if run.state.request.driver == "fold" else gate
    failure = run.first_failure = None if run.state.healthy else judge(run, run.head_tree, None)
    if may_be_red and failure:
        run.record(HealthChecked(passed=False))
    if may_be_red and run.state.healthy and run.state.started_red:
        return
    if not failure and run.config.setup and not run.setup_inputs:
        tree = run.worktree.stage_all()
        with run.untracked_files.untrusted_aside():
            failure = _set_up(run, tree, None)
            _undo_edits(run, "setup command", tree, None)
    if failure and (isinstance(failure, _SetupFailure) or not run.config.allow_red_start):
        raise red_start(failure, _RED_BEFORE_WORK)
    if run.state.healthy:
        return
    if failure:
        run.notice("red_start", "The branch was red before any work.", None)
    run.record(HealthChecked(passed=not failure))


def red_start(failure: AttemptFailure, advice: str) -> Halt:
    """The halt for a branch that was red as the run found it. `advice` is for failing tests."""
    if isinstance(failure, _SetupFailure):
        return failure.halt("setup", "The worktree could not be set up.")
    if cause := why_not_started(failure.log):
        advice = (
            f"The gate could not run. {cause} Correct `setup` or `gate`, or install what is "
            "missing; `gantry doctor --repo .` tries both in a checkout."
        )
    return failure.halt("red_start", advice)


def has_passed(run: Run, tree: str) -> bool:
    """Whether `tree` has passed the full gate in a fresh checkout, and its checks."""
    gates = gates_for(run, tree)
    passed = (tree, _digest(run, gates.command, is_fresh=True)) in run.state.green
    return (passed or not gates.command) and have_passed(run, tree, gates.checks)


def gate(
    run: Run, tree: str, chunk: Chunk | None, changed: list[FileChange] | None = None
) -> AttemptFailure | None:
    """Test `tree`, which is what the worktree holds. With `changed`, the quick gate will do."""
    failure = _run_gate(run, tree, chunk, changed)
    return failure or check(run, tree, gates_for(run, tree).checks, chunk)


def _run_gate(
    run: Run, tree: str, chunk: Chunk | None, changed: list[FileChange] | None = None
) -> AttemptFailure | None:
    gates, quick = gates_for(run, tree), run.config.quick_gate
    # Where only CI tests, the quick gate goes before it every time.
    tested = own_changes(run, tree) if quick and changed is None and not gates.command else changed
    paths = _as_arguments(tested or []) if quick else []
    stage: StageName = "quick_gate" if paths else "gate"
    command = quick if paths else gates.command
    # The last chunk's is fresh so that the finish, if main has not moved, needs no gate of its own.
    is_fresh = not chunk or run.config.fresh_gates or (stage == "gate" and _is_last(run, chunk))
    # The quick gate has its own digest even if its command is the same: it tests only some paths.
    identity = (stage, command) if paths else command
    digest, full = (
        _digest(run, identity, is_fresh=is_fresh),
        _digest(run, gates.command, is_fresh=True),
    )
    if not run.state.green.isdisjoint({(tree, digest), (tree, full)}):
        return None

    with _as_cloned(run, stage, tree, changed, thoroughly=is_fresh) as left_out:
        tester = command and _Gate(run, stage, command, tree, chunk, paths, is_fresh)
        failure = tester.run_with_reruns() if tester else None
    if left_out and (nested := run.worktree.nested_repositories()):
        _leave_out_repositories(run, nested, chunk)
    if not failure:
        if command:
            run.record(GatePassed(tree=tree, gate=digest))
        return None
    what = [failure.what]
    if (tree, _digest(run, identity, is_fresh=False)) in run.state.green:
        what.append(_ONLY_WHEN_FRESH)
    if left_out:
        what.append(f"It ran without what a commit would not hold: {listed(left_out)}.")
    return replace(failure, what=run.redact(" ".join(what)))


def format_tree(run: Run, tree: str, chunk: Chunk) -> tuple[str, AttemptFailure | None]:
    """Let the formatter rewrite tracked files, and return the tree that it leaves."""
    if not run.config.format:
        return tree, None
    worktree = run.worktree
    paths = _as_arguments(diff_trees(worktree.repo, run.head, tree))
    with run.untracked_files.untrusted_aside():
        if _needs_setup(run, tree):
            failure = _set_up(run, tree, chunk)
            _undo_edits(run, "setup command", tree, chunk)
            if failure:
                return tree, failure
        for _ in range(2):  # Tools such as pre-commit exit 1 when they have mended something.
            outcome = run_command(run, "format", run.config.format, chunk=chunk, paths=paths)
            before, tree = tree, _keep_formatting(run, tree)
            if outcome.ending == "ok" or tree == before:
                break
    if outcome.ending == "ok":
        return tree, None
    return tree, AttemptFailure.of_command("formatter", outcome, _as_run(run.config.format, paths))


@dataclass(frozen=True)
class _Gate:
    run: Run
    stage: StageName
    command: str
    tree: str
    chunk: Chunk | None
    paths: list[str]
    is_fresh: bool

    def run_with_reruns(self) -> AttemptFailure | None:
        for failures in range(self.run.config.gate_reruns + 1):
            if isinstance(tried := self._try(may_reuse=not failures), AttemptFailure):
                return tried
            if (outcome := tried).ending == "ok":
                if failures:
                    message = f"The gate is flaky: the same tree passed on try {failures + 1}."
                    self.run.notice("flaky_gate", message, self.chunk)
                return None
        name = self.stage.replace("_", " ") + (f", run {failures + 1} times," if failures else "")
        return AttemptFailure.of_command(name, outcome, _as_run(self.command, self.paths))

    def _try(self, *, may_reuse: bool) -> Outcome | AttemptFailure:
        run, tree, chunk = self.run, self.tree, self.chunk
        files, repo, command = run.untracked_files, run.worktree.repo, self.command
        earlier, output = run.gate_inputs, files.gate_output
        if (self.is_fresh or _needs_setup(run, tree)) and (failure := _set_up(run, tree, chunk)):
            _undo_edits(run, "setup command", tree, chunk)
            return failure
        reuse = Reuse()
        if may_reuse and earlier and files.gate_output:
            known = earlier if earlier.command == command else replace(earlier, opened=None)
            reuse = reusable(output, known, tree)
        files.delete_gate_output(keep=reuse.files)

        # Its inputs matter only to a gate that leaves output, which the first one shows.
        watch = run.watch(tree) if output or not earlier else None
        outcome = run_command(
            run, self.stage, command, chunk=chunk, tree=tree, paths=self.paths, watch=watch
        )
        passed, unknown = outcome.ending == "ok", Inputs(repo, tree, command)
        inputs = Inputs.seen_by(watch, repo, tree, command) if watch and passed else unknown
        is_in_doubt = outcome.ending != "timeout" and reuse.is_in_doubt(inputs, passed=passed)
        run.gate_inputs = inputs.including(earlier) if earlier and reuse.files else inputs
        if self.stage == "gate" and not is_in_doubt:
            compare_test_counts(run, repo, tree, chunk, command, passed=passed)
        # No watch can spare this look: it would miss a write through a hard link, as from `cp -l`.
        _undo_edits(run, "setup command or the gate" if run.needs_setup else "gate", tree, chunk)
        files.clean_after_command()
        return self._try(may_reuse=False) if is_in_doubt else outcome


@contextmanager
def _as_cloned(
    run: Run, stage: StageName, tree: str, changed: list[FileChange] | None, *, thoroughly: bool
) -> Iterator[list[str]]:
    """Show `tree` as a clone of its commit would, and name the entries that are kept from sight."""
    worktree = run.worktree
    is_untouched = not run.state.healthy  # No agent has been at work yet.
    thoroughly |= changed is None or any(c.path.endswith(".gitattributes") for c in changed)
    with ExitStack() as stack:
        unseen = unseen_by_git(worktree, tree) if thoroughly and not is_untouched else []
        left_out = stack.enter_context(run.untracked_files.untrusted_aside(unseen))
        if not is_untouched:
            check_out_again(worktree, None if thoroughly else worktree.staged_from_files)
            worktree.staged_from_files.clear()
        # For gates such as `git diff main...HEAD`. A quick gate may want `git diff HEAD` instead.
        if stage == "gate" and tree != run.head_tree:
            under_test = run.commit(tree, "Work under test", signed=False)
            stack.enter_context(head_at(worktree, under_test))
        yield left_out


def _leave_out_repositories(run: Run, nested: list[str], chunk: Chunk | None) -> None:
    """Keep a copy, since the next checkout deletes them."""
    kept = f"aside/{run.state.id}/repositories"
    for path in nested:
        delete(copy := run.host.home / kept / path)
        with suppress(shutil.Error):  # It has copied all but the likes of sockets.
            shutil.copytree(run.worktree.path / path, copy, symlinks=True)
    message = "A repository inside the tree can't be committed, and was left out."
    run.notice("nested_repository", f"{message} See $GANTRY_HOME/{kept}.", chunk, nested)


def _is_last(run: Run, chunk: Chunk) -> bool:
    waiting = (each.chunk for each in run.state.chunks.values() if each.status == "pending")
    return all(other.key == chunk.key for other in waiting)


def _needs_setup(run: Run, tree: str) -> bool:
    if not run.config.setup:
        return run.needs_setup
    if run.needs_setup or not run.setup_inputs or not run.untracked_files.setup_is_intact:
        return True
    return bool(run.setup_inputs.changed_in(tree))


def _set_up(run: Run, tree: str, chunk: Chunk | None) -> AttemptFailure | None:
    """Start from nothing. Edits to tracked files stay, as they would for the gate in a clone."""
    delete(run.folder / "scratch/home")
    reset_permissions(run.worktree)
    if not (command := run.config.setup):
        run.untracked_files.delete_all()
        run.needs_setup = False
        return None
    worktree, watch = run.worktree, run.watch(tree)
    run.needs_setup = True
    with run.untracked_files.setting_up(tree):
        outcome = run_command(run, "setup", command, chunk=chunk, watch=watch)
    if outcome.ending != "ok":
        return _SetupFailure.of_command("setup command", outcome, command)
    run.setup_inputs = Inputs.seen_by(watch, worktree.repo, tree, command)
    # Its edits are undone after the gate, so the next gate needs them made again.
    has_edited = bool(worktree.edited()) and worktree.tree_of_files() != tree
    run.needs_setup = has_edited or has_changed_permissions(worktree)
    return None


def _keep_formatting(run: Run, before: str) -> str:
    worktree = run.worktree
    tree = worktree.stage_all(new_files=False)
    changed = sorted(changed_paths(worktree.repo, before, tree))
    if not_its_own := [*protected_among(run, changed), *filter(worktree.submodules.holds, changed)]:
        worktree.checkout_paths(before, not_its_own)
        tree = worktree.stage_all(new_files=False)
    run.untracked_files.clean_after_command(keep_ignored=False)
    return tree


def _undo_edits(run: Run, name: str, tree: str, chunk: Chunk | None) -> None:
    worktree = run.worktree
    if not worktree.edited():
        return
    if edited := sorted(changed_paths(worktree.repo, tree, worktree.stage_all(new_files=False))):
        worktree.checkout_paths(tree, edited)
        message = f"The {name} edited tracked files. Those edits were left out."
        run.notice("edited_by_command", message, chunk, edited)


def _as_arguments(changed: list[FileChange]) -> list[str]:
    """The changed files that still exist; none at all if they are too many to pass on."""
    paths = [change.path for change in changed if change.status != "D"]
    # Each argument also takes a NUL and a pointer: 9 bytes.
    return paths if sum(len(os.fsencode(p)) + 9 for p in paths) < _LONGEST_PATH_LIST else []


def _as_run(command: str, paths: list[str]) -> str:
    return f"set -- {shlex.join(paths)}\n{command}" if paths else command


def _digest(run: Run, command: object, *, is_fresh: bool) -> str:
    commands = (command, run.config.setup, run.config.services, run.config.gate_network)
    return hashlib.sha256(ascii((commands, is_fresh)).encode()).hexdigest()[:16]
