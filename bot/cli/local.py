"""Runs on a local repository: find, start and steer them, with live progress."""

import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

import click
from rich.console import Console
from sqlalchemy.exc import DBAPIError

from bot.agents.operator import Operator, OperatorError
from bot.cli.branches import base_tip, require_local, require_usable_branch
from bot.cli.common import BadInput
from bot.cli.full_disk import why_full
from bot.cli.journal import LOCAL, open_journal, read_run
from bot.cli.plan import load_plan, show_notes
from bot.config import ConfigError, parse_config
from bot.git.branches import current_branch
from bot.git.commits import GANTRY
from bot.git.remote import Local
from bot.git.repo import Repo
from bot.git.user import user_identity
from bot.journal.events import JournalEntry
from bot.journal.state import RunState
from bot.journal.store import Journal, SubjectBusy, Superseded
from bot.journal.values import Options, RunRequest
from bot.report.run.progress import describe
from bot.report.run.status import status_text
from bot.run.control import Refused, request_cancel, request_resume, request_skip
from bot.run.host import Host, choose_agent, read_config
from bot.run.stops import HandedOver, RunBusy
from bot.settings import Settings


@dataclass(frozen=True)
class LocalRuns:
    repo: Repo
    settings: Settings
    journal: Journal

    @classmethod
    def open(cls, repo: Repo) -> Self:
        return cls(repo, *open_journal())

    @property
    def name(self) -> str:
        """The repository's path, which is the same from each of its worktrees."""
        return str(self.repo.location)

    def find(self, run_id: str | None) -> RunState:
        """The named run or this repository's latest, as `interrupted` if its owner has died."""
        run_id = run_id or self.journal.latest(repository=self.name)
        if not run_id:
            raise BadInput(f"{self.name} has no run yet. Start one with: gantry run PLAN")
        return read_run(self.settings, self.journal, run_id)

    def find_own(self, run_id: str | None) -> RunState:
        """Like `find`, for commands that change the run."""
        state = self.find(run_id)
        if not state.request.subject.startswith(LOCAL):
            raise BadInput(f"Run {state.id} is the service's. Steer it from its pull request.")
        if state.request.repository != self.name:
            raise BadInput(f"Run {state.id} belongs to {state.request.repository}; pass --repo.")
        return state

    def host(self) -> Host:
        with _as_bad_input(OperatorError):
            operator = Operator.load(self.settings.operator_file)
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

    def start_plan(self, plan: str, **choices: Any) -> NoReturn:
        """`plan` is a file, `-` or a goal in words."""
        name, found = load_plan(plan, self.repo.work_tree)
        show_notes(found)
        self.start(
            name, chunks=found.chunks, goal=found.goal, background=found.background, **choices
        )

    def start_on(self, branch: str, **choices: Any) -> NoReturn:
        """For work that needs the branch to be there."""
        if not Local(self.repo).tip(branch):
            require_local(self.repo, branch)
            raise BadInput(f"There is no branch {branch!r}.")
        self.start(branch, branch=branch, **choices)

    def start(
        self, name: str, *, base: str | None, branch: str | None, options: Options, **work: Any
    ) -> NoReturn:
        """Without a `branch`, the new one is called after `name`."""
        repo, host = self.repo, self.host()
        base = base or current_branch(repo)
        if not base:
            raise BadInput("No branch is checked out, so name the base with --base.")
        main = base_tip(repo, base)
        branch = branch or "gantry/" + ("-".join(re.findall(r"\w+", name.lower()))[:40] or "plan")
        require_usable_branch(repo, base, branch)
        with _as_bad_input(ConfigError, OperatorError):
            config = read_config(repo, base, main, options)
            if work.get("driver") != "fold":
                choose_agent(host, options, config)
        subject = f"{LOCAL}{self.name}:{branch}"
        request = RunRequest(
            repository=self.name, subject=subject, base=base, branch=branch, options=options, **work
        )
        try:
            run_id = self.journal.create(request)
        except SubjectBusy:
            other = self.journal.latest(subject=subject)
            advice = (
                f"Continue it with `gantry resume {other}`, or end it with `gantry cancel {other}`."
            )
            raise BadInput(f"A run of {branch} is unfinished. {advice}") from None
        click.echo(f"Run {run_id}")
        _exit(advance_in_view(run_id, host))

    def resume(
        self, run_id: str | None, *, hint: str, base: str | None, options: Options
    ) -> NoReturn:
        with _as_bad_input(ConfigError):
            parse_config(None, options.config)
        state = self._find_idle(run_id)
        if base:
            base_tip(self.repo, base)
            require_usable_branch(self.repo, base, state.request.branch)
        if state.status != "done":
            with _as_bad_input(Refused):
                request_resume(self.journal, state.id, hint=hint, options=options, base=base)
        _exit(advance_in_view(state.id, self.host()))

    def skip(self, run_id: str | None, hint: str) -> NoReturn:
        state = self._find_idle(run_id)
        with _as_bad_input(Refused):
            request_skip(self.journal, state.id, hint=hint)
        _exit(advance_in_view(state.id, self.host()))

    def cancel(self, run_id: str | None) -> None:
        state = self.find_own(run_id)
        with _as_bad_input(Refused):
            request_cancel(self.journal, state.id)
        if state.status == "running":
            click.echo(f"Run {state.id} is stopping.")
        else:
            advance_in_view(state.id, self.host())

    def _find_idle(self, run_id: str | None) -> RunState:
        state = self.find_own(run_id)
        if state.status == "running":
            raise BadInput(f"Run {state.id} is being advanced by another process.")
        return state


def advance_in_view(run_id: str, host: Host) -> RunState:
    """Advance a run with live progress. Ctrl-C saves the work and leaves the run to be resumed."""
    from bot.run.engine import advance  # Late: `gantry status` has no use for the engine.

    console = Console(highlight=False, soft_wrap=True)

    def show(state: RunState, entry: JournalEntry) -> None:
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
        if full := why_full(error):
            raise click.ClickException(f"{full} Free some space. {go_on}") from None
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


@contextmanager
def _as_bad_input(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        raise BadInput(str(error)) from error


def _exit(state: RunState) -> NoReturn:
    is_open = state.unresolved or (state.audit and state.audit.others_block)
    is_unsound = state.trial and not state.trial.is_sound
    sys.exit(0 if state.status == "done" and not (is_open or is_unsound) else 1)
