"""A run's findings as people see them: the audit's view, with what became of each since."""

from dataclasses import dataclass, replace
from typing import Self

from bot.journal.values import FoldClearance, FoldFinding
from bot.report.finding import FindingView, Names

_CLEARED = {
    "accepted": "Accepted",
    "mended": "Put right after the run",
    "settled": "Agent's judgement in another merge, not proved",
}


@dataclass(frozen=True)
class RunFindingView(FindingView):
    commit: str | None = None  # The one that has `place`.
    accept_key: str = ""
    rank: int = 0
    was_undone: bool = False
    needs_acceptance: bool = False
    clearance: FoldClearance | None = None

    @classmethod
    def of_run(cls, finding: FoldFinding, names: Names, head: str | None) -> Self:
        return replace(
            cls.of(finding, names),
            commit=finding.seen_at or head,
            accept_key=finding.lock_file_key or finding.key,
            rank=finding.rank or 0,
            was_undone=finding.was_undone,
            needs_acceptance=finding.needs_acceptance,
            clearance=finding.clearance,
        )

    @property
    def is_open(self) -> bool:
        return (super().is_open or self.needs_acceptance) and not self.clearance

    @property
    def is_judgement(self) -> bool:
        return super().is_judgement and not self.clearance

    @property
    def urgency(self) -> tuple[bool, bool, int, int]:
        """A sort key: questions first, and of those the likely accidents."""
        return not self.is_open, not self.is_judgement, self.severity, self.rank

    @property
    def headline(self) -> str:
        if self.clearance and not self.summary:
            return _CLEARED.get(self.clearance.status, "No longer open")
        if self.is_open and self.is_judgement and not self.summary:
            claim = "superseded" if self.outcome == "superseded" else "back in another form"
            return f"Is this change from {self.change.name} {claim}, as the agent says?"
        if self.is_open and self.outcome == "contained":
            return f"Is this change from {self.change.name} still needed?"
        return super().headline

    @property
    def answers(self) -> str:
        mend = "bring it back in a form that passes the gate," if self.was_undone else "put it back"
        if self.is_judgement and not self.summary:
            return f"If not, {mend} and push. If so, comment"
        return f"If so, {mend} and push. If not, comment" if self.was_undone else super().answers

    @property
    def why_cleared(self) -> str:
        """Plain text, and other people's."""
        if not self.clearance:
            return ""
        return ": ".join(filter(None, (self.clearance.by, self.clearance.reason)))
