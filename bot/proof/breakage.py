"""Tell what a merge has left broken in a later tree, such as a head or a repair."""

from collections.abc import Sequence

from bot.proof.model import Finding, Proof


def left_broken(failures: Sequence[Finding], later: Proof) -> list[Finding]:
    """`failures` are the merge's own, and `later` judges another tree against the same parents.

    That tree has defects of later commits too. The merge answers for those that it had, and for
    those that dealing with its failures may have made: in the same file, or between its two sides.
    """
    keys, paths = {one.key for one in failures}, {one.path for one in failures}
    found = [
        one
        for one in later.findings
        if one.verdict == "broken"
        and (one.key in keys or one.path in paths or (keys and one.commits and one.other_commits))
    ]
    unread = {file.path for file in later.unchecked} - {one.path for one in found}
    return found + [one for one in failures if one.verdict == "broken" and one.path in unread]
