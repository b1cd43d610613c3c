"""All that the merge proof's page says of a verdict. It is stored: add fields with defaults."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from bot.journal.values import Value
from bot.proof.model import Finding, Passage, Side, Skipped, UncheckedFile, Version
from bot.proof.pull_request.model import Clearance, JudgedMerge, Kind
from bot.report.audit.result import GuardResult
from bot.report.audit.sections import title
from bot.report.audit.words import examined, listed, names_for
from bot.report.check_report import Conclusion
from bot.report.diff_excerpt import excerpt_of
from bot.report.finding import FindingView, WholeLockFile, severity

Passages = Mapping[Version, Passage]

# Characters of each, on one page. Later findings have excerpts of their patches, and no passages.
_ROOM = 2_000_000


class Entry(Value):
    finding: Finding
    names: dict[Side, str]
    kind: Kind | str
    found_in: str  # The commit that was judged, or the base of an upcoming merge.
    commit: str  # The one that has the finding's line.
    passages: dict[Version, Passage] = {}
    is_lock_file: bool = False  # Then it stands for all the findings in that file.
    blocks: bool = False
    is_repairable: bool = False
    is_acceptable: bool = False
    clearance: Clearance | None = None

    @property
    def view(self) -> FindingView:
        view = FindingView.of(self.finding, self.names)
        return replace(view, summary=self.finding.reason) if self.is_lock_file else view


class VerdictPage(Value):
    title: str
    conclusion: Conclusion | str
    head: str
    names: dict[Side, str]
    repository: str = ""
    repository_url: str | None = None
    number: int = 0
    cause: str = ""  # Why there is no audit. Then what follows is empty.
    base: str = ""
    scope: str = ""
    steps: tuple[str, ...] = ()  # Gantry's own words, with commands in backticks.
    standing: tuple[Entry, ...] = ()
    cleared: tuple[Entry, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    waived: tuple[tuple[Skipped, Clearance], ...] = ()
    distrusted: tuple[Clearance, ...] = ()
    unchecked: tuple[UncheckedFile, ...] = ()
    is_observing: bool = False
    config_error: str | None = None


def verdict_page(
    guarded: GuardResult,
    steps: Iterable[str],
    passages: Iterable[tuple[str, Passages]],
    redact: Callable[[str], str],
) -> VerdictPage:
    """`passages` is read no further than the page has room."""
    audit, entries = guarded.audit, _Entries(guarded, _within_room(passages, redact), redact)
    standing = ((finding, judged) for judged in audit.judged for finding in _listed(judged))
    return VerdictPage(
        title=title(audit),
        conclusion=guarded.conclusion,
        head=audit.head,
        names=dict(guarded.names),
        base=audit.base,
        scope=examined(audit).capitalize(),
        steps=tuple(steps),
        standing=tuple(
            entries.make(*pair) for pair in sorted(standing, key=lambda pair: severity(pair[0]))
        ),
        cleared=tuple(entries.make(f, one) for one in audit.judged for f, _ in one.clearances),
        skipped=audit.skipped,
        waived=audit.waived,
        distrusted=audit.distrusted,
        unchecked=audit.unchecked,
        is_observing=guarded.mode == "observe",
        config_error=guarded.config_error,
    )


def _listed(judged: JudgedMerge) -> Iterator[Finding]:
    """A lock file's entry gets the patches of all that it stands for."""
    for finding in listed(judged):
        if isinstance(finding, WholeLockFile):
            parts = (f for f in judged.standing if f.path == finding.path and f.verdict != "broken")
            finding = replace(finding, patch="".join(part.patch for part in parts))
        yield finding


def _within_room(
    passages: Iterable[tuple[str, Passages]], redact: Callable[[str], str]
) -> dict[str, dict[Version, Passage]]:
    kept, room = {}, _ROOM
    for key, versions in passages:
        if room <= 0:
            break
        size = sum(len(line) + 1 for one in versions.values() for line in one.lines)
        if size <= _ROOM // 10:  # Or one minified file would take it all.
            room -= size
            kept[key] = {
                name: replace(one, lines=tuple(map(redact, one.lines)))
                for name, one in versions.items()
            }
    return kept


class _Entries:
    def __init__(
        self,
        guarded: GuardResult,
        passages: Mapping[str, dict[Version, Passage]],
        redact: Callable[[str], str],
    ) -> None:
        self._guarded, self._passages, self._redact = guarded, passages, redact
        self._acceptable = set(guarded.acceptable)
        self._repairable = {
            name
            for one in guarded.repairable
            for finding in one.audit.proof.findings
            if finding.verdict == "dropped"
            for name in (finding.key, finding.path)
        }
        self._room = _ROOM

    def make(self, finding: Finding, judged: JudgedMerge) -> Entry:
        is_whole, origin = isinstance(finding, WholeLockFile), judged.origins.get(finding.key)
        patch, other = self._redact(finding.patch), self._redact(finding.other_patch)
        if len(patch) + len(other) > self._room:
            patch, other = excerpt_of(patch, other), excerpt_of(other, patch)
        self._room = max(self._room - len(patch) - len(other), 0)
        shown = replace(finding, patch=patch, other_patch=other)
        return Entry(
            finding=replace(shown, line=origin.line) if origin else shown,
            names=dict(names_for(judged, self._guarded.names)),
            kind=judged.kind,
            found_in=judged.audit.main if judged.kind == "upcoming" else judged.audit.commit,
            commit=origin.commit if origin else self._guarded.audit.head,
            passages={} if is_whole else self._passages.get(finding.key, {}),
            is_lock_file=is_whole,
            blocks=self._guarded.blocks(finding),
            is_repairable=(finding.path if is_whole else finding.key) in self._repairable,
            is_acceptable=finding.key in self._acceptable,
            clearance=judged.cleared.get(finding.key),
        )
