"""What the proof says about a merge. Plain values: reports import these without importing git."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Side = Literal["main", "branch"]
Verdict = Literal["dropped", "contested", "markers", "foreign", "generated", "broken"]
Version = Literal["base", Side, "result"]

SIDES: tuple[Side, ...] = ("main", "branch")
VERSIONS: tuple[Version, ...] = ("base", *SIDES, "result")
FAILURES: frozenset[Verdict] = frozenset({"dropped", "contested", "markers", "broken"})


@dataclass(frozen=True)
class Rules:
    """The paths that a repository's config treats specially, as gitignore-style patterns."""

    generated: tuple[str, ...] = ()  # Reported apart and never patched.
    ignore: tuple[str, ...] = ()  # Left out.


@dataclass(frozen=True)
class Base:
    """What both sides started from, where no merge base says so: a cherry-pick, or a stale copy."""

    commit: str
    files: Mapping[str, str] = field(default_factory=dict)  # Paths taken from an older commit.


@dataclass(frozen=True)
class CommitSummary:
    commit: str
    subject: str


@dataclass(frozen=True)
class Location:
    path: str
    line: int  # In the result, from 1.


@dataclass(frozen=True)
class Finding:
    """One hunk that the result lacks, lines in it that neither side wrote, or broken code."""

    key: str  # Made from the change's content alone, so it holds across later commits.
    side: Side | None  # Whose change it is; None for `markers`, `foreign` and `broken`.
    verdict: Verdict
    path: str
    line: int  # In the result, from 1.
    patch: str  # The change itself, as a unified diff.
    reason: str = ""  # One sentence on why it got this verdict.
    commits: tuple[str, ...] = ()  # The commits that made the change.
    other_patch: str = ""  # What the other side did in the same place.
    other_commits: tuple[str, ...] = ()
    moved_to: Location | None = None  # The one place to which the other side moved this code.
    rank: int | None = None  # Only if `contested`: from 1, most likely an accident, to 5.
    # Only if `broken`: whether the two sides' own changes make the defect. None if that is unknown.
    is_collision: bool | None = None


@dataclass(frozen=True)
class Passage:
    """Some lines of one version of a file."""

    start: int  # From 1.
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Counts:
    present: int = 0
    dropped: int = 0
    contested: int = 0


@dataclass(frozen=True)
class UncheckedFile:
    """A file in which a merge may have broken something, and which no parser could read."""

    path: str
    reason: str


@dataclass(frozen=True)
class Proof:
    counts: Mapping[Side, Counts] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[UncheckedFile, ...] = ()

    @property
    def failures(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.verdict in FAILURES)

    def only(self, findings: Iterable[Finding]) -> "Proof":
        """The proof cut down to these findings. What was present stays counted."""
        kept = tuple(findings)
        lost = Counter((finding.side, finding.verdict) for finding in kept)
        counts = {
            side: Counts(counted.present, lost[side, "dropped"], lost[side, "contested"])
            for side, counted in self.counts.items()
        }
        return Proof(counts, kept, self.unchecked)

    def plus(self, other: "Proof") -> "Proof":
        """With another search's findings and unchecked files. The counts stay."""
        return Proof(self.counts, self.findings + other.findings, self.unchecked + other.unchecked)


@dataclass(frozen=True)
class Restoration:
    """A tree with dropped hunks put back."""

    tree: str
    restored: tuple[Finding, ...]


@dataclass(frozen=True)
class MergeAudit:
    """The proof of one merge commit, or of an ordinary commit judged as a merge.

    For an ordinary commit, `main` is its parent, and `branch` is itself or what it was picked from.
    """

    commit: str
    subject: str
    branch: str  # The two parents' ids.
    main: str
    proof: Proof
    folded: tuple[CommitSummary, ...] = ()
    repair: str | None = None
    base: Base | None = None  # Only an ordinary commit has one.


@dataclass(frozen=True)
class Skipped:
    """A merge that could not be judged. It never reads as proved."""

    commit: str
    reason: str


def other_side(side: Side) -> Side:
    return "branch" if side == "main" else "main"
