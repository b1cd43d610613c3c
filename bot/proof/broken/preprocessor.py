"""What can be told of C without running its preprocessor, where the parser loses its way."""

import re
from bisect import bisect_right
from collections.abc import Iterable

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif)", re.MULTILINE)
_TOKEN = re.compile(
    rb"""^[ \t]*\#[ \t]*(?P<directive>\w*)(?P<never>[ \t]+0\b)?
      (?:\\\r?\n|/\*.*?(?:\*/|\Z)|[^\n])*+
    | //[^\n]* | /\*.*?(?:\*/|\Z)
    | R"(?P<tag>\w{0,16})\(.*?(?:\)(?P=tag)"|\Z)
    | "(?:\\\r?.|[^"\\\n])*+"? | '(?:\\.\w*|[^'\\\n])'
    | (?P<bracket>[][(){}])""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_OPENER = {b")": b"(", b"]": b"[", b"}": b"{"}
_MACRO = re.compile(rb"\b(?:[A-Z][A-Z0-9_]{3}|__[a-z])|#[ \t]*(?:if|el|endif)")
_MACRO_REACH = 10  # Lines. After `class LIB_API Store {` the first error is some way in.


class Branches:
    """The parser knows `#if` only between statements, and not within a list or an expression."""

    def __init__(self, content: bytes) -> None:
        self._starts: list[int] = []
        self._branches, entered = [0], [0]
        for number, match in enumerate(_DIRECTIVE.finditer(content), 1):
            if match[1] != b"if" and len(entered) > 1:
                entered.pop()
            if match[1] != b"endif":
                entered.append(number)
            self._starts.append(match.start())
            self._branches.append(entered[-1])

    def at(self, offset: int) -> int:
        """A number for the innermost branch that holds this byte."""
        return self._branches[bisect_right(self._starts, offset)]


def lone_bracket(content: bytes) -> int | None:
    """The line of a bracket that has no partner, if the first branch of each `#if` is taken."""
    opened: list[re.Match[bytes]] = []
    skipped = [False]  # For each `#if` around the token.
    for token in _TOKEN.finditer(content):
        directive, bracket = token["directive"] or b"", token["bracket"]
        if directive.startswith(b"if"):
            skipped.append(skipped[-1] or bool(token["never"]))
        elif directive.startswith(b"el") and len(skipped) > 1:
            skipped[-1] = True
        elif directive == b"endif" and len(skipped) > 1:
            skipped.pop()
        elif bracket and not skipped[-1]:
            if bracket not in _OPENER:
                opened.append(token)
            elif not opened or opened.pop()[0] != _OPENER[bracket]:
                return content.count(b"\n", 0, token.start()) + 1
    return content.count(b"\n", 0, opened[-1].start()) + 1 if opened else None


def follow_macros(content: bytes, errors: Iterable[int]) -> bool:
    """Whether one of these lines comes soon after a macro, which may explain them all."""
    lines = content.split(b"\n")
    return any(_MACRO.search(b"\n".join(lines[max(n - _MACRO_REACH, 0) : n])) for n in errors)
