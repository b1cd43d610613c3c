"""Find the failure in a command's log, which may be far from its end."""

import re
from collections.abc import Sequence

from bot.report.diff_excerpt import with_gaps
from bot.report.text import clip

_WIDTH = 240
_BEFORE, _AFTER, _LAST = 4, 7, 4

# What a test runner or a compiler says of a failure. The first is the cause of the others.
_REPORTED = re.compile(
    r"""
      ^E\ {3}                                       # pytest
    | ^(FAILED|FAIL:?)\s | ^ERROR:\ test            # pytest, unittest, Jest, Go
    | ^\s*(---\ FAIL|not\ ok\b|[✕✗×✖]\ |●\ .*\ ›)   # Go, TAP, Jest, Vitest, node:test
    | ^\s*(Failure/Error:|\d+\ failing$|Failed\ \w.*\ \[)  # RSpec, Mocha, dotnet
    | ^panic:\ | ^thread\ .*\ panicked\ at\ | ^error\[E\d+\]  # Go, Rust
    | :\d+:\ (fatal\ )?error\b | \berror\ (TS|CS)\d+ # Compilers and type checkers
    | ^\[ERROR\]\ | \ >\ .*\ FAILED$                # Maven, Gradle
    """,
    re.VERBOSE,
)
# Tests that pass print these too, so only the last counts, and only where nothing is reported.
_SUSPECT = re.compile(
    r"(Error|Exception)(:|$)|^(error|fatal|ERROR|FATAL)\b|: (command )?not found|Segmentation fault"
)


def failing_line(lines: Sequence[str]) -> int | None:
    """The index of the line that best shows why the command failed."""
    reported = (n for n, line in enumerate(lines) if _REPORTED.search(line[:_WIDTH]))
    suspect = (n for n in reversed(range(len(lines))) if _SUSPECT.search(lines[n][:_WIDTH]))
    return next(reported, next(suspect, None))


def failure_in(log: str) -> str:
    """The failure with the lines around it, and then the log's last words."""
    lines = log.rstrip().split("\n")
    found = failing_line(lines)
    if found is None:
        kept = set(range(len(lines))[-_AFTER - _LAST :])
    else:
        around = range(len(lines))[max(found - _BEFORE, 0) : found + _AFTER + 1]
        kept = {*around, *_end_of_traceback(lines, around), *range(len(lines))[-_LAST:]}
    first = min(kept)
    shown = with_gaps(lines[first:], {index - first for index in kept})
    return "\n".join(clip(line, _WIDTH) for line in shown).strip("\n")


def _end_of_traceback(lines: Sequence[str], around: range) -> range:
    """Python names the exception last, below any number of indented frames."""
    starts = (n for n in around if lines[n].startswith("Traceback (most recent call last)"))
    below = range(next(starts, len(lines)) + 1, len(lines))
    end = next((n for n in below if not lines[n].startswith(" ")), None)
    return range(0) if end is None else range(max(end - _BEFORE, below.start), end + 1)
