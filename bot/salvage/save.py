"""Keep a checkout's unverified work: objects first, then the ref, the manifest, and any moves."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from bot.git.commits import resolve, write_commit
from bot.git.diff import changed_entries
from bot.git.objects import SUBMODULE, TreeChanges, empty_tree, list_files, overlay_tree
from bot.git.repo import Repo
from bot.git.snapshots import copy_snapshot, dated_like, keep_snapshot, snapshot_refs, write_files
from bot.git.temp_repo import temp_checkout_repo
from bot.git.uncommitted import Uncommitted, read_uncommitted
from bot.salvage.manifests import Manifest, ManifestEntry, load, read_all, write, writing
from bot.saved_work import ChangeKind


class _Snapshot(NamedTuple):
    commit: str
    base: str
    staged: str | None


def save(
    checkout: Repo,
    store: Repo,
    *,
    reason: str,
    base: str | None = None,
    branch: str | None = None,
    run: str | None = None,
    chunk: str | None = None,
    intent: str = "",
    aside: Path | None = None,
) -> Manifest | None:
    """Save how `checkout` differs from `base` (by default HEAD); None where it doesn't.

    Files and index stay as they are, except that what a commit can't hold is moved below
    `aside`, if that is given. Saving the same work again gives the same manifest.
    """
    base = base or resolve(checkout, "HEAD")
    work = read_uncommitted(checkout, base, keep_objects=True, store=store)
    if not work:
        return None
    root = Path(checkout.work_tree or "")
    name = _manifest_id(work, root, run or f"{root}\0{branch}", base)
    with writing(store):
        # A person who saves dismissed work again wants it after all, so it gets a new id.
        while not run and _has_dismissals(store, name):
            name = _digest(name)
        manifest = _saved_before(store, name, run, base, work)
        if manifest is None:
            snapshot = _commit(checkout, work, base)
            copy_snapshot(checkout, store, snapshot.commit, snapshot.base)
            keep_snapshot(store, name, snapshot.commit)
            manifest = Manifest(
                id=name,
                snapshot=snapshot.commit,
                base=snapshot.base,
                staged=snapshot.staged,
                commits=work.commits,
                saved_at=datetime.now(UTC),
                reason=reason,
                git_dir=str(checkout.git_dir),
                work_tree=str(root),
                branch=branch,
                run=run,
                chunk=chunk,
                intent=intent,
                entries=tuple(_entries(store, work, snapshot, aside and aside.absolute() / name)),
            )
            write(store, manifest)
        elif not run and intent not in ("", manifest.intent):
            manifest = manifest.model_copy(update={"intent": intent})
            write(store, manifest)
        if aside:
            _move_aside(checkout, root, manifest, work)
    return manifest


def _manifest_id(work: Uncommitted, root: Path, owner: str, base: str | None) -> str:
    # What a commit can't hold has no object id, so its inode number stands in.
    unfit = {
        path: work.unfit_blobs.get(path) or (root / path).lstat().st_ino for path in work.unfit
    }
    return _digest([owner, base, work.files, work.staged, work.commits, unfit])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def _has_dismissals(store: Repo, name: str) -> bool:
    manifest = load(store, name)
    return manifest is not None and any(entry.dismissed for entry in manifest.entries)


def _saved_before(
    store: Repo, name: str, run: str | None, base: str | None, work: Uncommitted
) -> Manifest | None:
    """The manifest that already holds this work, if any.

    It may hold more: a crash during a run's reset leaves only part of the saved work on disk.
    """
    refs = snapshot_refs(store)
    if (same := load(store, name)) and refs.get(name) == same.snapshot:
        return same
    earlier = [one for one in read_all(store)[0] if run and (one.run, one.base) == (run, base)]
    if earlier and (last := earlier[-1]).id in refs and _covers(store, last, work):
        return last
    return None


def _covers(store: Repo, manifest: Manifest, work: Uncommitted) -> bool:
    saved = changed_entries(store, manifest.base, manifest.snapshot).items()
    staged = changed_entries(store, manifest.base, manifest.staged or manifest.snapshot).items()
    not_yet_moved = {
        entry.path
        for entry in manifest.entries
        if entry.moved_to and not os.path.lexists(entry.moved_to)
    }
    return (
        work.files.items() <= saved
        and _without_deletions(work.staged).items() <= {*saved, *staged}
        and set(work.commits) <= set(manifest.commits)
        and work.unfit.keys() <= not_yet_moved
    )


def _commit(checkout: Repo, work: Uncommitted, base: str | None) -> _Snapshot:
    """Each path gets its newest changed version: the file's, the index's or HEAD's."""
    with temp_checkout_repo(checkout, keep_objects=True) as undated:
        scratch = dated_like(undated, base)
        base = base or write_commit(scratch, empty_tree(scratch), [], "Before the first commit")
        tree = overlay_tree(
            scratch,
            base,
            _without_deletions(work.committed),
            _without_deletions(work.staged),
            work.files,
        )
        staged = None
        if (
            not _without_deletions(work.staged).items()
            <= changed_entries(scratch, base, tree).items()
        ):
            staged = write_commit(
                scratch, overlay_tree(scratch, base, work.staged), [base], "Index"
            )
        parents = [base, *work.commits, *([staged] if staged else [])]
        if work.lfs_content:
            by_oid = overlay_tree(scratch, empty_tree(scratch), work.lfs_content)
            parents.append(write_commit(scratch, by_oid, [base], "LFS content of the commits"))
        return _Snapshot(write_commit(scratch, tree, parents, "Unverified work"), base, staged)


def _without_deletions(changes: TreeChanges) -> TreeChanges:
    """A path deleted only in the index or in HEAD leaves no content to save."""
    return {path: version for path, version in changes.items() if version}


def _entries(
    store: Repo, work: Uncommitted, snapshot: _Snapshot, aside: Path | None
) -> Iterator[ManifestEntry]:
    before = list_files(store, snapshot.base)
    saved = changed_entries(store, snapshot.base, snapshot.commit)
    staged = _without_deletions(work.staged)
    for path in sorted({*saved, *staged, *work.unfit}):
        change: ChangeKind = "modified" if path in before else "added"
        if path in saved and not saved[path] and path not in work.unfit:
            change = "deleted"
        yield ManifestEntry(
            path=path,
            change=change,
            also_staged=path in staged and staged[path] != saved.get(path),
            unfit=work.unfit.get(path),
            moved_to=str(aside / path) if aside and path in work.unfit else None,
        )


def _move_aside(checkout: Repo, root: Path, manifest: Manifest, work: Uncommitted) -> None:
    if not work.unfit:
        return
    before = list_files(checkout, manifest.base)
    for entry in manifest.entries:
        if not entry.moved_to or entry.path not in work.unfit:
            continue
        source, target = root / entry.path, Path(entry.moved_to)
        target.parent.mkdir(parents=True, exist_ok=True)
        if blob := work.unfit_blobs.get(entry.path):
            with target.open("wb") as file:
                checkout.run("cat-file", "blob", blob, stdout=file)
        elif os.path.lexists(source):
            shutil.move(source, target)
            if entry.path in before and before[entry.path].mode == SUBMODULE:
                source.mkdir()  # As a submodule that was never checked out, which is clean.
    # Or the next save would take a tracked file that was moved for one that was deleted.
    moved = (work.unfit.keys() & before.keys()) - work.files.keys()
    if tracked := {path: before[path] for path in moved if before[path].is_file}:
        with temp_checkout_repo(checkout) as scratch:
            write_files(scratch, root, tracked)
