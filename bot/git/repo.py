"""Run git so that no settings of a user, a repository or an agent can affect it.

Also here: git's version, and the NUL- and newline-separated lists that its commands use.
"""

import json
import os
import re
import subprocess
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Self

OLDEST_GIT = (2, 39)  # For `merge-tree --stdin`.

# Git gets no other variable: neither Gantry's secrets, nor the GIT_DIR that a calling hook has set.
_INHERITED = (
    *("PATH", "TMPDIR", "GIT_EXEC_PATH", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY"),
)
_PINNED_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DEFAULT_REF_FORMAT": "files",  # Gantry clears the locks of its own refs, and reads ages.
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_PINNED_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.checkStat=default",
    "gc.auto=0",
    "maintenance.auto=false",
)
# With these, git streams a large file where it would hold it whole, and maps little of a pack.
STREAMING = {
    "core.bigFileThreshold": "16m",
    "core.packedGitWindowSize": "8m",
    "core.packedGitLimit": "32m",
}


class GitError(Exception):
    """Git refused or failed. The message is fit to show to a person."""


@dataclass(frozen=True)
class Repo:
    """A git directory and, unless it is bare, its working tree."""

    git_dir: Path
    work_tree: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def discover(cls, folder: Path, *, is_named: bool = False) -> Self:
        """The repository that `folder` lies in, found with the user's own `safe.directory`.

        One that the user named may be bare, even under `safe.bareRepository=explicit`.
        """
        git = ["git", "-c", "safe.bareRepository=all"] if is_named else ["git"]
        local = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
        found = subprocess.run(
            [*git, "-C", folder, "rev-parse", "--absolute-git-dir", "--show-toplevel"],
            capture_output=True,
            env={name: value for name, value in os.environ.items() if name not in local},
        )
        # In a bare repository, git prints the first path and fails on --show-toplevel.
        paths = [Path(os.fsdecode(line)) for line in found.stdout.splitlines()]
        if not paths:
            cause = found.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise GitError(f"{folder} is not a git repository ({cause})")
        return cls(paths[0], paths[1] if len(paths) > 1 else None)

    @property
    def common_dir(self) -> Path:
        """Where objects and refs live: the main git directory, also for a linked worktree."""
        pointer = self.git_dir / "commondir"
        if not pointer.exists():
            return self.git_dir
        return (self.git_dir / os.fsdecode(pointer.read_bytes().rstrip(b"\n"))).resolve()

    @property
    def location(self) -> Path:
        """The repository's path, which is the same from each of its worktrees."""
        common = self.common_dir
        return common.parent if common.name == ".git" else common

    def with_env(self, **variables: str) -> Self:
        return replace(self, env={**self.env, **variables})

    def with_config(self, settings: Mapping[str, str]) -> Self:
        """With these settings, in place of any that were given this way before."""
        return self.with_env(**config_environment(settings))

    def run(
        self,
        *args: str,
        stdin: bytes | IO[bytes] = b"",
        stdout: IO[bytes] | None = None,
        ok: Container[int] = (0,),
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Run one git command to its end. An exit status outside `ok` raises GitError."""
        try:
            done = subprocess.run(
                self._command(args),
                input=stdin if isinstance(stdin, bytes) else None,
                stdin=None if isinstance(stdin, bytes) else stdin,
                stdout=stdout or subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self.work_tree or self.git_dir,
                env=self.environment(),
                timeout=timeout,
                process_group=0,  # Ctrl-C is for Gantry to handle, not for a half-done write.
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} took more than {timeout:g} seconds") from None
        if done.returncode not in ok:
            raise GitError(f"git {args[0]}: {done.stderr.decode(errors='replace').strip()}")
        return done

    def text(self, *args: str, stdin: bytes = b"") -> str:
        """A command's output without its last newline. `os.fsencode` gives the bytes back."""
        return os.fsdecode(self.run(*args, stdin=stdin).stdout).removesuffix("\n")

    def spawn(self, *args: str) -> subprocess.Popen[bytes]:
        """Start a command that answers over pipes, such as `cat-file --batch`."""
        return subprocess.Popen(
            self._command(args),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.work_tree or self.git_dir,
            env=self.environment(),
        )

    def _command(self, args: tuple[str, ...]) -> list[str]:
        # With both folders named, git ignores a `.git` that an agent has replaced.
        work_tree = f"--work-tree={self.work_tree}" if self.work_tree else "--bare"
        settings = [word for setting in _PINNED_CONFIG for word in ("-c", setting)]
        return ["git", f"--git-dir={self.git_dir}", work_tree, *settings, *args]

    def environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        return {**inherited, **_PINNED_ENVIRONMENT, **self.env}


def git_version() -> tuple[int, ...]:
    """Major, minor and patch. Raises FileNotFoundError where there is no git."""
    return tuple(map(int, re.findall(r"\d+", Repo(Path("/")).text("version"))[:3]))


def config_environment(settings: Mapping[str, str]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def config_text(settings: Mapping[str, str]) -> bytes:
    """As in a config file. Names must be printable, and values have no control character."""
    lines = []
    for key, value in settings.items():
        section, *middle, name = key.split(".")
        inner = f" {json.dumps('.'.join(middle), ensure_ascii=False)}" if middle else ""
        lines += [f"[{section}{inner}]", f"\t{name} = {json.dumps(value, ensure_ascii=False)}"]
    return newline_joined(lines)


def nul_fields(repo: Repo, command: str, *args: str) -> list[str]:
    """The fields of a command that takes `-z`."""
    return repo.text(command, "-z", *args).split("\0")[:-1]


def nul_joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def c_quoted(path: str) -> str:
    """For the places where git reads a name from a line of text."""
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


def newline_joined(lines: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))
