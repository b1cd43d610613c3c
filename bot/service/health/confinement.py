"""Whether stages have a limit on their network, and which agents hold their own key."""

from collections.abc import Iterator

from bot.agents import environment
from bot.agents.custody import why_not_relayed
from bot.agents.network import open_limit
from bot.agents.operator import Operator
from bot.agents.preset import Agent
from bot.agents.sandbox import Sandbox, SandboxError
from bot.service.health.diagnosis import Diagnosis

_KEY_FIX = "Give that key a spending limit, or see docs/security.md for how to have it relayed."
_NETWORK_FIX = (
    "Name all that stages may reach in operator.yml, as in `network: {allow: [pip, npm]}`; "
    "see docs/security.md."
)


def check_network(operator: Operator, sandbox: Sandbox | None) -> Iterator[Diagnosis]:
    """A pattern of `repositories` is tried as if it were a name, and so matches itself."""
    said = set()
    for repository in ("", *operator.repositories):
        try:
            limit = open_limit(operator, repository, sandbox)
        except SandboxError as error:
            yield Diagnosis("FAIL", "network", error.cause, error.fix)
            return
        if limit and limit.hosts not in said:
            said.add(limit.hosts)
            hosts = ", ".join(limit.hosts) or "no host"
            who = f"Stages of {repository}" if repository else "Stages"
            yield Diagnosis("ok", "network", f"{who} reach the relay and {hosts}")
    if sandbox and operator.allowed_for("") is None:
        who = "Other stages" if said else "Setup and agents"
        yield Diagnosis("note", "network", f"{who} reach all that this machine can.", _NETWORK_FIX)


def check_keys(
    choice: str | None, operator: Operator, sandbox: Sandbox | None
) -> Iterator[Diagnosis]:
    """For each agent that has a key: the chosen one, and those that a repository may pick."""
    names = dict.fromkeys(filter(None, [(choice or "").strip(), *operator.agents]))
    relayed = []
    for agent in (operator.agent(name, allow_command=True) for name in names):
        reasons = _reasons(agent, operator)
        for reason, repository in reasons.items():
            if reason:
                who = "The agent" if agent.name == "command" else agent.name
                where = f" in {repository}" if repository else ""
                yield Diagnosis("note", "key", f"{who} holds its key{where}: {reason}.", _KEY_FIX)
        if None in reasons:
            relayed.append(agent.name)
    if relayed and sandbox:
        yield Diagnosis("ok", "key", f"The relay holds it for {', '.join(relayed)}")
    elif relayed:
        finding = "Without the sandbox, an agent can read it from Gantry's own process."
        yield Diagnosis("note", "key", finding, "Use the sandbox.")


def _reasons(agent: Agent, operator: Operator) -> dict[str | None, str]:
    """Each reason why it holds a key, or None where the relay does, and the first such place."""
    reasons: dict[str | None, str] = {}
    for repository in ("", *operator.repositories):
        granted = operator.variables_for(repository)
        variables = environment.of_agent(operator, agent, granted, "plan", "")
        if environment.cloud_of(agent, variables) or any(map(variables.get, operator.key_names)):
            reasons.setdefault(why_not_relayed(agent, variables), repository)
    return reasons
