"""A repository's `.github/gantry.yml`: its keys, and how it is read."""

import re
import shlex
from collections.abc import Mapping
from difflib import get_close_matches
from string import Formatter
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

CONFIG_PATH = ".github/gantry.yml"
MAX_CONFIG_BYTES = 64 * 1024
_MAX_VALUES = 5000  # With aliases written out.
_MAX_DEPTH = 10
_COMMAND_KEYS = ("gate", "quick_gate", "setup", "format", "services")
_QUOTE = "Put the value in straight quotes"

_Key = tuple[str | int, ...]


class ConfigError(Exception):
    """The config can't be used. The message names the cause and the fix."""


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
        raise ValueError(f"must be a command or a list of commands. {_QUOTE} if it has ': ' in it")
    if not value:
        raise ValueError("is empty. Give a command, or remove the key")
    if value[0] in "“”‘’-":
        raise ValueError(f"starts with {value[0]}, as no command does. {_QUOTE}")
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
        raise ValueError(f"has no placeholder. {_QUOTE} if it has a # in it. {allowed}")
    if "\n" in template:
        raise ValueError("must be one line")
    return template


def _listed(value: object) -> object:
    return [line.strip() for line in value.splitlines()] if isinstance(value, str) else value


def _lowered(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


_Command = Annotated[str, BeforeValidator(_script)]
_Patterns = Annotated[tuple[str, ...], BeforeValidator(_listed)]
_Amount = Annotated[float, Field(gt=0, le=1_000_000)]
_Retries = Annotated[int, Field(ge=0, le=100)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Budget(_Section):
    """What one run may spend. The operator's ceiling applies over it."""

    usd: _Amount | None = None
    minutes: _Amount | None = None
    attempts: Annotated[int, Field(gt=0)] | None = None  # Agent calls, of any stage.


class Timeouts(_Section):
    agent_minutes: _Amount = 30
    gate_minutes: _Amount = 30  # Also for `setup` and `format`.


class ProofConfig(_Section):
    mode: Annotated[Literal["observe", "default", "strict"], BeforeValidator(_lowered)] = "default"
    generated: _Patterns = ()
    ignore: _Patterns = ()


class Config(_Section):
    gate: _Command | None = None  # Runs need it; the merge proof does not.
    quick_gate: _Command | None = None
    setup: _Command | None = None
    format: _Command | None = None
    services: _Command | None = None
    gate_network: bool = False
    gate_reruns: _Retries = 0
    allow_red_start: bool = False
    agent: str | None = None
    review: bool = False
    guidance: str | None = None
    commit_subject: Annotated[str, AfterValidator(_subject)] = "{title}"
    protected: _Patterns = (".github/",)
    fix_attempts: _Retries = 3
    map_parallel: Annotated[int, Field(gt=0, le=64)] = 4
    timeouts: Timeouts = Field(default_factory=Timeouts)
    budget: Budget = Field(default_factory=Budget)
    proof: ProofConfig = Field(default_factory=ProofConfig)


def parse_config(content: bytes | None, overrides: Mapping[str, object] = {}) -> Config:
    """The config in a file's bytes, or the defaults, under overrides such as `budget.usd`."""
    document = _Document(content or b"")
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


def _explain(problem: ErrorDetails, lines: Mapping[_Key, int]) -> str:
    key = problem["loc"]
    name = ".".join(part for part in key if isinstance(part, str))
    match problem["type"]:
        case "extra_forbidden":
            cause = f"is not a key. {_suggest(key)}"
        case "value_error":
            cause = f"{problem['ctx']['error']}."
        case "model_type":
            cause = f"is a section. Indent its keys below it: {', '.join(_keys_in(name))}."
        case "string_type":
            cause = f"must be text. {_QUOTE}."
        case "tuple_type":
            cause = "must be a list of patterns."
        case _:
            wanted = problem["msg"].removeprefix("Input ").split(", unable to")[0]
            cause = f"{wanted.replace('a valid boolean', 'true or false')}, "
            cause += f"not {problem['input']!r:.60}."
    place = f"{CONFIG_PATH}, line {lines[key]}" if key in lines else "In the run's options"
    return f"{place}: {name:.80} {cause}"


def _keys_in(section: str) -> list[str]:
    model = Config.model_fields[section].annotation if section else Config
    return list(getattr(model, "model_fields", ()))


def _suggest(key: _Key) -> str:
    section = str(key[0]) if len(key) > 1 else ""
    homes = {name: home for home in (*_keys_in(""), "") for name in _keys_in(home)}
    typed = re.sub(r"[- ]", "_", str(key[-1]).lower().rpartition(".")[2])
    for name in get_close_matches(typed, homes, n=1, cutoff=0.7):
        if homes[name] == section:
            return f"Did you mean {name}?"
        return f"Did you mean {name}, {f'under {homes[name]}' if homes[name] else 'unindented'}?"
    return f"The keys here are {', '.join(_keys_in(section))}."


class _Document:
    """A YAML file as plain values, and the line of each.

    Scalars stay text until the model says what they are, so `no` and `010` mean what they say.
    """

    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_CONFIG_BYTES:
            raise ConfigError(f"{CONFIG_PATH} is over {MAX_CONFIG_BYTES // 1024} KiB. Shorten it.")
        self.lines: dict[_Key, int] = {}
        self._values_left = _MAX_VALUES
        root = _compose(content)
        values = self._convert(root, ()) if root else None
        if root and not isinstance(values, dict | None):
            advice = 'Write keys and values, with a space after the colon: "gate: make test".'
            raise _at(root.start_mark.line, f"this is not a mapping. {advice}")
        self.values: Any = values or {}

    def _convert(self, node: yaml.Node, key: _Key) -> object:
        self._values_left -= 1
        if self._values_left < 0 or len(key) > _MAX_DEPTH:
            cause = f"with aliases written out, there are over {_MAX_VALUES} values, or no end"
            raise _at(node.start_mark.line, f"{cause}. Write it without them.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            self.lines |= {(*key, n): item.start_mark.line + 1 for n, item in enumerate(node.value)}
            items = [self._convert(item, (*key, n)) for n, item in enumerate(node.value)]
            return [item for item in items if item is not None]
        if node.tag.endswith(":null"):
            return None
        if re.search(r"[\0\ud800-\udfff]", node.value):
            raise _at(node.start_mark.line, "this value has a character that is not text.")
        if key and key[0] in _COMMAND_KEYS:
            _check_command(node, str(key[0]))
        return node.value

    def _mapping(self, node: yaml.MappingNode, key: _Key) -> dict[str, object]:
        values: dict[str, object] = {}
        for name, child in node.value:
            line = name.start_mark.line
            if not isinstance(name, yaml.ScalarNode):
                raise _at(line, f"YAML reads these brackets as a key. {_QUOTE}.")
            if first := self.lines.get(inner := (*key, name.value)):
                raise _at(line, f"{name.value:.80} is set on line {first} too. Keep one of them.")
            self.lines[inner] = line + 1
            # A known key with nothing after it keeps its default.
            value = self._convert(child, inner)
            if value is not None or not _is_known(inner):
                values[name.value] = value
        return values


def _is_known(key: _Key) -> bool:
    return key[0] in _keys_in("") and (len(key) == 1 or key[1] in _keys_in(str(key[0])))


def _check_command(node: yaml.Node, name: str) -> None:
    line = node.start_mark.line
    if node.tag.endswith(":bool"):
        advice = f'Give one, such as "make test". {_QUOTE} if it is the program {node.value}.'
        raise _at(line, f"{name} is a command, not a switch. {advice}")
    if isinstance(node, yaml.ScalarNode) and not node.style and node.end_mark.line > line:
        advice = (
            f'Start with "{name}: |" for a command a line, or "{name}: >" for one long command.'
        )
        raise _at(line, f"{name} runs over several lines, which YAML would join. {advice}")


def _compose(content: bytes) -> yaml.Node | None:
    try:
        depth = 0
        for event in yaml.parse(content, yaml.SafeLoader):
            line = event.start_mark.line if event.start_mark else 0
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise _at(line, f"values are nested over {_MAX_DEPTH} deep. No key takes that.")
            # YAML would silently drop the ! from `! grep TODO` and from the pattern `!keep`.
            if (getattr(event, "tag", None) or "").startswith("!"):
                raise _at(line, f"YAML reads a leading ! as a tag. {_QUOTE}.")
        root: yaml.Node | None = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error) from None
    except yaml.YAMLError:
        raise ConfigError(f"{CONFIG_PATH} is not plain UTF-8 text. Save it as UTF-8.") from None
    return root


def _syntax_error(error: yaml.MarkedYAMLError) -> ConfigError:
    unfinished = error.context and re.search("quoted scalar|simple key|flow", error.context)
    mark = error.context_mark if unfinished else error.problem_mark
    line = mark.line if mark else 0
    if "'\\t'" in (error.problem or ""):
        return _at(line, "YAML allows no tab here. Use spaces.")
    if "another document" in (error.problem or ""):
        return _at(line, "--- starts a second document. Remove it.")
    advice = 'Check the indentation, and put quotes around a value that has any of : * { [ " in it.'
    return _at(line, f"this is not valid YAML ({error.problem}). {advice}")


def _at(index: int, problem: str) -> ConfigError:
    return ConfigError(f"{CONFIG_PATH}, line {index + 1}: {problem}")
