"""A note of the checkout in progress, so that a half-written tree is never taken for work."""

import fcntl
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

_NAME = "gantry-checkout"


class Checkout(NamedTuple):
    tree: str
    paths: Sequence[str] | None = None  # Or else all of them.
    moves_head: bool = False


@contextmanager
def noted(git_dir: Path, checkout: Checkout) -> Iterator[IO[bytes]]:
    """The note stays if the checkout fails or is killed.

    Give the locked file to git as its standard input. A git that outlives this process then holds
    the lock until it has stopped writing.
    """
    draft = git_dir / f"{_NAME}.new"
    with draft.open("w+b") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        note.write(json.dumps(checkout).encode())
        note.flush()
        draft.replace(git_dir / _NAME)
        yield note
    (git_dir / _NAME).unlink()


def unfinished_checkout(git_dir: Path) -> Checkout | None:
    """Waits for a git that is still at it."""
    with suppress(FileNotFoundError), (git_dir / _NAME).open("rb") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        with suppress(ValueError, TypeError):  # Emptied by a power cut. Then all is saved.
            return Checkout(*json.load(note))
    return None
