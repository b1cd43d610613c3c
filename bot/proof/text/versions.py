"""Tell an edit that only changes a version number.

Such an edit is never proved present by a higher number: that may be another line of releases,
which lacks the fix that the edit was for.
"""

import re

from bot.proof.text.lines import Lines

_NUMBER = rb"(?<![\d.])\d+(?:\.\d+)%s(?!\.?\d)"
_STAGE = rb"(?:[-.]?(?:dev|alpha|beta|rc|pre|post|a|b|SNAPSHOT)(?![a-z])(?:\.?\d+)?)?"
# Four parts may be an address. Two may be a fraction, unless the line says otherwise.
_THREE_PARTS = re.compile(_NUMBER % b"{2}" + _STAGE)
_TWO_OR_THREE_PARTS = re.compile(_NUMBER % b"{1,2}" + _STAGE)
_SAYS_VERSION = re.compile(rb"(?i)version|\w[=~>]=\d|\bv\d")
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
    return len(old) == len(new) and list(map(_masked, old)) == list(map(_masked, new))


def _masked(line: bytes) -> bytes:
    pattern = _TWO_OR_THREE_PARTS if _SAYS_VERSION.search(line) else _THREE_PARTS
    text, count = pattern.subn(b"\0", line)
    return _PINNED_COMMIT.sub(b"\0", text) if count else text
