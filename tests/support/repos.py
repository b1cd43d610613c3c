"""Real repositories, built in a few lines."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bot.git.repo import Repo

GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


@dataclass
class Checkout:
    path: Path

    @classmethod
    def init(cls, path):
        path.mkdir(parents=True)
        checkout = cls(path)
        checkout.git("init", "-q", "--template=", "-b", "main")
        return checkout

    @property
    def repo(self):
        return Repo.discover(self.path)

    def git(self, *args, check=True, stdin=b""):
        done = subprocess.run(
            ["git", "-C", self.path, *args],
            input=stdin,
            capture_output=True,
            env={**os.environ, **GIT_ENVIRONMENT},
        )
        assert not (check and done.returncode), done.stderr.decode(errors="replace")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def write(self, files):
        """Write each file from text or bytes; None deletes it."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.id("HEAD")

    def id(self, revision):
        return self.git("rev-parse", "--verify", revision)

    def read(self, revision, path):
        show = ["git", "-C", self.path, "cat-file", "blob", f"{revision}:{path}"]
        return os.fsdecode(subprocess.check_output(show))
