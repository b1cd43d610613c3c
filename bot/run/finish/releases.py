"""Keep a branch's changelog entries out of a version that main has released meanwhile.

A release renames the heading above them, or puts one in between. Git sees no conflict in that.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby

Lines = list[bytes]

_TITLE = re.compile(rb"(#+|=+) |\[?(v?\d+\.\d|version \d|unreleased)", re.IGNORECASE)
_UNDERLINE = re.compile(rb"([=~^-])\1{2,}\s*")
_VERSION = re.compile(rb"\d\.\d|\d{4}-\d\d-\d\d")
_UNRELEASED = re.compile(rb"unreleased", re.IGNORECASE)


def is_heading(lines: Lines, index: int) -> bool:
    is_underlined = any(map(_UNDERLINE.fullmatch, lines[index : index + 2]))
    return bool(_TITLE.match(lines[index]) or (is_underlined and lines[index].strip()))


def keep_unreleased(base: Lines, ours: Lines, theirs: Lines, merged: Lines) -> Lines:
    """`merged`, with such entries back under their heading, where main still has that.

    To write a heading again that main has taken out would undo a change of main's.
    """
    merged = list(merged)
    for start, end in _added(base, ours, theirs):
        entries, version = ours[start:end], _version_above(ours, start)
        if (at := _released_at(merged, entries, ours)) is None:
            continue
        if version is None or ours[version] not in merged[: _version_above(merged, at)]:
            continue
        group = max(index for index in _headings(ours) if index < start)
        title = _heading_at(ours, group) if group > version else []
        _remove(merged, at, at + len(entries), title)
        _insert(merged, merged.index(ours[version]), title, entries)
    return merged


def has_released(base: Lines, ours: Lines, theirs: Lines, merged: Lines) -> bool:
    added = (ours[start:end] for start, end in _added(base, ours, theirs))
    return any(_released_at(merged, entries, ours) is not None for entries in added)


def _added(base: Lines, ours: Lines, theirs: Lines) -> Iterator[tuple[int, int]]:
    """The ranges of the entries that only the branch has. Main may have added the same heading."""
    for change, _, _, start, end in SequenceMatcher(None, base, ours).get_opcodes():
        filled = (i for i in range(start, end) if change == "insert" and ours[i].strip())
        for is_title, (first, *rest) in groupby(filled, partial(is_heading, ours)):
            last = max([first, *rest])
            if not is_title and _find(theirs, ours[first : last + 1]) is None:
                yield first, last + 1


def _released_at(merged: Lines, entries: Lines, ours: Lines) -> int | None:
    """Where the entries are, if that is under a released version that the branch doesn't know."""
    if (at := _find(merged, entries)) is None or (version := _version_above(merged, at)) is None:
        return None
    return None if merged[version] in ours or _UNRELEASED.search(merged[version]) else at


def _remove(lines: Lines, start: int, end: int, title: Lines) -> None:
    """With their `title`, if nothing else is under it."""
    following = next((i for i in range(end, len(lines)) if lines[i].strip()), len(lines))
    is_last = following == len(lines) or is_heading(lines, following)
    if title and is_last and lines[start - len(title) : start] == title:
        start -= len(title)
    del lines[start : end if lines[start - 1].strip() else following]


def _insert(lines: Lines, version: int, title: Lines, entries: Lines) -> None:
    """At the end of that version or of its group with `title`, such as "Fixed", new or not."""
    end = next(index for index in _versions(lines) if index > version)
    if title and title[0] in lines[version:end]:
        group, title = lines.index(title[0], version), []
        end = next(index for index in _headings(lines) if index > group)
    at = end
    while not lines[at - 1].strip():
        at -= 1
    blank, block = [b"\r\n" if entries[0].endswith(b"\r\n") else b"\n"], [*title, *entries]
    is_apart = is_heading(block, 0) or is_heading(lines, at - 1)
    lines[at:end] = [*(blank if is_apart else []), *block, *blank]


def _heading_at(lines: Lines, index: int) -> Lines:
    """With its underline, and the blank lines after it."""
    end = index + 1
    while end < len(lines) and (_UNDERLINE.fullmatch(lines[end]) or not lines[end].strip()):
        end += 1
    return lines[index:end]


def _headings(lines: Lines) -> list[int]:
    titles = (index for index, line in enumerate(lines) if not _UNDERLINE.fullmatch(line))
    return [index for index in titles if is_heading(lines, index)]


def _versions(lines: Lines) -> list[int]:
    return [
        i for i in _headings(lines) if _VERSION.search(lines[i]) or _UNRELEASED.search(lines[i])
    ]


def _version_above(lines: Lines, index: int) -> int | None:
    return max((one for one in _versions(lines) if one <= index), default=None)


def _find(lines: Lines, part: Lines) -> int | None:
    return next((i for i in range(len(lines)) if lines[i : i + len(part)] == part), None)
