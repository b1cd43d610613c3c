"""Put versions of files into a working tree, without its index or its filters."""

from pathlib import Path

from bot.git.repo import Repo
from bot.git.scratch import Changes, Version, content_of, empty_tree, tree_with

_REGULAR = {"100644", "100755"}


def merge_file(
    scratch: Repo, base: Version | None, ours: Version, theirs: Version
) -> tuple[Version, bool] | None:
    """The merged file and whether it has conflict markers; None where it isn't text."""
    if not {version.mode for version in (base, ours, theirs) if version} <= _REGULAR:
        return None
    mode = ours.mode if base and base.mode == theirs.mode else theirs.mode
    if base and base.id in (ours.id, theirs.id):
        return Version(mode, theirs.id if base.id == ours.id else ours.id), False
    labels, files = [], []
    for label, version in (("current", ours), ("base", base), ("saved", theirs)):
        file = scratch.git_dir / label
        file.write_bytes(content_of(scratch, version) if version else b"")
        labels += ["-L", label]
        files.append(str(file))
    merged = scratch.run("merge-file", "--stdout", *labels, *files, ok=(*range(128), 255))
    if merged.returncode == 255:
        return None
    blob = scratch.text("hash-object", "-w", "--no-filters", "--stdin", stdin=merged.stdout)
    return Version(mode, blob), merged.returncode > 0


def write_files(scratch: Repo, root: Path, changes: Changes) -> None:
    """Overwrites whatever is in the way: the caller has made sure that it is committed."""
    for path in (path for path, version in changes.items() if version is None):
        (root / path).unlink(missing_ok=True)
        for folder in (root / parent for parent in Path(path).parents[:-1]):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    tree_with(scratch, empty_tree(scratch), changes)
    scratch.run("checkout-index", "--all", "--force")
