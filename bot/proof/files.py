"""Judge what has no lines: names, modes, deletions, and content that is taken whole."""

from collections.abc import Iterator

from bot.git.changes import FileChange
from bot.git.objects import Entry
from bot.proof.claims import Claim, change_patch, file_patch, rename_patch
from bot.proof.hunks import opposite
from bot.proof.model import Side
from bot.proof.repairs import Put, Remove, Rename, Repair, SetMode
from bot.proof.tracks import Track, changes_mode, is_replaced, same_content

NEW_FILE_MODE = ("new file mode",)  # A change of its own only where it alone is lost.
_PLAIN, _EXECUTABLE = "100644", "100755"


def file_claims(track: Track) -> Iterator[Claim]:
    for side, change in track.changes.items():
        rival = track.changes.get(opposite(side))
        if change.path != change.old_path:
            yield from _rename(track, side, change, rival)
        if changes_mode(change):
            yield from _mode(track, side, change, rival)
        elif not change.old:
            yield from _mode_of_new_file(track, side, change, rival)
        if is_replaced(change):
            yield from _content(track, side, change, rival)
    yield from _foreign(track)


def _rename(
    track: Track, side: Side, change: FileChange, rival: FileChange | None
) -> Iterator[Claim]:
    trees = track.trees
    leftover = trees.file(trees.result, track.origin)
    repair: Repair | None = None
    if not track.result:
        reason = "The renamed file is not in the result."
    elif track.path == track.origin:
        reason = "The file still has its old name."
        repair = Rename(track.origin, change.path)
    elif rival and track.path == rival.path != change.path:
        reason = "The file has the name that the other side gave it."
    elif leftover:
        reason = "The file stands under both its old name and its new one."
        repair = Remove(track.origin) if leftover == track.base else None
    else:
        return
    is_disputed = rival and (not rival.new or rival.path not in (track.origin, change.path))
    patch = rename_patch(track.origin, change.path)
    yield _loss(
        track, side, ("rename", change.path), patch, reason, None if is_disputed else repair
    )


def _mode(
    track: Track, side: Side, change: FileChange, rival: FileChange | None
) -> Iterator[Claim]:
    assert change.old and change.new
    if track.result and track.result.mode == change.new.mode:
        return
    applies = track.result and track.result.is_file and not (rival and not rival.new)
    repair = SetMode(track.path, change.new.mode) if applies else None
    patch = f"old mode {change.old.mode}\nnew mode {change.new.mode}\n"
    yield _loss(track, side, ("mode",), patch, "The file lacks its new mode.", repair)


def _mode_of_new_file(
    track: Track, side: Side, change: FileChange, rival: FileChange | None
) -> Iterator[Claim]:
    if _modes(change.new, track.result) == (_EXECUTABLE, _PLAIN):
        is_disputed = rival and _modes(rival.new) != (_EXECUTABLE,)
        repair = None if is_disputed else SetMode(track.path, _EXECUTABLE)
        patch = f"new file mode {_EXECUTABLE}\n"
        yield _loss(track, side, NEW_FILE_MODE, patch, "The new file is not executable.", repair)


def _modes(*entries: Entry | None) -> tuple[str | None, ...]:
    return tuple(entry.mode if entry else None for entry in entries)


def _content(
    track: Track, side: Side, change: FileChange, rival: FileChange | None
) -> Iterator[Claim]:
    if same_content(track.result, change.new) or _fills_empty_file(track, change):
        return
    if change.new is None:
        reason, agreed = "The deleted file is back.", not rival or not rival.new
        applies = agreed and track.result == track.base and track.path == track.origin
        repair: Repair = Remove(track.path)
    else:
        reason = "The file is judged whole, and the result lacks this version."
        agreed = not rival or any(same_content(rival.new, v) for v in (track.base, change.new))
        applies = agreed and same_content(track.result, track.base)
        applies &= bool(track.result) or not track.is_conflicted
        keeps_mode = track.result and track.result.is_file and change.new.is_file
        mode = track.result.mode if track.result and keeps_mode else change.new.mode
        repair = Put(track.path, change.new._replace(mode=mode))
    identity = ("content", change.new and change.new.object)
    patch = file_patch(track, change.old, change.new)
    yield _loss(track, side, identity, patch, reason, repair if applies else None)


def _fills_empty_file(track: Track, change: FileChange) -> bool:
    """An empty file that one side added is there, whatever was then written into it."""
    added = not change.old and track.result and track.result.is_file
    return bool(added) and track.trees.text(change.new) == ()


def _loss(
    track: Track,
    side: Side,
    identity: tuple[object, ...],
    patch: str,
    reason: str,
    repair: Repair | None,
) -> Claim:
    if repair and not track.is_crowded:
        return Claim(track, side, "dropped", identity, track.path, 0, patch, reason, repair)
    rival = track.changes.get(opposite(side))
    other = change_patch(track, rival) if rival else ""
    return Claim(
        track, side, "contested", identity, track.path, 0, patch, reason, other_patch=other
    )


def _foreign(track: Track) -> Iterator[Claim]:
    """What the resolver did to the file as a whole."""

    def claim(kind: str, patch: str, reason: str) -> Claim:
        return Claim(track, None, "foreign", (kind,), track.path, 0, patch, reason)

    if track.is_crowded and not track.result:
        return  # Another file took its place, which its losses say.
    changes = track.changes.values()
    known = [track.base, *(change.new for change in changes)]
    names = {track.origin, *(change.path for change in changes)}
    if track.path not in names and not track.is_conflicted:
        yield claim("name", rename_patch(track.origin, track.path), "Neither side chose this name.")
    has_lines = track.result and track.result_lines is not None and track.base
    if not has_lines and not any(same_content(track.result, entry) for entry in known):
        is_judged_by_line = track.result_lines and track.hunks
        if not is_judged_by_line:
            patch = file_patch(track, track.base, track.result)
            yield claim("content", patch, "Neither side has the file like this.")
    elif track.result and track.result.mode not in _modes(*known):
        if not track.base and track.result.mode == _PLAIN and _EXECUTABLE in _modes(*known):
            return  # That is a side's loss.
        old = next(entry.mode for entry in known if entry)
        patch = f"old mode {old}\nnew mode {track.result.mode}\n"
        yield claim("mode", patch, "Neither side gave the file this mode.")
