"""What an agent says beside its work. It is read leniently, so that no warning is lost."""

import json
from dataclasses import dataclass

from bot.agents.outcome import AgentOutcome
from bot.run.plan.text import normalise

_LONGEST_SUMMARY = 4000
_LONGEST_REMARK = 1000
_MOST_CONCERNS = 10
# How a model fills in a field that it has no use for.
_NOTHING = frozenset({"", "-", "no", "none", "null", "false", "n/a", "no concerns"})
_UNSPOKEN_QUESTION = "The agent is blocked, and doesn't say by what. Its log may."


@dataclass(frozen=True)
class Remarks:
    summary: str = ""
    concerns: tuple[str, ...] = ()
    question: str = ""
    disagreement: str = ""


def read_remarks(outcome: AgentOutcome) -> Remarks:
    if not (answer := _text(outcome.answer)):
        return Remarks()
    try:
        fields = json.loads(outcome.answer or "", strict=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        unread = f"The agent's answer is no JSON object. It reads: {answer}"
        return Remarks(concerns=(clipped(unread, _LONGEST_REMARK),))
    summary = clipped(_text(fields.get("summary")), _LONGEST_SUMMARY)
    concerns, blocked = _concerns(fields.get("concerns")), fields.get("blocked")
    question = _text(blocked)
    if blocked is True:
        said = _text(fields.get("question") or fields.get("reason"))
        question = said or summary or _UNSPOKEN_QUESTION
    disagreement = clipped(_text(fields.get("disagreement")), _LONGEST_SUMMARY)
    return Remarks(summary, concerns, clipped(question, 2 * _LONGEST_REMARK), disagreement)


def joined(summaries: list[str]) -> str:
    """The summaries of all the agents that worked on one commit."""
    return clipped("\n\n".join(dict.fromkeys(filter(None, summaries))), 2 * _LONGEST_SUMMARY)


def clipped(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1].rstrip()}…"


def _concerns(value: object) -> tuple[str, ...]:
    texts = filter(None, map(_text, value if isinstance(value, list) else [value]))
    concerns = [clipped(text, _LONGEST_REMARK) for text in texts]
    if rest := concerns[_MOST_CONCERNS:]:
        concerns[_MOST_CONCERNS:] = [
            clipped(f"{len(rest)} more: {' '.join(rest)}", _LONGEST_REMARK)
        ]
    return tuple(concerns)


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    text = value if isinstance(value, str) else json.dumps(value or None, ensure_ascii=False)
    text = normalise(text).strip()
    return "" if text.lower().rstrip(".") in _NOTHING else text
