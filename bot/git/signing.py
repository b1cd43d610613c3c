"""Sign commits: with a key file of the operator's, or as a person's own git does."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bot.git.commits import GANTRY, Identity, write_commit
from bot.git.objects import empty_tree
from bot.git.repo import GitError, Repo
from bot.git.user import run_users_git

_SECONDS = 60
_OPENPGP, _SSH = b"-----BEGIN PGP PRIVATE KEY BLOCK-----", b" PRIVATE KEY-----"
_NO_PROMPT = {"SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "force"}


class SigningError(GitError):
    pass


@dataclass(frozen=True)
class KeyFile:
    """A private SSH or OpenPGP key. Servers check a signature against the committer's account."""

    path: Path
    committer: Identity

    def commit_tree(self, repo: Repo, args: Sequence[str], message: bytes) -> str:
        try:
            with self._loaded(repo) as with_key:
                done = with_key.with_env(
                    GIT_COMMITTER_NAME=self.committer.name, GIT_COMMITTER_EMAIL=self.committer.email
                ).run("commit-tree", "--gpg-sign", *args, stdin=message, timeout=_SECONDS)
        except (GitError, OSError, subprocess.TimeoutExpired) as error:
            raise SigningError(f"The key {self.path} can't sign commits: {error}") from error
        return done.stdout.decode().strip()

    def check(self) -> None:
        """Sign a commit that is thrown away. Raises SigningError."""
        with tempfile.TemporaryDirectory(prefix="gantry-") as folder:
            (repo := Repo(Path(folder))).run("init", "--quiet", "--bare", "--template=")
            author = replace(GANTRY, signer=self)
            write_commit(repo, empty_tree(repo), [], "Try the key", author)

    @contextmanager
    def _loaded(self, repo: Repo) -> Iterator[Repo]:
        key = self.path.read_bytes()
        with tempfile.TemporaryDirectory(prefix="gantry-") as folder:
            if _OPENPGP in key:
                with _keyring(Path(folder), key, self.committer.email):
                    by_address = {"user.signingKey": f"<{self.committer.email}>"}
                    yield repo.with_config(by_address).with_env(GNUPGHOME=folder)
            elif _SSH in key:
                # A copy, since ssh-keygen refuses a mounted secret's mode, or a lost last newline.
                (copy := Path(folder, "key")).touch(0o600)
                copy.write_bytes(key.replace(b"\r\n", b"\n").strip() + b"\n")
                settings = {"gpg.format": "ssh", "user.signingKey": str(copy)}
                yield repo.with_config(settings).with_env(**_NO_PROMPT)
            else:
                raise GitError("it is neither a private SSH key nor an armored OpenPGP secret key")


@dataclass(frozen=True)
class UsersKey:
    """Whatever the person's git config says, with their agent and their prompt for a passphrase."""

    own_repo: Repo

    def commit_tree(self, repo: Repo, args: Sequence[str], message: bytes) -> str:
        variables = {**repo.env, "GIT_OBJECT_DIRECTORY": str(repo.common_dir / "objects")}
        command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--gpg-sign", *args)
        try:
            return run_users_git(self.own_repo, *command, stdin=message, env=variables)
        except GitError as error:
            raise SigningError(f"commit.gpgsign is set, and git could not sign: {error}") from error


@contextmanager
def _keyring(home: Path, key: bytes, email: str) -> Iterator[None]:
    """Of this key alone, with an agent that ends when it does."""

    def run(program: str, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        command = [program, "--homedir", str(home), *args]
        env = Repo(home).environment()
        return subprocess.run(command, input=stdin, capture_output=True, env=env, timeout=_SECONDS)

    (home / "gpg.conf").write_text("batch\npinentry-mode error\n")
    try:
        if (imported := run("gpg", "--import", stdin=key)).returncode:
            raise GitError(imported.stderr.decode(errors="replace").strip())
        if run("gpg", "--list-secret-keys", f"<{email}>").returncode:
            raise GitError(f"it has no user id with the address {email}")
        yield
    finally:
        run("gpgconf", "--kill", "gpg-agent")
