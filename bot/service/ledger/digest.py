"""What the ledger keeps of one run. Pure, and made afresh from the journal whenever that grows."""

from typing import Self, get_args

from pydantic import JsonValue

from bot.journal.state import RunState, StageState
from bot.journal.values import AgentStage, Value
from bot.report.run import words
from bot.report.run.summary import Tone, summarise
from bot.report.text import clip, one_line

_MESSAGE_KEPT = 300
_ABSURD = 1e12  # One NaN or infinity from an agent would spoil every sum for good.


class Spend(Value):
    usd: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    calls: float = 0  # Of agents, that have ended.
    unpriced_calls: float = 0  # Those of them that reported no dollars.

    @classmethod
    def of(cls, stages: list[StageState]) -> Self:
        prices = [usd for stage in stages if (usd := _price(stage)) is not None]
        return cls(
            usd=sum(prices),
            input_tokens=sum(min(stage.usage.input_tokens, _ABSURD) for stage in stages),
            output_tokens=sum(min(stage.usage.output_tokens, _ABSURD) for stage in stages),
            calls=len(stages),
            unpriced_calls=len(stages) - len(prices),
        )

    @property
    def known_usd(self) -> float | None:
        """None where no agent reported a price."""
        return round(self.usd, 6) if self.calls > self.unpriced_calls else None

    def __str__(self) -> str:
        if self.known_usd is None:
            return "unknown" if self.calls else "–"
        if self.unpriced_calls:
            return f"at least ${self.usd:,.2f}"
        return "under $0.01" if 0 < self.usd < 0.005 else f"${self.usd:,.2f}"


class Digest(Value):
    """Stored as JSON: add fields with defaults. Its texts are printable."""

    status: str
    headline: str
    tone: Tone | str = "halted"
    branch: str = ""
    reason: str | None = None  # Of the halt at which it stands.
    message: str = ""
    number: int | None = None
    pull_url: str | None = None
    page_key: str | None = None
    awaits_checks: bool = False  # Then it is running, and needs no worker.
    spend: Spend = Spend()
    days: dict[str, Spend] = {}  # By the UTC day on which each stage started.

    @classmethod
    def of(cls, state: RunState) -> Self:
        said, context = summarise(state, words.plain), state.request.context
        halt = state.halt if state.halted_for else None
        number, site = context.get("number"), _text(context.get("html_url"))
        calls = [stage for stage in state.stages.values() if _is_call(stage)]
        days: dict[str, list[StageState]] = {}
        for stage in calls:
            days.setdefault(stage.started.date().isoformat(), []).append(stage)
        return cls(
            status=state.status,
            headline=said.headline,
            tone=said.tone,
            branch=words.plain(state.request.branch),
            reason=words.plain(halt.reason) if halt else None,
            message=one_line(clip(halt.message, _MESSAGE_KEPT)) if halt else "",
            number=number if isinstance(number, int) else None,
            pull_url=f"{site}/pull/{number}" if site and isinstance(number, int) else None,
            page_key=_text(context.get("page_key")),
            awaits_checks=state.is_parked,
            spend=Spend.of(calls),
            days={day: Spend.of(stages) for day, stages in days.items()},
        )

    @classmethod
    def unreadable(cls, status: str) -> Self:
        return cls(
            status=status,
            headline="Its journal is damaged, or needs a newer Gantry",
            reason="error" if status == "halted" else None,
        )


def _is_call(stage: StageState) -> bool:
    """A later release may have agent stages that this one knows only by their usage."""
    is_agent = stage.name in get_args(AgentStage) or stage.usage.usd is not None
    return is_agent and stage.ending is not None


def _price(stage: StageState) -> float | None:
    usd = stage.usage.usd
    return usd if usd is not None and 0 <= usd < _ABSURD else None


def _text(value: JsonValue) -> str | None:
    return one_line(value) if isinstance(value, str) else None
