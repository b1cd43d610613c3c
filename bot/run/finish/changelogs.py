"""Where both sides added changelog entries at one place, keep them all. That takes no agent."""

import re
from itertools import takewhile
from posixpath import basename

from pathspec import GitIgnoreSpec

from bot.config import Config
from bot.git.conflicts import Conflict, Unmerged, merge_texts
from bot.git.objects import TreeEntry, read_blob, write_blobs
from bot.git.repo import Repo

_NAME = re.compile(
    r"(change[-_]?log|changes|history|news|release[-_]?notes)(\.(md|markdown|rst|txt|adoc))?",
    re.IGNORECASE,
)
_TITLE = re.compile(rb"(#+|=+) |\[?(v?\d+\.\d|version \d|unreleased)", re.IGNORECASE)
_UNDERLINE = re.compile(rb"([=~^-])\1{2,}\s*")
_BULLET = re.compile(rb"[-*+] ")


def is_changelog(config: Config, path: str) -> bool:
    decided = GitIgnoreSpec.from_lines(config.changelogs).check_file(path).include
    return bool(_NAME.fullmatch(basename(path))) if decided is None else decided


def combine(repo: Repo, versions: Unmerged) -> TreeEntry | None:
    """None unless each conflict is between two insertions."""
    base, ours, theirs = versions
    if not (base and ours and theirs and base.mode == ours.mode == theirs.mode == "100644"):
        return None
    texts = [read_blob(repo, version) for version in (base, ours, theirs)]
    # Without its last newline, to append to a file is to change its last line.
    ending = b"\r\n" if b"\r\n" in texts[2] else b"\n"
    whole = [text + ending if text and not text.endswith(b"\n") else text for text in texts]
    parts = merge_texts(repo, *whole)
    if parts is None or any(isinstance(part, Conflict) and part.base for part in parts):
        return None
    merged = b"".join(_both(part) if isinstance(part, Conflict) else part for part in parts)
    if not (texts[1].endswith(b"\n") or texts[2].endswith(b"\n")):
        merged = merged.removesuffix(ending)
    return TreeEntry(ours.mode, write_blobs(repo, [merged])[0])


def _both(conflict: Conflict) -> bytes:
    """Each entry stays under the heading that its side gave it.

    So if main adds "## 2.0" where the branch adds an entry, the entry goes above that heading.
    """
    for one, other in ((conflict.ours, conflict.theirs), (conflict.theirs, conflict.ours)):
        if b"\n" + one in b"\n" + other:  # As after a cherry-pick.
            return other
    ours, theirs = (side.splitlines(keepends=True) for side in (conflict.ours, conflict.theirs))
    shared = _shared_headings(ours, theirs)
    our_entries, our_sections = _split_at_heading(ours[len(shared) :])
    their_entries, their_sections = _split_at_heading(theirs[len(shared) :])
    if shared and our_entries and _BULLET.match(our_entries[0]):
        while their_entries and not their_entries[-1].strip():  # The two are one list now.
            their_entries.pop()
    return b"".join([*shared, *their_entries, *our_entries, *our_sections, *their_sections])


def _shared_headings(ours: list[bytes], theirs: list[bytes]) -> list[bytes]:
    """Such as an "Unreleased" that both sides began with."""

    def is_shared(index: int) -> bool:
        return ours[index] == theirs[index] and (
            _is_heading(ours, index) or not ours[index].strip()
        )

    lines = [ours[index] for index in takewhile(is_shared, range(min(len(ours), len(theirs))))]
    return lines if any(map(bytes.strip, lines)) else []


def _split_at_heading(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    start = next((index for index in range(len(lines)) if _is_heading(lines, index)), len(lines))
    while 0 < start < len(lines) and not lines[start - 1].strip():
        start -= 1
    return lines[:start], lines[start:]


def _is_heading(lines: list[bytes], index: int) -> bool:
    is_underlined = any(map(_UNDERLINE.fullmatch, lines[index : index + 2]))
    return bool(_TITLE.match(lines[index]) or (is_underlined and lines[index].strip()))
