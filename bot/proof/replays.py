"""What a rebase and a cherry-pick share: their author may also amend the work as they replay it."""

from collections.abc import Iterable
from dataclasses import replace

from bot.proof.classify.drafts import DraftFinding
from bot.proof.model import Finding


def as_question(finding: Finding, reason: str) -> Finding:
    """A drop that may well be meant. It is shown, and never repaired."""
    return replace(finding, verdict="contested", reason=reason)


def is_rewritten(draft: DraftFinding, drafts: Iterable[DraftFinding]) -> bool:
    """Whether new lines stand in the change's place, so that someone has worked on it."""
    if draft.verdict == "dropped":
        return False
    hunks = [draft.hunk, *draft.counterparts] if draft.hunk else []
    reach = sum(max(len(hunk.old), len(hunk.new)) for hunk in hunks)
    return any(
        other.verdict == "foreign"
        and other.file is draft.file
        and "\n+" in other.patch
        and (not hunks or abs(other.line - draft.line) <= reach)
        for other in drafts
    )
