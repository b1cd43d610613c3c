"""Where a run's branches live: a server, reached through a cached clone, or a local repository."""

import base64
import hashlib
import os
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn, Protocol

from tenacity import (
    RetryCallState,
    retry,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from bot.git.commits import is_ancestor, resolve, update_ref
from bot.git.folders import remove
from bot.git.lfs import Pointer, Storage, new_pointers
from bot.git.lfs_transfer import download, upload
from bot.git.repo import STREAMING, GitError, Repo, newline_joined
from bot.locks import locked

FETCH_LOCK = "gantry.lock"  # In the cache. Fetches and clean-ups take turns.
_TRANSFER_SECONDS = 1800
_FETCHED = "refs/gantry/fetched"
_FETCH_LOCKS = ("config.lock", "HEAD.lock", f"{_FETCHED}/*.lock")
_OBJECTS_PER_UPLOAD = 1000  # They go on a command line.
_ABANDONED_SECONDS = 2  # Git holds a ref's lock for milliseconds, and waits 0.1 s for one.

Refusal = Literal[
    "moved", "protected", "secret", "signatures", "linear_history", "workflows", "refused"
]

# Git's output also names the host, the repository and the branch. None of those can hold a space,
# so every pattern has one: a repository `certificates` or a branch `GH006` matches nothing.
# The first match wins. Specific causes come first, since their messages match the general ones too.
_REFUSALS: dict[Refusal, str] = {
    "secret": r"Push cannot contain secrets|GITHUB PUSH PROTECTION|GH009: Secrets",
    "workflows": r"without `workflows?` (permission|scope)",
    "signatures": r"verified signatures|must be signed|from unverified commit",
    "linear_history": r"must not contain merge commits|linear history",
    "protected": r"error: GH0(06|13): |protected branch (update|hook)",
    "moved": r"\] \((stale info|fetch first|non-fast-forward|failed to update ref)|cannot lock ref",
    "refused": r"\[remote rejected\]",
}
_WORKFLOW_TIMEOUT = r"Unable to determine if workflow can be created"
_SERVER_ERROR = rf"error in commit_refs|Internal Server Error|\] \(failure\)|{_WORKFLOW_TIMEOUT}"
_BAD_CERTIFICATE = r" certificate(?![\w.-])"  # Each build of curl has its own sentences.
_PERMANENT_FAILURE = rf"(returned error:|HTTP) 4(03|13)|{_BAD_CERTIFICATE}"
_DENIED = r"could not read Username|Authentication failed for|' not found|returned error: 40[134]"


class Unreachable(GitError):
    """The server gave no usable answer. Trying again later may work."""


class PushRefused(GitError):
    def __init__(self, cause: Refusal, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class Origin(Protocol):
    @property
    def store(self) -> Repo:
        """Holds the objects of every tip that was asked for, and saved work."""

    def tip(self, branch: str) -> str | None:
        """Where the branch stands now; None if there is no such branch."""

    def push(self, source: Repo, commit: str, branch: str, expected: str | None) -> None:
        """Move the branch forward from `expected`, or raise PushRefused."""


def _give_up(state: RetryCallState) -> NoReturn:
    """A 403 is retried, since a new token may be refused at first. If it lasts, it is final."""
    output = str(state.outcome and state.outcome.exception())
    if re.search(_WORKFLOW_TIMEOUT, output):  # With the permission, GitHub needn't look.
        raise PushRefused("workflows", output)
    raise GitError(output) if re.search(_PERMANENT_FAILURE, output) else Unreachable(output)


_with_retries = retry(
    retry=retry_if_exception_type(Unreachable),
    stop=stop_after_attempt(6),
    wait=wait_exponential(0.25),
    retry_error_callback=_give_up,
)


@dataclass(frozen=True)
class Remote:
    """A server's repository. `token` is asked before every transfer, so it can be renewed.

    With an empty token, the transfer is anonymous.
    """

    url: str
    cache: Path
    token: Callable[[], str]

    @property
    def store(self) -> Repo:
        return Repo(self.cache)

    def tip(self, branch: str) -> str | None:
        return self.fetch(f"refs/heads/{branch}")

    @_with_retries
    def fetch(self, ref: str) -> str | None:
        """Bring a full ref name or a commit id into the cache; None if the server lacks it."""
        return self._fetch(ref)

    @_with_retries
    def fetch_if_allowed(self, ref: str) -> str | None:
        """Like `fetch`, for a repository that may be private or gone: that raises GitError."""
        try:
            return self._fetch(ref)
        except Unreachable as error:
            # A new token may be refused at first, so only a refusal without one is final at once.
            is_final = "not found" in str(error) or not self.token()
            if is_final and re.search(_DENIED, str(error)):
                raise GitError(str(error)) from None
            raise

    @_with_retries
    def fetch_lfs(self, commit: str) -> None:
        """Bring a fetched commit's LFS content into the cache, as far as the server has it."""
        done = download(self.store, self.url, self.token(), commit)
        if done.may_work_later:
            raise Unreachable(done.output)

    def _fetch(self, ref: str) -> str | None:
        # Named by a digest, so that a branch `a/b` can follow a deleted branch `a`.
        local = f"{_FETCHED}/{hashlib.sha256(os.fsencode(ref)).hexdigest()}"
        self.cache.mkdir(parents=True, exist_ok=True)
        with locked(self.cache / FETCH_LOCK):
            for pattern in _FETCH_LOCKS:  # Under our lock, only a killed fetch has left these.
                for stale in self.cache.glob(pattern):
                    stale.unlink()
            # As GitHub has it, whatever this git's default is.
            self.store.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
            fetch = ("fetch", "--no-write-fetch-head", "--no-recurse-submodules")
            status, output = self._transfer(self.store, *fetch, "--", self.url, f"+{ref}:{local}")
            if status == 0:
                with suppress(FileNotFoundError):  # Someone's `git gc` may have packed it.
                    os.utime(self.cache / local)  # `compact` goes by its age.
                return resolve(self.store, local)
        if re.search("couldn't find remote ref|not our ref|unadvertised object", output):
            return None
        raise Unreachable(output)

    @_with_retries
    def push(self, source: Repo, commit: str, branch: str, expected: str | None) -> None:
        _require_fast_forward(source, expected, commit)
        self._upload_lfs(source, commit)
        # Only ever a fast-forward: the lease keeps a deleted or rewound branch from coming back.
        ref = f"refs/heads/{branch}"
        push = ("push", "--porcelain", f"--force-with-lease={ref}:{expected or ''}")
        status, output = self._transfer(source, *push, "--", self.url, f"{commit}:{ref}")
        if status == 0:
            return
        if re.search(_SERVER_ERROR, output):
            raise Unreachable(output)
        for cause, pattern in _REFUSALS.items():
            if re.search(pattern, output, re.IGNORECASE):
                raise PushRefused(cause, output)
        raise Unreachable(output)

    def _upload_lfs(self, source: Repo, commit: str) -> None:
        """Before the branch moves, so that no clone ever meets a pointer without its content."""
        storage, pointers = _unpublished_lfs(source, self.store, commit, f"--glob={_FETCHED}/*")
        oids = sorted(pointer.oid for pointer in pointers)
        for start in range(0, len(oids), _OBJECTS_PER_UPLOAD):
            batch = oids[start : start + _OBJECTS_PER_UPLOAD]
            done = upload(source, storage, self.url, self.token(), batch)
            if done.may_work_later:
                raise Unreachable(done.output)
            if done.failed:
                raise PushRefused("refused", f"Git LFS could not upload: {done.output}")

    def _transfer(self, repo: Repo, *args: str) -> tuple[int, str]:
        # In the environment, the token stays out of URLs, error messages and the process list.
        basic = base64.b64encode(f"x-access-token:{(token := self.token())}".encode()).decode()
        header = {f"http.{self.url}.extraHeader": f"Authorization: Basic {basic}"} if token else {}
        authorised = repo.with_config(header | STREAMING).with_env(
            GIT_ALLOW_PROTOCOL="https:http",
            GIT_HTTP_LOW_SPEED_LIMIT="1",
            GIT_HTTP_LOW_SPEED_TIME="120",
        )
        done = authorised.run(*args, ok=(0, 1, 128), timeout=_TRANSFER_SECONDS)
        return done.returncode, (done.stderr + done.stdout).decode(errors="replace").strip()


@dataclass(frozen=True)
class Local:
    """A repository on this machine. It gains objects and one branch; its checkout is left alone."""

    store: Repo

    def tip(self, branch: str) -> str | None:
        return resolve(self.store, f"refs/heads/{branch}") or resolve(
            self.store, f"refs/remotes/{branch}"
        )

    def push(self, source: Repo, commit: str, branch: str, expected: str | None) -> None:
        _require_fast_forward(source, expected, commit)
        if self.is_checked_out(branch):
            advice = "Moving it would disturb that checkout, so switch to another branch first."
            raise PushRefused("refused", f"{branch} is checked out. {advice}")
        storage, pointers = _unpublished_lfs(source, self.store, commit, "--branches", "--remotes")
        if pointers:
            Storage.of(self.store).take(pointers, storage)
        copy_objects(source, self.store, commit, expected)
        _clear_abandoned_lock(self.store.common_dir / f"refs/heads/{branch}.lock", commit)
        try:
            update_ref(self.store, f"refs/heads/{branch}", commit, expected or "")
        except GitError as error:
            moved = self.tip(branch) != expected
            raise PushRefused("moved" if moved else "refused", str(error)) from error

    def is_checked_out(self, branch: str) -> bool:
        listing = self.store.run("worktree", "list", "--porcelain", "-z").stdout
        return os.fsencode(f"branch refs/heads/{branch}") in listing.split(b"\0")


def compact(cache: Path, cutoff: float, *, is_lent: bool) -> None:
    """Pack a Remote's cache, and drop what nobody fetched since `cutoff`. Hold its lock."""
    store = Repo(cache)
    if is_lent:  # A worktree may borrow objects that no ref here names.
        store.run("repack", "-qdn", "--cruft")
        return
    for ref in cache.glob(f"{_FETCHED}/*"):
        if ref.stat().st_mtime < cutoff:
            ref.unlink()
    for file in cache.glob("lfs/objects/*/*/*"):
        if file.stat().st_ctime < cutoff:  # A run that takes it links it, which sets this time.
            file.unlink()
    for lock in list(cache.glob(f"modules/*/{FETCH_LOCK}")):
        if lock.stat().st_mtime < cutoff:
            remove(spent := cache / "spent")
            remove(lock.parent.rename(spent))
    store.run("repack", "-qdn", "--cruft", f"--cruft-expiration=@{cutoff:.0f}")
    store.run("prune", f"--expire=@{cutoff:.0f}")


def copy_objects(source: Repo, target: Repo, commit: str, known: str | None) -> None:
    """Give `target` the objects of `commit` that `source` holds itself and doesn't borrow."""
    # The walk must stop at the target's branches: a partial clone lacks the files behind them.
    tips = target.text("rev-parse", "--branches", "--remotes").split()
    wanted = newline_joined([commit, *(f"^{tip}" for tip in (known, *tips) if tip)])
    pack = ("pack-objects", "--revs", "--local", "--stdout", "--quiet", "--window=0")
    with tempfile.TemporaryFile(dir=source.git_dir) as file:
        source.with_config(STREAMING).run(*pack, stdin=wanted, stdout=file)
        file.seek(0)
        target.with_config(STREAMING).run("unpack-objects", "-q", stdin=file)


def _unpublished_lfs(
    source: Repo, store: Repo, commit: str, *published: str
) -> tuple[Storage, set[Pointer]]:
    """The pointers that a push would bring, and where their content is. `published` picks refs."""
    storage = Storage(source.git_dir / "lfs")
    if source.git_dir == store.git_dir or not storage.folder.exists():
        return storage, set()
    pointers = new_pointers(source, commit, store.text("rev-parse", *published).split())
    # One that is in no storage here came from history, where it had no content either.
    return storage, pointers - storage.lacking(pointers)


def _clear_abandoned_lock(lock: Path, commit: str) -> None:
    """A git that was killed in this same push left its lock empty, or naming the commit."""
    with suppress(FileNotFoundError, NotADirectoryError):
        seen = lock.stat().st_ctime_ns
        time.sleep(_ABANDONED_SECONDS)
        if lock.stat().st_ctime_ns == seen and lock.read_bytes().strip() in (b"", commit.encode()):
            lock.unlink()


def _require_fast_forward(repo: Repo, old: str | None, new: str) -> None:
    if old and not is_ancestor(repo, old, new):
        raise GitError(f"{new} does not descend from {old}, and Gantry never force-pushes")
