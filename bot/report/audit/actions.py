"""A pull request's audit as GitHub Actions takes it: workflow commands, and a job summary."""

import secrets
from collections import Counter
from collections.abc import Iterable, Iterator

from bot.report.check_report import Annotation, CheckReport, Level
from bot.report.text import printable

_COMMANDS: dict[Level, str] = {"failure": "error", "warning": "warning", "notice": "notice"}
_PER_LEVEL = 10  # Of one step. GitHub drops the rest.
_AS_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_AS_PROPERTY = {**_AS_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}


def as_plain_log(lines: Iterable[str]) -> Iterator[str]:
    """The runner would obey a line of a diff that starts with `::`, or has `##[` anywhere."""
    token = secrets.token_hex(16)
    yield f"::stop-commands::{token}"
    yield from lines
    yield f"::{token}::"


def annotation_commands(check: CheckReport) -> Iterator[str]:
    seen: Counter[Level] = Counter()
    for note in check.annotations:
        seen[note.level] += 1
        if seen[note.level] <= _PER_LEVEL:
            yield _command(note)
    # A job has no neutral outcome, so something must show beside its green mark.
    if check.conclusion != "success" and not check.annotations:
        level = "error" if check.conclusion == "failure" else "warning"
        yield f"::{level} title=Gantry merge proof::{check.title.translate(_AS_DATA)}"


def job_summary(check: CheckReport) -> str:
    return f"## Merge proof: {check.title}\n\n{check.summary}\n\n{check.text}".rstrip() + "\n"


def _command(note: Annotation) -> str:
    path, title = (printable(text).translate(_AS_PROPERTY) for text in (note.path, note.title))
    properties = f"file={path},line={note.line},title={title}"
    return f"::{_COMMANDS[note.level]} {properties}::{note.message.translate(_AS_DATA)}"
