"""Read the file's YAML, and refuse what YAML would silently take for something else."""

import re
from typing import Any

import yaml

from bot.config.errors import CONFIG_PATH, QUOTE, ConfigError
from bot.config.model import keys_in

MAX_CONFIG_BYTES = 64 * 1024
_MAX_VALUES = 5000  # With aliases written out.
_MAX_DEPTH = 10
_COMMAND_KEYS = ("gate", "quick_gate", "setup", "format", "services")

Key = tuple[str | int, ...]


class Document:
    """A YAML file as plain values, and the line of each.

    Scalars stay text until the model says what they are, so `no` and `010` mean what they say.
    """

    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_CONFIG_BYTES:
            raise ConfigError(f"{CONFIG_PATH} is over {MAX_CONFIG_BYTES // 1024} KiB. Shorten it.")
        _refuse_no_break_spaces(content)
        self.lines: dict[Key, int] = {}
        self._values_left = _MAX_VALUES
        root = _compose(content)
        values = self._convert(root, ()) if root else None
        if root and not isinstance(values, dict | None):
            advice = 'Write keys and values, with a space after the colon: "gate: make test".'
            raise _error_at(root.start_mark.line, f"this is not a mapping. {advice}")
        self.values: Any = values or {}

    def _convert(self, node: yaml.Node, key: Key) -> object:
        self._values_left -= 1
        if self._values_left < 0 or len(key) > _MAX_DEPTH:
            cause = f"with aliases written out, there are over {_MAX_VALUES} values, or no end"
            raise _error_at(node.start_mark.line, f"{cause}. Write it without them.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        if isinstance(node, yaml.SequenceNode):
            self.lines |= {(*key, n): item.start_mark.line + 1 for n, item in enumerate(node.value)}
            items = [self._convert(item, (*key, n)) for n, item in enumerate(node.value)]
            return [item for item in items if item is not None]
        if node.tag.endswith(":null"):
            return None
        if re.search(r"[\0\ud800-\udfff]", node.value):
            raise _error_at(node.start_mark.line, "this value has a character that is not text.")
        if _is_unquoted(node) and node.value.startswith(tuple("“”‘’„")):
            raise _error_at(node.start_mark.line, f"YAML takes curly quotes for text. {QUOTE}.")
        if name := _command_at(key):
            _check_command(node, name)
        return node.value

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, object]:
        values: dict[str, object] = {}
        for name, child in node.value:
            line = name.start_mark.line
            if not isinstance(name, yaml.ScalarNode):
                raise _error_at(line, f"YAML reads these brackets as a key. {QUOTE}.")
            if first := self.lines.get(inner := (*key, name.value)):
                raise _error_at(
                    line, f"{name.value:.80} is set on line {first} too. Keep one of them."
                )
            self.lines[inner] = line + 1
            # A known key with nothing after it keeps its default.
            value = self._convert(child, inner)
            if value is not None or not _is_known(inner):
                values[name.value] = value
        return values


def _refuse_no_break_spaces(content: bytes) -> None:
    """They look like spaces, and neither YAML nor a shell takes them for one."""
    for index, line in enumerate(content.splitlines()):
        if "\u00a0".encode() in line.partition(b" #")[0] and not line.startswith(b"#"):
            cause = "there is a no-break space here, as in text copied from a web page"
            raise _error_at(index, f"{cause}. Type a plain space.")


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_known(key: Key) -> bool:
    return key[0] in keys_in("") and (len(key) == 1 or key[1] in keys_in(str(key[0])))


def _command_at(key: Key) -> str | None:
    match key:
        case (str(name), *_) if name in _COMMAND_KEYS:
            return name
        case ("path_gates", _, "gate", *_):
            return "gate"
        case ("lock_files", pattern, *_):
            return f"lock_files.{pattern}"
    return None


def _check_command(node: yaml.Node, name: str) -> None:
    line = node.start_mark.line
    if node.tag.endswith(":bool"):
        advice = f'Give one, such as "make test". {QUOTE} if it is the program {node.value}.'
        raise _error_at(line, f"{name} is a command, not a switch. {advice}")
    if _is_unquoted(node) and node.end_mark.line > line:
        advice = (
            f'Start with "{name}: |" for a command a line, or "{name}: >" for one long command.'
        )
        raise _error_at(line, f"{name} runs over several lines, which YAML would join. {advice}")


def _compose(content: bytes) -> yaml.Node | None:
    try:
        depth = 0
        for event in yaml.parse(content, yaml.SafeLoader):
            line = event.start_mark.line if event.start_mark else 0
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise _error_at(
                    line, f"values are nested over {_MAX_DEPTH} deep. No key takes that."
                )
            # YAML would silently drop the ! from `! grep TODO` and from the pattern `!keep`.
            if (getattr(event, "tag", None) or "").startswith("!"):
                raise _error_at(line, f"YAML reads a leading ! as a tag. {QUOTE}.")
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
        return _error_at(line, "YAML allows no tab here. Use spaces.")
    if "'`'" in (error.problem or ""):
        return _error_at(line, "backticks are Markdown, not YAML. Remove them.")
    if "another document" in (error.problem or ""):
        return _error_at(line, "--- starts a second document. Remove it.")
    advice = 'Check the indentation, and put straight quotes around a value with any of : * { [ "'
    return _error_at(line, f"this is not valid YAML ({error.problem}). {advice}")


def _error_at(index: int, problem: str) -> ConfigError:
    return ConfigError(f"{CONFIG_PATH}, line {index + 1}: {problem}")
