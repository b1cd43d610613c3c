"""Tell how old a commit's version of one file is.

A commit that holds an old copy undoes the newest changes to the file, with no gap, and may have an
edit of its own. Here it is two changes behind, and adds `X`:

    2 back   a / b / c / d / e
    1 back   A / b / c / d / e
    parent   A / b / C / d / e
    commit   a / b / c / d / X

Counting lines finds the likely older versions cheaply. Positions then tell undoing from rework.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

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
    kept: frozenset[int] = frozenset()  # Those of the newest that it has after all, counted from 1.


class _Places(NamedTuple):
    """In lines: what became of all that landed since some version, and the commit's own edit."""

    undone: int
    rewritten: int
    kept: int
    own: int


def age_of_file(
    differ: Differ, change: FileChange, earlier: Sequence[FileChange], may_keep: Sequence[bool]
) -> FileAge:
    """`earlier` are the file's changes, newest first. To keep one in `may_keep` is no gap."""
    for behind, one in enumerate(earlier, 1):
        if one.old == change.new or (one.old != one.new and same_content(one.old, change.new)):
            return FileAge(behind)
    if not change.old:
        # A deleted file is back, with other content. It may be older than the deleted version.
        [edit] = differ.with_patches([change._replace(old=earlier[0].old)])
        older = age_of_file(differ, edit, earlier[1:], may_keep[1:]) if edit.old else FileAge()
        return FileAge(1 + older.behind)
    if not change.patch:
        return FileAge()
    counted = dict(_count_lines(differ, change, earlier, may_keep))
    likely = [behind for behind, is_undone in counted.items() if is_undone]
    for behind in likely[::-1][:_MOST_CHECKED]:
        undone, rewritten, kept, _ = _count_places(differ, change, earlier[behind - 1])
        passed = frozenset(n for n in range(1, behind) if may_keep[n - 1] and n not in likely)
        if undone >= max(rewritten, 1) and (passed or not kept):
            return FileAge(behind, counted.get(behind + 1) is False, undone > 2 * rewritten, passed)
    return FileAge(0, counted.get(1) is False)


def older_in_place(
    differ: Differ, change: FileChange, earlier: Sequence[FileChange], age: FileAge
) -> FileAge:
    """Go further back by positions alone, which costs too much to try on every commit.

    Counting misses a change that only moved lines, or whose lines the commit's own edit repeats.
    """
    if change.status != "M":
        return age
    # With no change undone, the commit's whole edit is its own.
    newest = earlier[age.behind - 1] if age.behind else change._replace(new=change.old)
    best = _count_places(differ, change, newest)
    for behind, one in enumerate(earlier[age.behind :], age.behind + 1):
        if one.status != "M":
            break
        now = _count_places(differ, change, one)
        if now.kept or now.own >= best.own or now.rewritten > best.rewritten:
            break
        age, best = replace(age, behind=behind), now
    return age


def since(old: FileChange, change: FileChange) -> tuple[FileChange, FileChange]:
    """What landed, and what the commit did itself, both since the version that `old` replaced."""
    own = FileChange(change.path, change.path, old.old, change.new)
    return own._replace(new=change.old), own


def _count_lines(
    differ: Differ, change: FileChange, earlier: Sequence[FileChange], may_keep: Sequence[bool]
) -> Iterator[tuple[int, bool]]:
    """Yield how far back each undone change is, with True, and each kept one, with False."""
    rest, unclear = LineCounts.of(change), 0  # From the version under trial to the commit's.
    undoes_any = False
    for behind, (one, is_no_gap) in enumerate(zip(earlier, may_keep, strict=True), 1):
        if not one.old or not one.new:
            return
        step = LineCounts.of(*differ.with_patches([one]))
        gone, back = (step.added & rest.removed).total(), (step.removed & rest.added).total()
        # A change that only moved lines leaves nothing to count. Positions will tell.
        if 2 * (gone + back) > step.size or (undoes_any and not step.size):
            unclear, undoes_any = 0, True
            yield behind, True
        elif 2 * gone < step.added.total():
            yield behind, False
            if not is_no_gap:
                return
        elif not is_no_gap and (unclear := unclear + 1) > _MOST_UNCLEAR:
            return
        rest = rest.after(step)


def _count_places(differ: Differ, change: FileChange, oldest: FileChange) -> _Places:
    landed, own = differ.with_patches(since(oldest, change))
    own_hunks = list(_hunks("branch", own))
    undone = rewritten = kept = 0
    for region in find_regions([*_hunks("main", landed), *own_hunks]):
        size = _size(hunk for hunk in region.hunks if hunk.side == "main")
        if len(region.hunks) == 1:
            undone += size
        elif region.is_disputed:
            rewritten += size
        else:
            kept += size
    return _Places(undone, rewritten, kept, _size(own_hunks))


def _size(hunks: Iterable[Hunk]) -> int:
    return sum(len(hunk.old) + len(hunk.new) for hunk in hunks)


def _hunks(side: Side, change: FileChange) -> Iterator[Hunk]:
    for span, lines in change.pieces():
        old, new = (tuple(line[1:] for line in lines if line[:1] == sign) for sign in (b"-", b"+"))
        yield Hunk(side, span.start, span.new_start, old, new)
