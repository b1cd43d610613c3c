"""Save a run's unfinished work, and find it again for the next attempt."""

import threading

from bot.git.commits import resolve
from bot.git.objects import ObjectReader
from bot.git.size_limits import object_sizes, too_large
from bot.git.snapshots import bundle_objects, bundle_paths
from bot.git.worktree import Worktree
from bot.journal.events import SalvageSaved
from bot.run.context import Run
from bot.run.filters import filtered
from bot.run.saved_patch import MAX_BYTES, MAX_FILE_BYTES, SecretFinder, make_saved_patch
from bot.salvage import transfer
from bot.salvage.manifests import Manifest, encode, load, mark_rebuilt
from bot.salvage.save import save

_save_lock = threading.Lock()


def save_work(
    run: Run,
    reason: str,
    *,
    base: str | None = None,
    lane: Worktree | None = None,
) -> bool:
    """Snapshot whatever differs from `base`, by default the head. False if nothing does."""
    state, store = run.state, run.host.origin.store
    working_on = state.next_chunk.chunk if state.next_chunk and not state.fold else None
    folding = f"Merge {state.base} into {state.request.branch}" if state.fold else ""
    worktree, aside = lane or run.worktree, run.host.home / "aside" / state.id
    with _save_lock:
        worktree.finish_checkout(run.head)  # One that failed, say on a full disk.
        worktree.unstash()
        manifest = save(
            worktree.repo,
            store,
            reason=reason,
            base=base or run.head,
            branch=state.request.branch,
            run=state.id,
            chunk=working_on.title if working_on else None,
            intent=(working_on.brief or working_on.title) if working_on else folding,
            aside=aside,
        )
        if manifest and manifest.id not in state.salvage:
            _store_in_database(run, manifest)
            if moved := [entry.path for entry in manifest.entries if entry.moved_to]:
                message = f"What git can't hold or is too large was moved to {aside / manifest.id}."
                run.notice("left_out", message, working_on, moved)
            run.record(
                SalvageSaved(
                    manifest=manifest.id,
                    snapshot=manifest.snapshot,
                    reason=reason,
                    paths=tuple(run.redact(path) for path in manifest.paths),
                    chunk=working_on.key if working_on else None,
                )
            )
    return manifest is not None


def saved_diff(run: Run, chunk: str) -> str:
    """The last work that was saved for this chunk, as a patch."""
    saved = [event.manifest for event in run.state.salvage.values() if event.chunk == chunk]
    if not saved:
        return ""
    store = run.host.origin.store
    if (manifest := load(store, saved[-1])) and resolve(store, manifest.snapshot):
        patch = _patch(run, manifest.base, manifest, _secret_finder(run, manifest.base, manifest))
    else:
        patch = run.journal.blob(f"salvage/{saved[-1]}.patch") or b""
    return patch.decode(errors="replace")


def mark_rebuilt_work(run: Run, chunk: str | None = None) -> None:
    """In the manifests of this chunk, or of every chunk, record the commit that it became."""
    store = run.host.origin.store
    for saved in run.state.salvage.values():
        commit = run.state.built.get(saved.chunk or "")
        if not commit or chunk not in (None, saved.chunk):
            continue
        name = f"salvage/{saved.manifest}.bundle"
        if packed := run.host.shared and run.journal.blob(name):
            transfer.unpack(store, packed)
        mark_rebuilt(store, saved.manifest, commit)
        if packed:
            run.journal.put_blob(name, transfer.repack(store, packed))


def _store_in_database(run: Run, manifest: Manifest) -> None:
    """The exact snapshot stays on this machine alone if it holds a secret, or is large."""
    if not run.host.shared:
        return
    store, base = run.host.origin.store, run.state.pushed or manifest.base
    written = {*manifest.paths, *bundle_paths(store, manifest.id, manifest.base)}
    if filtered(run, manifest.snapshot, written):
        return  # Plain text that git would have encrypted stays on this machine.
    finder = _secret_finder(run, base, manifest)
    sizes = object_sizes(store, bundle_objects(store, manifest.id, manifest.base))
    if not too_large(sizes, MAX_FILE_BYTES, MAX_BYTES):
        with ObjectReader(store) as objects:
            has_secret = any(finder.finds_in(objects.content(name)) for name in sizes)
        if not has_secret and not finder.finds_in(encode(manifest)):
            run.journal.put_blob(f"salvage/{manifest.id}.bundle", transfer.pack(store, manifest.id))
    # Against what is pushed: the manifest's base may be a merge that never will be.
    run.journal.put_blob(f"salvage/{manifest.id}.patch", _patch(run, base, manifest, finder))


def _patch(run: Run, base: str, manifest: Manifest, finder: SecretFinder) -> bytes:
    unfit = {entry.path: entry.unfit for entry in manifest.entries if entry.unfit}
    return make_saved_patch(run.host.origin.store, base, manifest.snapshot, finder, unfit)


def _secret_finder(run: Run, base: str, manifest: Manifest) -> SecretFinder:
    pushed = [base, *([run.state.fold.theirs] if run.state.fold else [])]
    store = run.host.origin.store
    return SecretFinder.for_snapshot(store, manifest.snapshot, pushed, run.runner.secrets)
