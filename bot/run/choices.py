"""Which config and which agent a run uses."""

from bot.agents.operator import OperatorError
from bot.agents.preset import Agent
from bot.config import CONFIG_PATH, Config, ConfigError, parse_config
from bot.git.commits import read_file
from bot.git.repo import Repo
from bot.journal.values import Options
from bot.run.host import Host


def read_config(store: Repo, base: str, commit: str, options: Options) -> Config:
    """From the base branch, where the work that it judges can't change it."""
    content = read_file(store, commit, CONFIG_PATH)
    config = parse_config(content, options.config)
    if not config.gate:
        lack = f"has no {CONFIG_PATH}" if content is None else f"has no gate in {CONFIG_PATH}"
        raise ConfigError(
            f"The branch {base} {lack}. Commit the command that runs the tests there, "
            "as in: gate: make test"
        )
    return config


def choose_agent(host: Host, options: Options, config: Config) -> Agent:
    """People choose commands. A repository only picks among the operator's."""
    if options.agent:
        return host.operator.agent(options.agent, allow_command=True)
    if config.agent:
        return host.operator.agent(config.agent, allow_command=False)
    if host.default_agent:
        return host.operator.agent(host.default_agent, allow_command=True)
    raise OperatorError("No agent is chosen. Set GANTRY_AGENT to claude, codex or a command.")
