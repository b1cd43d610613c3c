"""Conflict markers that neither parent has."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# The `conflict-marker-size` attribute can lengthen them. A bare run of `=` is told by its length.
_MARKER = re.compile(rb"^(?:(?:<{7,}|>{7,}|\|{7,}) .*|<{7}|>{7}|\|{7}|={7})\r?$", re.MULTILINE)


class Marker(NamedTuple):
    line: int  # From 0.
    text: bytes


def has_markers(content: bytes) -> bool:
    return _MARKER.search(content) is not None


def new_markers(result: bytes, base: bytes, parents: Sequence[bytes]) -> list[list[Marker]]:
    """The result's marker lines beyond those that a faithful merge has, a list per conflict."""
    one, other = (_tally(parent) for parent in parents)
    surplus = _tally(result) - (one | other | (one + other - _tally(base)))
    conflicts: list[list[Marker]] = []
    is_open = False
    line = position = 0
    for match in _MARKER.finditer(result):
        line, position = line + result.count(b"\n", position, match.start()), match.start()
        text = match[0].rstrip()
        if not surplus[text] or (not is_open and _underlines_a_title(result, match)):
            continue
        if not is_open or text.startswith(b"<"):
            conflicts.append([])
        conflicts[-1].append(Marker(line, text))
        is_open = not text.startswith(b">")
    return conflicts


def _tally(content: bytes) -> Counter[bytes]:
    return Counter(marker.rstrip() for marker in _MARKER.findall(content))


def _underlines_a_title(content: bytes, match: re.Match[bytes]) -> bool:
    """Whether this is `=======` under or over a word as long, as in reStructuredText."""
    above = content[max(match.start() - 80, 0) : match.start()].splitlines()[-1:]
    below = content[match.end() : match.end() + 80].splitlines()[1:3]
    titles = above + (below[:1] if below[1:] == [b"======="] else [])
    is_title = (len(t.decode(errors="replace")) == 7 and t[:1].isalpha() for t in titles)
    return match[0].startswith(b"=") and any(is_title)
