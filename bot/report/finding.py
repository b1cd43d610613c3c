"""A finding as people see it: the one view behind the terminal, comments, checks and pages."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self

from bot.proof.model import FAILURES, Finding, Location, Side, Verdict, other_side
from bot.report.check_report import Annotation, Level
from bot.report.text import fenced, head_of

if TYPE_CHECKING:  # `gantry audit` would otherwise wait for pydantic.
    from bot.journal.values import FoldFinding

Names = Mapping[Side, str]  # What people call the two sides.

# What became of a finding in a run, in the order in which a reviewer needs them.
OUTCOMES: dict[str, str] = {
    "unresolved": "Unresolved",
    "superseded": "Agent's judgement, not proved: superseded",
    "adapted": "Agent's judgement, not proved: re-applied in another form",
    "restored": "Dropped, then restored",
    "reapplied": "Contested, re-applied by an agent, proved present",
    "generated": "Missing from a generated file; generate it again",
    "foreign": "Written during the merge, by neither side",
}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_VERDICTS: tuple[Verdict, ...] = ("markers", "dropped", "contested", "generated", "foreign")


@dataclass(frozen=True)
class SideView:
    """What one side did."""

    name: str | None  # None for lines that neither side wrote.
    commits: tuple[str, ...]
    patch: str


@dataclass(frozen=True)
class FindingView:
    """An audit's finding has a verdict, and a run's has an outcome."""

    key: str
    verdict: Verdict | None
    outcome: str | None
    reason: str
    found_at: Location
    place: Location  # Where to look now: the other side may have moved the code.
    change: SideView
    other: SideView | None  # The other side's change to the same lines.

    @classmethod
    def of(cls, finding: "Finding | FoldFinding", names: Names) -> Self:
        """`names` are already escaped for where they will stand."""
        side, found_at = finding.side, Location(finding.path, finding.line)
        other = None
        if side and finding.other_patch:
            other = SideView(names[other_side(side)], finding.other_commits, finding.other_patch)
        return cls(
            key=finding.key,
            verdict=finding.verdict if isinstance(finding, Finding) else None,
            outcome=None if isinstance(finding, Finding) else finding.outcome,
            reason=finding.reason,
            found_at=found_at,
            place=finding.moved_to or found_at,
            change=SideView(side and names[side], finding.commits, finding.patch),
            other=other,
        )

    @property
    def is_open(self) -> bool:
        """Whether a person has to act on it."""
        return self.verdict in FAILURES or self.outcome == "unresolved"

    @property
    def is_judgement(self) -> bool:
        """Whether it rests on an agent's word."""
        return self.outcome in ("adapted", "superseded")

    @property
    def severity(self) -> int:
        """A sort key that puts the most pressing first."""
        if self.verdict:
            return _VERDICTS.index(self.verdict)
        return [*OUTCOMES, self.outcome].index(self.outcome)

    @property
    def headline(self) -> str:
        owner = self.change.name
        match self.verdict or self.outcome:
            case "contested" | "unresolved" if owner is not None:
                return f"Is this change from {owner} still needed?"
            case "unresolved":
                return "Do these lines belong here?"
            case outcome if not self.verdict:
                return OUTCOMES.get(outcome or "", "Settled in a way that needs a newer Gantry")
            case "markers":
                return "A conflict marker was committed."
            case _ if owner is None:
                return "Neither side wrote these lines."
            case "generated":
                return f"This generated file lacks a change from {owner}."
            case _:
                return f"This change from {owner} is missing."

    @property
    def answers(self) -> str:
        """What to do about its question, up to the command that accepts the merge as it is."""
        if self.change.name is None:
            return "If not, push their removal. If so, comment"
        return "If so, put it back and push. If not, comment"

    def explanation(self, escape: Callable[[str], str]) -> str:
        """The headline and the proof's reason, less what the two would both say."""
        if self.change.name is None:
            return self.headline
        if self.verdict == "contested":
            return f"{self.headline} {escape(self.reason)}"
        return f"From {self.change.name}. {escape(self.reason)}"

    def diffs_markdown(self, other_made_in: str = "") -> str:
        """The change and, below it, what the other side did there."""
        parts = [fenced(head_of(self.change.patch), "diff")]
        if self.other:
            parts.append(f"In the same place, from {self.other.name}{other_made_in}:")
            parts.append(fenced(head_of(self.other.patch), "diff"))
        return "\n\n".join(parts)

    def annotation(self, level: Level, message: str) -> Annotation:
        return Annotation(self.place.path, self.place.line, level, self.headline, message)


def finding_json(finding: "Finding | FoldFinding") -> dict[str, object]:
    """Every field here is public."""
    status = "verdict" if isinstance(finding, Finding) else "outcome"
    return {
        "key": finding.key,
        "side": finding.side,
        status: getattr(finding, status),
        "path": finding.path,
        "line": finding.line,
        "reason": finding.reason,
        "commits": finding.commits,
        "patch": finding.patch,
        "other_commits": finding.other_commits,
        "other_patch": finding.other_patch,
        "moved_to": finding.moved_to and asdict(finding.moved_to),
    }
