"""A pull request's findings as a table, as diffs and as annotations."""

from collections.abc import Callable, Sequence

from bot.proof.model import FAILURES, Finding, Location
from bot.proof.pull_request.model import Clearance, Judged, PullRequestAudit
from bot.report.audit_words import Names, explanation, headline, names_for, other_side, severity
from bot.report.check_report import Annotation
from bot.report.excerpts import head_of
from bot.report.links import Links
from bot.report.text import clip, code, fenced, fit_items, inline, printable
from bot.report.text import printable_lines as plain

_COMMITS_NAMED = 3
_TABLE_BYTES = 12_000


def who_and_why(clearance: Clearance) -> str:
    reason = inline(clip(clearance.reason, 500)) or "No reason was given."
    return f"{code(clip(clearance.by, 100))}: {reason}" if clearance.by else reason


def _in_the_head(finding: Finding) -> Location:
    """Where the code was moved, its old file may be gone."""
    return finding.moved_to or Location(finding.path, finding.line)


class Findings:
    def __init__(self, audit: PullRequestAudit, names: Names, links: Links) -> None:
        self._audit = audit
        self._names = names
        self._links = links
        standing = ((finding, judged) for judged in audit.judged for finding in judged.standing)
        self._standing = sorted(standing, key=lambda pair: severity(pair[0]))
        self._failures = [pair for pair in self._standing if pair[0].verdict in FAILURES]

    def table(self, rows: int) -> str:
        if not self._failures:
            return ""
        lines = (
            f"| {finding.verdict} | {self._place(finding)} | {self._origin(finding, judged)} "
            f"| {self._culprit(judged)} | {code(finding.key)} |"
            for finding, judged in self._failures[:rows]
        )
        body = fit_items(lines, len(self._failures), _TABLE_BYTES, "more finding")
        return f"| Verdict | Where | Change from | In | Key |\n|---|---|---|---|---|\n{body}"

    def details(self, limit: int) -> str:
        sections = (self._section(finding, judged) for finding, judged in self._standing)
        return fit_items(sections, len(self._standing), limit, "finding", between="\n\n")

    def cleared(self, limit: int) -> str:
        """Judgements come first: they are what a reviewer may want to question."""
        pairs = [pair for judged in self._audit.judged for pair in judged.clearances]
        if not pairs:
            return ""
        pairs.sort(key=lambda pair: pair[1].by is None)
        items = (
            f"- {self._place(finding)} **{clearance.status}**"
            f"{' by' if clearance.by else '.'} {who_and_why(clearance)}"
            for finding, clearance in pairs
        )
        return f"**Cleared**\n\n{fit_items(items, len(pairs), limit, 'cleared finding')}"

    def annotations(self, blocks: Callable[[Finding], bool], limit: int) -> tuple[Annotation, ...]:
        return tuple(
            Annotation(
                path=_in_the_head(finding).path,
                line=_in_the_head(finding).line,
                level="failure" if blocks(finding) else "warning",
                title=headline(finding, self._spelled(judged, printable)),
                message=plain(
                    f"{finding.reason}\n\n{head_of(finding.patch)}\n\n"
                    f"{finding.verdict}, in {judged.kind} {judged.audit.commit[:7]}, "
                    f"key {finding.key}"
                ),
            )
            for finding, judged in self._failures[:limit]
        )

    def _section(self, finding: Finding, judged: Judged) -> str:
        names = self._spelled(judged, code)
        made = f" Made in {self._commits(finding.commits)}." if finding.commits else ""
        parts = [
            f"### {finding.verdict.capitalize()}: {self._place(finding)}",
            f"{explanation(finding, names, inline)}{made} "
            f"Found in {self._culprit(judged)}. Key {code(finding.key)}",
            fenced(head_of(finding.patch), "diff"),
        ]
        if finding.side and finding.other_patch:
            by = f" in {self._commits(finding.other_commits)}" if finding.other_commits else ""
            parts.append(f"In the same place, from {names[other_side(finding.side)]}{by}:")
            parts.append(fenced(head_of(finding.other_patch), "diff"))
        return "\n\n".join(parts)

    def _spelled(self, judged: Judged, escape: Callable[[str], str]) -> Names:
        names = names_for(judged, self._names)
        return {side: escape(clip(name, 60)) for side, name in names.items()}

    def _place(self, finding: Finding) -> str:
        place = _in_the_head(finding)
        return self._links.line(self._audit.head, place.path, place.line)

    def _origin(self, finding: Finding, judged: Judged) -> str:
        if finding.side is None:
            return ""
        return f"{self._spelled(judged, code)[finding.side]} {self._commits(finding.commits)}"

    def _culprit(self, judged: Judged) -> str:
        return f"{judged.kind} {self._links.commit(judged.audit.commit)}"

    def _commits(self, commits: Sequence[str]) -> str:
        named = ", ".join(map(self._links.commit, commits[:_COMMITS_NAMED]))
        rest = len(commits) - _COMMITS_NAMED
        return f"{named} and {rest:,} more" if rest > 0 else named
