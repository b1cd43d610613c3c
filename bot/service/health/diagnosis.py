"""What one check of health found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "note", "FAIL"]  # A note: some feature is off, perhaps on purpose.


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    subject: str
    finding: str
    fix: str = ""
    log: Sequence[str] = ()  # The last lines that a failed command printed.


def dump_diagnoses(found: Sequence[Diagnosis]) -> str:
    return json.dumps([[one.verdict, one.subject, one.finding, one.fix] for one in found])


def load_diagnoses(stored: str | None) -> list[Diagnosis]:
    return [Diagnosis(*fields[:4]) for fields in json.loads(stored or "[]")]
