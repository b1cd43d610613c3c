"""Why an attempt was not good enough, in words for the next agent and for a halt."""

from dataclasses import dataclass
from typing import Self

from bot.agents.outcome import AgentOutcome, Outcome
from bot.journal.values import HaltReason
from bot.run.stops import Halt


@dataclass(frozen=True)
class Setback:
    what: str  # Whole sentences.
    log: str = ""

    @classmethod
    def of_command(cls, name: str, outcome: Outcome) -> Self:
        how = outcome.message or f"It exited with status {outcome.exit_status}."
        return cls(f"The {name} failed. {how}", outcome.tail)

    @classmethod
    def of_agent(cls, outcome: AgentOutcome) -> Self:
        return cls(f"The agent failed. {outcome.message}".strip(), outcome.tail)

    def halt(self, reason: HaltReason, lead: str) -> Halt:
        return Halt(reason, f"{lead} {self.what}", self.log)


def listed(paths: list[str], most: int = 10) -> str:
    shown = ", ".join(sorted(paths)[:most])
    return shown if len(paths) <= most else f"{shown} and {len(paths) - most} more"


def attempts(count: int) -> str:
    return "1 attempt" if count == 1 else f"{count} attempts"
