"""What fails a check, a job or a hook."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from bot.proof.model import FAILURES, Finding, Verdict

Mode = Literal["observe", "default", "strict"]

BLOCKING: Mapping[Mode, Collection[Verdict]] = {
    "observe": (),
    "default": ("dropped", "markers", "broken"),
    "strict": FAILURES,
}


def fails(mode: Mode, findings: Iterable[Finding], unchecked: Collection[object] = ()) -> bool:
    """A commit that was not checked weighs as much as a contested change: nobody knows."""
    is_blocked = any(finding.verdict in BLOCKING[mode] for finding in findings)
    return is_blocked or (mode == "strict" and bool(unchecked))
