"""Save a run's unfinished work, and find it again for the next attempt."""

import threading

from bot.git.patches import new_content, readable_diff
from bot.git.worktree import Worktree
from bot.journal.events import SalvageSaved
from bot.run.context import Run
from bot.salvage import transfer
from bot.salvage.manifests import Manifest, mark_rebuilt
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
    aside = run.host.home / "aside" / state.id
    with _save_lock:
        (lane or run.worktree).unstash()
        manifest = save(
            (lane or run.worktree).repo,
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
    patch = transfer.patch(run.host.origin.store, saved[-1])
    return (patch or run.journal.blob(f"salvage/{saved[-1]}.patch") or b"").decode(errors="replace")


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
            run.journal.put_blob(name, transfer.pack(store, saved.manifest))


def _store_in_database(run: Run, manifest: Manifest) -> None:
    if not run.host.shared:
        return
    store, fold = run.host.origin.store, run.state.fold
    known = [manifest.base, *([fold.theirs] if fold else [])]
    if run.runner.secrets.found_in(new_content(store, manifest.snapshot, known)):
        # The database gets no secret, so the exact snapshot stays on this machine alone.
        patch = run.redact(readable_diff(store, manifest.base, manifest.snapshot)).encode()
    else:
        patch = transfer.patch(store, manifest.id) or b""
        run.journal.put_blob(f"salvage/{manifest.id}.bundle", transfer.pack(store, manifest.id))
    run.journal.put_blob(f"salvage/{manifest.id}.patch", patch)
