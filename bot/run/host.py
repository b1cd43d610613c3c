"""What a front end gives the engine, and which config and agent a run uses with it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bot.agents.operator import Operator, OperatorError
from bot.agents.preset import Agent
from bot.config import CONFIG_PATH, Config, ConfigError, parse_config
from bot.git.commits import GANTRY, Identity, read_file
from bot.git.remote import Origin, Unreachable
from bot.git.repo import Repo
from bot.git.upstream import Upstream
from bot.journal.events import JournalEntry
from bot.journal.state import RunState
from bot.journal.store import Journal
from bot.journal.values import Options
from bot.proof.pull_request.model import Clearance


def _no_op(*_: object) -> None:
    pass


@dataclass(frozen=True)
class BaseRules:
    needs_key: bool = False  # It takes only signed commits, and Gantry can make none.
    is_linear: bool = False
    is_stacked: bool = False


def _no_rules(_: RunState) -> BaseRules:
    return BaseRules()


@dataclass(frozen=True)
class Host:
    home: Path
    journal: Journal
    origin: Origin
    operator: Operator
    default_agent: str | None
    sandbox: str

    # True in the service, where another machine may continue the run: logs and saved work go to
    # the database, programs get a cleared environment, and a frozen owner is replaced.
    shared: bool = False
    author: Identity = GANTRY
    secrets: Callable[[], Iterable[str]] = tuple
    hidden: tuple[Path, ...] = ()  # Files that no sandbox may show, wherever they lie.

    # The engine's only link to reports and to GitHub. `host_for` in `bot.service.pulls.runs` sets
    # both, and `bot.cli.local` prints each event.
    on_event: Callable[[RunState, JournalEntry], None] = _no_op  # Must be quick, and never raise.
    before_push: Callable[[RunState], None] = _no_op  # May raise Halt.

    leaving: threading.Event = field(default_factory=threading.Event)  # Set to hand runs over.
    accepted: Callable[[], Iterable[Clearance]] = tuple  # Findings accepted other than by a commit.
    outages: tuple[type[Exception], ...] = (Unreachable,)  # What the origin raises while it's away.
    rules: Callable[[RunState], BaseRules] = _no_rules
    before_agent: Callable[[RunState], None] = _no_op  # May raise Halt.
    # Only a front end that can read checks has this, to clear try branches. It raises GitError.
    delete_branch: Callable[[str], None] | None = None
    upstream: Upstream | None = None  # For LFS content and submodules. By default, the store.


def read_config(store: Repo, base: str, commit: str, options: Options) -> Config:
    """From the base branch, where the work that it judges can't change it."""
    content = read_file(store, commit, CONFIG_PATH)
    config = parse_config(content, options.config)
    if not config.has_gate:
        lack = f"has no {CONFIG_PATH}" if content is None else f"has no gate in {CONFIG_PATH}"
        raise ConfigError(
            f"The branch {base} {lack}. Commit the command that runs the tests there, "
            "as in: gate: make test"
        )
    return config


def choose_agent(host: Host, options: Options, config: Config) -> Agent:
    """A person may name any command. A repository's config may only name a preset."""
    if options.agent:
        return host.operator.agent(options.agent, allow_command=True)
    if config.agent:
        return host.operator.agent(config.agent, allow_command=False)
    if host.default_agent:
        return host.operator.agent(host.default_agent, allow_command=True)
    raise OperatorError("No agent is chosen. Set GANTRY_AGENT to claude, codex or a command.")
