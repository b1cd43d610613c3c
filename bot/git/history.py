"""How the two parents of a merge stand to each other."""

from dataclasses import dataclass

from bot.git.objects import ObjectReader
from bot.git.repo import Repo


@dataclass(frozen=True)
class StoredCommit:
    commit: str
    tree: str
    parents: tuple[str, ...]
    subject: str


def read_commit(objects: ObjectReader, commit: str) -> StoredCommit:
    """A commit as it is stored: with its parents even where a shallow clone hides them."""
    head, _, message = objects.content(commit).decode(errors="replace").partition("\n\n")
    headers = [line.partition(" ") for line in head.split("\n")]
    parents = tuple(value for name, _, value in headers if name == "parent")
    subject = message.strip().partition("\n")[0].strip()
    return StoredCommit(commit, headers[0][2], parents, subject)


def folded_commits(repo: Repo, branch: str, main: str) -> list[tuple[str, str]]:
    """The id and subject of each commit that merging `main` brings to `branch`, oldest first."""
    layout = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %s")
    selection = ("--topo-order", "--reverse", "--end-of-options", main, f"^{branch}", "--")
    listing = repo.run("rev-list", *layout, *selection).stdout.decode(errors="replace")
    rows = (line.partition(" ") for line in listing.split("\n") if line)
    return [(commit, subject) for commit, _, subject in rows]


def first_parents(repo: Repo, tip: str) -> frozenset[str]:
    return frozenset(repo.text("rev-list", "--first-parent", tip, "--").split())


def is_cut_short(repo: Repo, one: str, other: str) -> bool:
    """Whether a shallow clone ends before the two commits' histories meet."""
    listing = repo.common_dir / "shallow"
    if not listing.exists():
        return False
    apart = repo.run("rev-list", f"{one}...{other}", "--", ok=(0, 128))
    ends = set(listing.read_bytes().split())
    return apart.returncode != 0 or not ends.isdisjoint(apart.stdout.split())


def is_partial(repo: Repo) -> bool:
    """Whether the clone was made with `--filter`, and so may lack objects."""
    return any((repo.common_dir / "objects/pack").glob("*.promisor"))
