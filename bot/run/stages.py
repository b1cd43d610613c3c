"""Run one program as a stage: within budget, journalled at both ends, and stoppable."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar, get_args

from bot.agents.outcome import AgentOutcome, Outcome
from bot.agents.process import Listener
from bot.agents.sandbox import SandboxError
from bot.git.inotify import IN_ATTRIB
from bot.git.repo import nul_fields
from bot.git.worktree import Worktree
from bot.journal.events import StageEnded
from bot.journal.logs import LogWriter, log_name
from bot.journal.values import AgentStage, Chunk, HaltReason, StageName, Usage
from bot.run.attempts import listed
from bot.run.budget import Allowance, Limit
from bot.run.context import Run
from bot.run.remarks import read_remarks
from bot.run.saving import save_work
from bot.run.stops import Halt, Question, Restart
from bot.run.watch import Watch

_Outcome = TypeVar("_Outcome", Outcome, AgentOutcome)
_LEAST_USD = 0.0001  # Agents are told four decimals.
_MOST_NAMED_HOSTS = 20
# No further attempt would end otherwise.
_AGENT_HALTS: dict[str, HaltReason] = {
    "bad_key": "bad_key",
    "unavailable": "agent_unavailable",
    "misconfigured": "agent_misconfigured",
}


def run_command(
    run: Run,
    stage: StageName,
    command: str,
    *,
    chunk: Chunk | None,
    tree: str | None = None,
    paths: Sequence[str] = (),
    watch: Watch | None = None,
) -> Outcome:
    """Run one of the repository's commands. It gets `paths` as "$@"."""
    is_gate = stage in ("gate", "quick_gate")

    def start(
        log: Path, stop: Callable[[], bool], _usd: float | None, on_lines: Listener | None
    ) -> Outcome:
        recording = watch.recording() if watch else nullcontext()
        with run.worktree.preserving_index(), run.worktree.protecting_settings(), recording:
            return run.runner.command(
                command,
                log=log,
                seconds=run.config.timeouts.gate_minutes * 60,
                network=run.config.gate_network or not is_gate,
                services=run.config.services if is_gate else None,
                args=[f"./{path}" if path.startswith("-") else path for path in paths],
                stop=stop,
                on_lines=on_lines,
            )

    return _run_stage(run, stage, start, chunk, tree=tree)


def run_agent(
    run: Run,
    stage: AgentStage,
    prompt: str,
    *,
    chunk: Chunk | None = None,
    unit: str | None = None,
    lane: Worktree | None = None,
) -> AgentOutcome:
    """Run a fresh agent. If it fails, its edits are saved, and the caller is to discard them."""
    run.host.before_agent(run.state)
    agent, worktree = run.agent, lane or run.worktree
    runner = run.runner_for(lane) if lane else run.runner

    def start(
        log: Path, stop: Callable[[], bool], usd: float | None, on_lines: Listener | None
    ) -> AgentOutcome:
        with worktree.protecting_settings():
            return runner.agent(
                agent,
                stage=stage,
                chunk=unit or (chunk.title if chunk else ""),
                prompt=prompt,
                log=log,
                seconds=run.config.timeouts.agent_minutes * 60,
                services=run.config.services,
                usd=usd,
                stop=stop,
                on_lines=on_lines,
            )

    with nullcontext() if lane else _noting_permissions(run, stage), worktree.preserving_index():
        position = worktree.head_file()
        try:
            outcome = _run_stage(run, stage, start, chunk, unit=unit)
        finally:  # A cancel saves the work too.
            folders = [] if lane else run.untracked_files.release_edited()
        if folders:
            message = "The agent changed folders that the setup command made. No commit holds them."
            run.notice("left_out", message, chunk, folders)
        if outcome.ending == "unavailable":
            _require_money(run)
        if reason := _AGENT_HALTS.get(outcome.ending):
            raise Halt(reason, outcome.message, outcome.tail)
        _pass_on_remarks(run, outcome, chunk, unit)
        if outcome.ending == "failed":  # Perhaps for lack of it, and even at the last attempt.
            _require_money(run)
        if outcome.ending != "ok":
            save_work(run, "timeout" if outcome.ending == "timeout" else "failed", lane=lane)
        elif worktree.head_file() != position:
            message = "The agent made commits of its own. Only the files that it left were used."
            run.notice("agent_committed", message, chunk)
    return outcome


def _require_money(run: Run) -> None:
    if (usd := _allowance(run).usd) and usd.left <= 0:
        raise usd.halt()


def _pass_on_remarks(
    run: Run, outcome: AgentOutcome, chunk: Chunk | None, unit: str | None
) -> None:
    """An agent may ask and then exit with an error. Warnings go only with work that may stay."""
    remarks, paths = read_remarks(outcome), [unit] if unit else None
    if outcome.ending == "ok" or remarks.question:
        for concern in remarks.concerns:
            run.notice("concern", run.redact(concern), chunk, paths)
        if remarks.disagreement:
            run.notice("disagreement", run.redact(remarks.disagreement), chunk, paths)
    if remarks.question:
        raise Question(run.redact(f"On {unit}: {remarks.question}" if unit else remarks.question))


@contextmanager
def _noting_permissions(run: Run, stage: AgentStage) -> Iterator[None]:
    """Git sees no change in `chmod 600`, but the next gate must undo it."""
    worktree = run.worktree
    tree = run.head_tree if stage == "execute" else worktree.staged_tree() or run.head_tree
    watch = run.watch(tree, IN_ATTRIB)
    with watch.recording():
        yield
    if seen := frozenset([""]) if watch.seen is None else watch.seen:
        folders = tuple(path for path in seen if not path or path.endswith("/"))
        tracked = nul_fields(worktree.repo, "ls-files")
        worktree.staged_from_files.update(p for p in tracked if p in seen or p.startswith(folders))


def _run_stage(
    run: Run,
    stage: StageName,
    start: Callable[[Path, Callable[[], bool], float | None, Listener | None], _Outcome],
    chunk: Chunk | None,
    *,
    unit: str | None = None,
    tree: str | None = None,
) -> _Outcome:
    run.journal.raise_if_stopped()
    try:
        limit = run.runner.network_limit
    except SandboxError as error:
        raise Halt("sandbox", str(error)) from error
    is_agent, key = stage in get_args(AgentStage), chunk.key if chunk else None
    with run.journal.lock:  # Or the units of a `map` would each spend the same remainder.
        allowance = _allowance(run)
        allowance.require(for_agent=is_agent)
        usd = _usd_for_agent(run, allowance.usd, unit) if is_agent and allowance.usd else None
        number = run.journal.start_stage(stage, chunk=key, unit=unit, tree=tree)
        run.promised_usd[number] = usd or 0
    minutes = allowance.minutes
    deadline = time.monotonic() + (minutes.left * 60 if minutes else math.inf)
    log = run.folder / "logs" / f"{number}-{stage}.log"
    live = LogWriter(run.host.journal.engine, run.state.id, number)
    outcome = start(
        log,
        lambda: run.journal.should_stop() or time.monotonic() > deadline,
        usd,
        live.append if run.host.shared else None,
    )

    if run.host.shared:
        run.journal.put_blob(log_name(number), log.read_bytes())
        live.discard()
    run.record(
        StageEnded(
            number=number,
            ending=outcome.ending,
            seconds=round(outcome.seconds, 3),
            message=outcome.message,
            usage=_usage(outcome),
        )
    )
    if limit and outcome.refused_hosts:
        _notice_refusals(run, stage, outcome.refused_hosts, chunk)
    if outcome.ending == "stopped":
        run.journal.raise_if_stopped()
        # If time is left, the stage was stopped by a cancel that a resume has since withdrawn.
        raise minutes.halt() if minutes and time.monotonic() > deadline else Restart
    return outcome


def _notice_refusals(run: Run, stage: StageName, hosts: Sequence[str], chunk: Chunk | None) -> None:
    """A `setup` or a gate that runs again is refused the same hosts again."""
    message = (
        f"The {stage} stage could not reach {listed(list(hosts), _MOST_NAMED_HOSTS)}. "
        "The operator can allow a host under network.allow in operator.yml."
    )
    with run.journal.lock:
        if all(notice.message != message for notice in run.state.notices):
            run.notice("hosts_refused", message, chunk)


def _usd_for_agent(run: Run, usd: Limit, unit: str | None) -> float:
    """One agent's part of the money that no running agent has been promised."""
    state = run.state
    free = usd.left - sum(run.promised_usd.get(stage.number, 0) for stage in state.open_stages)
    if free < _LEAST_USD:
        raise usd.halt()
    lanes = min(run.config.map_parallel, len(state.units) - len(state.finished_units))
    return free / max(lanes - len(state.open_stages), 1) if unit else free


def _usage(outcome: Outcome | AgentOutcome) -> Usage:
    if isinstance(outcome, Outcome):
        return Usage()
    return Usage(
        usd=outcome.usd, input_tokens=outcome.input_tokens, output_tokens=outcome.output_tokens
    )


def _allowance(run: Run) -> Allowance:
    return Allowance.of(run.state, run.config.budget, run.host.operator.budget)
