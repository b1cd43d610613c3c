"""What the audit of a pull request says. Plain values, like the proof's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.proof.model import FAILURES, Finding, MergeAudit, Skipped, UncheckedFile, Verdict

Kind = Literal["merge", "commit", "revert", "rebase", "landing", "upcoming"]
Status = Literal["accepted", "settled", "mended", "undone", "landed", "superseded"]

LOSSES: frozenset[Verdict] = frozenset({"dropped", "contested"})
ACCEPTABLE: frozenset[Verdict] = LOSSES | {"broken"}  # A conflict marker is always a failure.

SHALLOW_END = "The clone is shallow and ends here; `git fetch --unshallow` gets the rest."


@dataclass(frozen=True)
class Clearance:
    """Why a finding no longer stands."""

    key: str
    status: Status  # A person accepts, a run's adjudicator settles; the rest come from history.
    reason: str = ""
    by: str | None = None
    commit: str | None = None  # The commit whose trailer says so.

    def counts_under(self, mode: str) -> bool:
        """Under `proof.mode: strict`, an agent's word is not enough."""
        return self.status != "settled" or mode != "strict"

    def is_by_another_bot(self, own_login: str) -> bool:
        """Bots don't command Gantry, so the bot that made a bad merge can't accept it either."""
        return (self.by or "").endswith("[bot]") and self.by != own_login


@dataclass(frozen=True)
class Origin:
    """Where a parent has a line of a merge that is not made yet."""

    commit: str
    line: int


@dataclass(frozen=True)
class JudgedMerge:
    """A merge, or a revert or rebase judged as if it were one, and what became of its findings."""

    audit: MergeAudit
    cleared: Mapping[str, Clearance] = field(default_factory=dict)  # By key.
    kind: Kind = "merge"
    of_base: bool = True  # False for a merge of two topic branches, whose `main` is not the base.
    origins: Mapping[str, Origin] = field(default_factory=dict)  # By key, if it is `upcoming`.
    broken_after_repair: tuple[Finding, ...] = ()  # In `audit.repair`.
    # By key, the last commit in which a run said that its tree lacks the change.
    lacking_at: Mapping[str, str] = field(default_factory=dict)

    @property
    def standing(self) -> list[Finding]:
        return [one for one in self.audit.proof.findings if one.key not in self.cleared]

    @property
    def failures(self) -> list[Finding]:
        return [one for one in self.standing if one.verdict in FAILURES]

    @property
    def clearances(self) -> list[tuple[Finding, Clearance]]:
        findings = self.audit.proof.findings
        return [(one, self.cleared[one.key]) for one in findings if one.key in self.cleared]


@dataclass(frozen=True)
class Push:
    """A pull request's head moved."""

    before: str
    after: str


@dataclass(frozen=True)
class PullRequestAudit:
    """Findings that are not cleared give their lines in the head. Each key appears once."""

    base: str
    head: str
    commits: int
    judged: tuple[JudgedMerge, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    waived: tuple[tuple[Skipped, Clearance], ...] = ()  # Not checked, and accepted as such.
    distrusted: tuple[Clearance, ...] = ()  # Trailers on standing findings that did not count.
    ordinary: int = 0  # Ordinary commits examined. `judged` has only those with findings.
    unchecked: tuple[UncheckedFile, ...] = ()  # Not searched for broken code, in some merge.

    @property
    def failures(self) -> list[Finding]:
        return [finding for judged in self.judged for finding in judged.failures]

    @property
    def upcoming(self) -> JudgedMerge | None:
        """The merge that is about to happen, if it has findings."""
        return next((one for one in self.judged if one.kind == "upcoming"), None)


def key_of_skipped(skipped: Skipped) -> str:
    """What someone names to accept that a commit went unchecked."""
    return skipped.commit[:12]
