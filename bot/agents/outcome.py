"""How a command or an agent ended."""

from dataclasses import dataclass
from typing import Literal

Ending = Literal["ok", "failed", "timeout", "stopped"]
AgentEnding = Literal[
    "ok", "failed", "timeout", "stopped", "bad_key", "unavailable", "misconfigured"
]


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    exit_status: int | None  # None where Gantry ended the command.
    seconds: float
    tail: str  # The redacted end of the output.
    message: str = ""  # Why Gantry ended it.
    refused_hosts: tuple[str, ...] = ()  # By the network limit.


@dataclass(frozen=True)
class AgentOutcome:
    ending: AgentEnding
    seconds: float = 0
    tail: str = ""
    message: str = ""  # One sentence on a failure.
    answer: str | None = None
    usd: float | None = None  # None where the program reports no cost and no price is known.
    input_tokens: int = 0
    output_tokens: int = 0
    refused_hosts: tuple[str, ...] = ()
