from bot.salvage.save import save
from tests.support.repos import Checkout

LINES = "".join(f"line {number}\n" for number in range(1, 41))
ODD_NAMES = [
    "-rf",
    ":(top)x",
    "a b",
    "new\nline",
    "tab\t",
    '"q"',
    "*",
    "日本語",
    "bad\udcff",
    "b\\s",
]


def edited(*numbers, text=LINES):
    for number in numbers:
        text = text.replace(f"line {number}\n", f"edited {number}\n")
    return text


def everything_in(folder):
    """Each file's bytes and inode, git's own files included."""
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return {file: (file.read_bytes(), file.stat().st_ino) for file in files}


def save_here(checkout):
    branch = checkout.git("branch", "--show-current")
    return save(checkout.repo, checkout.repo, reason="manual", branch=branch)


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
        while self.tree.git("clean", "-ffd"):  # Removing a .gitignore can uncover more.
            pass
