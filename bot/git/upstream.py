"""Where a repository's LFS content and submodules come from, and which of them it may have."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

from bot.git.commits import resolve
from bot.git.gitmodules import Address, Submodule, absolute_url, parse_address, read_submodules
from bot.git.lfs import Storage
from bot.git.remote import FETCH_LOCK, Remote, Unreachable
from bot.git.repo import GitError, Repo
from bot.git.user import run_users_git, user_setting

_NO_ADDRESS = "Its address in .gitmodules is missing, or is not that of a server."
_NOT_LISTED = "Its host is not listed under `submodules` in operator.yml."
_PRIVATE = "It is private or gone. If it is private, list it under `submodules` in operator.yml."
_NO_ACCESS = "Its repository can't be read. Is the App installed there?"
_NO_COMMIT = "Its repository lacks the commit. Push that there."
_NO_ANSWER = "Its server did not answer."
_NOT_CLONED = "Your clone lacks its commit. Run `git submodule update --init --recursive` first."


class Unavailable(Exception):
    """A submodule can't be had. The message says why, and quotes nothing."""


class Upstream(Protocol):
    @property
    def store(self) -> Repo: ...

    @property
    def server(self) -> str | None:
        """The address that new LFS content is sent to. None where it stays on this machine."""

    def fetch_commit(self, commit: str) -> None:
        """Make sure that the store has it, or raise Unavailable."""

    def fetch_lfs(self, commit: str) -> None:
        """Bring into the store's storage what can be had of the commit's LFS content."""

    def submodule(self, module: Submodule) -> "Upstream":
        """One whose store has the submodule's commit. Raises Unavailable."""


@dataclass(frozen=True)
class Access:
    """What the operator lets one repository read, besides its server's public repositories."""

    allowed: Sequence[str] = ()
    token: Callable[[str], str] = lambda _: ""  # For `owner/name` alone; empty if there is none.


@dataclass(frozen=True)
class OnServer:
    """`connect` is called only when something must be fetched, since it may cost a request."""

    store: Repo
    connect: Callable[[], Remote]
    access: Access = Access()
    top: Remote | None = None  # For a submodule: the repository that the run works on.
    if_denied: str = _NO_ACCESS

    @property
    def server(self) -> str:
        return self.connect().url

    def fetch_commit(self, commit: str) -> None:
        if (lock := self.store.git_dir / FETCH_LOCK).exists():
            lock.touch()  # `compact` goes by its age.
            with suppress(GitError):  # A fetch that was killed may have left half a repository.
                if self.store.text("for-each-ref", "--count=1", f"--contains={commit}"):
                    return
        remote = self.connect()
        try:
            if not remote.fetch_if_allowed(commit):
                raise Unavailable(_NO_COMMIT)
        except Unreachable:
            if self._is_at_home(remote):
                raise  # The run can't go on without that server anyway, so it waits.
            raise Unavailable(_NO_ANSWER) from None
        except GitError:
            raise Unavailable(self.if_denied) from None

    def fetch_lfs(self, commit: str) -> None:
        remote = self.connect()
        try:
            remote.fetch_lfs(commit)
        except GitError:
            if self._is_at_home(remote):
                raise

    def submodule(self, module: Submodule) -> "OnServer":
        own = self.connect()
        top = self.top or own
        address, home = parse_address(absolute_url(module.url, own.url)), parse_address(top.url)
        if not address or not home:
            raise Unavailable(_NO_ADDRESS)
        url, token = self._permit(address, home, top)
        # What a token fetched lies apart, so it is out of reach once it is no longer listed.
        cache = top.cache / "modules" / _digest(f"{url} {token is not None}")
        remote = Remote(url, cache, token or str)
        found = OnServer(
            remote.store, lambda: remote, self.access, top, _NO_ACCESS if token else _PRIVATE
        )
        found.fetch_commit(module.commit)
        return found

    def _permit(
        self, address: Address, home: Address, top: Remote
    ) -> tuple[str, Callable[[], str] | None]:
        """A token only ever goes to the run's own server, at an address that is made here."""
        patterns, name = self.access.allowed, address.name.lower()
        is_at_home = address.host.removeprefix("ssh.").removeprefix("www.") == home.host
        if not is_at_home or address.port not in ("", home.port) or name.count("/") != 1:
            if not any(map(address.matches, patterns)):
                raise Unavailable(_NOT_LISTED)
            return address.url, None
        url = home._replace(path=f"{address.name}.git").url
        if name == home.name.lower():
            return url, top.token
        if any(fnmatchcase(name, pattern.lower()) for pattern in patterns):
            return url, lambda: self.access.token(address.name)
        return url, None

    def _is_at_home(self, remote: Remote) -> bool:
        return not self.top or remote.url.split("/")[:3] == self.top.url.split("/")[:3]


@dataclass(frozen=True)
class OnDisk:
    """A person's repository. What it lacks is fetched by their own git, with their credentials."""

    store: Repo
    caches: Path | None = None  # For submodules that they haven't cloned. Without it, none is.
    base: Callable[[], str] | None = None  # Only this commit's addresses are used, if it is given.
    url: str | None = None  # Where the store is one of those caches.

    @property
    def server(self) -> None:
        return None

    def fetch_commit(self, commit: str) -> None:
        if self.url and not (self.store.git_dir / "HEAD").exists():
            self.store.git_dir.mkdir(parents=True, exist_ok=True)
            algorithm = "sha1" if len(commit) == 40 else "sha256"
            self.store.run("init", "--quiet", "--template=", f"--object-format={algorithm}")
        if self.url and not resolve(self.store, commit):
            self._ask_users_git("fetch", "--quiet", "--", self.url, f"{commit}:refs/kept/{commit}")
        if not resolve(self.store, commit):
            raise Unavailable(_NOT_CLONED)

    def fetch_lfs(self, commit: str) -> None:
        if self.url or user_setting(self.store, "remote.origin.url"):
            storage = f"lfs.storage={Storage.of(self.store).folder}"
            self._ask_users_git("-c", storage, "lfs", "fetch", self.url or "origin", commit)

    def submodule(self, module: Submodule) -> "OnDisk":
        for store in self._clones_of(module):
            with suppress(GitError):
                if resolve(store, module.commit):
                    return OnDisk(store, self.caches)
        if not self.caches or not (url := self._trusted_url(module)):
            raise Unavailable(_NOT_CLONED)
        found = replace(self, store=Repo(self.caches / _digest(url)), base=None, url=url)
        found.fetch_commit(module.commit)
        return found

    def _clones_of(self, module: Submodule) -> list[Repo]:
        store, clones = self.store, []
        if store.work_tree and (store.work_tree / module.path / ".git").exists():
            with suppress(GitError):
                clones.append(Repo.discover(store.work_tree / module.path))
        if module.name and {"", ".."}.isdisjoint(module.name.split("/")):
            folders = (top / "modules" / module.name for top in (store.git_dir, store.common_dir))
            clones += [Repo(folder, folder) for folder in folders if (folder / "HEAD").exists()]
        return clones

    def _trusted_url(self, module: Submodule) -> str | None:
        trusted = read_submodules(self.store, self.base()) if self.base else [module]
        if not module.url or module.url not in {one.url for one in trusted}:
            return None
        own = self.url or user_setting(self.store, "remote.origin.url") or str(self.store.location)
        return absolute_url(module.url, own)

    def _ask_users_git(self, *args: str) -> None:
        # As for `git submodule update`, a local path needs `protocol.file.allow=always`.
        variables = {"GIT_PROTOCOL_FROM_USER": "0", "GIT_TERMINAL_PROMPT": "0"}
        with suppress(GitError):  # The caller looks at what has arrived.
            run_users_git(self.store, *args, env=variables)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
