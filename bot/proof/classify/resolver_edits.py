"""What the resolver wrote: conflict markers, foreign lines, and a side's lines out of place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bot.proof.classify.drafts import DraftFinding, lines_patch
from bot.proof.inputs import FileVersions
from bot.proof.model import SIDES
from bot.proof.text.compare import Comparison
from bot.proof.text.hunks import Hunk
from bot.proof.text.lines import Lines, is_binary, stripped
from bot.proof.text.markers import has_markers, new_markers

_MOST_COPIES = 200
_SHORTEST_DISTINCTIVE = 16  # Bytes. A shorter line is too likely to be written twice by chance.


@dataclass(frozen=True)
class FoundLines:
    """Where a hunk's lines are among those that the resolver wrote."""

    path: str
    line: int
    has_context: bool = False  # Its neighbours are there too: the resolver moved the whole block.


class ResolverLines:
    """An index of the resolver's lines in all files, to find a hunk that was put elsewhere."""

    def __init__(self, comparisons: Mapping[FileVersions, Comparison]) -> None:
        self._occurrences: dict[bytes, list[tuple[str, int, list[bytes], int]]] = defaultdict(list)
        self._new_to_file: dict[tuple[FileVersions, bytes], int] = {}
        for file, found in comparisons.items():
            known = set(stripped(file.base_lines)) if found.foreign else set()
            for edit in found.foreign:
                texts = stripped(edit.written)
                for index, text in enumerate(texts):
                    self._occurrences[text].append((file.path, edit.line, texts, index))
                for text in set(stripped(edit.added)) - known:
                    if len(text) >= _SHORTEST_DISTINCTIVE:
                        self._new_to_file.setdefault((file, text), edit.line)

    def find(self, file: FileVersions, hunk: Hunk, lines: Lines) -> FoundLines | None:
        """Where the resolver wrote all of `lines`, the hunk's old or new ones, in a row."""
        if not self._occurrences or not (wanted := stripped(lines)):
            return None
        before = stripped(file.base_lines[max(hunk.start - 3, 0) : hunk.start])[-1:]
        after = stripped(file.base_lines[hunk.end : hunk.end + 3])[:1]
        matches = [
            FoundLines(path, line, bool(before + after) and around == before + wanted + after)
            for path, line, texts, index in self._occurrences.get(wanted[0], [])[:_MOST_COPIES]
            if texts[index : index + len(wanted)] == wanted
            for around in [texts[max(index - len(before), 0) : index + len(wanted) + len(after)]]
        ]
        # A single line in another file, without its neighbours, is a coincidence.
        plausible = [
            one for one in matches if one.has_context or one.path == file.path or len(wanted) > 1
        ]
        return max(plausible, key=lambda match: match.has_context, default=None)

    def find_part(self, file: FileVersions, hunk: Hunk) -> FoundLines | None:
        """Where the resolver used a line that the hunk brought to the file."""
        lines = (self._new_to_file.get((file, text)) for text in stripped(hunk.new))
        return next((FoundLines(file.path, line) for line in lines if line is not None), None)


def marker_drafts(file: FileVersions) -> Iterator[DraftFinding]:
    trees = file.trees
    lines = file.result_lines
    content = trees.content(file.result) if lines is None else b"".join(lines)
    if is_binary(content) or not has_markers(content):
        return
    parents = [trees.content(file.entry(side)) for side in SIDES]
    for number, markers in enumerate(new_markers(content, trees.content(file.base), parents)):
        first, last = markers[0].line, markers[-1].line
        shown = lines[first : last + 1] if lines else None
        patch = lines_patch((first, first), (), shown or [m.text + b"\n" for m in markers])
        reason = "A conflict marker that neither side has was committed."
        yield DraftFinding(
            file, None, "markers", ("markers", number), file.path, first, patch, reason
        )


def foreign_drafts(file: FileVersions, found: Comparison) -> Iterator[DraftFinding]:
    if not file.result or not (file.base or file.hunks):
        return  # `whole_files` reports an added or deleted file, as one finding.
    seen: Counter[object] = Counter()
    for edit in found.foreign:
        edit = replace(edit, added=tuple(line for line in edit.added if not has_markers(line)))
        if edit.removed or edit.added:
            seen[edit.removed, edit.added] += 1
            identity = (edit.removed, edit.added, seen[edit.removed, edit.added])
            patch = lines_patch((edit.line, edit.line), edit.removed, edit.added)
            reason = "Neither side made this edit."
            yield DraftFinding(file, None, "foreign", identity, file.path, edit.line, patch, reason)
