"""Draft findings, and the patches that show them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.git.diff import FileChange
from bot.git.objects import SUBMODULE, SYMLINK, TreeEntry
from bot.proof.classify.ranks import Rank
from bot.proof.inputs import FileVersions
from bot.proof.model import Location, Side, Verdict
from bot.proof.repair import Repair
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import Lines

_CONTEXT = 3
_LONGEST_COUNTERPART = 200  # Lines.


@dataclass(frozen=True)
class DraftFinding:
    """A finding with its repair, before the commits behind it are looked up."""

    file: FileVersions
    side: Side | None
    verdict: Verdict
    identity: tuple[object, ...]  # What tells this change from the file's others, in any result.
    path: str
    line: int  # From 0.
    patch: str
    reason: str
    repair: Repair | None = None
    hunk: Hunk | None = None
    counterparts: Sequence[Hunk] = ()
    other_patch: str = ""
    moved_to: Location | None = None
    rank: Rank = Rank.REWRITTEN  # It counts only if the verdict is `contested`.

    @property
    def contested_rank(self) -> int | None:
        return self.rank.value if self.verdict == "contested" else None

    @property
    def key(self) -> str:
        content = ascii((self.side, self.file.origin, *self.identity))
        return hashlib.sha256(content.encode()).hexdigest()[:12]


def hunk_patch(base: Lines, hunks: Iterable[Hunk]) -> str:
    """Hunks as a unified diff without file headers, each with a little of the base around it."""
    return "".join(
        lines_patch(
            (hunk.start, hunk.new_start),
            hunk.old,
            hunk.new,
            base[max(hunk.start - _CONTEXT, 0) : hunk.start],
            base[hunk.end : hunk.end + _CONTEXT],
        )
        for hunk in hunks
    )


def counterparts_patch(base: Lines, hunk: Hunk, counterparts: Iterable[Hunk]) -> str:
    """The other side's hunks. A huge one is clipped, since thousands of findings may quote it."""

    def clipped(counterpart: Hunk) -> Hunk:
        if max(len(counterpart.old), len(counterpart.new)) <= _LONGEST_COUNTERPART:
            return counterpart
        skip = max(hunk.start - counterpart.start - _LONGEST_COUNTERPART // 10, 0)
        part = slice(skip, max(hunk.end - counterpart.start, 0) + _LONGEST_COUNTERPART // 10)
        starts = (counterpart.start + skip, counterpart.new_start + min(skip, len(counterpart.new)))
        return Hunk(counterpart.side, *starts, counterpart.old[part], counterpart.new[part])

    return hunk_patch(base, map(clipped, counterparts))


def lines_patch(
    starts: tuple[int, int], old: Lines, new: Lines, before: Lines = (), after: Lines = ()
) -> str:
    def extent(start: int, lines: Lines) -> str:
        count = len(before) + len(lines) + len(after)
        return f"{max(start - len(before), 0) + bool(count)},{count}"

    rows = [
        sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
        for sign, lines in ((b" ", before), (b"-", old), (b"+", new), (b" ", after))
        for line in lines
    ]
    header = f"@@ -{extent(starts[0], old)} +{extent(starts[1], new)} @@\n"
    return header + b"".join(rows).decode(errors="backslashreplace")


def file_patch(file: FileVersions, old: TreeEntry | None, new: TreeEntry | None) -> str:
    """A change that has no hunks, in the words of git's patch headers."""
    if old and new:
        head = "" if old.mode == new.mode else f"old mode {old.mode}\nnew mode {new.mode}\n"
    else:
        head = f"new file mode {new.mode}\n" if new else ""
        head += f"deleted file mode {old.mode}\n" if old else ""
    if old and new and old.object == new.object:
        return head
    return head + lines_patch((0, 0), _shown(file, old), _shown(file, new))


def rename_patch(old: str, new: str) -> str:
    return f"rename from {old}\nrename to {new}\n"


def change_patch(file: FileVersions, change: FileChange) -> str:
    """All that one side did to a file."""
    renamed = rename_patch(change.old_path, change.path) if change.path != change.old_path else ""
    if change.old and not change.new:
        # Without its lines, which would be repeated under each of the other side's hunks.
        return f"deleted file mode {change.old.mode}\n"
    if not change.patch:
        return renamed + file_patch(file, change.old, change.new)
    hunks = (hunk for hunk in file.hunks if file.changes[hunk.side] is change)
    return renamed + hunk_patch(file.base_lines, hunks)


def _shown(file: FileVersions, entry: TreeEntry | None) -> Lines:
    """An entry's lines for a patch, or one line that describes it."""
    if entry is None:
        return ()
    if entry.mode == SUBMODULE:
        return [f"Subproject commit {entry.object}\n".encode()]
    if entry.mode == SYMLINK:
        return [b"Link to %s\n" % file.trees.objects.content(entry.object)]
    text = None if file.has_too_many_hunks else file.trees.text(entry)
    return [f"Binary or large file {entry.object}\n".encode()] if text is None else text
