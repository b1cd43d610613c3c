"""Run one program as a stage: within budget, journalled at both ends, and stoppable."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from bot.agents.outcome import AgentOutcome, Outcome
from bot.git.worktree import Worktree
from bot.journal.events import StageEnded
from bot.journal.values import AgentStage, Chunk, StageName, Usage
from bot.run.budget import Allowance
from bot.run.context import Run
from bot.run.saving import save_work
from bot.run.stops import Halt, Restart

_Ended = TypeVar("_Ended", Outcome, AgentOutcome)


def run_command(
    run: Run,
    stage: StageName,
    command: str,
    *,
    chunk: Chunk | None,
    tree: str | None = None,
    paths: Sequence[str] = (),
) -> Outcome:
    """Run one of the repository's commands. It gets `paths` as "$@"."""
    is_gate = stage in ("gate", "quick_gate")

    def start(log: Path, stop: Callable[[], bool]) -> Outcome:
        with run.worktree.only_files_count(), run.worktree.lent():
            return run.runner.command(
                command,
                log=log,
                seconds=run.config.timeouts.gate_minutes * 60,
                network=run.config.gate_network or not is_gate,
                services=run.config.services if is_gate else None,
                args=[f"./{path}" if path.startswith("-") else path for path in paths],
                stop=stop,
            )

    _allowance(run).require(for_agent=False)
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
    agent, worktree = run.agent, lane or run.worktree
    runner = run.runner_for(lane) if lane else run.runner

    def start(log: Path, stop: Callable[[], bool]) -> AgentOutcome:
        with worktree.lent():
            return runner.agent(
                agent,
                stage=stage,
                chunk=unit or (chunk.title if chunk else ""),
                prompt=prompt,
                log=log,
                seconds=run.config.timeouts.agent_minutes * 60,
                services=run.config.services,
                usd=allowance.usd.left if allowance.usd else None,
                stop=stop,
            )

    with worktree.only_files_count():
        position = worktree.position()
        allowance = _allowance(run)
        allowance.require(for_agent=True)
        outcome = _run_stage(run, stage, start, chunk, unit=unit)
        if outcome.ending in ("bad_key", "unavailable"):
            is_key = outcome.ending == "bad_key"
            raise Halt("bad_key" if is_key else "agent_unavailable", outcome.message, outcome.tail)
        if outcome.ending != "ok":
            save_work(run, "timeout" if outcome.ending == "timeout" else "failed", lane=lane)
        elif worktree.position() != position:
            message = "The agent made commits of its own. Only the files that it left were used."
            run.notice("agent_committed", message, chunk)
    return outcome


def _run_stage(
    run: Run,
    stage: StageName,
    start: Callable[[Path, Callable[[], bool]], _Ended],
    chunk: Chunk | None,
    *,
    unit: str | None = None,
    tree: str | None = None,
) -> _Ended:
    run.ledger.raise_if_stopped()
    minutes = _allowance(run).minutes
    deadline = time.monotonic() + (minutes.left * 60 if minutes else math.inf)
    number = run.ledger.start_stage(stage, chunk=chunk.key if chunk else None, unit=unit, tree=tree)
    log = run.folder / "logs" / f"{number}-{stage}.log"
    outcome = start(log, lambda: run.ledger.should_stop() or time.monotonic() > deadline)

    if run.host.shared:
        run.ledger.keep(f"log/{number}", log.read_bytes())
    run.record(
        StageEnded(
            number=number,
            ending=outcome.ending,
            seconds=round(outcome.seconds, 3),
            message=outcome.message,
            usage=_usage(outcome),
        )
    )
    if outcome.ending == "stopped":
        run.ledger.raise_if_stopped()
        # Without a spent budget, this was a cancel that a resume has overtaken: go on from here.
        raise minutes.halt() if minutes and time.monotonic() > deadline else Restart
    return outcome


def _usage(outcome: Outcome | AgentOutcome) -> Usage:
    if isinstance(outcome, Outcome):
        return Usage()
    return Usage(
        usd=outcome.usd, input_tokens=outcome.input_tokens, output_tokens=outcome.output_tokens
    )


def _allowance(run: Run) -> Allowance:
    return Allowance.of(run.state, run.config.budget, run.host.operator.budget)
