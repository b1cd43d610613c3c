"""What a run may still spend."""

from dataclasses import dataclass
from typing import Self

from bot.agents.operator import Ceiling
from bot.config import Budget
from bot.journal.state import RunState
from bot.run.stops import Halt


@dataclass(frozen=True)
class Limit:
    key: str
    amount: float
    spent: float
    is_ceiling: bool

    @property
    def left(self) -> float:
        return self.amount - self.spent

    def halt(self) -> Halt:
        amount = f"${self.amount:.2f}" if self.key == "usd" else f"{self.amount:g} {self.key}"
        if self.is_ceiling:
            fix = f"Only the operator can raise it, with budget.{self.key} in operator.yml."
            return Halt("budget", f"The run has reached the operator's ceiling of {amount}. {fix}")
        return Halt("budget", f"The run has used its {amount}. Raise budget.{self.key} to go on.")


@dataclass(frozen=True)
class Allowance:
    usd: Limit | None
    minutes: Limit | None
    attempts: Limit | None

    @classmethod
    def of(cls, state: RunState, budget: Budget, ceiling: Ceiling) -> Self:
        return cls(
            _stricter_limit("usd", budget.usd, ceiling.usd, state.usage.usd or 0),
            _stricter_limit("minutes", budget.minutes, ceiling.minutes, state.seconds / 60),
            _stricter_limit("attempts", budget.attempts, ceiling.attempts, state.agent_calls),
        )

    def require(self, *, for_agent: bool) -> None:
        """A gate costs no money, so work that is paid for still gets tested and committed."""
        for limit in (self.minutes, self.usd, self.attempts) if for_agent else (self.minutes,):
            if limit and limit.left <= 0:
                raise limit.halt()


def _stricter_limit(
    key: str, budget: float | None, ceiling: float | None, spent: float
) -> Limit | None:
    if ceiling is not None and (budget is None or ceiling <= budget):
        return Limit(key, ceiling, spent, is_ceiling=True)
    return None if budget is None else Limit(key, budget, spent, is_ceiling=False)
