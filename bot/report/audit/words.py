"""The words that the terminal and the check both use for a whole audit."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from bot.proof.lock_files import group_keys, is_lock_file
from bot.proof.merge_subjects import names_in_subject
from bot.proof.model import Finding, Verdict
from bot.proof.pull_request.model import LOSSES, Clearance, JudgedMerge, PullRequestAudit
from bot.report.finding import (
    Names,
    WholeLockFile,
    by_lock_file,
    needs_a_look,
    removes_untouched,
    severity,
)
from bot.report.text import counted

_TALLIED: dict[Verdict, tuple[str, str]] = {
    "markers": ("conflict marker", "conflict markers"),
    "dropped": ("change dropped", "changes dropped"),
    "broken": ("place broken", "places broken"),
    "contested": ("change contested", "changes contested"),
}


def tally(findings: Iterable[Finding]) -> str:
    """Such as "2 changes dropped, 1 change contested"; empty where nothing fails."""
    counts = Counter(finding.verdict for finding in findings)
    return ", ".join(
        counted(counts[verdict], *words) for verdict, words in _TALLIED.items() if counts[verdict]
    )


def doubts(findings: Iterable[Finding]) -> str:
    """Such as "1 removal that neither side made"; empty where nothing needs a look."""
    doubted = list(filter(needs_a_look, findings))
    removals = sum(map(removes_untouched, doubted))
    generated = len({finding.path for finding in doubted if finding.verdict == "generated"})
    parts = [f"{counted(removals, 'removal')} that neither side made"] if removals else []
    parts += [f"{counted(generated, 'file')} to generate again"] if generated else []
    return ", ".join(parts)


def standing_in(audit: PullRequestAudit) -> list[Finding]:
    return [finding for judged in audit.judged for finding in judged.standing]


def all_clear(audit: PullRequestAudit) -> str:
    """What may be said of a pull request in which nothing fails."""
    if doubted := doubts(standing_in(audit)):
        return f"take a look: {doubted}"
    if audit.waived or any(judged.cleared for judged in audit.judged):
        return "nothing open"
    return "nothing lost" if audit.judged or audit.ordinary else "nothing examined"


def examined(audit: PullRequestAudit) -> str:
    """Such as "2 merges, 7 ordinary commits and 1 force-push examined"."""
    kinds = Counter(judged.kind for judged in audit.judged)
    ordinary = max(audit.ordinary, kinds["commit"])
    counts = (
        (kinds["landing"], "landing", "landings"),
        (kinds["merge"], "merge", "merges"),
        (ordinary, "ordinary commit", "ordinary commits"),
        (kinds["revert"], "revert", "reverts"),
        (kinds["rebase"], "force-push", "force-pushes"),
    )
    if not (parts := [counted(*count) for count in counts if count[0]]):
        return f"no merge in {counted(audit.commits, 'commit')}" if audit.commits else "no commits"
    named = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    is_complete = ordinary or not audit.commits
    return f"{named} examined{'' if is_complete else ' in ' + counted(audit.commits, 'commit')}"


def names_for(judged: JudgedMerge, names: Names) -> Names:
    """The sides' names for one commit of a pull request whose base and head have `names`."""
    audit = judged.audit
    if judged.kind == "commit" and audit.branch == audit.commit:
        return {"branch": "this commit", "main": "an earlier commit"}
    if judged.kind == "commit":
        return {"branch": "the picked commit", "main": "the target branch"}
    if judged.of_base:
        return names
    target, merged = names_in_subject(audit.subject)
    return {"branch": target or "the first parent", "main": merged or "the second parent"}


def listed(judged: JudgedMerge) -> list[Finding]:
    """What stands, the most pressing first, with one entry for all the findings of a lock file."""
    keys = lock_file_keys(judged)
    standing = sorted(judged.standing, key=severity)
    # A lock file's key stands for its losses, so what is broken in one is listed by itself.
    groups = by_lock_file(standing, lambda one: "" if one.verdict == "broken" else one.path)
    return [
        _whole(group, keys) if is_lock_file(first.path) and first.verdict != "broken" else first
        for group in groups
        for first in group[:1]
    ]


def listed_clearances(judged: JudgedMerge) -> list[tuple[Finding, Clearance, int]]:
    """What was cleared, and how many findings of a lock file went the same way."""
    groups = by_lock_file(
        judged.clearances, lambda pair: pair[0].path, lambda pair: (pair[1].status, pair[1].by)
    )
    return [(*group[0], len(group)) for group in groups]


def lock_file_keys(judged: JudgedMerge) -> dict[str, str]:
    """Cleared losses count too, so that mending one changes no key that was already given out."""
    return group_keys(one for one in judged.audit.proof.findings if one.verdict in LOSSES)


def _whole(findings: Sequence[Finding], keys: Mapping[str, str]) -> WholeLockFile:
    worst = findings[0]
    loss = next((finding for finding in findings if finding.verdict in LOSSES), worst)
    edits = sum(one.verdict == "foreign" and not needs_a_look(one) for one in findings)
    others = f"{counted(edits, 'edit')} by neither side" if edits else ""
    counts = ", ".join(filter(None, (tally(findings), doubts(findings), others)))
    return WholeLockFile(
        key=keys.get(loss.key, loss.key),
        side=worst.side,
        verdict=worst.verdict,
        path=worst.path,
        line=worst.line,
        patch="",
        reason=f"Lock file: {counts}.",
        rank=worst.rank,
        commits=tuple(
            dict.fromkeys(c for one in findings if one.side == worst.side for c in one.commits)
        ),
    )
