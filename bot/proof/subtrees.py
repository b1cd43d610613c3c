"""Recognise a faithful subtree merge, whose one parent is a folder of the other.

Git's usual merge pairs up the wrong files there, such as the two projects' Makefiles, and all that
follows from it would be false.
"""

from collections.abc import Iterator

from bot.git.merge import auto_merges, with_base
from bot.git.objects import FOLDER, ObjectReader
from bot.git.repo import Repo


def is_subtree_merge(
    scratch: Repo, objects: ObjectReader, base: str, outer: str, inner: str, result: str
) -> bool:
    """Whether the tree `result` is `outer` with git's clean merge of `inner` in one folder."""
    names = objects.folder(base).keys()
    for before, after in _changed_folders(objects, outer, result):
        if not names and not before and after == inner:
            return True  # As `git subtree add` makes it.
        if before and 2 * len(names & objects.folder(before).keys()) > len(names):
            [auto] = auto_merges(scratch, [with_base(scratch, base, before, inner)[1]])
            if auto.is_clean and auto.tree == after:
                return True
    return False


def _changed_folders(objects: ObjectReader, old: str, new: str) -> Iterator[tuple[str | None, str]]:
    """The two versions of each folder that holds all that differs, outermost first."""
    before: str | None = old
    while True:
        ones, others = objects.folder(before) if before else {}, objects.folder(new)
        changed = [name for name in {*ones, *others} if ones.get(name) != others.get(name)]
        if len(changed) != 1:
            return
        was, now = ones.get(changed[0]), others.get(changed[0])
        if not now or now.mode != FOLDER or (was and was.mode != FOLDER):
            return
        before, new = was and was.object, now.object
        yield before, new
