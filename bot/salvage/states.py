"""Work out what became of saved work. Looking writes nothing, and no state is ever stored."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from bot.git.commits import resolve
from bot.git.repo import GitError, Repo
from bot.git.uncommitted import read_uncommitted
from bot.salvage.landed import landed_paths
from bot.salvage.manifests import Entry, Manifest, read_all, unreadable
from bot.saved_work import Salvage, SavedPath, SavedWork, State


def look(
    store: Repo,
    run_ids: Collection[str] | None = None,
    tip: str | None = None,
    *,
    only: str | None = None,
) -> Salvage:
    """All saved work, that of some runs, or `only` one manifest.

    Each is judged against `tip`, or else against its own branch.
    """
    manifests, broken = read_all(store)
    if run_ids is not None:
        manifests = [manifest for manifest in manifests if manifest.run in run_ids]
    if only:
        manifests, broken = [manifest for manifest in manifests if manifest.id == only], []

    @cache
    def uncommitted(git_dir: Path, work_tree: Path | None) -> set[str]:
        if work_tree is None or not (work_tree.is_dir() and git_dir.is_dir()):
            return set()
        try:
            return read_uncommitted(Repo(git_dir, work_tree, store.env)).paths
        except (GitError, OSError):  # A live run may be changing it. Its paths stay unproven.
            return set()

    judged = []
    for manifest in manifests:
        try:
            judged.append(_judge(store, manifest, tip or _tip(store, manifest), uncommitted))
        except GitError as error:
            broken.append(unreadable(store, manifest.id, f"its snapshot can't be read ({error})"))
    return Salvage(tuple(judged), tuple(broken))


def _judge(
    store: Repo,
    manifest: Manifest,
    tip: str | None,
    uncommitted: Callable[[Path, Path | None], set[str]],
) -> SavedWork:
    landed = landed_paths(store, manifest.base, manifest.snapshot, tip or manifest.base)
    checkout = _checkout(store, manifest)

    def state(entry: Entry) -> State:
        if entry.path in landed and not entry.unfit:
            return "landed"
        if entry.dismissed:
            return "dismissed"
        dirty = entry.path in uncommitted(checkout.git_dir, checkout.work_tree)
        return "dirty" if dirty else "unproven"

    paths = (
        SavedPath(
            entry.path,
            state(entry),
            entry.change,
            entry.also_staged,
            entry.unfit,
            entry.moved_to,
            dismissed_by=entry.dismissed.by if entry.dismissed else None,
            dismissed_because=entry.dismissed.reason if entry.dismissed else None,
        )
        for entry in manifest.entries
    )
    return SavedWork(
        id=manifest.id,
        snapshot=manifest.snapshot,
        base=manifest.base,
        saved_at=manifest.saved_at,
        reason=manifest.reason,
        paths=tuple(paths),
        branch=manifest.branch,
        tip=tip,
        staged=manifest.staged,
        commits=manifest.commits,
        run=manifest.run,
        chunk=manifest.chunk,
        intent=manifest.intent,
        rebuilt=manifest.rebuilt,
    )


def _tip(store: Repo, manifest: Manifest) -> str | None:
    """The branch's tip or, once it is merged and deleted, what is checked out."""
    tip = resolve(store, f"refs/heads/{manifest.branch}") if manifest.branch else None
    return tip or resolve(store if manifest.run else _checkout(store, manifest), "HEAD")


def _checkout(store: Repo, manifest: Manifest) -> Repo:
    """Where the work was done. A person's repository may have been moved or copied since."""
    recorded = Repo(Path(manifest.git_dir), Path(manifest.work_tree))
    if manifest.run or (
        recorded.common_dir == store.common_dir and Path(manifest.work_tree).is_dir()
    ):
        return recorded
    return store
