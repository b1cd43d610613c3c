"""Decide how one start of an agent went, from its exit, its transcript and its answer file."""

import os
import re
import stat
from pathlib import Path

from bot.agents.outcome import AgentEnding
from bot.agents.preset import Agent
from bot.agents.process import Exit
from bot.agents.transcript import Transcript

LONGEST_ANSWER = 256 << 10
# How a plain command says what a preset's rules would: EX_TEMPFAIL and EX_NOPERM of sysexits.h.
_STATUS_ENDINGS: dict[int | None, AgentEnding] = {75: "unavailable", 77: "bad_key"}
_JSON_MESSAGE = re.compile(r"(?:```(?:json)?\n)?(\{.*\})(?:\n```)?", re.DOTALL)


def judge(agent: Agent, ended: Exit, transcript: Transcript, said: str) -> tuple[AgentEnding, str]:
    """The ending and a sentence on it. `said` is the program's last word, already redacted."""
    detail = f" ({' '.join(said.split())[:300]})" if said.strip() else ""
    reported = _STATUS_ENDINGS.get(ended.status, transcript.ending)
    if reported == "bad_key":
        keys = " or ".join(agent.keys) or "the agent's key"
        return "bad_key", f"The model provider refused the key{detail}; check {keys}."
    if ended.status is None:
        return ended.ending, ended.message.replace("It", "The agent", 1)
    if reported == "unavailable":
        return "unavailable", f"The model is rate-limited or unavailable{detail}."
    if reported == "failed":
        return "failed", f"The agent reported a failure{detail}."
    if ended.status:
        return "failed", f"The agent exited with status {ended.status}."
    if reported is None and any(rule.ending == "ok" for rule in agent.output):
        return "failed", "The agent exited without reporting success."
    return "ok", ""


def read_answer(file: Path, last_message: str) -> str | None:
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
