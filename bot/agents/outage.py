"""Wait out a model provider's rate limit or outage."""

import time
from collections.abc import Callable
from dataclasses import replace

import tenacity

from bot.agents.operator import Outage
from bot.agents.outcome import AgentOutcome

_LONGEST_WAIT_SECONDS = 300


def outlast(
    start: Callable[[AgentOutcome], AgentOutcome],
    policy: Outage,
    stop: Callable[[], bool],
    note: Callable[[str], None],
) -> AgentOutcome:
    """Start an agent until its model is available. Each start is told what the others spent."""
    total = AgentOutcome("unavailable")

    def attempt() -> AgentOutcome:
        nonlocal total
        stopped = AgentOutcome("stopped", message="The agent was told to stop.")
        total = _added(total, stopped if stop() else start(total))
        return total

    def wait(seconds: float) -> None:
        note(f"{total.message} Trying again in {seconds:.0f} seconds.")
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not stop():
            time.sleep(min(left, 0.2))

    def waited_enough(state: tenacity.RetryCallState) -> bool:
        return state.idle_for >= policy.give_up_minutes * 60

    first = policy.first_wait_seconds
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda outcome: outcome.ending == "unavailable"),
        wait=tenacity.wait_exponential(first, _LONGEST_WAIT_SECONDS)
        + tenacity.wait_random(0, first / 2),
        stop=waited_enough,
        sleep=wait,
        retry_error_callback=lambda _state: total,
    )(attempt)


def _added(earlier: AgentOutcome, latest: AgentOutcome) -> AgentOutcome:
    costs = [usd for usd in (earlier.usd, latest.usd) if usd is not None]
    return replace(
        latest,
        seconds=earlier.seconds + latest.seconds,
        usd=sum(costs) if costs else None,
        input_tokens=earlier.input_tokens + latest.input_tokens,
        output_tokens=earlier.output_tokens + latest.output_tokens,
    )
