"""What unattended folds may spend in a day, in a repository and for the operator."""

from bot.journal.state import RunState
from bot.run.stops import Halt
from bot.service.context import Service
from bot.service.pulls.fresh.store import spent_today
from bot.service.pulls.ref import FreshAttempt, RunContext

_BY_OPERATOR = "Only the operator can raise that, with fresh.{} in operator.yml."
_GIVEN_UP = "That has cut this fold short twice, so Gantry won't begin it again by itself."


def why_no_fold(service: Service, repository: int, most: int) -> str | None:
    ceiling = service.operator.fresh.folds_per_day
    if spent_today(service.engine, repository)[0] >= most:
        return f"This repository has had the {most:,} folds that fresh.folds_per_day allows."
    if spent_today(service.engine, None)[0] >= ceiling:
        told = f"This Gantry has made the {ceiling:,} unattended folds that it may make in a day."
        return f"{told} {_BY_OPERATOR.format('folds_per_day')}"
    return None


def why_no_agent(service: Service, repository: int, most: float) -> str | None:
    ceiling = service.operator.fresh.usd_per_day
    if spent_today(service.engine, repository)[1] >= most:
        return f"This repository has spent the ${most:,.2f} that fresh.usd_per_day allows."
    if spent_today(service.engine, None)[1] >= ceiling:
        told = f"This Gantry has spent the ${ceiling:,.2f} that unattended folds may cost in a day."
        return f"{told} {_BY_OPERATOR.format('usd_per_day')}"
    return None


def require_money(service: Service, state: RunState) -> None:
    """Before each agent, so that folds which need none go on."""
    if not (state.is_unattended and (attempt := FreshAttempt.of(state))):
        return
    if why := why_no_agent(service, RunContext.of(state).repository_id, attempt.usd_per_day):
        then = "Gantry tries again after midnight UTC." if may_try_again(state) else _GIVEN_UP
        raise Halt("daily_budget", f"{why} {then}")


def may_try_again(state: RunState) -> bool:
    """A fold begins anew, so one that takes more than a day's dollars would take them every day."""
    attempt = FreshAttempt.of(state)
    return not (attempt and attempt.is_last_try and state.agent_calls)
