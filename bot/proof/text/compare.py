"""Judge one text file: both sides' hunks against the result's lines."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from bot.proof.text.hunks import Hunk, find_counterparts, find_regions
from bot.proof.text.lines import Lines, nonblank, shared_runs
from bot.proof.text.reapply import LineEdit, plan_edits
from bot.proof.text.survival import Absence, find_survivors
from bot.proof.text.windows import Window, find_windows


@dataclass(frozen=True)
class AbsentHunk:
    absence: Absence
    line: int  # In the result, from 0.
    edit: LineEdit | None  # What puts it back, unless it is disputed or won't apply.


@dataclass(frozen=True)
class ForeignEdit:
    """An edit that the resolver made and neither side did, at `line` of the result."""

    line: int
    removed: tuple[bytes, ...]
    added: tuple[bytes, ...]
    written: tuple[bytes, ...]  # All the result's lines here: `added`, and any that a side wrote.


@dataclass
class Comparison:
    """How one file of the result differs from what the two sides changed."""

    absent: dict[Hunk, AbsentHunk] = field(default_factory=dict)
    foreign: list[ForeignEdit] = field(default_factory=list)
    excused: set[Hunk] = field(default_factory=set)  # See `Survival.excused`.
    windows: dict[Hunk, Window] = field(default_factory=dict)

    def lines_for(self, hunk: Hunk) -> tuple[bytes, ...] | None:
        """What the result has in place of the hunk's region, if that can be told exactly."""
        window = self.windows[hunk]
        before = tuple(window.base[window.start : window.regions[0].start])
        after = tuple(window.base[window.regions[0].end : window.end])
        inner = window.found[len(before) : len(window.found) - len(after)]
        return inner if window.found == before + inner + after else None


def compare(base: Lines, hunks: Sequence[Hunk], result: Lines) -> Comparison:
    """Find the hunks that `result` lacks, and the edits in it that neither side made."""
    regions = find_regions(hunks)
    counterparts = find_counterparts(regions)
    comparison = Comparison()
    for window in find_windows(base, regions, result):
        comparison.windows |= dict.fromkeys(window.hunks, window)
        survival = find_survivors(window, counterparts)
        comparison.excused |= survival.excused
        edits = plan_edits(window, survival.absent) if survival.absent else {}
        for hunk, absence in survival.absent.items():
            edit = edits.get(hunk)
            nearby = window.at + min(hunk.start - window.start, max(len(window.found) - 1, 0))
            usable = edit if edit and edit.fits(result) and edit.changes(result) else None
            comparison.absent[hunk] = AbsentHunk(absence, edit.start if edit else nearby, usable)
        comparison.foreign += _foreign_edits(window, survival.blended)
    return comparison


def _foreign_edits(window: Window, blended: Collection[bytes]) -> Iterator[ForeignEdit]:
    """Lines that no side wrote, and unchanged lines that are gone.

    base    a / b / c
    ours    X / b / c
    theirs  a / b / c
    result  X / b / c / N   -> foreign
    result  X / b           -> foreign
    """
    written = list(window.base[window.start : window.end])
    for region in window.regions:
        # A change that both sides made is written once.
        for hunk in region.hunks if region.is_disputed else region.hunks[:1]:
            written += hunk.new
    in_result = Counter(window.found)
    if window.regions:
        surplus = in_result - Counter(written)
        missing = Counter(window.base[index] for index in window.kept) - in_result
        if not surplus and not missing:
            return
    else:
        surplus, missing = in_result, Counter(written)
    is_disputed = any(region.is_disputed for region in window.regions)
    expected = window.expected
    runs = shared_runs([line for _, line in expected], window.found)
    old = new = 0
    for old_end, new_end, size in (*runs, (len(expected), len(window.found), 0)):
        old_lines = [line for index, line in expected[old:old_end] if index is not None]
        new_lines = window.found[new:new_end]
        removed = _take(old_lines, missing)
        added = _take([line for line in new_lines if line not in blended], surplus)
        # Adding or removing blank lines is a normal part of resolving a conflict.
        if nonblank(removed + added) if is_disputed else removed + added:
            yield ForeignEdit(window.at + new, removed, added, new_lines)
        old, new = old_end + size, new_end + size


def _take(lines: Lines, supply: Counter[bytes]) -> tuple[bytes, ...]:
    """Those of `lines` that `supply` still has a copy of. Each uses one up."""
    taken = []
    for line in lines:
        if supply[line] > 0:
            supply[line] -= 1
            taken.append(line)
    return tuple(taken)
