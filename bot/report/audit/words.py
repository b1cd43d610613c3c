"""The words that the terminal and the check both use for a whole audit."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.proof.model import Finding, Verdict
from bot.proof.pull_request.model import JudgedMerge, PullRequestAudit
from bot.report.finding import Names
from bot.report.text import counted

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


def names_for(judged: JudgedMerge, names: Names) -> Names:
    """The sides' names for one merge of a pull request whose base and head have `names`."""
    if judged.of_base:
        return names
    target, merged = names_in_subject(judged.audit.subject)
    return {"branch": target or "the first parent", "main": merged or "the second parent"}
