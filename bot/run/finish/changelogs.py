"""Where both sides added changelog entries at one place, keep them all. That takes no agent."""

import re
from itertools import takewhile
from posixpath import basename

from pathspec import GitIgnoreSpec

from bot.config import Config
from bot.git.commits import read_file
from bot.git.conflicts import Conflict, Unmerged, merge_texts
from bot.git.diff import changed_paths
from bot.git.history import common_ancestor
from bot.git.objects import TreeEntry, read_blob, write_blobs
from bot.git.repo import Repo
from bot.journal.state import Fold
from bot.run.context import Run
from bot.run.finish.releases import has_released, is_heading, keep_unreleased

_NAME = re.compile(
    r"(change[-_]?log|changes|history|news|release[-_]?notes)(\.(md|markdown|rst|txt|adoc))?",
    re.IGNORECASE,
)
_BULLET = re.compile(rb"[-*+] ")
_RELEASED = (
    "An entry of this branch now stands under a version that was released without it. Move it up."
)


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
    merged = b"".join(keep_unreleased(*map(_lines, (*whole, merged))))
    if not (texts[1].endswith(b"\n") or texts[2].endswith(b"\n")):
        merged = merged.removesuffix(ending)
    return TreeEntry(ours.mode, write_blobs(repo, [merged])[0])


def call_out_released(run: Run, fold: Fold) -> None:
    """Whether git merged the changelog cleanly, or `combine` or an agent resolved it."""
    repo = run.worktree.repo
    if not (fold.merge and (base := common_ancestor(repo, fold.ours, fold.theirs))):
        return

    def is_released(path: str) -> bool:
        texts = (read_file(repo, one, path) for one in (base, fold.ours, fold.theirs, run.head))
        return has_released(*(_lines(text or b"") for text in texts))

    paths = (
        path for path in changed_paths(repo, base, fold.ours) if is_changelog(run.config, path)
    )
    if released := list(filter(is_released, paths)):
        run.notice("entry_released", _RELEASED, None, released)


def _lines(text: bytes) -> list[bytes]:
    return text.splitlines(keepends=True)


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
        return ours[index] == theirs[index] and (is_heading(ours, index) or not ours[index].strip())

    lines = [ours[index] for index in takewhile(is_shared, range(min(len(ours), len(theirs))))]
    return lines if any(map(bytes.strip, lines)) else []


def _split_at_heading(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    start = next((index for index in range(len(lines)) if is_heading(lines, index)), len(lines))
    while 0 < start < len(lines) and not lines[start - 1].strip():
        start -= 1
    return lines[:start], lines[start:]
