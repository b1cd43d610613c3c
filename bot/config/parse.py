"""Turn a file and a run's options into a config, or into messages that name each mistake."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.config.document import Document, Key
from bot.config.errors import CONFIG_PATH, QUOTE, ConfigError
from bot.config.model import Config, keys_in


def parse_config(content: bytes | None, overrides: Mapping[str, object] = {}) -> Config:
    """The config in a file's bytes, or the defaults, under overrides such as `budget.usd`."""
    document = Document(content or b"")
    values, lines = document.values, document.lines
    for dotted, value in overrides.items():
        if value is None:
            continue
        *sections, name = key = tuple(dotted.split("."))
        section = values
        for part in sections:
            section = section.setdefault(part, {}) if isinstance(section, dict) else section
        if isinstance(section, dict):  # If not, the file is at fault, and is told so below.
            section[name] = value
            lines.pop(key, None)
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        problems = [_explain(problem, lines) for problem in error.errors()[:10]]
        raise ConfigError("\n".join(problems)) from None


def _explain(problem: ErrorDetails, lines: Mapping[Key, int]) -> str:
    key = tuple(part for part in problem["loc"] if part != "[key]")
    name = ".".join(part for part in key if isinstance(part, str))
    match problem["type"]:
        case "extra_forbidden":
            cause = f"is not a key. {_suggest(key)}"
        case "value_error":
            cause = f"{problem['ctx']['error']}."
        case "model_type":
            cause = f"is a section. Indent its keys below it: {', '.join(keys_in(name))}."
        case "string_type":
            cause = f"must be text. {QUOTE}."
        case "tuple_type" if name == "path_gates":
            cause = "must be a list. Start each entry with: - paths:"
        case "tuple_type" if name.endswith(("checks", "when")):
            cause = "must be a list of names."
        case "tuple_type":
            cause = "must be a list of patterns."
        case "dict_type":
            cause = "must give each file its command, as in: uv.lock: uv lock"
        case _:
            wanted = problem["msg"].removeprefix("Input ").split(", unable to")[0]
            cause = f"{wanted.replace('a valid boolean', 'true or false')}, "
            cause += f"not {problem['input']!r:.60}."
    # Patterns that were typed as one text have no line each.
    line = lines.get(key) or lines.get(key[:-1] if isinstance(key[-1], int) else key)
    location = f"{CONFIG_PATH}, line {line}" if line else "In the run's options"
    return f"{location}: {name:.80} {cause}"


def _suggest(key: Key) -> str:
    section = str(key[0]) if len(key) > 1 else ""
    # A name that several sections have belongs first to the one that it was typed in.
    owners = {name: owner for owner in (*keys_in(""), "", section) for name in keys_in(owner)}
    typed = re.sub(r"[- ]", "_", str(key[-1]).lower().rpartition(".")[2])
    for name in get_close_matches(typed, owners, n=1, cutoff=0.7):
        if owners[name] == section:
            return f"Did you mean {name}?"
        return f"Did you mean {name}, {f'under {owners[name]}' if owners[name] else 'unindented'}?"
    return f"The keys here are {', '.join(keys_in(section))}."
