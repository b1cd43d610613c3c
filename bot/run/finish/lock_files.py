"""Generate a lock file that conflicts again, with the config's command. That takes no agent."""

from collections import defaultdict
from collections.abc import Collection

from pathspec import GitIgnoreSpec

from bot.config import Config
from bot.git.diff import changed_paths
from bot.run.attempts import AttemptFailure, listed
from bot.run.context import Run
from bot.run.stages import run_command

_AS_ON_MAIN = (
    "The command left the lock file as the other side has it, so the branch's own changes to it "
    "are gone. If they were meant, as an update of one package is, make them again."
)


def command_for(config: Config, path: str) -> str | None:
    """That of the last pattern that matches, as in a .gitignore."""
    matched = GitIgnoreSpec.from_lines(config.lock_files).check_file(path)
    return list(config.lock_files.values())[matched.index or 0] if matched.include else None


def regenerate(run: Run, tree: str, paths: Collection[str]) -> str:
    """`tree` is checked out, with every other conflict resolved. Only `paths` are taken from it."""
    worktree, by_command = run.worktree, defaultdict(list)
    for path in sorted(paths):
        by_command[command_for(run.config, path) or ""].append(path)
    with run.untracked_files.untrusted_aside():
        for command, its_paths in by_command.items():
            outcome = run_command(run, "lock_file", command, chunk=None, paths=its_paths)
            if outcome.ending != "ok":
                lead = f"{listed(its_paths)} could not be generated again."
                raise AttemptFailure.of_command("command", outcome).halt("finish", lead)
        changed = changed_paths(worktree.repo, tree, worktree.stage_all(new_files=False))
        worktree.checkout_paths(tree, sorted(changed.difference(paths)))
        run.untracked_files.clean_after_command(keep_ignored=False)
    run.needs_setup = True
    if untouched := set(paths) - changed:
        run.notice("lock_file_as_on_main", _AS_ON_MAIN, None, list(untouched))
    return worktree.stage_all(new_files=False)
