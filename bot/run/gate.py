"""Run the repository's own commands on a staged tree: setup, format and the gate."""

import hashlib
import os

from bot.git.diff import FileChange, changed_paths, diff_trees
from bot.journal.events import GatePassed, HealthChecked
from bot.journal.values import Chunk, StageName
from bot.run.attempts import AttemptFailure, listed
from bot.run.context import Run
from bot.run.inspection import protected_among
from bot.run.stages import run_command

_LONGEST_PATH_LIST = 100_000  # In bytes, well within what a system passes to a program.


def check_health(run: Run) -> None:
    """Set up, and make sure that no agent is sent after failures that were there before it."""
    if run.config.setup and run.needs_setup:
        tree = run.worktree.stage_all()
        with run.untracked_files.untrusted_aside():
            if failure := _set_up(run, tree, None):
                raise failure.halt("setup", "The worktree could not be set up.")
    if run.state.healthy:
        return
    failure = gate(run, run.head_tree, None)
    if failure and not run.config.allow_red_start:
        advice = "Mend the tests, or set allow_red_start if the plan is meant to mend them."
        raise failure.halt("red_start", f"The branch is red before any work. {advice}")
    if failure:
        run.notice("red_start", "The branch was red before any work.", None)
    run.record(HealthChecked(passed=not failure))


def has_passed(run: Run, tree: str) -> bool:
    return (tree, _digest(run, "gate")) in run.state.green


def gate(
    run: Run, tree: str, chunk: Chunk | None, changed: list[FileChange] | None = None
) -> AttemptFailure | None:
    """Test `tree`, which is what the worktree holds. With `changed`, the quick gate will do."""
    paths = _as_arguments(changed or [])
    stage: StageName = "quick_gate" if run.config.quick_gate and paths else "gate"
    command = run.config.quick_gate if stage == "quick_gate" else run.config.gate
    assert command
    if has_passed(run, tree) or (tree, _digest(run, stage)) in run.state.green:
        return None

    with run.untracked_files.untrusted_aside() as left_out:
        failure = _set_up(run, tree, chunk) or _run_gate(run, stage, command, tree, chunk, paths)
    if not failure:
        run.record(GatePassed(tree=tree, gate=_digest(run, stage)))
    if left_out and (nested := run.worktree.nested_repositories()):
        message = "A repository inside the tree can't be committed, and was left out."
        run.notice("nested_repository", message, chunk, nested)
    if failure and left_out:
        why = f"It ran without what a commit would not hold: {listed(left_out)}."
        return AttemptFailure(run.redact(f"{failure.what} {why}"), failure.log)
    return failure


def format_tree(run: Run, tree: str, chunk: Chunk) -> tuple[str, AttemptFailure | None]:
    """Let the formatter rewrite tracked files, and return the tree that it leaves."""
    if not run.config.format:
        return tree, None
    worktree = run.worktree
    paths = _as_arguments(diff_trees(worktree.repo, run.head, tree))
    with run.untracked_files.untrusted_aside():
        if failure := _set_up(run, tree, chunk):
            return tree, failure
        for _ in range(2):  # Tools such as pre-commit exit 1 when they have mended something.
            outcome = run_command(run, "format", run.config.format, chunk=chunk, paths=paths)
            before, tree = tree, _keep_formatting(run, tree)
            if outcome.ending == "ok" or tree == before:
                break
    return tree, None if outcome.ending == "ok" else AttemptFailure.of_command("formatter", outcome)


def _keep_formatting(run: Run, before: str) -> str:
    worktree = run.worktree
    tree = worktree.stage_all(new_files=False)
    if protected := protected_among(run, sorted(changed_paths(worktree.repo, before, tree))):
        worktree.checkout_paths(before, protected)
        tree = worktree.stage_all(new_files=False)
    run.untracked_files.clean_after_command()
    return tree


def _set_up(run: Run, tree: str, chunk: Chunk | None) -> AttemptFailure | None:
    if not run.config.setup or (not run.needs_setup and run.untracked_files.setup_is_intact):
        return None
    run.needs_setup = True
    outcome = run_command(run, "setup", run.config.setup, chunk=chunk)
    _undo_edits(run, "setup command", tree, chunk)
    run.untracked_files.trust_setup()
    run.needs_setup = outcome.ending != "ok"
    return AttemptFailure.of_command("setup command", outcome) if run.needs_setup else None


def _run_gate(
    run: Run, stage: StageName, command: str, tree: str, chunk: Chunk | None, paths: list[str]
) -> AttemptFailure | None:
    given = paths if stage == "quick_gate" else []
    for failures in range(run.config.gate_reruns + 1):
        outcome = run_command(run, stage, command, chunk=chunk, tree=tree, paths=given)
        _undo_edits(run, "gate", tree, chunk)
        run.untracked_files.clean_after_command()
        if outcome.ending == "ok":
            if failures:
                message = f"The gate is flaky: the same tree passed on try {failures + 1}."
                run.notice("flaky_gate", message, chunk)
            return None
    return AttemptFailure.of_command(
        f"gate, run {failures + 1} times," if failures else "gate", outcome
    )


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


def _digest(run: Run, stage: StageName) -> str:
    # The quick gate has its own digest even if its command is the same: it tests only some paths.
    command = run.config.gate if stage == "gate" else (stage, run.config.quick_gate)
    commands = (command, run.config.setup, run.config.services, run.config.gate_network)
    return hashlib.sha256(ascii(commands).encode()).hexdigest()[:16]
