"""A finding in the making: what is amiss, how it reads as a patch, and what would mend it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.git.changes import FileChange
from bot.git.objects import SUBMODULE, SYMLINK, Entry
from bot.proof.hunks import Hunk
from bot.proof.lines import Lines
from bot.proof.model import Location, Side, Verdict
from bot.proof.repairs import Repair
from bot.proof.tracks import Track

_CONTEXT = 3
_LONGEST_RIVAL = 200  # Lines.


@dataclass(frozen=True)
class Claim:
    track: Track
    side: Side | None
    verdict: Verdict
    identity: tuple[object, ...]  # What tells this change from the file's others, in any result.
    path: str
    line: int  # From 0.
    patch: str
    reason: str
    repair: Repair | None = None
    hunk: Hunk | None = None
    rivals: Sequence[Hunk] = ()
    other_patch: str = ""
    moved_to: Location | None = None

    @property
    def key(self) -> str:
        content = ascii((self.side, self.track.origin, *self.identity))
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


def rivals_patch(base: Lines, hunk: Hunk, rivals: Iterable[Hunk]) -> str:
    """The other side's hunks. Of a huge one, which may meet thousands, only the part at `hunk`."""

    def clipped(rival: Hunk) -> Hunk:
        if max(len(rival.old), len(rival.new)) <= _LONGEST_RIVAL:
            return rival
        skip = max(hunk.start - rival.start - _LONGEST_RIVAL // 10, 0)
        part = slice(skip, max(hunk.end - rival.start, 0) + _LONGEST_RIVAL // 10)
        starts = (rival.start + skip, rival.new_start + min(skip, len(rival.new)))
        return Hunk(rival.side, *starts, rival.old[part], rival.new[part])

    return hunk_patch(base, map(clipped, rivals))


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


def file_patch(track: Track, old: Entry | None, new: Entry | None) -> str:
    """A change that has no hunks, in the words of git's patch headers."""
    if old and new:
        head = "" if old.mode == new.mode else f"old mode {old.mode}\nnew mode {new.mode}\n"
    else:
        head = f"new file mode {new.mode}\n" if new else ""
        head += f"deleted file mode {old.mode}\n" if old else ""
    if old and new and old.object == new.object:
        return head
    return head + lines_patch((0, 0), _shown(track, old), _shown(track, new))


def rename_patch(old: str, new: str) -> str:
    return f"rename from {old}\nrename to {new}\n"


def change_patch(track: Track, change: FileChange) -> str:
    """All that one side did to a file."""
    renamed = rename_patch(change.old_path, change.path) if change.path != change.old_path else ""
    if (
        change.old and not change.new
    ):  # Its lines would be repeated under each of the rival's hunks.
        return f"deleted file mode {change.old.mode}\n"
    if not change.patch:
        return renamed + file_patch(track, change.old, change.new)
    hunks = (hunk for hunk in track.hunks if track.changes[hunk.side] is change)
    return renamed + hunk_patch(track.base_lines, hunks)


def _shown(track: Track, entry: Entry | None) -> Lines:
    if entry is None:
        return ()
    if entry.mode == SUBMODULE:
        return [f"Subproject commit {entry.object}\n".encode()]
    if entry.mode == SYMLINK:
        return [b"Link to %s\n" % track.trees.objects.content(entry.object)]
    text = track.trees.text(entry)
    return [f"Binary or large file {entry.object}\n".encode()] if text is None else text
