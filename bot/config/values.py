"""The kinds of value that keys take. Each error message is written to follow the key's name."""

import posixpath
import re
import shlex
from string import Formatter
from typing import Annotated

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BeforeValidator, Field

from bot.config.errors import QUOTE


def _script(value: object) -> object:
    """One shell script that fails as soon as one of its steps does."""
    if isinstance(value, list) and all(isinstance(step, str) for step in value):
        steps = [str(_script(step)) for step in value]
        value = " && ".join(steps)
        if len(steps) > 1 and re.search(r"[;|&#\n]", "".join(steps)):
            # Through `eval`, no step's operators or comments can reach into the next.
            value = "\n".join(["set -e", *(f"eval {shlex.quote(step)}" for step in steps)])
    elif isinstance(value, str):
        value = value.strip()
        if "\n" in value and not value.startswith("set -e\n"):
            value = f"set -e\n{value}"
    else:
        raise ValueError(f"must be a command or a list of commands. {QUOTE} if it has ': ' in it")
    if not value:
        raise ValueError("is empty. Give a command, or remove the key")
    if value[0] == "-":
        raise ValueError(f"starts with -, as no command does. {QUOTE}")
    return value


def _subject(template: str) -> str:
    allowed = "It takes {title}, {number} and {total}; write a brace itself as {{ or }}"
    template = template.strip()
    try:
        fields = [part[1:] for part in Formatter().parse(template) if part[1] is not None]
    except ValueError:
        raise ValueError(f"has an unmatched brace. {allowed}") from None
    for name, spec, conversion in fields:
        if name not in ("title", "number", "total"):
            raise ValueError(f"has the unknown placeholder {{{name}}}. {allowed}")
        if conversion or (spec and (name == "title" or not re.fullmatch(r"0\dd?", spec))):
            raise ValueError(f"formats {{{name}}}. Only padding, as in {{number:02}}, is allowed")
    if not fields:
        raise ValueError(f"has no placeholder. {QUOTE} if it has a # in it. {allowed}")
    if "\n" in template:
        raise ValueError("must be one line")
    return template


def as_list(value: object) -> object:
    return (
        [line for line in value.splitlines() if line.strip()] if isinstance(value, str) else value
    )


def _pattern(typed: str) -> str:
    """Git takes most mistyped patterns and matches nothing, which would protect nothing."""
    pattern = re.sub(r"^(!?)\./", r"\1/", typed.strip())
    if re.search(r"\\(\w|$)", pattern):
        raise ValueError(f"has a backslash in {pattern:.60}. Write folders with /")
    if re.search(r"(?<!\\),", pattern):
        advice = r"List each pattern on a line of its own, or write \, for a comma in a name"
        raise ValueError(f"has a comma in {pattern:.60}. {advice}")
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        raise ValueError(f"has {pattern:.60}, which is no pattern of a .gitignore") from None
    return pattern


def _check_name(typed: str) -> str:
    name = typed.strip()
    if name.casefold() in ("", "gantry", "gantry merge proof"):
        raise ValueError("must name checks of the repository's own CI, and none of Gantry's")
    if name.count("(") != name.count(")"):  # As from [test (ubuntu, 3.12)].
        raise ValueError(f"has {name:.60}, which YAML has cut at a comma. {QUOTE}")
    return name


def _file(typed: str) -> str:
    path = posixpath.normpath(typed.strip()).lstrip("/")
    is_prose = "\n" in path or (" " in path and not re.search(r"\.\w+$", path))
    if is_prose or "\\" in path or path.partition("/")[0] in ("", ".", ".."):
        raise ValueError("must be the path of a file in the repository, such as docs/agents.md")
    return path


Command = Annotated[str, BeforeValidator(_script)]
Subject = Annotated[str, AfterValidator(_subject)]
File = Annotated[str, AfterValidator(_file)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(as_list)]
CheckNames = Annotated[
    tuple[Annotated[str, AfterValidator(_check_name)], ...], BeforeValidator(as_list)
]
Amount = Annotated[float, Field(gt=0, le=1_000_000)]
Retries = Annotated[int, Field(ge=0, le=100)]
