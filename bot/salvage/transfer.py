"""Saved work as a package for another machine."""

from bot.git.commits import resolve
from bot.git.repo import GitError, Repo
from bot.git.snapshots import SNAPSHOT_REFS, create_bundle, keep_snapshot, read_bundle
from bot.salvage.manifests import (
    SalvageError,
    decode,
    encode,
    find,
    load,
    with_dismissals,
    write,
    writing,
)


def pack(store: Repo, manifest_id: str) -> bytes:
    """The manifest, a NUL, and a git bundle of all that the server doesn't have."""
    manifest = find(store, manifest_id)
    bundle = create_bundle(store, manifest.id, manifest.base)
    return encode(manifest) + b"\0" + bundle


def repack(store: Repo, packed: bytes) -> bytes:
    """What `pack` gave, with the manifest as it stands now."""
    header, _, bundle = packed.partition(b"\0")
    return encode(find(store, decode(header).id)) + b"\0" + bundle


def unpack(store: Repo, packed: bytes) -> None:
    """Add what `pack` gave to a store that has fetched the run's branches.

    Where the store has the manifest already, it ends up with the dismissals of both.
    """
    header, _, bundle = packed.partition(b"\0")
    try:
        manifest = decode(header)
        with writing(store):
            if resolve(store, SNAPSHOT_REFS + manifest.id) is None:
                read_bundle(store, bundle)
                keep_snapshot(store, manifest.id, manifest.snapshot)
                ours = manifest
            else:
                ours = load(store, manifest.id) or manifest
            theirs = {entry.path: entry.dismissed for entry in manifest.entries if entry.dismissed}
            rebuilt = {"rebuilt": ours.rebuilt or manifest.rebuilt}
            write(store, with_dismissals(ours, theirs).model_copy(update=rebuilt))
    except (SalvageError, GitError) as error:
        raise SalvageError(f"Saved work from another machine can't be read: {error}") from error
