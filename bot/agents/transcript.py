"""Read an agent's result from the JSON lines that it prints, by its preset's rules."""

import json
import re
from collections.abc import Sequence

from bot.agents.outcome import AgentEnding
from bot.agents.preset import Price, Rule

_LONGEST_LINE = 1 << 20  # Parsed, a line can take 25 times its size.
_JSON_LINE = re.compile(rb"^\{.*", re.MULTILINE)


class Transcript:
    """Every rule that matches a line applies: amounts add up; the last ending and text stand."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.ending: AgentEnding | None = None
        self.text = ""
        self.input_tokens = 0
        self.output_tokens = 0
        self._cached_tokens = 0
        self._usd: float | None = None
        self._rules = rules
        self._partial = bytearray()

    def add(self, data: bytes) -> None:
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            self._partial += lines
            self.finish()
        self._partial += rest
        if len(self._partial) > _LONGEST_LINE:
            self._partial[:] = b"-"  # What follows on this line must not pass for a line's start.

    def finish(self) -> None:
        """Read what has gathered, though no newline may have followed it."""
        lines = _JSON_LINE.findall(self._partial) if b"{" in self._partial else []
        self._partial.clear()
        for line in lines:
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                continue
            for rule in self._rules:
                if all(_matches(event, path, wanted) for path, wanted in rule.when.items()):
                    self._apply(rule, event)

    def cost(self, price: Price | None) -> float | None:
        """What the program reported or, failing that, what its tokens come to."""
        if self._usd is not None or price is None:
            return self._usd
        cached = min(self._cached_tokens, self.input_tokens)
        return (
            (self.input_tokens - cached) * price.input
            + cached * (price.input if price.cached_input is None else price.cached_input)
            + self.output_tokens * price.output
        ) / 1e6

    def _apply(self, rule: Rule, event: object) -> None:
        self.ending = rule.ending or self.ending
        if rule.text and (texts := _values(event, rule.text)):
            self.text = _text(texts[0])
        if rule.totals:
            self._usd = None
            self.input_tokens = self._cached_tokens = self.output_tokens = 0
        if rule.usd and (amounts := _amounts(event, [rule.usd])):
            self._usd = (self._usd or 0.0) + sum(amounts)
        self.input_tokens += int(sum(_amounts(event, rule.input_tokens)))
        self._cached_tokens += int(sum(_amounts(event, rule.cached_tokens)))
        self.output_tokens += int(sum(_amounts(event, rule.output_tokens)))


def _values(event: object, path: str) -> list[object]:
    found = [event]
    for name in path.split("."):
        objects = [item for item in found if isinstance(item, dict)]
        found = [value for item in objects for key, value in item.items() if name in (key, "*")]
    return [value for value in found if value is not None]


def _matches(event: object, path: str, wanted: re.Pattern[str]) -> bool:
    value = next(iter(_values(event, path)), None)
    return not isinstance(value, dict | list) and bool(wanted.fullmatch(_text(value)))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _amounts(event: object, paths: Sequence[str]) -> list[float]:
    values = [value for path in paths for value in _values(event, path)]
    return [value for value in values if isinstance(value, int | float) and 0 <= value < 1e9]
