"""Whether this machine can run agents and gates."""

from bot.agents.operator import Operator, SetupError
from bot.agents.sandbox import Sandbox, SandboxError, open_sandbox
from bot.agents.smoke_test import try_agent
from bot.service.health.confinement import check_keys, check_network
from bot.service.health.diagnosis import Diagnosis
from bot.settings import Settings


def check_machine(settings: Settings, operator: Operator) -> list[Diagnosis]:
    """What a worker reports. It doesn't call the model."""
    diagnosis, sandbox = check_sandbox(settings, operator)
    if diagnosis.verdict == "FAIL":  # Then the agent has nowhere to be tried.
        return [diagnosis]
    agent = check_agent(settings.agent, operator, sandbox)
    keys = check_keys(settings.agent, operator, sandbox)
    return [diagnosis, agent, *keys, *check_network(operator, sandbox)]


def check_sandbox(settings: Settings, operator: Operator) -> tuple[Diagnosis, Sandbox | None]:
    """With the sandbox, if it is on and works."""
    key_file = settings.github_private_key_file
    try:
        sandbox = open_sandbox(
            settings.sandbox or "bwrap", operator, hidden=[key_file] if key_file else []
        )
    except SandboxError as error:
        return Diagnosis("FAIL", "sandbox", error.cause, error.fix), None
    if not sandbox:
        off = "It is off, so a pull request's code can read all that Gantry can."
        return Diagnosis("note", "sandbox", off, "Set GANTRY_SANDBOX=bwrap."), None
    return Diagnosis("ok", "sandbox", "bubblewrap starts"), sandbox


def check_agent(
    choice: str | None, operator: Operator, sandbox: Sandbox | None, call_model: bool = False
) -> Diagnosis:
    if not choice:
        fix = f"Set GANTRY_AGENT to {', '.join(operator.agents)} or a shell command."
        return Diagnosis(
            "note", "agent", "None is chosen. Only the merge proof works without one.", fix
        )
    try:
        agent = operator.agent(choice, allow_command=True)
        finding = try_agent(agent, operator, sandbox, call_model=call_model)
    except SetupError as error:
        return Diagnosis("FAIL", "agent", error.cause, error.fix)
    if operator.budget.usd and not agent.reports_cost:
        fix = "Give the agent `prices` in operator.yml, or limit minutes and attempts."
        return Diagnosis(
            "note", "agent", f"{finding}; it reports no cost, so budget.usd can't stop it", fix
        )
    return Diagnosis("ok", "agent", finding)
