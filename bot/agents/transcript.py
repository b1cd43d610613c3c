"""Work out an agent's ending, cost and answer.

They come from the JSON lines that it prints, read by its preset's rules, from its exit status,
and from its answer file.
"""

import json
import os
import re
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path

from bot.agents.clouds import Cloud
from bot.agents.outcome import AgentEnding
from bot.agents.preset import Agent, Price, Rule, Tokens
from bot.agents.process import Exit

LONGEST_ANSWER = 256 << 10
_LONGEST_LINE = 1 << 20  # Parsed, a line can take 25 times its size.
_JSON_LINE = re.compile(rb"^\{.*", re.MULTILINE)
# A command without rules reports these by exit status: EX_TEMPFAIL and EX_NOPERM of sysexits.h.
_STATUS_ENDINGS: dict[int | None, AgentEnding] = {75: "unavailable", 77: "bad_key"}
_JSON_MESSAGE = re.compile(r"(?:```(?:json)?\n)?(\{.*\})(?:\n```)?", re.DOTALL)


class Transcript:
    """Every rule that matches a line applies: amounts add up; the last ending and text stand.

    Nothing replaces `misconfigured`, since a program that was denied an edit still reports success.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.ending: AgentEnding | None = None
        self.text = ""
        self.advice = ""
        self.input_tokens = 0
        self.output_tokens = 0
        self._cached_tokens = 0
        self._cache_write_tokens = 0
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
        """Parse what is buffered, even if no newline has ended it."""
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
        cache = self._cached_tokens, self._cache_write_tokens
        return price.of(Tokens(self.input_tokens, *cache, self.output_tokens))

    def _apply(self, rule: Rule, event: object) -> None:
        if self.ending != "misconfigured":
            self.ending, self.advice = rule.ending or self.ending, rule.advice
            if rule.text and (texts := _values(event, rule.text)):
                self.text = _text(texts[0])
        if rule.totals:
            self._usd = None
            self.input_tokens = self.output_tokens = 0
            self._cached_tokens = self._cache_write_tokens = 0
        if rule.usd and (amounts := _amounts(event, [rule.usd])):
            self._usd = (self._usd or 0.0) + sum(amounts)
        self.input_tokens += int(sum(_amounts(event, rule.input_tokens)))
        self._cached_tokens += int(sum(_amounts(event, rule.cached_tokens)))
        self._cache_write_tokens += int(sum(_amounts(event, rule.cache_write_tokens)))
        self.output_tokens += int(sum(_amounts(event, rule.output_tokens)))


def judge(
    agent: Agent, ended: Exit, transcript: Transcript, said: str, cloud: Cloud | None = None
) -> tuple[AgentEnding, str]:
    """The ending and a sentence on it. `said` is the agent's last message, already redacted."""
    detail = f" ({' '.join(said.split())[:300]})" if said.strip() else ""
    reported = _STATUS_ENDINGS.get(ended.status, transcript.ending)
    if reported == "bad_key" and cloud:
        return "bad_key", f"The credentials for {cloud.name} are missing or were refused{detail}."
    if reported == "bad_key":
        keys = " or ".join(agent.keys) or "the agent's key"
        return "bad_key", f"The model provider refused the key{detail}; check {keys}."
    if ended.status is None:
        return ended.ending, ended.message.replace("It", "The agent", 1)
    if reported == "misconfigured":
        message = f"The agent can't do this as it is set up{detail}. {transcript.advice}"
        return "misconfigured", message.rstrip()
    if reported == "unavailable":
        return "unavailable", f"The model is rate-limited or unavailable{detail}."
    if reported == "failed":
        return "failed", f"The agent reported a failure{detail}."
    if ended.status:
        return "failed", f"The agent exited with status {ended.status}."
    if reported is None and any(rule.ending == "ok" for rule in agent.output):
        return "failed", "The agent exited without reporting success."
    return "ok", ""


def read_answer_file(file: Path, last_message: str) -> str | None:
    """The answer file or, where the agent gave its JSON as its last message instead, that."""
    try:
        # The agent owns the folder: a link might lead out of the sandbox, a pipe might never end.
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        found = _JSON_MESSAGE.fullmatch(last_message.strip())
        return found[1] if found else None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            return None
        return os.read(descriptor, 2 * LONGEST_ANSWER).decode("utf-8-sig", errors="replace")
    finally:
        os.close(descriptor)


def _values(event: object, path: str) -> list[object]:
    found = [event]
    for name in path.split("."):
        found = [value for item in found for key, value in _items(item) if name in (key, "*")]
    return [value for value in found if value is not None]


def _items(value: object) -> Iterable[tuple[object, object]]:
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def _matches(event: object, path: str, wanted: re.Pattern[str]) -> bool:
    """A field that is absent reads as `null`."""
    return any(
        not isinstance(value, dict | list) and wanted.fullmatch(_text(value))
        for value in _values(event, path) or [None]
    )


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _amounts(event: object, paths: Sequence[str]) -> list[float]:
    values = [value for path in paths for value in _values(event, path)]
    return [value for value in values if isinstance(value, int | float) and 0 <= value < 1e9]
