"""Judge what has no lines: names, modes, deletions, and content that is taken whole."""

from collections.abc import Iterator

from bot.git.diff import FileChange
from bot.git.objects import TreeEntry
from bot.proof.classify.drafts import DraftFinding, change_patch, file_patch, rename_patch
from bot.proof.classify.ranks import whole_file_rank
from bot.proof.inputs import FileVersions, changes_mode, is_replaced, same_content
from bot.proof.model import Side, other_side
from bot.proof.repair import Put, Remove, Rename, Repair, SetMode

NEW_FILE_MODE = ("new file mode",)  # Counted as a change of its own only when it is lost.
_PLAIN, _EXECUTABLE = "100644", "100755"


def whole_file_drafts(file: FileVersions) -> Iterator[DraftFinding]:
    for side, change in file.changes.items():
        other_change = file.changes.get(other_side(side))
        if change.path != change.old_path:
            yield from _rename(file, side, change, other_change)
        if changes_mode(change):
            yield from _mode(file, side, change, other_change)
        elif not change.old:
            yield from _mode_of_new_file(file, side, change, other_change)
        if is_replaced(change):
            yield from _content(file, side, change, other_change)
    yield from _foreign(file)


def _rename(
    file: FileVersions, side: Side, change: FileChange, other_change: FileChange | None
) -> Iterator[DraftFinding]:
    trees = file.trees
    leftover = trees.file(trees.result, file.origin)
    repair: Repair | None = None
    if not file.result:
        reason = "The renamed file is not in the result."
    elif file.path == file.origin:
        reason = "The file still has its old name."
        repair = Rename(file.origin, change.path)
    elif other_change and file.path == other_change.path != change.path:
        reason = "The file has the name that the other side gave it."
    elif leftover:
        reason = "The file stands under both its old name and its new one."
        repair = Remove(file.origin) if leftover == file.base else None
    else:
        return
    is_disputed = other_change and (
        not other_change.new or other_change.path not in (file.origin, change.path)
    )
    patch = rename_patch(file.origin, change.path)
    yield _loss(file, side, ("rename", change.path), patch, reason, None if is_disputed else repair)


def _mode(
    file: FileVersions, side: Side, change: FileChange, other_change: FileChange | None
) -> Iterator[DraftFinding]:
    assert change.old and change.new
    if file.result and file.result.mode == change.new.mode:
        return
    applies = file.result and file.result.is_file and not (other_change and not other_change.new)
    repair = SetMode(file.path, change.new.mode) if applies else None
    patch = f"old mode {change.old.mode}\nnew mode {change.new.mode}\n"
    yield _loss(file, side, ("mode",), patch, "The file lacks its new mode.", repair)


def _mode_of_new_file(
    file: FileVersions, side: Side, change: FileChange, other_change: FileChange | None
) -> Iterator[DraftFinding]:
    if _modes(change.new, file.result) == (_EXECUTABLE, _PLAIN):
        is_disputed = other_change and _modes(other_change.new) != (_EXECUTABLE,)
        repair = None if is_disputed else SetMode(file.path, _EXECUTABLE)
        patch = f"new file mode {_EXECUTABLE}\n"
        yield _loss(file, side, NEW_FILE_MODE, patch, "The new file is not executable.", repair)


def _modes(*entries: TreeEntry | None) -> tuple[str | None, ...]:
    return tuple(entry.mode if entry else None for entry in entries)


def _content(
    file: FileVersions, side: Side, change: FileChange, other_change: FileChange | None
) -> Iterator[DraftFinding]:
    if same_content(file.result, change.new) or _fills_empty_file(file, change):
        return
    if change.new is None:
        reason, agreed = "The deleted file is back.", not other_change or not other_change.new
        applies = agreed and file.result == file.base and file.path == file.origin
        repair: Repair = Remove(file.path)
    else:
        reason = "The file is judged whole, and the result lacks this version."
        agreed = not other_change or any(
            same_content(other_change.new, v) for v in (file.base, change.new)
        )
        applies = agreed and same_content(file.result, file.base)
        applies &= bool(file.result) or not file.is_conflicted
        keeps_mode = file.result and file.result.is_file and change.new.is_file
        mode = file.result.mode if file.result and keeps_mode else change.new.mode
        repair = Put(file.path, change.new._replace(mode=mode))
    identity = ("content", change.new and change.new.object)
    patch = file_patch(file, change.old, change.new)
    yield _loss(file, side, identity, patch, reason, repair if applies else None)


def _fills_empty_file(file: FileVersions, change: FileChange) -> bool:
    """An empty file that one side added counts as present, whatever was written into it."""
    added = not change.old and file.result and file.result.is_file
    return bool(added) and file.trees.text(change.new) == ()


def _loss(
    file: FileVersions,
    side: Side,
    identity: tuple[object, ...],
    patch: str,
    reason: str,
    repair: Repair | None,
) -> DraftFinding:
    """`dropped` if there is a repair and no other file has the same path, else `contested`."""
    if repair and not file.shares_path:
        return DraftFinding(file, side, "dropped", identity, file.path, 0, patch, reason, repair)
    other_change = file.changes.get(other_side(side))
    other = change_patch(file, other_change) if other_change else ""
    rank = whole_file_rank(file, side)
    return DraftFinding(
        file, side, "contested", identity, file.path, 0, patch, reason, other_patch=other, rank=rank
    )


def _foreign(file: FileVersions) -> Iterator[DraftFinding]:
    """What the resolver did to the file as a whole."""

    def draft(kind: str, patch: str, reason: str) -> DraftFinding:
        return DraftFinding(file, None, "foreign", (kind,), file.path, 0, patch, reason)

    if file.shares_path and not file.result:
        return  # Another file took its path, and that is reported as a side's loss.
    changes = file.changes.values()
    known = [file.base, *(change.new for change in changes)]
    names = {file.origin, *(change.path for change in changes)}
    if file.path not in names and not file.is_conflicted:
        yield draft("name", rename_patch(file.origin, file.path), "Neither side chose this name.")
    was_text = file.base and (file.hunks or file.trees.text(file.base) is not None)
    has_lines = file.result and file.result_lines is not None and was_text
    if not has_lines and not any(same_content(file.result, entry) for entry in known):
        is_judged_by_line = file.result_lines and file.hunks
        if not is_judged_by_line:
            patch = file_patch(file, file.base, file.result)
            yield draft("content", patch, "Neither side has the file like this.")
    elif file.result and file.result.mode not in _modes(*known):
        if not file.base and file.result.mode == _PLAIN and _EXECUTABLE in _modes(*known):
            return  # `_mode_of_new_file` reports this as a side's loss.
        old = next(entry.mode for entry in known if entry)
        patch = f"old mode {old}\nnew mode {file.result.mode}\n"
        yield draft("mode", patch, "Neither side gave the file this mode.")
