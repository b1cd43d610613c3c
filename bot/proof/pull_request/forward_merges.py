"""Clear the version numbers that a merge between two lines of releases is meant to leave behind.

Each release of 3.1.x changes a version that main has long since passed. Elsewhere, as when two
pull requests both raise the version, such a conflict is a surprise and stays a question.
"""

from bot.proof.classify.ranks import Rank
from bot.proof.merge_subjects import names_a_release_line
from bot.proof.model import MergeAudit
from bot.proof.pull_request.model import Clearance

_REASON = "The other line of releases has a newer version, or no longer has this dependency."


def superseded_in(audit: MergeAudit) -> dict[str, Clearance]:
    """By key. This rests on the merge's subject, so it counts only where a trailer would."""
    if audit.base or not names_a_release_line(audit.subject):
        return {}
    return {
        finding.key: Clearance(finding.key, "superseded", _REASON)
        for finding in audit.proof.findings
        if finding.verdict == "contested" and finding.rank == Rank.SUPERSEDED
    }
