"""Manifests: one JSON file for each snapshot, in the git directory. Nothing here deletes one."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from bot.git.repo import Repo
from bot.git.snapshots import SNAPSHOT_REFS, snapshot_refs
from bot.locks import locked
from bot.saved_work import ChangeKind, Unreadable

_VERSION = 1
_OBJECT_ID = r"^[0-9a-f]{40,64}$"


class SalvageError(Exception):
    """The request can't be met, and nothing was changed. The message says why."""


class _Stored(BaseModel):
    # Fields that a later release added survive a rewrite by this one.
    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)


class Dismissal(_Stored):
    by: str
    at: AwareDatetime
    reason: str = ""


class ManifestEntry(_Stored):
    path: str
    change: ChangeKind
    also_staged: bool = False  # The index held yet another version: see `Manifest.staged`.
    unfit: str | None = None  # What it is, where a commit can't hold it.
    moved_to: str | None = None
    dismissed: Dismissal | None = None


class Manifest(_Stored):
    version: Literal[1] = 1
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    snapshot: str = Field(pattern=_OBJECT_ID)
    base: str = Field(pattern=_OBJECT_ID)  # The snapshot's first parent.
    staged: str | None = None  # A commit of the index, where that differs from the snapshot.
    commits: tuple[str, ...] = ()  # Unverified commits, and the other side of a half-done merge.
    saved_at: AwareDatetime
    reason: str
    git_dir: str
    work_tree: str
    branch: str | None = None
    run: str | None = None
    chunk: str | None = None
    intent: str = ""
    rebuilt: str | None = None  # The green commit that the chunk later became.
    entries: tuple[ManifestEntry, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(entry.path for entry in self.entries)

    def select(self, paths: Collection[str]) -> list[ManifestEntry]:
        """The entries at or below `paths`; all of them where none is given."""
        chosen: set[str] = set()
        for path in paths:
            below = "" if path == "." else f"{path.rstrip('/')}/"
            matches = {saved for saved in self.paths if f"{saved}/".startswith(below)}
            if not matches:
                raise SalvageError(f"{self.id} holds nothing at {path}.")
            chosen |= matches
        return [entry for entry in self.entries if not paths or entry.path in chosen]


def encode(manifest: Manifest) -> bytes:
    # Through `json`, whose escapes can carry a file name that is not UTF-8.
    return json.dumps(manifest.model_dump(), indent=2, default=datetime.isoformat).encode() + b"\n"


def decode(content: bytes) -> Manifest:
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise SalvageError(f"it is not JSON ({error})") from None
    if isinstance(fields, dict) and fields.get("version", _VERSION) != _VERSION:
        raise SalvageError(f"it has format {fields['version']}, which needs a newer Gantry")
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        location = ".".join(map(str, first["loc"])) or "top level"
        raise SalvageError(f"{location}: {first['msg']}") from None


def read_all(store: Repo) -> tuple[list[Manifest], list[Unreadable]]:
    """Manifests, oldest first, and whatever else claims to be saved work."""
    files = {file.stem for file in _folder(store).glob("*.json")}
    manifests, broken = [], []
    for name in sorted(files | snapshot_refs(store).keys()):
        try:
            manifests.append(_read(store, name))
        except SalvageError as error:
            broken.append(unreadable(store, name, str(error)))
    return sorted(manifests, key=lambda manifest: manifest.saved_at), broken


def unreadable(store: Repo, name: str, problem: str) -> Unreadable:
    return Unreadable(name, problem, str(_file(store, name)), snapshot_refs(store).get(name))


def load(store: Repo, manifest_id: str) -> Manifest | None:
    """None where the store has no readable manifest of that id."""
    try:
        return _read(store, manifest_id)
    except SalvageError:
        return None


def find(store: Repo, prefix: str) -> Manifest:
    """The manifest whose id starts as a person typed it."""
    manifests, broken = read_all(store)
    known: list[Manifest | Unreadable] = [*manifests, *broken]
    match [one for one in known if prefix and one.id.startswith(prefix.lower())]:
        case [Manifest() as manifest]:
            return manifest
        case [Unreadable() as one]:
            raise SalvageError(f"The manifest {one.id} can't be read: {one.problem}.")
        case []:
            raise SalvageError(f"No saved work has the id {prefix}.")
        case several:
            raise SalvageError(f"{prefix} could be {' or '.join(one.id for one in several)}.")


def mark_rebuilt(store: Repo, manifest_id: str, commit: str) -> None:
    with writing(store):
        if (manifest := load(store, manifest_id)) and manifest.rebuilt != commit:
            write(store, manifest.model_copy(update={"rebuilt": commit}))


def dismiss(
    store: Repo, manifest_id: str, *, by: str, reason: str = "", paths: Collection[str] = ()
) -> list[str]:
    """Record that `by` dismissed these paths, by default all. Returns the newly dismissed ones."""
    if not by.strip():
        raise SalvageError("A dismissal needs the name of the person who decided on it.")
    dismissal = Dismissal(by=by.strip(), at=datetime.now(UTC), reason=reason)
    with writing(store):
        manifest = find(store, manifest_id)
        fresh = {entry.path: dismissal for entry in manifest.select(paths) if not entry.dismissed}
        write(store, with_dismissals(manifest, fresh))
    return list(fresh)


def with_dismissals(manifest: Manifest, dismissals: dict[str, Dismissal]) -> Manifest:
    entries = tuple(
        entry.model_copy(update={"dismissed": entry.dismissed or dismissals.get(entry.path)})
        for entry in manifest.entries
    )
    return manifest.model_copy(update={"entries": entries})


@contextmanager
def writing(store: Repo) -> Iterator[None]:
    """Writers take turns. Readers need no lock, since a file is replaced whole."""
    _folder(store).mkdir(parents=True, exist_ok=True)
    with locked(_folder(store) / "lock"):
        yield


def write(store: Repo, manifest: Manifest) -> None:
    """Call inside `writing`."""
    file = _file(store, manifest.id)
    draft = file.with_suffix(".draft")
    with draft.open("wb") as stream:
        stream.write(encode(manifest))
        stream.flush()
        os.fsync(stream.fileno())
    if file.exists() and not load(store, manifest.id):
        file.rename(file.with_suffix(f".{datetime.now(UTC):%Y%m%dT%H%M%S%f}.json"))
    draft.replace(file)


def _read(store: Repo, name: str) -> Manifest:
    try:
        manifest = decode(_file(store, name).read_bytes())
    except FileNotFoundError:
        raise SalvageError(f"it is missing, though {SNAPSHOT_REFS}{name} exists") from None
    except OSError as error:
        raise SalvageError(str(error.strerror)) from None
    if manifest.id != name:
        raise SalvageError(f"its file is named {name}, but its id is {manifest.id}")
    return manifest


def _folder(store: Repo) -> Path:
    return store.common_dir / "gantry/salvage"


def _file(store: Repo, name: str) -> Path:
    return _folder(store) / f"{name}.json"
