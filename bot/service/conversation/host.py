"""What the service lends to a run on a pull request: its remote, its identity and its audience."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bot.git.commits import GANTRY, Identity
from bot.git.remote import Remote
from bot.git.repo import Repo
from bot.github.errors import NoAccess
from bot.github.repository import RepositoryClient
from bot.journal.events import Entry
from bot.journal.state import RunState
from bot.run.control import Refused, request_cancel
from bot.run.host import Host
from bot.run.stops import Cancelled, Halt
from bot.service.context import Service
from bot.service.conversation import memory
from bot.service.conversation.place import Place
from bot.service.conversation.publisher import is_milestone, publish_soon
from bot.service.conversation.refusals import closing_reason, why_not_run
from bot.service.database import is_sqlite

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GitHubOrigin:
    """Asks for the address before each transfer, since a repository can be renamed during a run."""

    client: RepositoryClient
    home: Path

    @property
    def store(self) -> Repo:
        return Repo(self.home / "clones" / f"{self.client.repository_id}.git")

    def tip(self, branch: str) -> str | None:
        with _halting_without_access():
            return self.remote(write=False).tip(branch)

    def push(self, source: Repo, commit: str, branch: str, expected: str | None) -> None:
        with _halting_without_access():
            self.remote(write=True).push(source, commit, branch, expected)

    def remote(self, *, write: bool) -> Remote:
        token = partial(self.client.git_token, write=write)
        return Remote(self.client.repository().clone_url, self.store.git_dir, token)


def host_for(service: Service, state: RunState) -> Host:
    place = memory.current_place(service.engine, Place.of(state))
    client, settings = place.client(service), service.settings
    author = GANTRY
    with suppress(NoAccess):  # The origin will halt the run, where it can be recorded.
        author = Identity(*client.committer())
    return Host(
        home=settings.home,
        journal=service.journal,
        origin=GitHubOrigin(client, settings.home),
        operator=service.operator,
        default_agent=settings.agent,
        sandbox=service.sandbox,
        shared=True,
        author=author,
        secrets=service.secrets,
        hidden=_private_files(service),
        on_event=partial(_on_event, service, place),
        before_push=partial(_before_push, service, place),
    )


def _private_files(service: Service) -> tuple[Path, ...]:
    """The App's key and a SQLite database can lie outside the home, in a folder that is shown."""
    key_file, database = service.settings.github_private_key_file, service.engine.url.database
    files = [key_file] if key_file else []
    if is_sqlite(service.engine):
        files += [Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")]
    return tuple(files)


def _on_event(service: Service, place: Place, state: RunState, entry: Entry) -> None:
    try:
        if is_milestone(state, entry.event):
            publish_soon(service, place)
    except Exception:
        log.exception("Could not queue a report; the next milestone or the sweep will")


def _before_push(service: Service, place: Place, state: RunState) -> None:
    """Deliveries can be late or lost, so what would forbid a push is read again before each."""
    client = place.client(service)
    with _halting_without_access():
        pull = client.pull_request(place.number)
        if not pull.is_open:
            with suppress(Refused):
                request_cancel(service.journal, state.id, reason=closing_reason(client, pull))
            raise Cancelled
    if pull.base.ref != state.base:
        raise Halt(
            "retargeted",
            f"The pull request's base changed from {state.base} to {pull.base.ref} during the "
            "run. Resuming takes the config from the new base and folds that in.",
        )
    if reason := why_not_run(pull):
        raise Halt("push_refused", reason)


@contextmanager
def _halting_without_access() -> Iterator[None]:
    try:
        yield
    except NoAccess as error:
        advice = "The App was suspended, uninstalled or taken out of it. Restore its access."
        raise Halt("error", f"Gantry lost access to this repository. {advice}") from error
