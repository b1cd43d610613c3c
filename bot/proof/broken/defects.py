"""The defects that the search finds, before they are put into words."""

from dataclasses import dataclass

from bot.proof.broken.facts import Doubled
from bot.proof.model import Location, Side


@dataclass(frozen=True)
class _AtAPlace:
    place: Location

    @property
    def path(self) -> str:
        return self.place.path


class Unparsable(_AtAPlace):
    """A syntax error."""


@dataclass(frozen=True)
class Twice:
    path: str
    doubled: Doubled


@dataclass(frozen=True)
class TwiceInPackage(_AtAPlace):
    """A name that the branch declares at `place`, and main in another file."""

    name: str
    main: Location


@dataclass(frozen=True)
class Missing(_AtAPlace):
    """A use of something that is gone."""

    name: str
    had_it: Side | None  # The parent that defines it. None if neither does.
    home: str  # The file that defines it, by its path in the result.
    is_file: bool = False  # `name` stands for all of `home`, which is then the parent's path.


@dataclass(frozen=True)
class Clash:
    """Two migrations, of which each parent has one."""

    branch: str
    main: str
    claim: str  # Completes "both ...".

    @property
    def path(self) -> str:
        return self.branch


Defect = Unparsable | Twice | TwiceInPackage | Missing | Clash
