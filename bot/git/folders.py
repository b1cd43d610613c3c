"""Touch files in a tree where anything may have been replaced with a link."""

import shutil
from pathlib import Path


def remove(path: Path) -> None:
    """Delete whatever is at `path`, following no link."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_real_folder(root: Path, path: str) -> bool:
    """Whether it is a folder, and no part of the way there is a link."""
    folder = root.resolve() / path
    return folder.is_dir() and folder.resolve() == folder
