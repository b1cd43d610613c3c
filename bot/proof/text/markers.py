"""Conflict markers that neither parent has."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The `conflict-marker-size` attribute can lengthen markers. One without a label must be exactly
# seven long, or every ruled line would match.
# Starting at the line feed lets the search skip ahead, which `^` doesn't.
_MARKER = re.compile(rb"\n((?:<{7,}|>{7,}|\|{7,}) .*|<{7}|>{7}|\|{7}|={7})(?=\r?$)", re.MULTILINE)


class Marker(NamedTuple):
    line: int  # From 0.
    text: bytes


def has_markers(content: bytes) -> bool:
    return _MARKER.search(b"\n" + content) is not None


def new_markers(result: bytes, base: bytes, parents: Sequence[bytes]) -> list[list[Marker]]:
    r"""The marker lines that neither parent accounts for, as one list per conflict.

    >>> result = b"<<<<<<< HEAD\nX\n=======\nY\n>>>>>>> main\n"
    >>> [conflict] = new_markers(result, base=b"a\n", parents=[b"X\n", b"Y\n"])
    >>> [marker.line for marker in conflict]
    [0, 2, 4]

    A parent may have markers on purpose, as in a test's fixture:

    >>> new_markers(result, base=b"a\n", parents=[result, b"a\n"])
    []
    """
    one, other = (_count_markers(parent) for parent in parents)
    # Allow as many as either parent has, or as both parents' additions come to.
    surplus = _count_markers(result) - (one | other | (one + other - _count_markers(base)))
    conflicts: list[list[Marker]] = []
    for marker in _markers(result) if surplus else ():
        if surplus[marker.text]:
            if not conflicts or marker.text[:1] == b"<" or conflicts[-1][-1].text[:1] == b">":
                conflicts.append([])
            conflicts[-1].append(marker)
    return conflicts


def _count_markers(content: bytes) -> Counter[bytes]:
    return Counter(marker.text for marker in _markers(content))


def _markers(content: bytes) -> Iterator[Marker]:
    content, is_open = b"\n" + content, False
    line = position = 0
    for match in _MARKER.finditer(content):
        line, position = line + content.count(b"\n", position, match.start()), match.start()
        if is_open or not _underlines_a_title(content, match):
            yield Marker(line, match[1].rstrip())
            is_open = match[1][:1] == b"<" or (is_open and match[1][:1] != b">")


def _underlines_a_title(content: bytes, match: re.Match[bytes]) -> bool:
    """Whether this `=======` is under or over a 7-character title, as in reStructuredText."""
    above = content[max(match.start() - 80, 0) : match.start()].splitlines()[-1:]
    below = content[match.end() : match.end() + 80].splitlines()[1:3]
    titles = above + (below[:1] if below[1:] == [b"======="] else [])
    is_title = (len(t.decode(errors="replace")) == 7 and t[:1].isalpha() for t in titles)
    return match[1].startswith(b"=") and any(is_title)
