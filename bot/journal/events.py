"""Everything that can happen to a run. Events are stored: add to them, and rename nothing."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from bot.journal.values import (
    ChecksEnding,
    Chunk,
    Ending,
    FoldClearance,
    FoldFinding,
    FoldSource,
    HaltReason,
    NoticeKind,
    Options,
    RebaseStop,
    Reconciliation,
    RunRequest,
    StageName,
    TrialReason,
    Usage,
    Value,
)
from bot.proof.model import Counts, Side, UncheckedFile

# Asked for from outside, by anyone.


class RunRequested(Value):
    type: Literal["run_requested"] = "run_requested"
    request: RunRequest


class ResumeRequested(Value):
    type: Literal["resume_requested"] = "resume_requested"
    by: str = ""
    hint: str = ""
    options: Options = Options()
    base: str | None = None  # The new base of a retargeted pull request.
    skip: str | None = None  # The key of a chunk to pass over.
    plan: tuple[Chunk, ...] | None = None  # In place of the one that awaits approval.


class CancelRequested(Value):
    type: Literal["cancel_requested"] = "cancel_requested"
    by: str = ""
    reason: str = ""


# The run's course, written by its one owner.


class RunStarted(Value):
    """An owner took the run up, for the first time or again."""

    type: Literal["run_started"] = "run_started"
    worktree: str


class BranchFollowed(Value):
    """The run goes on from the branch as it stands, with the chunks that its history holds."""

    type: Literal["branch_followed"] = "branch_followed"
    cause: Literal["start", "pushed_to", "rewritten", "disk_lost"] | str
    commit: str
    exists: bool = True  # False for a new branch, which starts at its base.
    built: dict[str, str] = {}  # Commits by chunk key.
    merges: tuple[str, ...] = ()  # Those of the run's merges that the branch still has.


class HealthChecked(Value):
    type: Literal["health_checked"] = "health_checked"
    passed: bool


class PlanMade(Value):
    """Replaces the chunks that have not been started."""

    type: Literal["plan_made"] = "plan_made"
    chunks: tuple[Chunk, ...]
    units: tuple[str, ...] = ()


class RunHalted(Value):
    type: Literal["run_halted"] = "run_halted"
    reason: HaltReason | str
    message: str
    log: str = ""


class RunCancelled(Value):
    type: Literal["run_cancelled"] = "run_cancelled"


class RunFinished(Value):
    type: Literal["run_finished"] = "run_finished"


class Noticed(Value):
    """Something that a reviewer should know, though it stopped nothing."""

    type: Literal["noticed"] = "noticed"
    kind: NoticeKind | str
    message: str
    chunk: str | None = None
    paths: tuple[str, ...] = ()


# Stages and chunks.


class StageStarted(Value):
    type: Literal["stage_started"] = "stage_started"
    number: int
    stage: StageName | str
    chunk: str | None = None
    unit: str | None = None
    tree: str | None = None  # What a gate was handed.


class StageEnded(Value):
    type: Literal["stage_ended"] = "stage_ended"
    number: int
    ending: Ending | str
    seconds: float
    message: str = ""
    usage: Usage = Usage()


class GatePassed(Value):
    type: Literal["gate_passed"] = "gate_passed"
    tree: str
    gate: str  # A digest of the commands, so that a changed gate runs again.


class UnitFinished(Value):
    type: Literal["unit_finished"] = "unit_finished"
    unit: str
    artifact: str | None  # The name of the blob with its patch; None if it changed nothing.
    summary: str = ""


class ChunkVerified(Value):
    """From here on the chunk is finished: only its commit is still to be written."""

    type: Literal["chunk_verified"] = "chunk_verified"
    chunk: str
    tree: str
    replan: tuple[Chunk, ...] | None = None  # The review's new plan for the rest.
    summary: str = ""


class ChunkCommitted(Value):
    type: Literal["chunk_committed"] = "chunk_committed"
    chunk: str
    commit: str


class ChunkAlreadyDone(Value):
    type: Literal["chunk_already_done"] = "chunk_already_done"
    chunk: str
    reason: str
    is_declined: bool = False  # The agent answered a review in words, and made no change.


class Pushed(Value):
    type: Literal["pushed"] = "pushed"
    commit: str


# The repository's own CI as the gate.


class ChecksRequested(Value):
    """A candidate is about to be pushed to a try branch."""

    type: Literal["checks_requested"] = "checks_requested"
    commit: str
    tree: str
    branch: str
    checks: tuple[str, ...]
    start_minutes: float
    minutes: float
    # Where the run takes its work up again, once the checks have ended.
    chunk: str | None = None
    is_work: bool = False  # An agent left the tree, and no commit of the run holds it yet.
    fixes: int = 0
    summaries: tuple[str, ...] = ()


class ChecksAwaited(Value):
    """The candidate is pushed, and the run has no owner until its checks end."""

    type: Literal["checks_awaited"] = "checks_awaited"


class ChecksEnded(Value):
    """Written by the front end, which alone can read them."""

    type: Literal["checks_ended"] = "checks_ended"
    commit: str
    ending: ChecksEnding | str
    message: str = ""
    log: str = ""


class TryBranchCleared(Value):
    type: Literal["try_branch_cleared"] = "try_branch_cleared"
    branch: str


# Recovery.


class SalvageSaved(Value):
    type: Literal["salvage_saved"] = "salvage_saved"
    manifest: str
    snapshot: str
    reason: str
    paths: tuple[str, ...]
    chunk: str | None = None


class WorktreeReset(Value):
    type: Literal["worktree_reset"] = "worktree_reset"
    commit: str


class StageInterrupted(Value):
    type: Literal["stage_interrupted"] = "stage_interrupted"
    number: int
    stage: StageName | str


# The finish.


class FoldStarted(Value):
    type: Literal["fold_started"] = "fold_started"
    source: FoldSource | str
    theirs: str
    trial: TrialReason | str = ""  # If set, it may end with `MergeTried`, and push nothing.


class MergeCommitted(Value):
    type: Literal["merge_committed"] = "merge_committed"
    commit: str
    conflicts: tuple[str, ...] = ()
    counts: dict[Side, Counts] = {}
    summary: str = ""
    combined: tuple[str, ...] = ()
    regenerated: tuple[str, ...] = ()


class FoldRepaired(Value):
    """A commit on top of the merge, with the hunks that it dealt with.

    `withdraw` goes back to an earlier commit of the fold, since the later ones stayed red.
    `reopen` changes no file: its trailers name what a later repair took out.
    """

    type: Literal["fold_repaired"] = "fold_repaired"
    step: Literal["restore", "adjudicate", "fix", "mend", "withdraw", "reopen"] | str
    commit: str
    hunks: tuple[FoldFinding, ...] = ()
    summary: str = ""


class MergeReconciled(Reconciliation):
    type: Literal["merge_reconciled"] = "merge_reconciled"


class MergeTried(Value):
    """The merge with the base was judged, and not pushed."""

    type: Literal["merge_tried"] = "merge_tried"
    head: str
    theirs: str
    why: TrialReason | str
    conflicts: tuple[str, ...] = ()
    broken: tuple[FoldFinding, ...] = ()
    unchecked: tuple[UncheckedFile, ...] = ()
    failure: str = ""  # How the merged tree failed the gate.
    log: str = ""
    rebase_stop: RebaseStop | None = None
    is_rebase_known: bool = True  # False for a branch of too many commits to replay.

    @property
    def is_sound(self) -> bool:
        return not (self.conflicts or self.broken or self.failure)


class BaseMoved(Value):
    """After the run, the base came to conflict with the branch or, without paths, ceased to."""

    type: Literal["base_moved"] = "base_moved"
    tip: str
    conflicts: tuple[str, ...] = ()


class BranchAudited(Value):
    """What the merge proof says of the whole branch. The guard adds one whenever that changes."""

    type: Literal["branch_audited"] = "branch_audited"
    head: str
    open: dict[str, str] = {}  # The run's findings that stand, with the key that accepts each.
    cleared: dict[str, FoldClearance] = {}  # Those that no longer do, by key.
    others: int = 0  # What is open and is none of the run's findings, as from an earlier merge.
    others_block: bool = False  # Whether those fail the guard's check.

    def applied_to(self, fold: Reconciliation) -> Reconciliation:
        return fold.model_copy(update={"hunks": tuple(map(self._applied, fold.hunks))})

    def _applied(self, hunk: FoldFinding) -> FoldFinding:
        key, clearance = self.open.get(hunk.key), self.cleared.get(hunk.key)
        if not (hunk.is_unproved and (key or clearance)):
            return hunk
        if hunk.is_settled and clearance and clearance.status == "settled":
            clearance = None  # That is the judgement itself.
        return hunk.model_copy(
            update={
                "clearance": clearance,
                "needs_acceptance": hunk.is_settled and bool(key),
                "lock_file_key": key if key != hunk.key else None,
            }
        )


RequestEvent = RunRequested | ResumeRequested | CancelRequested
Event = (
    RequestEvent
    | RunStarted
    | BranchFollowed
    | HealthChecked
    | PlanMade
    | RunHalted
    | RunCancelled
    | RunFinished
    | Noticed
    | StageStarted
    | StageEnded
    | GatePassed
    | UnitFinished
    | ChunkVerified
    | ChunkCommitted
    | ChunkAlreadyDone
    | Pushed
    | SalvageSaved
    | WorktreeReset
    | StageInterrupted
    | FoldStarted
    | MergeCommitted
    | FoldRepaired
    | MergeReconciled
    | BranchAudited
    | ChecksRequested
    | ChecksAwaited
    | ChecksEnded
    | TryBranchCleared
    | MergeTried
    | BaseMoved
)


class UnknownEvent(Value):
    """One that a later release wrote, or that is damaged. It keeps its fields as they are."""

    model_config = ConfigDict(extra="allow")

    type: str


@dataclass(frozen=True)
class JournalEntry:
    """An event in its place in a run's journal."""

    seq: int
    at: datetime
    event: Event | UnknownEvent
    # Seconds since its owner's previous event, by a clock that never jumps. Requests have none.
    elapsed: float | None = None


# The standard library's JSON escapes the surrogates in paths that aren't UTF-8; pydantic's raises.
def dump_event(event: Event, elapsed: float | None = None) -> str:
    return json.dumps(event.model_dump() | ({} if elapsed is None else {"elapsed": elapsed}))


def load_event(stored: str) -> Event | UnknownEvent:
    return _load(stored)[0]


def load_entry(seq: int, at: datetime, stored: str) -> JournalEntry:
    return JournalEntry(seq, at, *_load(stored))


def _load(stored: str) -> tuple[Event | UnknownEvent, float | None]:
    try:
        fields = json.loads(stored)
    except json.JSONDecodeError:
        fields = {}
    fields = fields if isinstance(fields, dict) else {}
    elapsed = fields.pop("elapsed", None)
    try:
        event: Event | UnknownEvent = _adapter().validate_python(fields)
    except ValidationError:
        event = UnknownEvent.model_validate(fields | {"type": str(fields.get("type", "damaged"))})
    return event, elapsed if isinstance(elapsed, float) else None


@cache
def _adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Annotated[Event, Field(discriminator="type")])
