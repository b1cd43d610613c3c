"""Work out what became of saved work: each path is landed, dismissed, dirty or unproven.

A path has landed only if the branch's tip is shown to hold its change. States are computed on
each call, and never stored.
"""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from bot.git.commits import resolve, write_commit
from bot.git.diff import changed_entries, renames_between
from bot.git.lfs_work import same_content
from bot.git.objects import TreeChanges, overlay_tree
from bot.git.repo import GitError, Repo
from bot.git.temp_repo import temp_checkout_repo
from bot.git.uncommitted import read_uncommitted
from bot.proof.merge import prove
from bot.salvage.manifests import Manifest, ManifestEntry, read_all, unreadable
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

    def state(entry: ManifestEntry) -> State:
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


def landed_paths(store: Repo, base: str, snapshot: str, tip: str) -> set[str]:
    """Only the tip's content counts: a change that was committed and reverted is not there."""
    with temp_checkout_repo(Repo(store.git_dir)) as scratch:
        saved = changed_entries(scratch, base, snapshot)
        current = _follow_renames(scratch, base, snapshot, tip, saved)
        same = {path for path in current if current[path] == saved[path]}
        same |= same_content(scratch, _only(saved, current.keys() - same), current)
        edited = {path for path in current if current[path] and saved[path]} - same
        return same | _proved(scratch, base, _only(saved, edited), _only(current, edited))


def _follow_renames(
    scratch: Repo, base: str, snapshot: str, tip: str, saved: TreeChanges
) -> TreeChanges:
    """What the tip made of each saved path, if anything, whatever the file is now called."""
    tip_changes = changed_entries(scratch, base, tip)
    current = {path: tip_changes[path] for path in saved if path in tip_changes}
    for start, kept in ((snapshot, True), (base, False)):
        if missing := {p for p in saved if bool(saved[p]) == kept and not current.get(p)}:
            for old, new in renames_between(scratch, start, tip).items():
                if old in missing and new in tip_changes and new not in saved:
                    current[old] = tip_changes[new]
    return current


def _proved(scratch: Repo, base: str, saved: TreeChanges, current: TreeChanges) -> set[str]:
    """Treat the tip as a merge of the saved work into its base, and see what that lost."""
    if not saved:
        return set()
    work = write_commit(scratch, overlay_tree(scratch, base, saved), [base], "Saved work")
    proof = prove(scratch, work, base, overlay_tree(scratch, base, current))
    return saved.keys() - {finding.path for finding in proof.failures}


def _only(changes: TreeChanges, paths: set[str]) -> TreeChanges:
    return {path: changes[path] for path in paths}
