"""What the commands for local runs share: the journal, finding a run, and advancing one."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Self

import click
from rich.console import Console
from sqlalchemy.exc import DBAPIError

from bot.agents.operator import Operator, OperatorError
from bot.cli.common import BadInput
from bot.git.commits import GANTRY
from bot.git.remote import Local
from bot.git.repo import Repo
from bot.git.user import user_identity
from bot.journal.database import SchemaError, connect, migrate
from bot.journal.events import Entry
from bot.journal.state import RunState
from bot.journal.store import Journal, Superseded, UnknownRun
from bot.report.progress import describe
from bot.report.status import status_text
from bot.run.folder import is_owned
from bot.run.host import Host
from bot.run.stops import HandedOver, RunBusy
from bot.settings import Settings, SettingsError

LOCAL = "local:"


@dataclass(frozen=True)
class LocalRuns:
    repo: Repo
    settings: Settings
    journal: Journal

    @classmethod
    def open(cls, repo: Repo) -> Self:
        try:
            settings = Settings.load()
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            migrate(engine := connect(settings.database_url))
        except (SettingsError, SchemaError, OSError) as error:
            raise BadInput(str(error)) from error
        except DBAPIError as error:
            raise BadInput(f"The journal can't be opened: {error.orig}") from error
        return cls(repo, settings, Journal(engine))

    @property
    def name(self) -> str:
        """The repository's path, which is the same from each of its worktrees."""
        common = self.repo.common_dir
        return str(common.parent if common.name == ".git" else common)

    def find(self, run_id: str | None) -> RunState:
        """The named run or this repository's latest, as `interrupted` if its owner has died."""
        run_id = run_id or self.journal.latest(repository=self.name)
        if not run_id:
            raise BadInput(f"{self.name} has no run yet. Start one with: gantry run PLAN")
        # Asked first, since an owner that ends normally writes its last event before it leaves.
        is_alive = run_id.isalnum() and is_owned(self.settings.home, run_id)
        try:
            state = self.journal.state(run_id)
        except UnknownRun:
            raise BadInput(f"There is no run {run_id!r}.") from None
        if state.status == "running" and state.request.subject.startswith(LOCAL) and not is_alive:
            state.status = "interrupted"
        return state

    def find_own(self, run_id: str | None) -> RunState:
        """Like `find`, for commands that change the run."""
        state = self.find(run_id)
        if not state.request.subject.startswith(LOCAL):
            raise BadInput(f"Run {state.id} is the service's. Steer it from its pull request.")
        if state.request.repository != self.name:
            raise BadInput(f"Run {state.id} belongs to {state.request.repository}; pass --repo.")
        return state

    def host(self) -> Host:
        try:
            operator = Operator.load(self.settings.operator_file)
        except OperatorError as error:
            raise BadInput(str(error)) from error
        key_file = self.settings.github_private_key_file
        return Host(
            home=self.settings.home,
            journal=self.journal,
            origin=Local(self.repo),
            operator=operator,
            default_agent=self.settings.agent,
            sandbox=self.settings.sandbox or "none",
            author=user_identity(self.repo) or GANTRY,
            hidden=(key_file,) if key_file else (),
        )


def advance_in_view(run_id: str, host: Host) -> RunState:
    """Advance a run with live progress. Ctrl-C saves the work and leaves the run to be resumed."""
    from bot.run.engine import advance  # Late: `gantry status` has no use for the engine.

    console = Console(highlight=False, soft_wrap=True)

    def show(state: RunState, entry: Entry) -> None:
        if line := describe(state, entry):
            console.print(line)
        spinner.update(", ".join(sorted({stage.name for stage in state.open_stages})) or "git")

    go_on = f"Continue with: gantry resume {run_id}"
    try:
        with _asked_to_leave() as leaving, console.status("starting") as spinner:
            state = advance(run_id, replace(host, on_event=show, leaving=leaving))
    except (RunBusy, Superseded) as error:
        raise BadInput(f"Run {run_id} is being advanced by another process.") from error
    except HandedOver:
        raise click.ClickException(f"Interrupted; the work is saved. {go_on}") from None
    except (DBAPIError, OSError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise click.ClickException(
            f"The run's progress can't be stored ({cause}). {go_on}"
        ) from None
    console.print()
    console.print(status_text(state), soft_wrap=False)
    return state


@contextmanager
def _asked_to_leave() -> Iterator[threading.Event]:
    leaving = threading.Event()
    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                before = signal.signal(number, lambda *_: leaving.set())
                handlers.callback(signal.signal, number, before)
        yield leaving
