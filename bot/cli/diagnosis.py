"""What one check of `gantry doctor` found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    verdict: Literal["ok", "note", "FAIL"]  # A note: some feature is off, perhaps on purpose.
    subject: str
    finding: str
    fix: str = ""
    log: Sequence[str] = ()  # The last lines that a failed command printed.
