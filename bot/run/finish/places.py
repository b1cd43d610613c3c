"""Give each finding of a fold a commit, a file and a line that a reviewer can open."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from bot.git.commits import read_commit
from bot.git.diff import FileChange
from bot.git.objects import ObjectReader
from bot.git.patches import edits_in
from bot.journal.state import Fold
from bot.journal.values import FoldFinding
from bot.proof.model import Location
from bot.run.finish.claims import words_of
from bot.run.finish.proving import Prover


class Places:
    """The fold's last commit serves wherever it has something to show."""

    def __init__(self, objects: ObjectReader, prover: Prover, fold: Fold, head: str) -> None:
        self._objects, self._prover, self._fold, self._head = objects, prover, fold, head
        self._file = cache(self._read_file)
        self._changes_since = cache(self._read_changes_since)

    def of_standing(self, hunk: FoldFinding) -> FoldFinding:
        """For one that the head has. If its file is gone there, a parent shows the change."""
        place = _place(hunk)
        if file := self._file(self._head, place.path):
            return _at(hunk, self._head, place.path, file.within(place.line))
        parents = (self._fold.theirs, self._fold.ours)
        for parent in parents if hunk.side == "main" else parents[::-1]:
            if file := self._file(parent, place.path):
                removed, added = _lines_of(hunk)
                line = file.find([*added, *removed], place.line) or 1
                return _at(hunk, parent, place.path, line)
        return hunk

    def of_repaired(self, hunk: FoldFinding, before: str) -> FoldFinding:
        """For one that was found in the commit `before`. Only that can show what is deleted now."""
        place, (removed, added) = _place(hunk), _lines_of(hunk)
        change = self._changes_since(before).get(place.path)
        path = change.file.path if change else place.path
        now = self._file(self._head, path)
        is_deletion = removed and not added and not hunk.is_broken
        if (is_deletion or not now) and (then := self._file(before, place.path)):
            line = then.find(removed, place.line) or then.within(place.line)
            return _at(hunk, before, place.path, line)
        if not now:
            return self.of_standing(hunk)
        line = change.follow(place.line) if change else place.line
        if change and not hunk.is_broken:
            line = change.added.find(added, line) or change.find_words(hunk.patch, line) or line
        return _at(hunk, self._head, path, now.within(line))

    def _read_file(self, commit: str, path: str) -> "_Lines | None":
        entry = self._objects.file(read_commit(self._objects, commit).tree, path)
        if not entry:
            return None
        content = self._objects.content(entry.object) if entry.is_file else b""
        return _Lines(enumerate(content.removesuffix(b"\n").split(b"\n"), 1))

    def _read_changes_since(self, before: str) -> dict[str, "_Change"]:
        old, new = (read_commit(self._objects, one).tree for one in (before, self._head))
        return {one.old_path: _Change(one) for one in self._prover.changes(old, new)}


class _Lines:
    """Numbered lines, to be looked up by their text."""

    def __init__(self, numbered: Iterable[tuple[int, bytes]]) -> None:
        self.numbers: dict[str, list[int]] = defaultdict(list)
        self._last = 1
        for self._last, line in numbered:
            self.numbers[line.decode(errors="backslashreplace").strip()].append(self._last)

    def within(self, line: int) -> int:
        return min(line, self._last)

    def find(self, texts: Sequence[str], near: int) -> int | None:
        """The nearest line that has the first of `texts` to be found."""
        numbers = next((self.numbers[text] for text in texts if text in self.numbers), [])
        return _nearest(numbers, near)


@dataclass
class _Change:
    file: FileChange

    def __post_init__(self) -> None:
        self._spans = self.file.spans
        self.added = _Lines(
            numbered
            for span, lines in self.file.pieces()
            for numbered in enumerate((x[1:] for x in lines if x[:1] == b"+"), span.new_start + 1)
        )

    def follow(self, line: int) -> int:
        """Where an old line is now, or what was written in its place."""
        count = bisect_left(self._spans, line, key=lambda span: span.start)
        if not count:
            return line
        span = self._spans[count - 1]
        if line > span.end and line > span.start + 1:
            return line + span.new_end - span.end
        return min(line + span.new_start - span.start, max(span.new_end, span.new_start + 1))

    def find_words(self, patch: str, near: int) -> int | None:
        """The nearest new line that has a new word of the patch: it may hold both sides' edits."""
        words = [word[1:] for word in words_of(patch) if word[0] == "+"]
        having = (at for text, at in self.added.numbers.items() if any(w in text for w in words))
        return _nearest((number for numbers in having for number in numbers), near)


def _nearest(numbers: Iterable[int], line: int) -> int | None:
    return min(numbers, key=lambda number: abs(number - line), default=None)


def _place(hunk: FoldFinding) -> Location:
    return hunk.moved_to or Location(hunk.path, hunk.line)


def _at(hunk: FoldFinding, commit: str, path: str, line: int) -> FoldFinding:
    place = {"moved_to": Location(path, line)} if hunk.moved_to else {"path": path, "line": line}
    return hunk.model_copy(update={"seen_at": commit, **place})


def _lines_of(hunk: FoldFinding) -> tuple[list[str], list[str]]:
    """The lines that it removes and those that it adds, without blank ones and indentation."""
    edits = edits_in(hunk.patch)
    removed = [line.strip() for edit in edits for line in edit.removed if line.strip()]
    return removed, [line.strip() for edit in edits for line in edit.added if line.strip()]
