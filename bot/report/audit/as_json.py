"""Audits as JSON. Every field here is public."""

from collections.abc import Collection, Sequence
from dataclasses import asdict

from bot.proof.model import SIDES, Counts, Finding, Skipped, UncheckedFile
from bot.proof.pull_request.model import Clearance, JudgedMerge, PullRequestAudit
from bot.report.finding import finding_json

Json = dict[str, object]


def merge_json(judged: JudgedMerge) -> Json:
    audit = judged.audit
    return {
        "commit": audit.commit,
        "kind": judged.kind,
        "subject": audit.subject,
        "parents": {"main": audit.main, "branch": audit.branch},
        "folded": [{"commit": one.commit, "subject": one.subject} for one in audit.folded],
        "counts": {side: asdict(audit.proof.counts.get(side, Counts())) for side in SIDES},
        "findings": [finding_json(finding) for finding in judged.standing],
        "cleared": [
            {**finding_json(finding), "clearance": _clearance(clearance)}
            for finding, clearance in judged.clearances
        ],
        "unchecked": list(map(asdict, audit.proof.unchecked)),
        "repair": audit.repair,
        "broken_after_repair": list(map(finding_json, judged.broken_after_repair)),
    }


def pull_request_json(
    audit: PullRequestAudit, repair: str | None, broken_after_repair: Sequence[Finding] = ()
) -> Json:
    waived = [{**skipped_json(one), "clearance": _clearance(why)} for one, why in audit.waived]
    ordinary = sum(judged.kind == "commit" for judged in audit.judged)
    return {
        "merges": [merge_json(judged) for judged in audit.judged],
        "examined": len(audit.judged) - bool(audit.upcoming) + max(audit.ordinary - ordinary, 0),
        "skipped": [*map(skipped_json, audit.skipped), *waived],
        **all_unchecked(audit.unchecked),
        "base": audit.base,
        "head": audit.head,
        "repair": repair,
        "broken_after_repair": list(map(finding_json, broken_after_repair)),
    }


def pending_json(
    judged: JudgedMerge | Skipped | None, operation: str | None, unmerged: Sequence[str]
) -> Json:
    """`judged` is None where nothing is about to be committed."""
    merges = [merge_json(judged)] if isinstance(judged, JudgedMerge) else []
    return {
        "merges": merges,
        "examined": len(merges),
        "skipped": [skipped_json(judged)] if isinstance(judged, Skipped) else [],
        **all_unchecked(judged.audit.proof.unchecked if isinstance(judged, JudgedMerge) else ()),
        "pending": judged and {"operation": operation, "unmerged": unmerged},
    }


def skipped_json(skipped: Skipped) -> Json:
    return {"commit": skipped.commit, "reason": skipped.reason}


def all_unchecked(files: Collection[UncheckedFile]) -> Json:
    """The top level has this field only if there are any."""
    return {"unchecked": list(map(asdict, files))} if files else {}


def _clearance(clearance: Clearance) -> Json:
    return {
        "status": clearance.status,
        "reason": clearance.reason,
        "by": clearance.by,
        "commit": clearance.commit,
    }
