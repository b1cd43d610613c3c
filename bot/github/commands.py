"""Find the commands in a comment: at the start of a line, and never in a quote or in code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Literal, get_args
from uuid import uuid4

from bot.github.markdown import GitHubMarkdown

Name = Literal[
    "run",
    "plan",
    "approve",
    "map",
    "revise",
    "fix",
    "fold",
    "resume",
    "skip",
    "cancel",
    "status",
    "audit",
    "repair",
    "accept",
    "salvage",
    "help",
]
_NAMES: dict[str, Name] = {name: name for name in get_args(Name)}
_SYNONYMS = {
    **dict.fromkeys(("start", "build", "go"), "run"),
    **dict.fromkeys(("stop", "abort"), "cancel"),
    **dict.fromkeys(("continue", "retry"), "resume"),
    **dict.fromkeys(("merge", "rebase"), "fold"),
}
# A goal, a plan or an answer goes on down to the next command.
_MULTILINE = ("run", "plan", "approve", "map", "revise", "fix", "resume", "skip")
_PREFIX = "/gantry"
_LINE = re.compile(r"(/[a-z]{5,8})[:,]?(?:\s+(\S+)\s*(.*))?", re.IGNORECASE)
_TAG = uuid4().hex  # No comment can hold it.
_QUOTING_TAG = re.compile(r"<(/?)(code|pre|blockquote)\b", re.IGNORECASE)
_MARKDOWN = GitHubMarkdown()


@dataclass(frozen=True)
class Command:
    name: Name
    argument: str = ""  # The rest of the line as it was typed; for some commands, of several lines.


@dataclass(frozen=True)
class Unknown:
    word: str
    suggestion: str | None  # The name of the command that was probably meant.


def parse_commands(body: str) -> list[Command | Unknown]:
    lines = re.split(r"\r\n?|\n", body.removeprefix("\ufeff"))
    if not any(_LINE.fullmatch(line.strip()) for line in lines):
        return []  # As for most comments, which the receiver then needn't parse.
    unquoted = _unquoted_lines("\n".join(lines))
    found = {number: command for number, line in unquoted if (command := _parse_line(line))}
    return [
        _continued(found[start], lines[start + 1 : stop])
        for start, stop in pairwise([*found, len(lines)])
    ]


def _continued(command: Command | Unknown, below: list[str]) -> Command | Unknown:
    if isinstance(command, Command) and command.name in _MULTILINE:
        return replace(command, argument="\n".join([command.argument, *below]).rstrip())
    return command


def _unquoted_lines(body: str) -> Iterator[tuple[int, str]]:
    """The numbered lines of top-level paragraphs that don't start inside code or HTML."""
    blocks = _MARKDOWN.parse(body)
    html_depth = 0
    for opening, block in pairwise(blocks):
        if opening.type == "html_block":
            html_depth = _depth_after(opening.content, html_depth)
        # A line of dashes under a command turns it into a heading, which nobody intends.
        underlined = opening.type == "heading_open" and opening.markup in ("-", "=")
        if opening.level == html_depth == 0 and (opening.type == "paragraph_open" or underlined):
            yield from _lines_outside_spans(block.content, block.map[0] if block.map else 0)


def _lines_outside_spans(paragraph: str, first: int) -> Iterator[tuple[int, str]]:
    # Inline tokens carry no positions, so each line is tagged with its number and looked for.
    lines = {f"{_TAG}{number}": line for number, line in enumerate(paragraph.split("\n"), first)}
    tagged = "\n".join(f"{tag} {line}" for tag, line in lines.items())
    html_depth = 0
    for token in _MARKDOWN.parseInline(tagged)[0].children or ():
        if token.type == "html_inline":
            html_depth = _depth_after(token.content, html_depth)
        elif token.type == "text" and html_depth == 0:
            tag = token.content.partition(" ")[0]
            if tag in lines:
                yield int(tag.removeprefix(_TAG)), lines.pop(tag).strip()


def _depth_after(html: str, depth: int) -> int:
    """How many of HTML's own quoting elements are open after this piece of it."""
    for tag in _QUOTING_TAG.finditer(html):
        depth = max(0, depth - 1 if tag[1] else depth + 1)
    return depth


def _parse_line(line: str) -> Command | Unknown | None:
    match = _LINE.fullmatch(line)
    if not match:
        return None
    prefix, word = match[1].lower(), (match[2] or "help").lower().rstrip(".,:!")
    if prefix != _PREFIX:
        mistyped = match[2] and word in _NAMES and get_close_matches(prefix, [_PREFIX], cutoff=0.8)
        return Unknown(f"{match[1]} {match[2]}", word) if mistyped else None
    if word in _NAMES:
        return Command(_NAMES[word], match[3] or "")
    close = get_close_matches(word[:40], _NAMES, n=1)
    return Unknown(match[2], _SYNONYMS.get(word) or next(iter(close), None))
