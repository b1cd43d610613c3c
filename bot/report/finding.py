"""A finding as people see it: the one view behind the terminal, comments, checks and pages."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self, TypeVar

from bot.proof.lock_files import is_lock_file
from bot.proof.model import FAILURES, Finding, Location, Side, Verdict, other_side
from bot.report.check_report import Annotation, Level
from bot.report.diff_excerpt import excerpt_of
from bot.report.text import fenced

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
    "mended": "Broken by the merge, then mended by an agent",
    "contained": "In the history of the submodule's merged commit",
    "generated": "Missing from a generated file; generate it again",
    "regenerated": "In a lock file that was generated again",
    "foreign": "Written during the merge, by neither side",
}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_VERDICTS: tuple[Verdict, ...] = (
    "markers",
    "dropped",
    "broken",
    "contested",
    "generated",
    "foreign",
)

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class WholeLockFile(Finding):
    """Stands for all the findings in a lock file. Its reason counts them, and it has no patch."""


def by_lock_file(
    items: Iterable[_Item],
    path: Callable[[_Item], str],
    kind: Callable[[_Item], Hashable] = lambda _: None,
) -> list[list[_Item]]:
    """Each item by itself, but those of one `kind` in one lock file together."""
    groups: dict[Hashable, list[_Item]] = {}
    for index, item in enumerate(items):
        name = (path(item), kind(item)) if is_lock_file(path(item)) else index
        groups.setdefault(name, []).append(item)
    return list(groups.values())


def removes_untouched(finding: "Finding | FoldFinding") -> bool:
    """Whether the merge itself deleted a file, replaced a binary one, or shortened a text."""
    if _status(finding) != "foreign":
        return False
    patch = f"\n{finding.patch}"
    if "\ndeleted file mode " in patch or "\n-Binary or large file " in patch:
        return True
    signs = Counter(line[0] for line in patch.split("\n") if line[1:].strip())
    return signs["-"] > signs["+"]


def needs_a_look(finding: "Finding | FoldFinding") -> bool:
    """It fails nothing, and yet nobody may say that nothing was lost."""
    return _status(finding) == "generated" or removes_untouched(finding)


def severity(finding: Finding) -> tuple[int, bool, int]:
    """A sort key that puts the most pressing first."""
    return _VERDICTS.index(finding.verdict), not needs_a_look(finding), finding.rank or 0


def _status(finding: "Finding | FoldFinding") -> str:
    return finding.verdict if isinstance(finding, Finding) else finding.outcome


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
    is_removal: bool = False  # Of what neither side touched.
    summary: str = ""  # Takes the place of headline and diffs, for a whole lock file.
    is_broken: bool = False

    @classmethod
    def of(cls, finding: "Finding | FoldFinding", names: Names) -> Self:
        """`names` are already escaped for where they will stand."""
        side, found_at = finding.side, Location(finding.path, finding.line)
        other, commits = None, finding.commits
        is_broken = (
            finding.verdict == "broken" if isinstance(finding, Finding) else finding.is_broken
        )
        if is_broken:  # It belongs to no side: these are the commits that collided.
            commits = tuple(dict.fromkeys((*commits, *finding.other_commits)))
        if side and finding.other_patch:
            other = SideView(names[other_side(side)], finding.other_commits, finding.other_patch)
        return cls(
            key=finding.key,
            verdict=finding.verdict if isinstance(finding, Finding) else None,
            outcome=None if isinstance(finding, Finding) else finding.outcome,
            reason=finding.reason,
            found_at=found_at,
            place=finding.moved_to or found_at,
            change=SideView(side and names[side], commits, finding.patch),
            other=other,
            is_removal=removes_untouched(finding),
            summary=finding.reason if isinstance(finding, WholeLockFile) else "",
            is_broken=is_broken,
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
            case _ if self.summary:
                return self.summary
            case "broken" | "unresolved" if self.is_broken:
                return "The merge breaks this code."
            case "foreign" if self.is_removal and not self.verdict:
                return "Removed during the merge, by neither side"
            case "foreign" if self.change.patch.startswith("deleted file mode "):
                return "Neither side deleted this file."
            case "foreign" if self.is_removal:
                return "Neither side removed these lines."
            case "contested" | "unresolved" if owner is not None:
                return f"Is this change from {owner} still needed?"
            case "unresolved":
                return "Do these lines belong here?"
            case outcome if not self.verdict:
                return OUTCOMES.get(outcome or "", "Settled in a way that needs a newer Gantry")
            case "markers":
                return "A conflict marker was left in."
            case _ if owner is None:
                return "Neither side wrote these lines."
            case "generated":
                return f"This generated file lacks a change from {owner}."
            case _:
                return f"This change from {owner} is missing."

    @property
    def answers(self) -> str:
        """What to do about its question, up to the command that accepts the merge as it is."""
        if self.is_broken:
            return "Mend it and push. If it is meant, comment"
        if self.change.name is None:
            return "If not, push their removal. If so, comment"
        return "If so, put it back and push. If not, comment"

    @property
    def excerpt(self) -> str:
        """Of the change, for where a long one has no room."""
        return excerpt_of(self.change.patch, self.other.patch if self.other else "")

    def explanation(self, escape: Callable[[str], str]) -> str:
        """The headline and the proof's reason, less what the two would both say."""
        if self.is_broken:
            return escape(self.reason)
        if self.change.name is None or self.summary:
            return self.headline
        if self.verdict == "contested":
            return f"{self.headline} {escape(self.reason)}"
        return f"From {self.change.name}. {escape(self.reason)}"

    def diffs_markdown(self, other_made_in: str = "") -> str:
        """The change and, below it, what the other side did there."""
        if self.summary or (self.is_broken and not self.change.patch):
            return ""
        parts = [fenced(self.excerpt, "diff")]
        if self.other:
            parts.append(f"In the same place, from {self.other.name}{other_made_in}:")
            parts.append(fenced(excerpt_of(self.other.patch, self.change.patch), "diff"))
        return "\n\n".join(parts)

    def annotation(self, level: Level, message: str) -> Annotation:
        return Annotation(self.place.path, self.place.line, level, self.headline, message)


def finding_json(finding: "Finding | FoldFinding") -> dict[str, object]:
    """Every field here is public."""
    status = "verdict" if isinstance(finding, Finding) else "outcome"
    is_broken = not isinstance(finding, Finding) and finding.is_broken
    return {
        **({"verdict": "broken"} if is_broken else {}),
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
        **({"rank": finding.rank} if isinstance(finding, Finding) else {}),
    }
