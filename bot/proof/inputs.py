"""Follow each file from the base through both sides to the result, whatever it is called."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from posixpath import splitext

from bot.git.diff import Differ, FileChange
from bot.git.merge import AutoMerge
from bot.git.objects import ObjectReader, TreeEntry
from bot.git.temp_repo import TEXT_LIMIT
from bot.proof.lazy import lazy
from bot.proof.model import Side
from bot.proof.text.hunks import Hunk, find_counterparts, find_regions, side_hunks
from bot.proof.text.lines import is_binary, split_lines, stripped

_FEW_FILES = 40


@dataclass(frozen=True)
class MergeTrees:
    """The base and the result of one merge, and a way to read them."""

    objects: ObjectReader
    base: str
    result: str
    _texts: dict[TreeEntry, tuple[bytes, ...] | None] = field(default_factory=dict)

    def file(self, tree: str, path: str) -> TreeEntry | None:
        return self.objects.file(tree, path)

    def content(self, entry: TreeEntry | None) -> bytes:
        return self.objects.content(entry.object) if entry and entry.is_file else b""

    def text(self, entry: TreeEntry | None) -> tuple[bytes, ...] | None:
        """A file's lines; none for no file, and None for one that is judged whole."""
        if entry is None:
            return ()
        if entry not in self._texts:
            content = (
                self.objects.content_within(entry.object, TEXT_LIMIT) if entry.is_file else None
            )
            self._texts[entry] = (
                None if content is None or is_binary(content) else split_lines(content)
            )
        return self._texts[entry]


@dataclass(frozen=True, eq=False)
class FileVersions:
    """One file's way through a merge."""

    trees: MergeTrees
    origin: str  # Its path in the base, or where it was added.
    base: TreeEntry | None
    changes: Mapping[Side, FileChange]
    path: str  # Its path in the result, or where it should be.
    result: TreeEntry | None
    is_conflicted: bool = False
    shares_path: bool = False  # Another file has a claim to the same path.

    @property
    def names(self) -> set[str]:
        return {self.origin, self.path, *(change.path for change in self.changes.values())}

    def entry(self, side: Side) -> TreeEntry | None:
        return self.changes[side].new if side in self.changes else self.base

    @lazy
    def base_lines(self) -> tuple[bytes, ...]:
        return self.trees.text(self.base) or ()

    @lazy
    def result_lines(self) -> tuple[bytes, ...] | None:
        return self.trees.text(self.result)

    @lazy
    def hunks(self) -> list[Hunk]:
        hunks = []
        for side, change in self.changes.items():
            if change.patch:
                changed = self.trees.text(change.new) or ()
                hunks += side_hunks(side, self.base_lines, changed, change.spans)
        return hunks

    @lazy
    def counterparts(self) -> dict[Hunk, list[Hunk]]:
        return find_counterparts(find_regions(self.hunks))


@dataclass(frozen=True)
class SideChanges:
    objects: ObjectReader
    differ: Differ
    base: str  # Two trees.
    tree: str

    def among(self, paths: Collection[str]) -> list[FileChange]:
        """The changes to `paths`. Only a file that came or went calls for a search for renames."""
        changes = [
            FileChange(path, path, old, new)
            for path in sorted(paths)
            for old, new in [(self.objects.file(tree, path) for tree in (self.base, self.tree))]
            if old != new
        ]
        if not all(change.old and change.new for change in changes):
            changes = [c for c in self._files if c.old_path in paths or c.path in paths]
        return self.differ.with_patches(changes)

    def candidate_files(self, sources: Iterable[str]) -> list[FileChange]:
        """The changes that code from `sources` may have gone to.

        Among very many, only new files and those of the same type are worth reading.
        """
        if len(self._files) <= _FEW_FILES:
            return self.everything()
        suffixes = set(map(_suffix, sources))
        likely = [c for c in self._files if not c.old or _suffix(c.path) in suffixes]
        return self.differ.with_patches(likely)

    def everything(self) -> list[FileChange]:
        return self.differ.with_patches(self._files)

    @lazy
    def _files(self) -> list[FileChange]:
        return self.differ.changed_files(self.base, self.tree)


def files_to_judge(
    trees: MergeTrees,
    sides: Mapping[Side, SideChanges],
    auto: AutoMerge,
    resolution: Sequence[FileChange],
) -> list[FileVersions]:
    """The files that conflicted, or where `resolution` departs from git's own merge."""
    doubted = auto.conflicted.union(*({change.old_path, change.path} for change in resolution))
    changes = {side: sides[side].among(doubted) for side in sides}
    if origins := {c.old_path for found in changes.values() for c in found} - doubted:
        changes = {side: sides[side].among(doubted | origins) for side in sides}
    by_origin: dict[str, dict[Side, FileChange]] = defaultdict(dict)
    for side, found in changes.items():
        for change in found:
            by_origin[change.old_path][side] = change
    renames = _resolver_renames(trees, resolution, by_origin)
    files = [
        _follow(trees, origin, part, auto, renames)
        for origin, both in by_origin.items()
        for part in _parted(trees, both)
    ]
    # What is left, only the resolver touched. A name that git's merge made up leads nowhere.
    renames = {old: new for old, new in renames.items() if trees.file(trees.base, old)}
    claimed = {name for file in files for name in file.names}
    for path in sorted(doubted - claimed, key=lambda path: (path not in renames, path)):
        if path not in claimed:
            files.append(_follow(trees, path, {}, auto, renames))
            claimed.add(files[-1].path)
    return sorted(_settle_shared_paths(files), key=lambda file: (file.path, file.origin))


def _resolver_renames(
    trees: MergeTrees,
    resolution: Iterable[FileChange],
    by_origin: Mapping[str, Mapping[Side, FileChange]],
) -> dict[str, str]:
    """Git pairs files by likeness. One that is back under its own name came from no other."""
    renames = {}
    for change in resolution:
        if change.old_path != change.path:
            own = [trees.file(trees.base, change.path)]
            own += [edit.new for edit in by_origin.get(change.path, {}).values()]
            if not any(same_content(change.new, version) for version in own):
                renames[change.old_path] = change.path
    return renames


def _parted(trees: MergeTrees, changes: dict[Side, FileChange]) -> list[dict[Side, FileChange]]:
    """A file that the sides renamed apart is two files, if the result has both names."""
    names = {change.path for change in changes.values() if change.path != change.old_path}
    if len(names) == 2 and all(trees.file(trees.result, name) for name in names):
        return [{side: change} for side, change in changes.items()]
    return [changes]


def _follow(
    trees: MergeTrees,
    origin: str,
    changes: Mapping[Side, FileChange],
    auto: AutoMerge,
    renames: Mapping[str, str],
) -> FileVersions:
    names = [*sorted({change.path for change in changes.values()} - {origin}), origin]
    names += [auto.relocated[name] for name in names if name in auto.relocated]
    names += [renames[name] for name in names if name in renames]
    path = next((name for name in names if trees.file(trees.result, name)), names[0])
    base, result = trees.file(trees.base, origin), trees.file(trees.result, path)
    return FileVersions(
        trees, origin, base, changes, path, result, not auto.conflicted.isdisjoint(names)
    )


def _settle_shared_paths(files: Sequence[FileVersions]) -> Iterator[FileVersions]:
    """Where several files have a claim to one path, it goes to those that the result resembles."""
    by_path = defaultdict(list)
    for file in files:
        by_path[file.path].append(file)
    for claimants in by_path.values():
        if len(claimants) == 1:
            yield from claimants
            continue
        holders = [file for file in claimants if _resembles_result(file)] or claimants
        for file in claimants:
            yield replace(file, shares_path=True, result=file.result if file in holders else None)


def _resembles_result(file: FileVersions) -> bool:
    standing = set(stripped(file.result_lines or ()))
    return any(
        same_content(entry, file.result) or len(lines & standing) * 2 >= len(lines) > 0
        for entry in (file.base, *(change.new for change in file.changes.values()))
        for lines in [set(stripped(file.trees.text(entry) or ()))]
    )


def count_changes(changes: Iterable[FileChange]) -> int:
    """How many things the proof accounts for: hunks, renames, modes and whole files."""
    return sum(
        (change.span_count or is_replaced(change))
        + (change.path != change.old_path)
        + changes_mode(change)
        for change in changes
    )


def changes_mode(change: FileChange) -> bool:
    old, new = change.old, change.new
    return bool(old and new and old.is_file and new.is_file and old.mode != new.mode)


def is_replaced(change: FileChange) -> bool:
    """Whether the content changed in a way that has no hunks."""
    return not change.patch and not same_content(change.old, change.new)


def same_content(one: TreeEntry | None, other: TreeEntry | None) -> bool:
    if one and other and one.is_file and other.is_file:
        return one.object == other.object
    return one == other


def _suffix(path: str) -> str:
    return splitext(path)[1]
