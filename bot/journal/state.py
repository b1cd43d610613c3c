"""What is known about a run. Only `bot.journal.replay` changes it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from bot.journal.events import (
    BaseMoved,
    BranchAudited,
    CancelRequested,
    ChecksEnded,
    ChecksRequested,
    ChunkVerified,
    FoldRepaired,
    MergeTried,
    Noticed,
    RunHalted,
    SalvageSaved,
)
from bot.journal.values import (
    Chunk,
    Ending,
    FoldFinding,
    FoldSource,
    Options,
    Reconciliation,
    RunRequest,
    StageName,
    Usage,
)
from bot.proof.model import Counts, Side

# The journal can't know of a crash: a front end that finds no live owner says `interrupted`.
Status = Literal["queued", "running", "interrupted", "done", "halted", "cancelled"]
ChunkStatus = Literal["pending", "running", "done", "skipped", "failed"]

ACTIVE: frozenset[Status] = frozenset({"queued", "running", "interrupted"})


@dataclass
class ChunkState:
    chunk: Chunk
    status: ChunkStatus = "pending"
    commit: str | None = None
    note: str = ""  # Why it is done without a commit of this run's, or who skipped it.
    agent_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    summary: str = ""  # What its agents said of the work in its commit.
    is_declined: bool = False  # Then the note is the agent's answer to the review.
    is_pushed: bool = False


@dataclass
class StageState:
    number: int
    name: StageName | str
    started: datetime
    chunk: str | None = None
    unit: str | None = None
    ending: Ending | Literal["interrupted"] | str | None = None  # None while it is open.
    seconds: float = 0
    message: str = ""
    usage: Usage = field(default_factory=Usage)


@dataclass
class Recovery:
    """What one resume found and did."""

    at: datetime
    interrupted: list[StageName | str] = field(default_factory=list)
    saved: list[SalvageSaved] = field(default_factory=list)
    reset_to: str | None = None
    disk_lost: bool = False


@dataclass
class Fold:
    """A merge in progress. None of it is pushed until it is reconciled."""

    source: FoldSource | str
    ours: str
    theirs: str
    merge: str | None = None
    conflicts: tuple[str, ...] = ()
    counts: dict[Side, Counts] = field(default_factory=dict)
    repairs: list[FoldRepaired] = field(default_factory=list)  # Those that the head holds.
    restored: dict[str, FoldFinding] = field(default_factory=dict)
    adjudicated: dict[str, FoldFinding] = field(default_factory=dict)
    summary: str = ""  # The resolver's.
    combined: tuple[str, ...] = ()
    regenerated: tuple[str, ...] = ()
    trial: str = ""


@dataclass
class Candidate:
    """A tree that went to the repository's CI."""

    request: ChecksRequested
    at: datetime
    result: ChecksEnded | None = None
    is_current: bool = True  # A stop ends that for all that did not pass, so a resume tries anew.


@dataclass
class RunState:
    id: str
    request: RunRequest
    created: datetime
    updated: datetime
    base: str
    options: Options
    seq: int = 1
    status: Status = "queued"
    worktree: str | None = None

    head: str | None = None  # The last commit that Gantry made or accepted.
    heads: set[str] = field(default_factory=set)  # Every commit that `head` has been.
    pushed: str | None = None  # Where the branch was last seen.
    built: dict[str, str] = field(default_factory=dict)  # The branch's commits by chunk key.
    healthy: bool = False
    green: set[tuple[str, str]] = field(default_factory=set)  # Trees, with the gate they passed.

    planned: bool = False  # From the start, unless the request has only a goal or a glob.
    chunks: dict[str, ChunkState] = field(default_factory=dict)  # By key, in order.
    verified: ChunkVerified | None = None  # Green, and not yet committed.
    units: tuple[str, ...] = ()
    finished_units: dict[str, str | None] = field(default_factory=dict)  # Their artifacts.
    fold: Fold | None = None
    reconciliations: list[Reconciliation] = field(default_factory=list)

    stages: dict[int, StageState] = field(default_factory=dict)
    chunk_stage: StageName | str | None = None  # How far the unfinished chunk has come.
    recoveries: list[Recovery] = field(default_factory=list)
    recovery: Recovery | None = None  # The one under way.
    salvage: dict[str, SalvageSaved] = field(default_factory=dict)  # By manifest id.
    notices: list[Noticed] = field(default_factory=list)

    usage: Usage = field(default_factory=Usage)
    agent_calls: int = 0
    seconds: float = 0  # Spent running; waits in the queue and halts don't count.

    hint: str = ""
    cancel: CancelRequested | None = None
    halt: RunHalted | None = None  # Kept through a resume, until work goes on.
    unknown_events: int = 0  # How many the replay passed over, since this release can't read them.
    audit: BranchAudited | None = None  # The latest.
    red_head: str | None = None  # The commit that failed the health check.
    is_approved: bool = False  # A person has let its plan go ahead.
    answers: dict[str, str] = field(default_factory=dict)  # By agents' questions. May be empty.
    unit_summaries: dict[str, str] = field(default_factory=dict)

    candidates: list[Candidate] = field(default_factory=list)
    candidate: Candidate | None = None  # The last, until the step that it belongs to has ended.
    awaited_checks: Candidate | None = None  # While set, the run needs no worker.
    try_branches: set[str] = field(default_factory=set)  # Those that may still exist.
    trial: MergeTried | None = None  # In place of a fold of the base.
    outdated_by: BaseMoved | None = None
    is_unattended: bool = False  # Until a person resumes it.
    is_parked: bool = False  # From a wait for checks until a worker has the run again.

    @property
    def started_red(self) -> bool:
        return self.red_head is not None

    @property
    def halted_for(self) -> str | None:
        """The halt's reason, for as long as the run stands at it."""
        return self.halt.reason if self.halt and self.status == "halted" else None

    @property
    def needs_owner(self) -> bool:
        return self.status in ACTIVE and not (self.awaited_checks and not self.cancel)

    @property
    def awaits_approval(self) -> bool:
        """A cancel doesn't end that, since a cancelled run can be resumed."""
        return bool(self.halt and self.halt.reason == "approval" and not self.is_approved)

    @property
    def next_chunk(self) -> ChunkState | None:
        """The first chunk that is neither done nor skipped."""
        unfinished = (c for c in self.chunks.values() if c.status not in ("done", "skipped"))
        return next(unfinished, None)

    @property
    def open_stages(self) -> list[StageState]:
        return [stage for stage in self.stages.values() if stage.ending is None]

    @property
    def unresolved(self) -> list[FoldFinding]:
        """Hunks that a person must look at, though the run is done."""
        hunks = (hunk for fold in self.reconciliations for hunk in fold.hunks)
        return [hunk for hunk in hunks if hunk.is_open]
