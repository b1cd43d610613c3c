"""What a merge's subject says of its parents."""

import re

_MERGE_SUBJECT = re.compile(
    r"Merge (?:pull request #\d+ from (?P<pulled>\S+)"
    r"|(?:(?:remote-tracking |remote )?branch|tag) ['\"](?P<quoted>[^'\"\s]+)['\"](?: of \S+)?"
    r"|(?P<bare>\S+)(?= into ))"
    r"(?: into ['\"]?(?P<target>[^'\"\s]+))?"
)
# The last part of a name, as in `v3.1.2`, `origin/3.x`, `release/2.4`, `7-1-stable` or `maint`.
_RELEASE_LINE = re.compile(
    r"(?:(?:release|stable|maint|branch)[-_]?)?v?\d+(?:\.(?:\d+|x))+(?:-(?:maintenance|stable))?"
    r"|(?:\d+-)*stable|maint(?:enance)?"
)


def names_in_subject(subject: str) -> tuple[str | None, str | None]:
    """The names of a merge's first and second parents, where git or GitHub wrote its subject."""
    found = _MERGE_SUBJECT.match(subject)
    if not found:
        return None, None
    return found["target"], found["pulled"] or found["quoted"] or found["bare"]


def names_a_release_line(subject: str) -> bool:
    """Whether either parent is a release, or the branch of a line of releases."""
    names = filter(None, names_in_subject(subject))
    return any(_RELEASE_LINE.fullmatch(name.rpartition("/")[2]) for name in names)
