"""Tell what a merge has left broken in a later tree, such as a head or a repair."""

import re
from collections.abc import Sequence

from bot.git.patches import edits_in
from bot.proof.merge import Prover
from bot.proof.model import Finding, MergeAudit, Proof

_MISSING_NAME = re.compile(r"`(\w+)` is used")


def left_broken(failures: Sequence[Finding], later: Proof) -> list[Finding]:
    """`failures` are the merge's own, and `later` judges another tree against the same parents.

    That tree has defects of later commits too. The merge answers for those that it had, and for
    those that dealing with its failures may have brought out: where its two sides collide or, if
    that can't be told, as with a syntax error, in the same file.
    """
    keys, paths = {one.key for one in failures}, {one.path for one in failures}

    def is_brought_out(finding: Finding) -> bool:
        if finding.is_collision is None:
            return finding.path in paths
        return finding.is_collision and bool(failures)

    broken = (one for one in later.findings if one.verdict == "broken")
    found = [one for one in broken if one.key in keys or is_brought_out(one)]
    unread = {file.path for file in later.unchecked} - {one.path for one in found}
    return found + [one for one in failures if one.verdict == "broken" and one.path in unread]


def needed_again(
    prover: Prover, audit: MergeAudit, dropped: Sequence[Finding], tree: str
) -> list[Finding]:
    """The dropped deletions whose lines `tree` needs, such as an import that has a new use.

    To put those lines back is the usual mend of a missing name, and a repair would undo it.
    """
    edits = {one.key: edits_in(one.patch) for one in dropped}
    deletions = [one for one in dropped if any(edit.removed for edit in edits[one.key])]
    deletions = [one for one in deletions if not any(edit.added for edit in edits[one.key])]
    if not deletions:
        return []
    now = prover.analyse(audit.branch, audit.main, tree, audit.base)
    repaired = now.restore(prover.scratch, edits.keys()).tree
    after = prover.analyse(audit.branch, audit.main, repaired, audit.base).broken.findings
    known = {one.key for one in now.broken.findings}
    matches = (_MISSING_NAME.match(one.reason) for one in after if one.key not in known)
    missing = {match[1] for match in matches if match}

    def removed_words(finding: Finding) -> list[str]:
        lines = (line for edit in edits[finding.key] for line in edit.removed)
        return re.findall(r"\w+", "\n".join(lines))

    return [one for one in deletions if not missing.isdisjoint(removed_words(one))]
