"""A number, version, date or time is one value, however many tokens spell it.

Token by token, `8.2.3` has the edit from `8.1.0` to `8.1.3`. It is another release all the same.
"""

import re
from collections import Counter

_DIGITS = rb"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\d+(?:\.\d+)*"
_LABEL = rb"(?:[-+~]?[a-z]|\.(?=dev|pre|post|alpha|beta|rc))\w*(?:\.\d+)*"
_NUMBER = re.compile(_DIGITS)
_WITH_LABELS = re.compile(rb"(?i)(?<!\d)\d++(?:\.\d+)++(?:%s)*|%s" % (_LABEL, _DIGITS))
_BETWEEN_NUMBERS = re.compile(rb"(?<=\d), ?(?=\d)")


def keeps_numbers(old: bytes, new: bytes, found: bytes) -> bool:
    """Whether `found` has, whole, each number that the edit from `old` to `new` wrote.

    >>> keeps_numbers(b"10px", b"20px", found=b"20em"), keeps_numbers(b"10", b"20", found=b"25")
    (True, False)
    """
    return _keeps(_NUMBER, old, new, found)


def keeps_versions(old: bytes, new: bytes, found: bytes) -> bool:
    """Stricter, for one line: a version's label is part of it, and a tuple may be a version.

    >>> keeps_versions(b"1.0.0", b"1.1.0", found=b"1.1.0rc1")
    False
    """
    if b"version" in new.lower():
        old, new, found = (_BETWEEN_NUMBERS.sub(b".", line) for line in (old, new, found))
    return _keeps(_WITH_LABELS, old, new, found)


def _keeps(pattern: re.Pattern[bytes], *texts: bytes) -> bool:
    old, new, found = (Counter(pattern.findall(text)) for text in texts)
    return new - old <= found
