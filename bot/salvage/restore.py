"""Bring saved work back into a checkout's files: all that was asked for, or nothing."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.git.commits import resolve
from bot.git.diff import changed_entries
from bot.git.lfs_work import LfsWork
from bot.git.merge import merge_file
from bot.git.objects import SUBMODULE, TreeChanges, TreeEntry, list_files
from bot.git.repo import Repo
from bot.git.snapshots import write_files
from bot.git.temp_repo import temp_checkout_repo
from bot.git.uncommitted import Uncommitted, read_uncommitted
from bot.salvage.manifests import Manifest, SalvageError


@dataclass
class Restored:
    written: dict[str, TreeEntry | None] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)  # Written, with conflict markers.
    present: list[str] = field(default_factory=list)  # The change was there already.
    skipped: dict[str, str] = field(default_factory=dict)  # With the reason.


class WouldOverwrite(SalvageError):
    def __init__(self, paths: list[str]) -> None:
        super().__init__("Other uncommitted work is in the way, so nothing was restored.")
        self.paths = paths


def restore(checkout: Repo, manifest: Manifest, paths: Collection[str] = ()) -> Restored:
    """Merge the saved changes with what was committed since. The index stays as it is."""
    work = read_uncommitted(checkout)
    root = Path(checkout.work_tree or "")
    head = resolve(checkout, "HEAD")
    outcome = Restored()
    with temp_checkout_repo(checkout) as scratch, LfsWork(checkout, scratch) as lfs:
        committed = list_files(scratch, head) if head else {}
        before = list_files(scratch, manifest.base)
        saved = changed_entries(scratch, manifest.base, manifest.snapshot)
        for entry in manifest.select(paths):
            path = entry.path
            if entry.unfit:
                where = f"; it was moved to {entry.moved_to}" if entry.moved_to else ""
                outcome.skipped[path] = f"a snapshot can't hold this {entry.unfit}{where}"
            elif path not in saved:
                outcome.skipped[path] = f"only the commit {manifest.staged} holds it"
            else:
                versions = before.get(path), committed.get(path), saved[path]
                old, now, new = map(lfs.content, versions)
                if old != now != new and any(map(lfs.pointer, (old, now, new))):
                    outcome.skipped[path] = "it has changed since, and Git LFS lacks a version"
                else:
                    _decide(scratch, path, old, now, new, work.files, outcome)
        if blocked := _in_the_way(root, outcome.written, committed, work):
            raise WouldOverwrite(blocked)
        write_files(scratch, root, outcome.written)
    return outcome


def _decide(
    scratch: Repo,
    path: str,
    base: TreeEntry | None,
    committed: TreeEntry | None,
    saved: TreeEntry | None,
    files: TreeChanges,
    outcome: Restored,
) -> None:
    current = files.get(path, committed)
    wanted, conflicts = saved, False
    if saved not in (current, committed) and committed != base:
        merged = merge_file(scratch, base, committed, saved) if committed and saved else None
        if merged is None:
            unmergeable = "it has changed since, in a way that can't be merged"
            outcome.skipped[path] = unmergeable if committed else "HEAD has no such file to edit"
            return
        wanted, conflicts = merged
    if wanted == current:
        outcome.present.append(path)
    elif any(version and version.mode == SUBMODULE for version in (wanted, current)):
        outcome.skipped[path] = "it is a submodule"
    else:
        outcome.written[path] = wanted
        if conflicts:
            outcome.conflicts.append(path)


def _in_the_way(
    root: Path, writes: TreeChanges, committed: Mapping[str, TreeEntry], work: Uncommitted
) -> list[str]:
    """What writing would destroy that no commit holds: edits, and untracked or ignored files."""
    edited = {*work.files, *work.unfit}
    blocked = set()
    for path, version in writes.items():
        file = root / path
        if path in edited or (_is_file(file) and path not in committed):
            blocked.add(path)
        if version is None:
            continue
        above = [str(parent) for parent in Path(path).parents[:-1]]
        blocked.update(name for name in above if name in work.unfit)
        displaced = [name for name in above if _is_file(root / name)]
        if file.is_dir() and not file.is_symlink():
            displaced += [str(one.relative_to(root)) for one in file.rglob("*") if _is_file(one)]
        blocked.update(name for name in displaced if name not in writes)
    return sorted(blocked)


def _is_file(path: Path) -> bool:
    """Whether anything but a real folder is there."""
    return path.is_symlink() or (os.path.lexists(path) and not path.is_dir())
