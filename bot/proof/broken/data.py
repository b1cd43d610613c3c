"""Read JSON, YAML and TOML: whether a file parses, and which keys stand twice."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field

from bot.proof.broken.facts import Doubled, FileFacts, Unreadable

DEEPEST = 100
_TOO_DEEP = "It is nested too deeply."

# The closing quote is optional, so that a search never starts again inside a string.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_JSON_TOKEN = re.compile(rf"({_STRING})(\s*+:)?|[\[\]{{}}]")
_COMMENT_KEY = re.compile(r"//|#|[_$]*comment|$", re.IGNORECASE)
_TEMPLATE = re.compile(rb"^[ \t]*(?:\{\{|\{%|<%)", re.MULTILINE)
_TOML_TWICE = re.compile(r"Cannot overwrite a value|Cannot declare .* twice")
_TOML_KEY = re.compile(r"\s*(\[[^\[\]]+\]|[^=\[#]+(?==))")
_LONG_DOTTED_KEY = re.compile(rf"^(?:[^.=\n#]*+\.){{{DEEPEST}}}", re.MULTILINE)


@dataclass
class _Level:
    """A mapping or a list that is being read."""

    scope: str
    is_mapping: bool
    lines: dict[object, int] = field(default_factory=dict)  # Of its keys.
    key: str = ""
    wants_key: bool = True

    def inner(self, is_mapping: bool) -> "_Level":
        return _Level(f"{self.scope}/{self.key[:100]}", is_mapping)

    def add(self, key: str, line: int, doubled: list[Doubled], kind: str = "") -> None:
        if (key, kind) in self.lines:
            doubled.append(Doubled(self.scope, key, (self.lines[key, kind], line)))
        self.lines[key, kind] = line


def read_json(content: bytes) -> FileFacts:
    """A comma before a closing bracket is a fault, unless comments show that the file is JSONC."""
    facts = _read_json(text := _decode(content))
    if facts.syntax_errors and _blank(_COMMENT, text) != text:
        return read_jsonc(content)
    return facts


def read_jsonc(content: bytes) -> FileFacts:
    return _read_json(_blank(_LAST_COMMA, _blank(_COMMENT, _decode(content))))


def _read_json(text: str) -> FileFacts:
    has_doubles = False

    def check(pairs: list[tuple[str, object]]) -> None:
        nonlocal has_doubles
        has_doubles |= len(dict(pairs)) < len(pairs)

    try:
        json.loads((text.strip() and text) or "0", object_pairs_hook=check, parse_int=str)
    except json.JSONDecodeError as error:
        return FileFacts(syntax_errors=[error.lineno])
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    return FileFacts(doubled=_doubled_json_keys(text) if has_doubles else ())


def _doubled_json_keys(text: str) -> list[Doubled]:
    """The parser tells no lines, so go through the text that it accepted."""
    doubled: list[Doubled] = []
    levels, line, position = [_Level("", False)], 1, 0
    for token in _JSON_TOKEN.finditer(text):
        line, position = line + text.count("\n", position, token.start()), token.start()
        if token[2]:
            key = levels[-1].key = json.loads(token[1])
            if not _COMMENT_KEY.match(key):
                levels[-1].add(key, line, doubled)
        elif token[0] in ("{", "["):
            levels.append(levels[-1].inner(token[0] == "{"))
        elif not token[1]:
            levels.pop()
    return doubled


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Take out what matches outside strings, and keep the lines where they are."""
    return pattern.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def read_yaml(content: bytes) -> FileFacts:
    """From the parser's events: libyaml's composer recurses in C, and deep nesting crashes it."""
    import yaml

    doubled: list[Doubled] = []
    anchors: dict[str, int] = {}
    in_document: set[str] = set()
    undefined = defaultdict(list)
    levels, resolver = [_Level("", False)], yaml.resolver.Resolver()
    try:
        for event in yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.CollectionEndEvent):
                levels.pop()
            elif isinstance(event, yaml.DocumentStartEvent):
                in_document.clear()
            if not isinstance(event, yaml.NodeEvent):
                continue
            level, line = levels[-1], event.start_mark.line + 1 if event.start_mark else 1
            if event.anchor and not isinstance(event, yaml.AliasEvent):
                anchors.setdefault(event.anchor, line)
                in_document.add(event.anchor)
            elif event.anchor and event.anchor not in in_document:
                undefined[event.anchor].append(line)
            if level.is_mapping and level.wants_key and isinstance(event, yaml.ScalarEvent):
                level.key = event.value
                tag = event.tag or resolver.resolve(yaml.ScalarNode, event.value, event.implicit)  # type: ignore[no-untyped-call]
                if event.value != "<<":
                    level.add(event.value, line, doubled, tag)
            level.wants_key = not level.wants_key
            if isinstance(event, yaml.CollectionStartEvent):
                levels.append(level.inner(isinstance(event, yaml.MappingStartEvent)))
                if len(levels) > DEEPEST:
                    raise Unreadable(_TOO_DEEP)
    except yaml.YAMLError as error:
        if _TEMPLATE.search(content):
            raise Unreadable("It is a template, and not yet YAML.") from None
        if "nesting depth" in str(error):  # Newer versions of libyaml have a limit too.
            raise Unreadable(_TOO_DEEP) from None
        mark = getattr(error, "problem_mark", None)
        return FileFacts(syntax_errors=[mark.line + 1 if mark else 1])
    return FileFacts(doubled=doubled, bound=anchors, undefined=dict(undefined))


def read_toml(content: bytes) -> FileFacts:
    import tomllib

    text = _decode(content)
    if _LONG_DOTTED_KEY.search(text):  # The parser is quadratic in a key's parts.
        raise Unreadable(_TOO_DEEP)
    try:
        tomllib.loads(text)
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        lines = text.removesuffix("\n").split("\n")
        line = int(at[1]) if (at := re.search(r"at line (\d+)", str(error))) else len(lines)
        if _TOML_TWICE.match(str(error)) and (doubled := _doubled_toml_key(lines[:line])):
            return FileFacts(doubled=[doubled])
        return FileFacts(syntax_errors=[line])
    return FileFacts()


def _doubled_toml_key(lines: list[str]) -> Doubled | None:
    """The last key or table of `lines`, at which the parser stopped, and where it stood before."""
    keys = [
        (n, key[1].strip()) for n, line in enumerate(lines, 1) if (key := _TOML_KEY.match(line))
    ]
    if not keys:
        return None
    *earlier, (second, name) = keys
    first = max((number for number, key in earlier if key == name), default=0)
    tables = [key for _, key in earlier if key.startswith("[") and not name.startswith("[")]
    return Doubled("".join(tables[-1:]), name, (first, second)) if first else None


def _decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")
