"""What became of saved work, as of one look. Plain values, from `salvage` to `report`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

State = Literal["dirty", "landed", "unproven", "dismissed"]
ChangeKind = Literal["added", "modified", "deleted"]


@dataclass(frozen=True)
class SavedPath:
    path: str
    state: State
    change: ChangeKind
    also_staged: bool = False
    unfit: str | None = None  # What it is, where a commit can't hold it.
    moved_to: str | None = None
    dismissed_by: str | None = None
    dismissed_because: str | None = None


@dataclass(frozen=True)
class SavedWork:
    id: str
    snapshot: str
    base: str
    saved_at: datetime
    reason: str
    paths: tuple[SavedPath, ...]
    branch: str | None = None
    tip: str | None = None  # The commit that the paths were looked for in.
    staged: str | None = None
    commits: tuple[str, ...] = ()
    run: str | None = None
    chunk: str | None = None
    intent: str = ""
    rebuilt: str | None = None

    @property
    def resolved(self) -> bool:
        return all(path.state in ("landed", "dismissed") for path in self.paths)


@dataclass(frozen=True)
class Unreadable:
    id: str
    problem: str
    file: str
    snapshot: str | None  # Where its ref points, if it has one.


@dataclass(frozen=True)
class Salvage:
    manifests: tuple[SavedWork, ...] = ()
    unreadable: tuple[Unreadable, ...] = ()
