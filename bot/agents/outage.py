"""Wait out a model provider's rate limit or outage."""

import time
from collections.abc import Callable
from dataclasses import replace

import tenacity

from bot.agents.operator import Outage
from bot.agents.outcome import AgentOutcome

_LONGEST_WAIT_SECONDS = 300


def outlast(
    start: Callable[[AgentOutcome | None], AgentOutcome],
    policy: Outage,
    stop: Callable[[], bool],
    note: Callable[[str], None],
    usd: float | None = None,
) -> AgentOutcome:
    """Start an agent until its model is available, or `usd` is spent.

    Each start is given the sum of the others.
    """
    starts: list[AgentOutcome] = []

    def attempt() -> AgentOutcome:
        if stop():
            starts.append(AgentOutcome("stopped", message="The agent was told to stop."))
        else:
            starts.append(start(_total(starts) if starts else None))
        return _total(starts)

    def wait(seconds: float) -> None:
        note(f"{starts[-1].message} Trying again in {seconds:.0f} seconds.")
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not stop():
            time.sleep(min(left, 0.2))

    def waited_enough(state: tenacity.RetryCallState) -> bool:
        is_spent = usd is not None and (_total(starts).usd or 0) >= usd
        return is_spent or state.idle_for >= policy.give_up_minutes * 60

    first = policy.first_wait_seconds
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda outcome: outcome.ending == "unavailable"),
        wait=tenacity.wait_exponential(first, _LONGEST_WAIT_SECONDS)
        + tenacity.wait_random(0, first / 2),
        stop=waited_enough,
        sleep=wait,
        retry_error_callback=lambda _state: _total(starts),
    )(attempt)


def _total(starts: list[AgentOutcome]) -> AgentOutcome:
    """How the last start ended, with what all of them spent."""
    costs = [start.usd for start in starts if start.usd is not None]
    return replace(
        starts[-1],
        seconds=sum(start.seconds for start in starts),
        usd=sum(costs) if costs else None,
        input_tokens=sum(start.input_tokens for start in starts),
        output_tokens=sum(start.output_tokens for start in starts),
    )
