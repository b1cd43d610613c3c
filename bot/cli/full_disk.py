"""Say that a disk is full, in whatever words git, the database or Python first said so."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from bot.cli.common import BadInput

_SAYS_FULL = re.compile(r"No space left|[Qq]uota exceeded|disk is full|Out of diskspace")
# These have other causes too, so they count only where a disk is seen to be full.
_MAY_BE_FULL = re.compile(
    r"disk I/O error|unable to open database|No usable temporary directory"
    r"|(unable|failed|could not|couldn't|cannot) (to )?(write|create)",
    re.IGNORECASE,
)
_ADVICE = "Free some space, then run the command again. `gantry resume` continues a run that began."


@contextmanager
def explaining_a_full_disk() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (cause := why_full(error)):
            raise
        raise BadInput(f"{cause} {_ADVICE}") from error


def why_full(error: BaseException) -> str | None:
    """A sentence that says which disk is full, if that is what lies behind `error`."""
    said = " ".join(map(_words_of, _causes(error)))
    is_certain = _SAYS_FULL.search(said)
    if not is_certain and not _MAY_BE_FULL.search(said):
        return None
    if _drop_unwritable_output():
        return "The disk that takes this command's output is full."
    if folder := _full_folder():
        return f"The disk that holds {folder} is full."
    return "A disk is full, or a quota is used up." if is_certain else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _words_of(error: BaseException) -> str:
    """Gantry's own messages may quote a user, and SQLAlchemy's quote what was to be stored."""
    return "" if isinstance(error, click.ClickException) or hasattr(error, "orig") else str(error)


def _drop_unwritable_output() -> bool:
    """Or Python would try to write it once more as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return True
    return False


def _full_folder() -> str | None:
    from bot.agents.disk import DiskFullError, require_space
    from bot.settings import Settings, SettingsError

    folders = [Path(os.environ.get("TMPDIR") or "/tmp"), Path()]
    with suppress(SettingsError):
        home = Settings.load().home
        folders = [home, home / "runs", home.parent, *folders]
    for folder in folders:
        try:
            require_space(folder.absolute())
        except DiskFullError as full:
            return str(full.filename)
        except OSError:
            continue
    return None
