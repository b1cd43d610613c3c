"""The words that the terminal and the check both use for findings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from bot.proof.model import Finding, Side, Verdict
from bot.proof.pull_request.model import Judged, PullRequestAudit
from bot.report.text import counted

Names = Mapping[Side, str]

_MERGE_SUBJECT = re.compile(
    r"Merge (?:pull request #\d+ from (?P<pulled>\S+)"
    r"|(?:(?:remote-tracking |remote )?branch|tag) ['\"](?P<quoted>[^'\"\s]+)['\"](?: of \S+)?"
    r"|(?P<bare>\S+)(?= into ))"
    r"(?: into ['\"]?(?P<target>[^'\"\s]+))?"
)
_TALLIED: dict[Verdict, tuple[str, str]] = {
    "markers": ("conflict marker", "conflict markers"),
    "dropped": ("change dropped", "changes dropped"),
    "contested": ("change contested", "changes contested"),
}


def names_in_subject(subject: str) -> tuple[str | None, str | None]:
    """The names of a merge's first and second parents, where git or GitHub wrote its subject."""
    found = _MERGE_SUBJECT.match(subject)
    if not found:
        return None, None
    return found["target"], found["pulled"] or found["quoted"] or found["bare"]


def severity(finding: Finding) -> int:
    """A sort key that puts the worst first."""
    return ("markers", "dropped", "contested", "generated", "foreign").index(finding.verdict)


def tally(findings: Iterable[Finding]) -> str:
    """Such as "2 changes dropped, 1 change contested"; empty where nothing fails."""
    counts = Counter(finding.verdict for finding in findings)
    return ", ".join(
        counted(counts[verdict], *words) for verdict, words in _TALLIED.items() if counts[verdict]
    )


def examined(audit: PullRequestAudit) -> str:
    """Such as "2 merges and 1 force-push examined in 9 commits"."""
    kinds = Counter(judged.kind for judged in audit.judged)
    parts = [counted(kinds["merge"], "merge")]
    if kinds["revert"]:
        parts.append(counted(kinds["revert"], "revert"))
    if kinds["rebase"]:
        parts.append(counted(kinds["rebase"], "force-push", "force-pushes"))
    return f"{' and '.join(parts)} examined in {counted(audit.commits, 'commit')}"


def names_for(judged: Judged, names: Names) -> Names:
    """The sides' names for one merge of a pull request whose base and head have `names`."""
    if judged.of_base:
        return names
    target, merged = names_in_subject(judged.audit.subject)
    return {"branch": target or "the first parent", "main": merged or "the second parent"}


def headline(finding: Finding, names: Names) -> str:
    """What a finding means, given names that are already escaped for where it will stand."""
    if finding.side is None:
        if finding.verdict == "markers":
            return "A conflict marker was committed."
        return "Neither side wrote these lines."
    owner = names[finding.side]
    if finding.verdict == "contested":
        return f"Is this change from {owner} still needed?"
    if finding.verdict == "generated":
        return f"This generated file lacks a change from {owner}."
    return f"This change from {owner} is missing."


def explanation(finding: Finding, names: Names, escape: Callable[[str], str]) -> str:
    """The headline and the proof's reason, less what the two would both say."""
    if finding.side is None:
        return headline(finding, names)
    if finding.verdict == "contested":
        return f"{headline(finding, names)} {escape(finding.reason)}"
    return f"From {names[finding.side]}. {escape(finding.reason)}"


def other_side(side: Side) -> Side:
    return "branch" if side == "main" else "main"
