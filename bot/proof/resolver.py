"""What the resolver wrote: conflict markers, foreign lines, and a side's lines out of place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bot.proof.claims import Claim, lines_patch
from bot.proof.hunks import Hunk
from bot.proof.lines import Lines, bare, is_binary
from bot.proof.markers import has_markers, new_markers
from bot.proof.model import SIDES
from bot.proof.survey import Survey
from bot.proof.tracks import Track

_MOST_COPIES = 200
_TELLING_BYTES = 16  # A shorter line is too likely to be written twice by chance.


@dataclass(frozen=True)
class Stray:
    path: str
    line: int
    has_context: bool = False  # Its neighbours came along: the resolver moved the code as a whole.


class Strays:
    """The resolver's lines, anywhere in the merge. A hunk's lines may have been put there."""

    def __init__(self, surveys: Mapping[Track, Survey]) -> None:
        self._starts: dict[bytes, list[tuple[str, int, list[bytes], int]]] = defaultdict(list)
        self._novel: dict[tuple[Track, bytes], int] = {}
        for track, found in surveys.items():
            known = set(bare(track.base_lines)) if found.foreign else set()
            for edit in found.foreign:
                texts = bare(edit.written)
                for index, text in enumerate(texts):
                    self._starts[text].append((track.path, edit.line, texts, index))
                for text in set(bare(edit.added)) - known:
                    if len(text) >= _TELLING_BYTES:
                        self._novel.setdefault((track, text), edit.line)

    def find(self, track: Track, hunk: Hunk, lines: Lines) -> Stray | None:
        """Where all of `lines`, the hunk's old or new ones, stand together."""
        if not self._starts or not (wanted := bare(lines)):
            return None
        before = bare(track.base_lines[max(hunk.start - 3, 0) : hunk.start])[-1:]
        after = bare(track.base_lines[hunk.end : hunk.end + 3])[:1]
        strays = [
            Stray(path, line, bool(before + after) and around == before + wanted + after)
            for path, line, texts, index in self._starts.get(wanted[0], [])[:_MOST_COPIES]
            if texts[index : index + len(wanted)] == wanted
            for around in [texts[max(index - len(before), 0) : index + len(wanted) + len(after)]]
        ]
        near = [s for s in strays if s.has_context or s.path == track.path or len(wanted) > 1]
        return max(near, key=lambda stray: stray.has_context, default=None)

    def find_part(self, track: Track, hunk: Hunk) -> Stray | None:
        """Where the resolver used a line that the hunk brought to the file."""
        lines = (self._novel.get((track, text)) for text in bare(hunk.new))
        return next((Stray(track.path, line) for line in lines if line is not None), None)


def marker_claims(track: Track) -> Iterator[Claim]:
    trees = track.trees
    lines = track.result_lines
    content = trees.content(track.result) if lines is None else b"".join(lines)
    if is_binary(content) or not has_markers(content):
        return
    parents = [trees.content(track.entry(side)) for side in SIDES]
    for number, markers in enumerate(new_markers(content, trees.content(track.base), parents)):
        first, last = markers[0].line, markers[-1].line
        shown = lines[first : last + 1] if lines else None
        patch = lines_patch((first, first), (), shown or [m.text + b"\n" for m in markers])
        reason = "A conflict marker that neither side has was committed."
        yield Claim(track, None, "markers", ("markers", number), track.path, first, patch, reason)


def foreign_claims(track: Track, found: Survey) -> Iterator[Claim]:
    if not track.result or not (track.base or track.hunks):
        return  # A whole file that came or went is one finding, made with the file's others.
    seen: Counter[object] = Counter()
    for edit in found.foreign:
        edit = replace(edit, added=tuple(line for line in edit.added if not has_markers(line)))
        if edit.removed or edit.added:
            seen[edit.removed, edit.added] += 1
            identity = (edit.removed, edit.added, seen[edit.removed, edit.added])
            patch = lines_patch((edit.line, edit.line), edit.removed, edit.added)
            reason = "Neither side made this edit."
            yield Claim(track, None, "foreign", identity, track.path, edit.line, patch, reason)
