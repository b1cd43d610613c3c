"""The values that events carry. They are stored: add fields with defaults, and remove none.

A later release may add a halt reason, a stage and so on. So a stored word is typed as
`HaltReason | str`, and whoever reads one must expect a word that it doesn't know.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from bot.proof.model import CommitSummary, Counts, Location, Side, UncheckedFile

AgentStage = Literal["plan", "execute", "fix", "review", "resolve", "adjudicate"]
StageName = Literal[AgentStage, "setup", "format", "gate", "quick_gate", "lock_file"]
Ending = Literal["ok", "failed", "timeout", "stopped", "bad_key", "unavailable", "misconfigured"]

# What is merged in: the base branch, whatever its name, or what someone pushed during the run.
# With "head" it is nothing: the branch is only made to pass the full gate.
FoldSource = Literal["main", "branch", "head"]

TrialReason = Literal["stack", "linear", "never", "not_needed"]  # Why a merge is not pushed.

TRY_BRANCHES = "gantry/try/"  # Then the run's id, a hyphen and a number.
ChecksEnding = Literal["passed", "failed", "inconclusive"]

HaltReason = Literal[
    "config",
    "unsupported",
    "sandbox",
    "setup",
    "red_start",
    "plan",
    "chunk",
    "finish",
    "question",
    "approval",
    "budget",
    "daily_budget",
    "checks",
    "unsigned",
    "bad_key",
    "agent_unavailable",
    "agent_misconfigured",
    "base_deleted",
    "branch_deleted",
    "branch_rewritten",
    "retargeted",
    "push_protected",
    "push_secret",
    "push_signatures",
    "push_linear_history",
    "push_workflows",
    "push_refused",
    "error",
]

NoticeKind = Literal[
    "red_start",
    "flaky_gate",
    "edited_by_command",
    "nested_repository",
    "tests_deleted",
    "skips_added",
    "sent_back",
    "agent_committed",
    "main_moved",
    "left_out",
    "replanned",
    "work_undone",
    "tests_weakened",
    "gate_edited",
    "fewer_tests",
    "ignored_source",
    "many_files",
    "concern",
    "disagreement",
    "nothing_to_fix",
    "hosts_refused",
    "unsigned",
    "checks_not_run",
    "try_branch_left",
    "lock_file_as_on_main",
    "entry_released",
]

HunkOutcome = Literal[
    "restored",  # Put back mechanically, and proved present.
    "reapplied",  # Put back by an agent, and proved present.
    "adapted",  # The agent says that it re-applied the intent; the proof can't see it.
    "superseded",  # The agent says that the other side's rewrite replaced it.
    "contained",  # A submodule's commit, which the merged one descends from.
    "mended",  # Broken by the merge, mended by an agent, and no longer found.
    "unresolved",
    "foreign",
    "generated",
    "regenerated",  # In a lock file, which the config's command made anew.
]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Chunk(Value):
    key: str  # Made from the chunk's text; the value of its commit's Gantry-Chunk trailer.
    title: str
    brief: str = ""
    link: str | None = None  # Where it was asked for, such as a review thread.
    # For a title that names a request and no change: the commit's subject, if the agent gives none.
    subject: str = ""
    is_untrusted: bool = False  # Written by someone without write permission.

    @property
    def is_from_review(self) -> bool:
        return self.link is not None


class Background(Value):
    """A text that tells agents why the work is wanted, as it stood when the run was asked for."""

    kind: Literal["issue", "pull_request", "plan", "review"] | str
    name: str  # In Gantry's own words, such as "Issue #12".
    text: str
    is_untrusted: bool = False


class Options(Value):
    """What the person who started or resumed a run chose, over the repository's config."""

    agent: str | None = None
    sandbox: str | None = None
    config: dict[str, JsonValue] = {}


class RunRequest(Value):
    repository: str  # "owner/name", or the path of a local repository.
    subject: str  # A pull request or a branch. At most one run of a subject is active.
    base: str
    branch: str
    driver: Literal["build", "map", "fold", "fix"] | str = "build"
    chunks: tuple[Chunk, ...] = ()
    goal: str = ""  # What to plan where there are no chunks; for `map`, the instruction.
    glob: str = ""
    background: tuple[Background, ...] = ()
    needs_approval: bool = False  # Wait with the plan, whatever the config says.
    options: Options = Options()
    by: str = ""
    context: dict[str, JsonValue] = {}  # The front end's own; the engine never reads it.
    is_unattended: bool = False  # Gantry started it by itself, to keep the branch fresh.


class Usage(Value):
    usd: float | None = None  # None where the agent doesn't say.
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        known = [usd for usd in (self.usd, other.usd) if usd is not None]
        return Usage(
            usd=sum(known) if known else None,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class FoldClearance(Value):
    """A `Clearance` as the journal stores it."""

    status: str
    reason: str = ""
    by: str | None = None


class FoldFinding(Value):
    """A `Finding` of a run's own merge as the journal stores it, with what became of it."""

    key: str
    side: Side | None
    outcome: HunkOutcome | str
    path: str
    line: int
    patch: str
    reason: str = ""  # The agent's, if it judged the hunk; otherwise the proof's.
    commits: tuple[str, ...] = ()
    other_patch: str = ""
    other_commits: tuple[str, ...] = ()
    moved_to: Location | None = None
    is_broken: bool = False  # Code that the merge broke, and no hunk that it lost.
    rank: int | None = None
    seen_at: str | None = None  # The commit that has its file and line.
    was_undone: bool = False  # It was put back, and taken out again to get a green tree.
    needs_acceptance: bool = False  # Settled by a trailer, where that is not enough.
    clearance: FoldClearance | None = None
    lock_file_key: str | None = None  # The guard's one key for all the losses of its file.

    @property
    def is_judgement(self) -> bool:
        """Whether it rests on an agent's word."""
        return self.outcome in ("adapted", "superseded")

    @property
    def is_settled(self) -> bool:
        """Whether a trailer has to vouch for it. The proof can't see into a submodule either."""
        return self.is_judgement or self.outcome == "contained"

    @property
    def is_unproved(self) -> bool:
        """Whether the proof still found it when the fold ended."""
        return self.outcome == "unresolved" or self.is_settled

    @property
    def is_open(self) -> bool:
        """Whether a person has to act on it."""
        return (self.outcome == "unresolved" or self.needs_acceptance) and not self.clearance


class Reconciliation(Value):
    """The outcome of one fold."""

    source: FoldSource | str
    theirs: str  # The commit that was folded in.
    merge: str | None = None  # None where the branch already had it.
    folded: tuple[CommitSummary, ...] = ()
    conflicts: tuple[str, ...] = ()
    counts: dict[Side, Counts] = {}  # As the resolution stood, before any repair.
    hunks: tuple[FoldFinding, ...] = ()
    unchecked: tuple[UncheckedFile, ...] = ()  # Not searched for broken code.
    summaries: tuple[str, ...] = ()  # What agents said of the work in its commits.
    combined: tuple[str, ...] = ()  # Of the conflicts, changelogs with both sides' entries kept.
    regenerated: tuple[str, ...] = ()  # And lock files that a command made anew.


class RebaseStop(Value):
    """The first commit at which a rebase conflicts."""

    commit: str
    subject: str
    paths: tuple[str, ...]
