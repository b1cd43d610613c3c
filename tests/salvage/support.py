import os
import subprocess
import sys

from bot.salvage.save import save
from tests.support.repos import Checkout

LINES = "".join(f"line {number}\n" for number in range(1, 41))


def edited(*numbers, text=LINES):
    for number in numbers:
        text = text.replace(f"line {number}\n", f"edited {number}\n")
    return text


def everything_in(folder):
    """Each file's bytes and inode, git's own files included."""
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return {file: (file.read_bytes(), file.stat().st_ino) for file in files}


def gantry(*args, cwd=None):
    command = [sys.executable, "-m", "bot", *map(os.fspath, args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


class Run:
    """A worktree as a run has it: detached, with a git directory that borrows the store's."""

    def __init__(self, project, folder):
        project.git("branch", "work")
        project.git("clone", "-q", "--shared", "--template=", ".", str(folder / "run"))
        self.tree = Checkout(folder / "run")
        self.tree.git("checkout", "-q", "--detach")
        self.store = project.repo
        self.base = project.id("HEAD")
        self.aside = folder / "aside"

    def save(self):
        return save(
            self.tree.repo,
            self.store,
            reason="interrupted",
            base=self.base,
            branch="work",
            run="r1",
            chunk="Add a flag",
            intent="It is off by default.",
            aside=self.aside,
        )

    def reset(self):
        self.tree.git("reset", "-q", "--hard", self.base)
        self.tree.git("clean", "-ffdq")
