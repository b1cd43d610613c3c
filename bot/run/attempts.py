"""The one loop of agent attempts, and why an attempt was not good enough."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

from bot.agents.outcome import AgentOutcome, Outcome
from bot.journal.values import HaltReason
from bot.run.context import Run
from bot.run.stops import Halt

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class AttemptFailure:
    """Why an attempt failed, worded for the next agent or, after the last one, for the halt."""

    what: str  # Whole sentences.
    log: str = ""
    command: str = ""  # The one that failed, as a shell would take it.
    remark: str = ""  # From the last fix agent that left the failure as it is.

    @classmethod
    def of_command(cls, name: str, outcome: Outcome, command: str = "") -> Self:
        how = outcome.message or f"It exited with status {outcome.exit_status}."
        return cls(f"The {name} failed. {how}", outcome.tail, command)

    @classmethod
    def of_agent(cls, outcome: AgentOutcome) -> Self:
        return cls(f"The agent failed. {outcome.message}".strip(), outcome.tail)

    def halt(self, reason: HaltReason, lead: str) -> Halt:
        said = f"\nA fix agent changed nothing, and said: {self.remark}" if self.remark else ""
        return Halt(reason, f"{lead} {self.what}{said}", self.log)


def try_attempts(
    run: Run, attempt: Callable[[AttemptFailure | None], _Result | AttemptFailure], spent: int = 0
) -> _Result | AttemptFailure:
    """The result of the first attempt that succeeds, or else the last failure.

    Each attempt is told why the one before it failed.
    """
    result = attempt(None)
    for _ in range(spent, run.config.fix_attempts):
        if not isinstance(result, AttemptFailure):
            break
        result = attempt(result)
    return result


def allowed_attempts(run: Run) -> str:
    """The limit as a message words it, such as "3 attempts"."""
    count = run.config.fix_attempts + 1
    return "1 attempt" if count == 1 else f"{count} attempts"


def listed(paths: list[str], most: int = 10) -> str:
    shown = ", ".join(sorted(paths)[:most])
    return shown if len(paths) <= most else f"{shown} and {len(paths) - most} more"
