"""Tell which hunks an agent's edits were about, so that each claim is judged by its own hunk.

An edit counts for a hunk if it is made in that hunk's place, and in no other's. Elsewhere, or in a
place that hunks share, it must bring words that set the hunk apart:

    hunks   f(1) -> f(1, c=2)  and  user.active -> user.active and not banned
    edit    f(1, b=1) -> f(1, b=1, c=3)    counts for the first, wherever the second is
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.git.diff import FileChange, Span
from bot.git.patches import edits_in
from bot.proof.model import Finding, Location

Words = set[str]  # Those that a change brings, as `+word`, and those that it takes away.

_WORD = re.compile(r"\w+")


class _Edit(NamedTuple):
    path: str
    span: Span | None  # None for a change to the whole file.
    words: Words


def words_by_hunk(changes: Sequence[FileChange], hunks: Sequence[Finding]) -> dict[str, Words]:
    """By key, what `changes` did for each hunk. They start from the tree that lacks `hunks`."""
    wanted = {hunk.key: words_of(hunk.patch) for hunk in hunks}
    places = defaultdict(list)
    for hunk in hunks:
        for place in filter(None, (Location(hunk.path, hunk.line), hunk.moved_to)):
            places[place.path].append((hunk.key, _lines_at(place, hunk)))
    found: dict[str, Words] = defaultdict(set)
    for edit in _edits(changes):
        here = {key for key, lines in places[edit.path] if _touches(edit.span, lines)}
        wanted_here = Counter(word for key in here for word in wanted[key])
        for key, words in wanted.items():
            if key in here:
                counts = len(here) == 1 or any(wanted_here[w] == 1 for w in words & edit.words)
            else:
                new = {word for word in words if word[0] == "+" and word not in wanted_here}
                counts = 2 * len(new & edit.words) > len(new)
            if counts:
                found[key] |= edit.words
    return dict(found)


def words_of(patch: str) -> Words:
    edits = edits_in(patch)
    removed = (line for edit in edits for line in edit.removed)
    return _difference(removed, (line for edit in edits for line in edit.added))


def _difference(removed: Iterable[str], added: Iterable[str]) -> Words:
    old, new = (Counter(_WORD.findall("\n".join(lines))) for lines in (removed, added))
    return {f"+{word}" for word in new - old} | {f"-{word}" for word in old - new}


def _edits(changes: Iterable[FileChange]) -> Iterator[_Edit]:
    """All but those that only change white space."""
    for change in changes:
        if change.status != "M" or not change.patch:
            yield _Edit(change.old_path, None, words_of(_text(change.patch)))
            continue
        for span, lines in change.pieces():
            removed, added = ([_text(x[1:]) for x in lines if x[:1] == s] for s in (b"-", b"+"))
            if " ".join(removed).split() != " ".join(added).split():
                yield _Edit(change.path, span, _difference(removed, added))


def _lines_at(place: Location, hunk: Finding) -> range | None:
    """The lines that stand where the hunk would, from 0. None if it is about the whole file."""
    if not (own := edits_in(hunk.patch)):
        return None
    others = edits_in(hunk.other_patch) if place != hunk.moved_to else []
    written = sum(len(edit.added) for edit in others)
    kept = sum(len(edit.removed) for edit in own) - sum(len(edit.removed) for edit in others)
    return range(place.line - 1, place.line - 1 + written + max(kept, 0))


def _touches(span: Span | None, lines: range | None) -> bool:
    if span is None or lines is None:
        return True
    if span.start == span.end or not lines:  # An insertion, or a gap, may be at either end.
        return span.start <= lines.stop and lines.start <= span.end
    return span.start < lines.stop and lines.start < span.end


def _text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")  # Like a finding's patch.
