"""Choose the commands and the checks that judge a tree, by the paths that the branch changes."""

import shlex
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from bot.config.model import PathGate
from bot.git.diff import FileChange, changed_paths, diff_trees
from bot.git.history import common_ancestor
from bot.run.context import Run
from bot.run.stops import Halt

_NEEDS_THE_APP = (
    "Only the repository's CI tests this, and a local run can't ask for that. "
    "Name a command with --gate."
)
_NOT_RUN = (
    "A local run can't ask for the repository's checks, so only its commands judged the work."
)


@dataclass(frozen=True)
class Gates:
    command: str | None
    checks: tuple[str, ...]


def gates_for(run: Run, tree: str) -> Gates:
    config, parts = run.config, _parts_for(run, tree)
    commands = list(dict.fromkeys(filter(None, [config.gate, *(part.gate for part in parts)])))
    checks = tuple(dict.fromkeys([*config.checks, *(n for part in parts for n in part.checks)]))
    if checks and not run.host.delete_branch:
        if not commands:
            raise Halt("config", _NEEDS_THE_APP)
        if not any(notice.kind == "checks_not_run" for notice in run.state.notices):
            run.notice("checks_not_run", _NOT_RUN, None)
        checks = ()
    if len(commands) > 1:  # A shell each, so that a `cd` or a `set -e` stays in its own.
        commands = [" && ".join(f"sh -c {shlex.quote(command)}" for command in commands)]
    return Gates(next(iter(commands), None), checks)


def own_changes(run: Run, tree: str) -> list[FileChange]:
    """How `tree` differs from main, less what only main has changed since the branch left it."""
    repo = run.worktree.repo
    since_fork = changed_paths(repo, common_ancestor(repo, run.head, run.main) or run.main, tree)
    return [change for change in diff_trees(repo, run.main, tree) if change.path in since_fork]


def _parts_for(run: Run, tree: str) -> list[PathGate]:
    config = run.config
    if not config.path_gates:
        return []
    paths = {change.path for change in own_changes(run, tree)}
    covered = [
        set(GitIgnoreSpec.from_lines(part.paths).match_files(paths)) for part in config.path_gates
    ]
    # Nothing says what tests such a path, and it may be one that every part depends on.
    if not (config.gate or config.checks) and paths.difference(*covered):
        return list(config.path_gates)
    return [part for part, matched in zip(config.path_gates, covered, strict=True) if matched]
