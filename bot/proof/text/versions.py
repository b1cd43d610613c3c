"""Tell an edit that only changes a version number, and compare releases."""

import re

from bot.proof.text.lines import Lines

_NUMBER = rb"(?<![\d.])\d+(?:\.\d+)%s(?!\.?\d)"
_STAGE = rb"(?:[-.]?(?:dev|alpha|beta|rc|pre|post|a|b|SNAPSHOT)(?![a-z])(?:\.?\d+)?)?"
# Four parts may be an address. Two may be a fraction, unless the line says otherwise.
_THREE_PARTS = re.compile(_NUMBER % b"{2}" + _STAGE)
_TWO_OR_THREE_PARTS = re.compile(_NUMBER % b"{1,2}" + _STAGE)
_SAYS_VERSION = re.compile(rb"(?i)version|\w[=~>]=\d|\bv\d")
_DIGITS = re.compile(rb"\d{1,20}")
_PINNED_COMMIT = re.compile(rb"\b[0-9a-f]{40}\b")


def changes_only_versions(old: Lines, new: Lines) -> bool:
    """Whether the same lines differ in versions alone, and in the commits pinned beside those.

    >>> changes_only_versions([b"click==8.1rc1"], [b"click==8.1.2"])
    True
    >>> changes_only_versions([b"delay = 0.5"], [b"delay = 0.1"])
    False
    >>> changes_only_versions([b"host = 10.0.0.1"], [b"host = 10.0.1.1"])
    False
    """
    return len(old) == len(new) and list(map(masked, old)) == list(map(masked, new))


def release_in(line: bytes) -> tuple[int, ...]:
    """The numbers of the line's only version. Empty if it has several, or that of a pre-release.

    >>> release_in(b"click==8.1.2"), release_in(b"click==8.1.2rc1"), release_in(b"1.0.0 || 2.0.0")
    ((8, 1, 2), (), ())
    """
    found = _TWO_OR_THREE_PARTS.findall(line)
    parts = found[0].split(b".") if len(found) == 1 else []
    return tuple(map(int, parts)) if all(map(_DIGITS.fullmatch, parts)) else ()


def includes(release: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    """Whether a release surely has all that `wanted` has. A fix may reach an older line first.

    >>> includes((1, 2, 4), (1, 2, 3)), includes((1, 3, 0), (1, 2, 0))
    (True, True)
    >>> includes((1, 3, 0), (1, 2, 3)), includes((2, 0, 0), (1, 2, 0))
    (False, False)
    """
    is_first_of_line = wanted[0] > 0 and not any(wanted[2:])
    shared = 1 if is_first_of_line else 2
    return release >= wanted and release[:shared] == wanted[:shared]


def masked(line: bytes) -> bytes:
    pattern = _TWO_OR_THREE_PARTS if _SAYS_VERSION.search(line) else _THREE_PARTS
    text, count = pattern.subn(b"\0", line)
    return _PINNED_COMMIT.sub(b"\0", text) if count else text
