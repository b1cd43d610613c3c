"""What an agent has spent, by the replies that passed the relay."""

import threading
from dataclasses import replace

from bot.agents.model_apis import Reply
from bot.agents.outcome import AgentOutcome
from bot.agents.preset import Agent, Tokens


class Meter:
    """Safe to use from several threads."""

    def __init__(self, agent: Agent, stage: str, budget_usd: float | None) -> None:
        self.has_refused = False
        self._agent, self._stage, self._budget_usd = agent, stage, budget_usd
        self._replies: list[Reply] = []
        self._lock = threading.Lock()

    def admit(self) -> Reply | None:
        """The record for one more reply, or None if the budget is spent.

        So a reply that passes the budget is still delivered, and may be the agent's last.
        """
        if self._budget_usd is not None and (self.usd or 0) >= self._budget_usd:
            self.has_refused = True
            return None
        with self._lock:
            self._replies.append(Reply())
            return self._replies[-1]

    def corrected(self, outcome: AgentOutcome) -> AgentOutcome:
        """The program's own account, raised to what was counted.

        Where both agree on the tokens, the program's cost stands: it knows more prices.
        """
        tokens, usd = self.tokens, outcome.usd
        has_more = tokens.input > outcome.input_tokens or tokens.output > outcome.output_tokens
        if (has_more or self.has_refused or usd is None) and self.usd is not None:
            usd = max(usd or 0, self.usd)
        if self.has_refused:
            message = f"The agent was stopped at its budget of ${self._budget_usd:.2f}."
            outcome = replace(outcome, ending="failed", message=message)
        return replace(
            outcome,
            usd=usd,
            input_tokens=max(outcome.input_tokens, tokens.input),
            output_tokens=max(outcome.output_tokens, tokens.output),
        )

    @property
    def tokens(self) -> Tokens:
        return Tokens(*map(sum, zip(*(reply.tokens for reply in self._counted()), strict=True)))

    @property
    def usd(self) -> float | None:
        """None unless some reply has a price."""
        costs = [
            price.of(reply.tokens)
            for reply in self._counted()
            if (price := self._agent.price_for(self._stage, reply.model))
        ]
        return sum(costs) if costs else None

    def _counted(self) -> list[Reply]:
        with self._lock:
            return [reply for reply in self._replies if any(reply.tokens)]
