"""The repository's own file of advice for agents."""

import os
import posixpath
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from bot.config import CONFIG_PATH
from bot.git.commits import tree_of
from bot.git.objects import SYMLINK, ObjectReader
from bot.git.repo import Repo
from bot.run.context import Run
from bot.run.plan import visible_text
from bot.run.stops import Halt

_USUAL_FILES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
_MOST_BYTES_READ = 200_000


@dataclass(frozen=True)
class Guidance:
    path: str
    text: str


def read_guidance(run: Run) -> Guidance | None:
    """From the base branch, whose text people with write permission have accepted."""
    chosen = run.config.guidance
    paths = (chosen,) if chosen else _USUAL_FILES
    found = _first_file(run.host.origin.store.git_dir, run.main, paths)
    if chosen and not found:
        raise Halt(
            "config",
            f"The branch {run.state.base} has no file {chosen[:200]}, which `guidance` in "
            f"{CONFIG_PATH} names. Give a path from the repository's root, or remove the key.",
        )
    return found


@lru_cache(maxsize=32)
def _first_file(store: Path, commit: str, paths: tuple[str, ...]) -> Guidance | None:
    tree = tree_of(Repo(store), commit)
    with ObjectReader(Repo(store)) as objects:
        for path in paths:
            entry = objects.entry(tree, posixpath.normpath(path).lstrip("/"))
            if entry and entry.mode == SYMLINK:  # AGENTS.md often leads to another tool's file.
                target = os.fsdecode(objects.content(entry.object))
                target = posixpath.join(posixpath.dirname(path), target)
                entry = objects.entry(tree, posixpath.normpath(target))
            if entry and entry.is_file:
                content = objects.content(entry.object)[:_MOST_BYTES_READ]
                return Guidance(path, visible_text(content.decode("utf-8-sig", errors="replace")))
    return None
