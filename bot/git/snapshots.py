"""Snapshots of saved work: keep their refs, copy them between clones, and write their files."""

import tempfile
from pathlib import Path

from bot.git.commits import update_ref
from bot.git.objects import TreeChanges, empty_tree, overlay_tree
from bot.git.remote import copy_objects
from bot.git.repo import Repo

SNAPSHOT_REFS = "refs/gantry/salvage/"


def snapshot_refs(store: Repo) -> dict[str, str]:
    """The commit of each ref, by its name below SNAPSHOT_REFS."""
    fields = "--format=%(refname:lstrip=3) %(objectname)"
    lines = store.text("for-each-ref", fields, SNAPSHOT_REFS).splitlines()
    return dict(line.split(" ") for line in lines)


def keep_snapshot(store: Repo, name: str, commit: str) -> None:
    """Callers hold the manifests' lock, so a lock on the ref was left by a killed process."""
    (store.common_dir / f"{SNAPSHOT_REFS}{name}.lock").unlink(missing_ok=True)
    update_ref(store, SNAPSHOT_REFS + name, commit)


def dated_like(repo: Repo, base: str | None) -> Repo:
    """`repo`, giving new commits the date of `base`, so the same work is always the same commit."""
    args = ("rev-list", "-1", "--no-commit-header", "--format=%ct")
    date = f"@{(base and repo.text(*args, base)) or 0} +0000"
    return repo.with_env(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)


def copy_snapshot(checkout: Repo, store: Repo, snapshot: str, base: str) -> None:
    """Give `store` the objects that it lacks, from a checkout that borrows the rest."""
    if checkout.common_dir != store.common_dir:
        copy_objects(
            checkout, store, snapshot, next(iter(_published_ancestors(checkout, store, base)), None)
        )


def create_bundle(store: Repo, name: str, base: str) -> bytes:
    """A snapshot as a git bundle, for a clone that has only what the server has."""
    return store.run("bundle", "create", "--quiet", "-", *_bundled(store, name, base)).stdout


def bundle_objects(store: Repo, name: str, base: str) -> list[str]:
    """What `create_bundle` would pack."""
    listing = ("rev-list", "--objects", "--no-object-names")
    return store.text(*listing, *_bundled(store, name, base)).split()


def bundle_paths(store: Repo, name: str, base: str) -> set[str]:
    """What the commits of that bundle write. A merge writes only what none of its parents has."""
    commits = store.run("rev-list", *_bundled(store, name, base)).stdout
    listing = ("diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", "--no-commit-id")
    return set(store.text(*listing, stdin=commits).split("\0")) - {""}


def read_bundle(store: Repo, bundle: bytes) -> None:
    """Store a bundle's objects. No ref moves."""
    with tempfile.NamedTemporaryFile(prefix="gantry-") as file:
        file.write(bundle)
        file.flush()
        store.run("bundle", "unbundle", file.name)


def write_files(scratch: Repo, root: Path, changes: TreeChanges) -> None:
    """Overwrites whatever is in the way: the caller has made sure that it is committed."""
    for path in (path for path, version in changes.items() if version is None):
        (root / path).unlink(missing_ok=True)
        for folder in (root / parent for parent in Path(path).parents[:-1]):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    overlay_tree(scratch, empty_tree(scratch), changes)
    scratch.run("checkout-index", "--all", "--force")


def _bundled(store: Repo, name: str, base: str) -> list[str]:
    # The snapshot's own history has the other side of a half-done merge too.
    tips = (base, store.text("rev-parse", SNAPSHOT_REFS + name))
    known = {commit for tip in tips for commit in _published_ancestors(store, store, tip)}
    return [SNAPSHOT_REFS + name, *(f"^{commit}" for commit in sorted(known))]


def _published_ancestors(repo: Repo, store: Repo, base: str) -> list[str]:
    """The newest commits in the history of `base` that the store's refs have, snapshots aside.

    That is `base` itself, unless it is unpushed.
    """
    tips = store.text("rev-parse", f"--exclude={SNAPSHOT_REFS}*", "--all").split()
    walk = "\n".join([base, *(f"^{tip}" for tip in tips), ""]).encode()
    unpublished = repo.text(
        "rev-list", "--boundary", "--ignore-missing", "--stdin", stdin=walk
    ).split()
    return [line[1:] for line in unpublished if line.startswith("-")] if unpublished else [base]
