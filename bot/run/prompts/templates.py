"""The templates, and the filters with which they bound and quote text from outside."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {"start": _start, "end": _end, "line": _line, "fenced": _fenced}
    return environment


def _start(text: str, limit: int) -> str:
    return text.strip("\n") if len(text) <= limit else f"{text[:limit]}\n[The rest is cut.]"


def _end(text: str, limit: int) -> str:
    text = text.strip("\n")
    return text if len(text) <= limit else f"[The start is cut.]\n{text[-limit:]}"


def _line(text: str, limit: int = 300) -> str:
    line = " ".join(text.splitlines())
    return line if len(line) <= limit else f"{line[:limit]}…"


def _fenced(text: str) -> str:
    """In a fence that nothing inside can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
