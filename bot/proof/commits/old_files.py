"""Tell how old a commit's version of one file is.

A commit that holds an old copy undoes the newest changes to the file, with no gap, and may have an
edit of its own. Here it is two changes behind, and adds `X`:

    2 back   a / b / c / d / e
    1 back   A / b / c / d / e
    parent   A / b / C / d / e
    commit   a / b / c / d / X

Counting lines finds the likely older versions cheaply. Positions then tell undoing from rework.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.git.diff import Differ, FileChange
from bot.proof.commits.steps import LineCounts
from bot.proof.inputs import same_content
from bot.proof.model import Side
from bot.proof.text.hunks import Hunk, find_regions

_MOST_UNCLEAR = 2  # Changes in a row that were neither kept nor undone, as when one undoes another.
_MOST_CHECKED = 4


@dataclass(frozen=True)
class FileAge:
    behind: int = 0  # How many of the newest changes the commit undoes.
    keeps_next: bool = False  # Whether it clearly has the change before those.
    is_clear: bool = True  # Whether it undoes far more than it rewrites. A version bump doesn't.


def age_of_file(
    differ: Differ, change: FileChange, earlier: Sequence[FileChange], own: Sequence[bool]
) -> FileAge:
    """`earlier` are the file's changes, newest first. `own` marks those that may well be kept."""
    for behind, one in enumerate(earlier, 1):
        if one.old == change.new or (one.old != one.new and same_content(one.old, change.new)):
            return FileAge(behind)
    if not change.old:
        return FileAge(1)  # A deleted file is back, with other content.
    if not change.patch:
        return FileAge()
    likely, kept_at = [], None
    for behind, is_undone in _count_lines(differ, change, earlier, own):
        if is_undone:
            likely.append(behind)
        else:
            kept_at = behind
    for behind in likely[::-1][:_MOST_CHECKED]:
        undone, rewritten, kept = _count_places(differ, change, earlier[behind - 1])
        if undone >= max(rewritten, 1) and (not kept or any(own[:behind])):
            return FileAge(behind, kept_at == behind + 1, undone > 2 * rewritten)
    return FileAge(0, kept_at == 1)


def older_in_place(
    differ: Differ, change: FileChange, earlier: Sequence[FileChange], age: FileAge
) -> FileAge:
    """Go further back by positions alone, which costs too much to try on every commit.

    Counting misses a change that only moved lines, or whose lines the commit's own edit repeats.
    """
    if change.status != "M":
        return age
    undone, rewritten = 0, 0
    if age.behind:
        undone, rewritten, _ = _count_places(differ, change, earlier[age.behind - 1])
    for behind, one in enumerate(earlier[age.behind :], age.behind + 1):
        if one.status != "M":
            break
        now_undone, now_rewritten, kept = _count_places(differ, change, one)
        if kept or now_undone <= undone or now_rewritten > rewritten:
            break
        age, undone = FileAge(behind, age.keeps_next, age.is_clear), now_undone
    return age


def since(old: FileChange, change: FileChange) -> tuple[FileChange, FileChange]:
    """What landed, and what the commit did itself, both since the version that `old` replaced."""
    own = FileChange(change.path, change.path, old.old, change.new)
    return own._replace(new=change.old), own


def _count_lines(
    differ: Differ, change: FileChange, earlier: Sequence[FileChange], own: Sequence[bool]
) -> Iterator[tuple[int, bool]]:
    """Yield how far back each undone change is, with True; and last a kept one, with False."""
    rest, unclear = LineCounts.of(change), 0  # From the version under trial to the commit's.
    for behind, (one, is_own) in enumerate(zip(earlier, own, strict=True), 1):
        if not one.old or not one.new:
            return
        step = LineCounts.of(*differ.with_patches([one]))
        gone, back = (step.added & rest.removed).total(), (step.removed & rest.added).total()
        if 2 * (gone + back) > step.size:
            unclear = 0
            yield behind, True
        elif is_own:
            pass
        elif 2 * gone < step.added.total():
            yield behind, False
            return
        elif (unclear := unclear + 1) > _MOST_UNCLEAR:
            return
        rest = rest.after(step)


def _count_places(differ: Differ, change: FileChange, oldest: FileChange) -> tuple[int, int, int]:
    """Of the lines that changed since `oldest`: how many the commit undoes, rewrites and keeps."""
    landed, own = differ.with_patches(since(oldest, change))
    undone = rewritten = kept = 0
    for region in find_regions([*_hunks("main", landed), *_hunks("branch", own)]):
        size = sum(len(h.old) + len(h.new) for h in region.hunks if h.side == "main")
        if len(region.hunks) == 1:
            undone += size
        elif region.is_disputed:
            rewritten += size
        else:
            kept += size
    return undone, rewritten, kept


def _hunks(side: Side, change: FileChange) -> Iterator[Hunk]:
    for span, lines in change.pieces():
        old, new = (tuple(line[1:] for line in lines if line[:1] == sign) for sign in (b"-", b"+"))
        yield Hunk(side, span.start, span.new_start, old, new)
