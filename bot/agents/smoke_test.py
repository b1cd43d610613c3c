"""Try an agent in an empty folder, in the way that the service would start it."""

import re
import shlex
import tempfile
from pathlib import Path

from bot.agents.operator import Operator, Outage, SetupError
from bot.agents.outcome import AgentOutcome
from bot.agents.preset import Agent
from bot.agents.runner import Runner
from bot.agents.sandbox import Sandbox

_SECONDS = 120
_MOST_USD = 0.5
# A command's first word, where that is surely a program and not a path inside some repository.
_FIRST_WORD = re.compile(r"\s*(/[\w./+-]+|\w[\w.+-]*)(?:\s|$)")


def try_agent(
    agent: Agent, operator: Operator, sandbox: Sandbox | None, *, call_model: bool
) -> str:
    """Say what was seen to work, or raise SetupError. Only `call_model` costs anything."""
    no_retries = operator.model_copy(update={"outage": Outage(give_up_minutes=0)})
    probe = agent.model_copy(
        update={"command": _probe_command(agent), "arguments": "", "output": ()}
    )
    probed = _start(probe, no_retries, sandbox)
    if probed.ending == "bad_key":
        raise SetupError(probed.message, "Set it in the environment that Gantry starts in.")
    last_line = probed.tail.partition("gantry: The ")[0].strip().rpartition("\n")[2]
    if probed.ending != "ok":
        raise SetupError(
            f"{agent.name} does not start: {last_line or probed.message}",
            f"Choose one of {', '.join(operator.agents)} or a command that works, and install "
            "what it needs under /usr or in a folder listed under `toolchains` in operator.yml.",
        )
    if not call_model:
        return f"{agent.name}: {last_line or 'its syntax is fine'}; the model was not called"
    if (called := _start(agent, no_retries, sandbox)).ending != "ok":
        raise SetupError(called.message, "Check the key, the model's name and the network.")
    return f"{agent.name}: {last_line or 'its syntax is fine'}; the model answered"


def _probe_command(agent: Agent) -> str:
    """Shows whether the agent could start, without starting its work."""
    syntax = f"/bin/sh -n -c {shlex.quote(agent.command)}"
    if agent.program:
        return f"{syntax} && {shlex.quote(Path(agent.program).name)} --version"
    if word := _FIRST_WORD.match(agent.command):
        return f"{syntax} && {{ command -v {word[1]} || ! echo '{word[1]} was not found'; }}"
    return syntax


def _start(agent: Agent, operator: Operator, sandbox: Sandbox | None) -> AgentOutcome:
    with tempfile.TemporaryDirectory(prefix="gantry-") as name:
        folder = Path(name)
        (folder / "tree").mkdir()
        runner = Runner(
            worktree=folder / "tree",
            git_dirs=(),
            scratch=folder / "scratch",
            cache=folder / "cache",
            repository="",
            operator=operator,
            sandbox=sandbox,
            clear_environment=True,
        )
        return runner.agent(
            agent,
            stage="plan",
            chunk="",
            prompt="This is a connection test. Reply with the word OK, and do nothing else.",
            log=folder / "log",
            seconds=_SECONDS,
            usd=_MOST_USD,
            stop=lambda: False,
        )
