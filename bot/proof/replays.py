"""What a rebase and a cherry-pick share: their author may also amend the work as they replay it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.proof.classify.drafts import DraftFinding
from bot.proof.classify.ranks import Rank
from bot.proof.inputs import FileVersions
from bot.proof.model import FAILURES, Finding


def as_question(finding: Finding, reason: str) -> Finding:
    """A drop that may well be meant. It is shown, and never repaired."""
    return replace(finding, verdict="contested", reason=reason, rank=Rank.VANISHED.value)


def failures_not_rewritten(drafts: Sequence[DraftFinding]) -> Iterator[DraftFinding]:
    """Less the contested changes in whose place new lines stand: someone has worked on those."""
    written: dict[FileVersions, list[int]] = defaultdict(list)
    for draft in drafts:  # They are in line order.
        if draft.verdict == "foreign" and "\n+" in draft.patch:
            written[draft.file].append(draft.line)
    for draft in drafts:
        if draft.verdict == "contested" and _is_near(draft, written[draft.file]):
            continue
        if draft.verdict in FAILURES:
            yield draft


def _is_near(draft: DraftFinding, lines: Sequence[int]) -> bool:
    if not draft.hunk:
        return bool(lines)
    reach = sum(max(len(hunk.old), len(hunk.new)) for hunk in (draft.hunk, *draft.counterparts))
    return bisect_left(lines, draft.line - reach) < bisect_right(lines, draft.line + reach)
