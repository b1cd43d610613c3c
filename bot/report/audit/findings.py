"""A pull request's findings in Markdown and as annotations."""

from collections.abc import Callable
from dataclasses import replace

from bot.proof.model import FAILURES, Finding, Location
from bot.proof.pull_request.model import Clearance, JudgedMerge, PullRequestAudit
from bot.report.audit.words import listed, listed_clearances, names_for, standing_in
from bot.report.check_report import Annotation
from bot.report.diff_excerpt import excerpt_of
from bot.report.finding import FindingView, Names, needs_a_look, severity
from bot.report.links import Links
from bot.report.text import (
    clip,
    code,
    fit_items,
    inline,
    paragraphs,
    printable,
    printable_lines,
    with_names,
)

_TABLE_BYTES = 12_000


class Findings:
    """A pull request's findings as a table, as diffs and as annotations."""

    def __init__(self, audit: PullRequestAudit, names: Names, links: Links) -> None:
        self._audit = audit
        self._names = names
        self._links = links
        standing = ((finding, judged) for judged in audit.judged for finding in listed(judged))
        self._standing = sorted(standing, key=lambda pair: severity(pair[0]))
        self._failures = [pair for pair in self._standing if pair[0].verdict in FAILURES]
        # By place, since the entry for a lock file has no patch to tell by.
        doubted = {
            (one.verdict, one.path, one.line) for one in standing_in(audit) if needs_a_look(one)
        }
        self._open = self._failures + [
            (one, judged)
            for one, judged in self._standing
            if (one.verdict, one.path, one.line) in doubted
        ]

    @property
    def failing(self) -> int:
        """A lock file counts once."""
        return len(self._failures)

    def table(self, rows: int) -> str:
        """What fails, and then what needs a look."""
        if not self._open:
            return ""
        lines = (self._row(finding, judged) for finding, judged in self._open[:rows])
        body = fit_items(lines, len(self._open), _TABLE_BYTES, "more finding")
        return f"| Verdict | Where | Change from | In | Key |\n|---|---|---|---|---|\n{body}"

    def details(self, limit: int) -> str:
        sections = (self._section(finding, judged) for finding, judged in self._standing)
        return fit_items(sections, len(self._standing), limit, "finding", between="\n\n")

    def cleared(self, limit: int) -> str:
        """Judgements come first: they are what a reviewer may want to question."""
        pairs = [each for judged in self._audit.judged for each in listed_clearances(judged)]
        if not pairs:
            return ""
        pairs.sort(key=lambda pair: pair[1].by is None)
        items = (
            f"- {self._place(FindingView.of(finding, self._names))}"
            f"{f' and {count - 1:,} more in this lock file' if count > 1 else ''} "
            f"**{clearance.status}**{' by' if clearance.by else '.'} {who_and_why(clearance)}"
            for finding, clearance, count in pairs
        )
        return f"**Cleared**\n\n{fit_items(items, len(pairs), limit, 'cleared finding')}"

    def annotations(self, blocks: Callable[[Finding], bool], limit: int) -> tuple[Annotation, ...]:
        return tuple(
            self._view(finding, judged, printable).annotation(
                "failure" if blocks(finding) else "warning",
                printable_lines(
                    paragraphs(
                        finding.reason,
                        excerpt_of(finding.patch, finding.other_patch),
                        f"{finding.verdict}, in {_source(judged, lambda commit: commit[:7])}, "
                        f"key {finding.key}",
                    )
                ),
            )
            for finding, judged in self._failures[:limit]
        )

    def _row(self, finding: Finding, judged: JudgedMerge) -> str:
        view = self._view(finding, judged, code)
        change = view.change
        origin = f"{change.name} {self._links.commits(change.commits)}" if change.name else ""
        where = f"{self._place(view, judged)} {view.summary}".rstrip()
        if view.is_broken:
            origin = self._links.commits(change.commits)
            where += f"<br>{with_names(clip(view.reason, 300))}"
        cells = (finding.verdict, where, origin, self._found_in(judged), code(view.key))
        return f"| {' | '.join(cells)} |"

    def _section(self, finding: Finding, judged: JudgedMerge) -> str:
        view, commits = self._view(finding, judged, code), self._links.commits
        made = f" Made in {commits(view.change.commits)}." if view.change.commits else ""
        other_made = (
            f" in {commits(view.other.commits)}" if view.other and view.other.commits else ""
        )
        return paragraphs(
            f"### {finding.verdict.capitalize()}: {self._place(view, judged)}",
            f"{view.explanation(with_names if view.is_broken else inline)}{made} "
            f"Found in {self._found_in(judged)}. Key {code(view.key)}",
            view.diffs_markdown(other_made),
        )

    def _view(
        self, finding: Finding, judged: JudgedMerge, escape: Callable[[str], str]
    ) -> FindingView:
        names = names_for(judged, self._names)
        view = FindingView.of(finding, {side: escape(clip(n, 60)) for side, n in names.items()})
        origin = judged.origins.get(finding.key)
        return replace(view, place=Location(finding.path, origin.line)) if origin else view

    def _place(self, view: FindingView, judged: JudgedMerge | None = None) -> str:
        origin = judged.origins.get(view.key) if judged else None
        commit = origin.commit if origin else self._audit.head
        return self._links.line(commit, view.place.path, view.place.line)

    def _found_in(self, judged: JudgedMerge) -> str:
        return _source(judged, self._links.commit)


def _source(judged: JudgedMerge, show: Callable[[str], str]) -> str:
    if judged.kind == "upcoming":
        return f"the upcoming merge with {show(judged.audit.main)}"
    return f"{judged.kind} {show(judged.audit.commit)}"


def who_and_why(clearance: Clearance) -> str:
    reason = inline(clip(clearance.reason, 500)) or "No reason was given."
    return f"{code(clip(clearance.by, 100))}: {reason}" if clearance.by else reason
