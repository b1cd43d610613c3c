"""Read what the proof works on: the trees, each side's changes, and each file's four versions.

`files_to_judge` picks the files that need a closer look, and follows each from the base through
both sides to the result, across renames. `count_changes` gives the total that a report shows.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from posixpath import splitext

from bot.git.diff import Differ, FileChange
from bot.git.lfs import parse_pointer
from bot.git.merge import AutoMerge
from bot.git.objects import ObjectReader, TreeEntry
from bot.git.patches import is_large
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
        """A file's lines: empty for no file, None for one that can only be judged whole."""
        if entry is None:
            return ()
        if entry not in self._texts:
            content = (
                self.objects.content_within(entry.object, TEXT_LIMIT) if entry.is_file else None
            )
            is_whole = content is None or is_binary(content) or parse_pointer(content)
            self._texts[entry] = None if is_whole else split_lines(content or b"")
        return self._texts[entry]


@dataclass(frozen=True)
class SideChanges:
    """What one side changed since the base. Diffs are read only when they are needed."""

    objects: ObjectReader
    differ: Differ
    base: str  # Two trees.
    tree: str

    def among(self, paths: Collection[str]) -> list[FileChange]:
        """The changes to `paths`. Renames are searched for only if one was added or deleted."""
        changes = [
            FileChange(path, path, old, new)
            for path in sorted(paths)
            for old, new in [(self.objects.file(tree, path) for tree in (self.base, self.tree))]
            if old != new
        ]
        if not all(change.old and change.new for change in changes):
            changes = [c for c in self.files if c.old_path in paths or c.path in paths]
        return self.differ.with_patches(changes)

    def candidate_files(self, sources: Iterable[str]) -> list[FileChange]:
        """The changes that code from `sources` may have gone to.

        Among very many, only new files and those of the same type are worth reading.
        """
        if len(self.files) <= _FEW_FILES:
            return self.everything()
        suffixes = set(map(_suffix, sources))
        likely = [c for c in self.files if not c.old or _suffix(c.path) in suffixes]
        return self.differ.with_patches(likely)

    def to_count(self, judged: Collection[str]) -> list[FileChange]:
        """A large file counts as one change unless it is `judged`, which saves diffing it."""
        whole = {c for c in self.files if c.path not in judged and is_large(self.objects, c)}
        return [*whole, *self.differ.with_patches([c for c in self.files if c not in whole])]

    def everything(self) -> list[FileChange]:
        return self.differ.with_patches(self.files)

    @lazy
    def files(self) -> list[FileChange]:
        """Every change, without its patch."""
        return self.differ.changed_files(self.base, self.tree)


@dataclass(frozen=True, eq=False)
class FileVersions:
    """One file in the base, on each side and in the result, under whatever names it has."""

    trees: MergeTrees
    origin: str  # Its path in the base, or where it was added.
    base: TreeEntry | None
    changes: Mapping[Side, FileChange]  # Only for the sides that changed it.
    path: str  # Its path in the result, or where it should be.
    result: TreeEntry | None
    is_conflicted: bool = False
    shares_path: bool = False  # Another file would end up at the same path.
    has_too_many_hunks: bool = False  # Then it is judged whole.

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
        return None if self.has_too_many_hunks else self.trees.text(self.result)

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


def files_to_judge(
    trees: MergeTrees,
    sides: Mapping[Side, SideChanges],
    auto: AutoMerge,
    resolution: Sequence[FileChange],
) -> list[FileVersions]:
    """The files that conflicted, or where `resolution` departs from git's own merge."""
    paths = auto.conflicted.union(*({change.old_path, change.path} for change in resolution))
    changes = {side: sides[side].among(paths) for side in sides}
    if origins := {c.old_path for found in changes.values() for c in found} - paths:
        changes = {side: sides[side].among(paths | origins) for side in sides}
    by_origin: dict[str, dict[Side, FileChange]] = defaultdict(dict)
    for side, found in changes.items():
        for change in found:
            by_origin[change.old_path][side] = change
    renames = _resolver_renames(trees, resolution, by_origin)
    files = [
        _file_versions(trees, origin, part, auto, renames)
        for origin, both in by_origin.items()
        for part in _split_if_renamed_apart(trees, both)
    ]
    # Only the resolver touched the remaining paths. Ignore renames from a name that is not in
    # the base, such as one that git's merge made up.
    renames = {old: new for old, new in renames.items() if trees.file(trees.base, old)}
    covered = {name for file in files for name in file.names}
    for path in sorted(paths - covered, key=lambda path: (path not in renames, path)):
        if path not in covered:
            files.append(_file_versions(trees, path, {}, auto, renames))
            covered.add(files[-1].path)
    return sorted(_assign_shared_paths(files), key=lambda file: (file.path, file.origin))


def _resolver_renames(
    trees: MergeTrees,
    resolution: Iterable[FileChange],
    by_origin: Mapping[str, Mapping[Side, FileChange]],
) -> dict[str, str]:
    """The resolver's renames, as new paths by old ones.

    Git pairs files by similarity. A file that equals one of its own earlier versions was restored,
    not renamed from another.
    """
    renames = {}
    for change in resolution:
        if change.old_path != change.path:
            own = [trees.file(trees.base, change.path)]
            own += [edit.new for edit in by_origin.get(change.path, {}).values()]
            if not any(same_content(change.new, version) for version in own):
                renames[change.old_path] = change.path
    return renames


def _split_if_renamed_apart(
    trees: MergeTrees, changes: dict[Side, FileChange]
) -> list[dict[Side, FileChange]]:
    """A file that each side renamed differently is two files, if the result has both names."""
    names = {change.path for change in changes.values() if change.path != change.old_path}
    if len(names) == 2 and all(trees.file(trees.result, name) for name in names):
        return [{side: change} for side, change in changes.items()]
    return [changes]


def _file_versions(
    trees: MergeTrees,
    origin: str,
    changes: Mapping[Side, FileChange],
    auto: AutoMerge,
    renames: Mapping[str, str],
) -> FileVersions:
    """Find the file in the result, under the first of its possible names that exists."""
    names = [*sorted({change.path for change in changes.values()} - {origin}), origin]
    names += [auto.relocated[name] for name in names if name in auto.relocated]
    names += [renames[name] for name in names if name in renames]
    path = next((name for name in names if trees.file(trees.result, name)), names[0])
    base, result = trees.file(trees.base, origin), trees.file(trees.result, path)
    is_conflicted = not auto.conflicted.isdisjoint(names)
    file = FileVersions(trees, origin, base, changes, path, result, is_conflicted)
    if not any(_has_too_many_hunks(trees, change) for change in changes.values()):
        return file
    whole = {side: change._replace(patch=b"") for side, change in changes.items()}
    return replace(file, changes=whole, has_too_many_hunks=True)


def _has_too_many_hunks(trees: MergeTrees, change: FileChange) -> bool:
    """There is no other reason why two texts that differ would have no patch."""
    return is_replaced(change) and all(map(trees.text, (change.old, change.new)))


def _assign_shared_paths(files: Sequence[FileVersions]) -> Iterator[FileVersions]:
    """Where several files end up at one path, give the result to those that it resembles."""
    by_path = defaultdict(list)
    for file in files:
        by_path[file.path].append(file)
    for sharing in by_path.values():
        if len(sharing) == 1:
            yield from sharing
            continue
        matching = [file for file in sharing if _resembles_result(file)] or sharing
        for file in sharing:
            yield replace(file, shares_path=True, result=file.result if file in matching else None)


def _resembles_result(file: FileVersions) -> bool:
    in_result = set(stripped(file.result_lines or ()))
    return any(
        same_content(entry, file.result) or len(lines & in_result) * 2 >= len(lines) > 0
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
