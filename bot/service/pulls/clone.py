"""A repository's cached clone, which its runs and its guard share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from bot.agents.operator import Operator
from bot.git.commits import Identity
from bot.git.remote import Remote
from bot.git.repo import Repo
from bot.git.upstream import Access, OnServer
from bot.github.errors import NoAccess
from bot.github.model import Repository
from bot.github.repository import RepositoryClient
from bot.run.signing import operators_key
from bot.run.stops import Halt


def clone_path(home: Path, repository_id: int) -> Path:
    return home / "clones" / f"{repository_id}.git"


def app_author(client: RepositoryClient, operator: Operator) -> Identity:
    """For commits that the service pushes outside a run."""
    return Identity(*client.committer(), signer=operators_key(operator))


@dataclass(frozen=True)
class GitHubOrigin:
    """Asks for the address before each transfer, since a repository can be renamed during a run."""

    client: RepositoryClient
    home: Path

    @property
    def store(self) -> Repo:
        return Repo(clone_path(self.home, self.client.repository_id))

    def tip(self, branch: str) -> str | None:
        with halting_without_access():
            return self.remote(write=False).tip(branch)

    def push(self, source: Repo, commit: str, branch: str, expected: str | None) -> None:
        with halting_without_access():
            self.remote(write=True).push(source, commit, branch, expected)

    def upstream(self, submodules: Sequence[str]) -> OnServer:
        """`submodules` are those that the operator has listed for this repository."""

        @cache
        def connect() -> Remote:
            with halting_without_access():
                return self.remote(write=False)

        return OnServer(self.store, connect, Access(submodules, self.client.submodule_token))

    def remote(self, *, write: bool, repository: Repository | None = None) -> Remote:
        """A caller that has just read the `repository` saves that request."""
        url = (repository or self.client.repository()).clone_url
        return Remote(url, self.store.git_dir, partial(self.client.git_token, write=write))


@contextmanager
def halting_without_access() -> Iterator[None]:
    try:
        yield
    except NoAccess as error:
        advice = "The App was suspended, uninstalled or taken out of it. Restore its access."
        raise Halt("error", f"Gantry lost access to this repository. {advice}") from error
