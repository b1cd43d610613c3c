"""The `Gantry merge proof` check, and the comment that goes with a failing one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from bot.proof.model import FAILURES, Finding, Location
from bot.proof.pull_request.model import (
    ACCEPTABLE,
    Clearance,
    JudgedMerge,
    PullRequestAudit,
    key_of_skipped,
)
from bot.report.audit.advice import Commands, steps
from bot.report.audit.mode import BLOCKING, Mode, fails
from bot.report.audit.words import (
    all_clear,
    doubts,
    examined,
    listed,
    listed_clearances,
    lock_file_keys,
    names_for,
    standing_in,
    tally,
)
from bot.report.check_report import Annotation, Button, CheckReport, Conclusion
from bot.report.finding import FindingView, Names, needs_a_look, removes_untouched, severity
from bot.report.links import Links
from bot.report.text import (
    clip,
    code,
    counted,
    fenced,
    fit_items,
    head_of,
    inline,
    printable,
    printable_lines,
    with_names,
)

_TEXT_BYTES = 64_000
_LIST_BYTES = 12_000  # The summary has four lists.
_ROWS_IN_A_COMMENT = 10
_UNCHECKED_BYTES = 1_500
_ANNOTATIONS = 250  # Five requests. The text and `gantry audit` have the rest.

_REPAIR = Button("Repair", "Put the dropped changes back", "repair")
_ACCEPT = Button("Accept", "Record that all of these are meant", "accept")
_RERUN = Button("Re-run", "Examine the pull request again", "rerun")

RUNNING = CheckReport("Examining the merges", "Gantry runs none of this pull request's code.")

_TABLE_BYTES = 12_000


@dataclass(frozen=True)
class GuardResult:
    """A pull request's audit, with all that its report needs."""

    audit: PullRequestAudit
    names: Names
    links: Links
    mode: Mode
    can_push: bool  # False for a fork, and for a head that Gantry never writes to.
    config_error: str | None = None
    commands: Commands | None = None  # What to advise where no App answers to comments.

    @property
    def conclusion(self) -> Conclusion:
        failures = self.audit.failures
        if fails(self.mode, failures, self.audit.skipped):
            return "failure"
        is_open = failures or self.audit.skipped or doubts(standing_in(self.audit))
        return "neutral" if is_open else "success"

    @property
    def mark(self) -> str:
        return {"success": "✅", "failure": "❌"}.get(self.conclusion, "⚠️")

    @property
    def acceptable(self) -> list[str]:
        """The keys that a person may accept."""
        losses = [finding.key for finding in self.audit.failures if finding.verdict in ACCEPTABLE]
        lock_files = dict.fromkeys(
            groups[finding.key]
            for judged in self.audit.judged
            for groups in [lock_file_keys(judged)]
            for finding in judged.failures
            if finding.key in groups
        )
        return [*losses, *lock_files, *map(key_of_skipped, self.audit.skipped)]

    def blocks(self, finding: Finding) -> bool:
        return finding.verdict in BLOCKING[self.mode]

    def has(self, verdict: str) -> bool:
        return any(finding.verdict == verdict for finding in self.audit.failures)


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
                        head_of(finding.patch),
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


def guard_check(guarded: GuardResult) -> CheckReport:
    findings = Findings(guarded.audit, guarded.names, guarded.links)
    offered = {_REPAIR: guarded.has("dropped"), _ACCEPT: guarded.acceptable, _RERUN: True}
    return CheckReport(
        title=_title(guarded.audit),
        summary=paragraphs(*_summary(guarded, findings)),
        text=findings.details(_TEXT_BYTES),
        conclusion=guarded.conclusion,
        annotations=findings.annotations(guarded.blocks, _ANNOTATIONS),
        buttons=tuple(button for button, applies in offered.items() if applies),
    )


def queue_check(guarded: GuardResult, number: int) -> CheckReport:
    """For a merge queue's commit, where lines differ and there is no branch to repair."""
    url = f"{guarded.links.repository_url}/pull/{number}/checks"
    summary = paragraphs(
        f"The verdict on [pull request {number}]({url}), which has the details.",
        _in_the_queue(guarded),
        _scope(guarded),
    )
    return CheckReport(_title(guarded.audit), summary, "", guarded.conclusion, (), (_RERUN,))


def _in_the_queue(guarded: GuardResult) -> str:
    """The pull request's own check can't show a clash with one that is ahead in the queue."""
    if not (upcoming := guarded.audit.upcoming) or not upcoming.failures:
        return ""
    findings = Findings(replace(guarded.audit, judged=(upcoming,)), guarded.names, guarded.links)
    lead = "Merged with the base and all that is ahead in the queue, it breaks this:"
    return paragraphs(lead, findings.table(_ROWS_IN_A_COMMENT))


def unchecked_files(audit: PullRequestAudit) -> str:
    items = (f"- {code(clip(f.path, 200))} {inline(clip(f.reason, 200))}" for f in audit.unchecked)
    listing = fit_items(items, len(audit.unchecked), _UNCHECKED_BYTES, "file")
    return listing and f"**Not checked for broken code**\n\n{listing}"


def unchecked(cause: str, mode: Mode) -> CheckReport:
    """The audit itself failed. A neutral check would let the pull request through."""
    summary = paragraphs("Nothing here is proved. The cause:", fenced(clip(cause, 2_000)))
    conclusion: Conclusion = "neutral" if mode == "observe" else "action_required"
    return CheckReport("Not checked", summary, "", conclusion, (), (_RERUN,))


def guard_comment(guarded: GuardResult) -> str:
    findings = Findings(guarded.audit, guarded.names, guarded.links)
    return paragraphs(
        f"{guarded.mark} **Merge proof: {_title(guarded.audit)}** at "
        f"{guarded.links.commit(guarded.audit.head)}",
        findings.table(_ROWS_IN_A_COMMENT),
        not_checked(guarded),
        _next_steps(guarded),
        "The **Gantry merge proof** check has the diffs." if guarded.audit.failures else "",
    )


def _title(audit: PullRequestAudit) -> str:
    skipped = f"{counted(len(audit.skipped), 'commit')} not checked" if audit.skipped else ""
    if problems := ", ".join(filter(None, (tally(audit.failures), skipped))):
        return problems
    said = all_clear(audit).capitalize()
    return said if doubts(standing_in(audit)) else f"{said}: {examined(audit)}"


def _summary(guarded: GuardResult, findings: Findings) -> Iterator[str]:
    yield findings.table(_ROWS_IN_A_COMMENT)
    yield not_checked(guarded)
    yield _next_steps(guarded)
    if guarded.mode == "observe" and guarded.conclusion != "success":
        yield (
            "This job is set to fail on nothing."
            if guarded.commands
            else "The config sets `proof.mode: observe`, so this check blocks nothing."
        )
    if not guarded.commands and findings.failing > _ANNOTATIONS:
        yield f"Only the first {_ANNOTATIONS} are annotated; `gantry audit --pr` lists them all."
    yield unchecked_files(guarded.audit)
    yield _distrusted(guarded)
    yield findings.cleared(_LIST_BYTES)
    yield _list(
        "Not checked, and accepted",
        [
            f"- {guarded.links.commit(skipped.commit)} {who_and_why(clearance)}"
            for skipped, clearance in guarded.audit.waived
        ],
    )
    yield config_note(guarded)
    yield _scope(guarded)


def config_note(guarded: GuardResult) -> str:
    if not guarded.config_error:
        return ""
    lead = "**The config on the base branch can't be used**, so the defaults applied:"
    return paragraphs(lead, fenced(clip(guarded.config_error, 1_000)))


def _scope(guarded: GuardResult) -> str:
    audit, links = guarded.audit, guarded.links
    return (
        f"{examined(audit).capitalize()}, up to {links.commit(audit.head)}, against "
        f"{code(guarded.names['main'])} at {links.commit(audit.base)}. "
        "The proof reads the code and runs none of it."
    )


def _next_steps(guarded: GuardResult) -> str:
    if guarded.commands:
        unchecked = list(map(key_of_skipped, guarded.audit.skipped))
        local = steps(guarded.audit.judged, guarded.commands, unchecked)
        items = "\n".join(
            f"- {words} {command and code(command)}".rstrip() for words, command in local
        )
        return items and f"In a clone, on the branch:\n\n{items}"
    return "\n".join(f"- {step}" for step in _steps_with_the_app(guarded))


def _steps_with_the_app(guarded: GuardResult) -> Iterator[str]:
    if guarded.has("markers"):
        yield "Remove the conflict markers and push."
    if guarded.has("dropped"):
        does = "pushes a commit" if guarded.can_push else "shows a patch"
        yield f"`/gantry repair` {does} that puts the dropped changes back."
    if (upcoming := guarded.audit.upcoming) and upcoming.failures:
        yield (
            "Each side is sound alone, and merging this pull request would break the code. "
            "Merge the base into the branch, mend it there, and push."
        )
    elif guarded.has("broken"):
        yield "Mend the broken code and push. Repair leaves it alone."
    questioned = {
        judged.kind
        for judged in guarded.audit.judged
        if any(finding.verdict == "contested" for finding in judged.failures)
    }
    if questioned - {"commit", "rebase"}:
        yield (
            "Contested is a question: the other side rewrote the same place, and keeping one "
            "side is often right. If the change is still needed, push it."
        )
    if questioned & {"commit", "rebase"}:
        yield (
            "Contested in a commit or a rebase is a question: earlier work is gone, which may be "
            "meant. Repair leaves it alone. If it is still needed, `git cherry-pick` the commit "
            "that made it, and push."
        )
    standing = standing_in(guarded.audit)
    if any(finding.verdict == "generated" for finding in standing):
        yield "Generate the generated files again, and push if they change. This blocks nothing."
    if any(map(removes_untouched, standing)):
        yield (
            "Foreign means that the merge removed what neither side had touched. If that is not "
            "meant, put it back and push. This blocks nothing."
        )
    if guarded.acceptable:
        yield "`/gantry accept KEY REASON` records that one is meant; without a key, all of them."


def not_checked(guarded: GuardResult) -> str:
    items = [
        f"- {code(key_of_skipped(skipped))} {inline(clip(skipped.reason, 300))}"
        for skipped in guarded.audit.skipped
    ]
    return _list("Not checked", items)


def _distrusted(guarded: GuardResult) -> str:
    items = [
        f"- {code(trailer.key)} {who_and_why(trailer)}" for trailer in guarded.audit.distrusted
    ]
    return _list("Trailers from a fork or a bot, which count only if a writer accepts too", items)


def _list(heading: str, items: list[str]) -> str:
    if not items:
        return ""
    return f"**{heading}**\n\n{fit_items(items, len(items), _LIST_BYTES, 'item')}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def who_and_why(clearance: Clearance) -> str:
    reason = inline(clip(clearance.reason, 500)) or "No reason was given."
    return f"{code(clip(clearance.by, 100))}: {reason}" if clearance.by else reason
