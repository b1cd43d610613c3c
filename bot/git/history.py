"""Walk a history: list commits and their messages, and find where a clone is incomplete."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.git.repo import GitError, Repo, newline_joined

_FIELDS = "--format=%H%x00%P%x00%an%x00%s%x00%B"
_RECENT = 100


@dataclass(frozen=True)
class LogEntry:
    commit: str
    parents: tuple[str, ...]
    author: str
    subject: str
    message: str


def walk(repo: Repo, revisions: Sequence[str], mentioning: str | None = None) -> list[LogEntry]:
    """The commits that `revisions` select, parents before their children."""
    grep = ("--fixed-strings", "--regexp-ignore-case", f"--grep={mentioning}") if mentioning else ()
    return _log(repo, revisions, "--topo-order", "--reverse", *grep)


def log_entries(repo: Repo, commits: Collection[str]) -> dict[str, LogEntry]:
    return {entry.commit: entry for entry in _log(repo, list(commits), "--no-walk")}


def commit_messages(repo: Repo, commits: Sequence[str]) -> dict[str, str]:
    """As valid UTF-8, whatever bytes a message holds."""
    return {
        commit: os.fsencode(entry.message).decode(errors="replace").strip()
        for commit, entry in log_entries(repo, commits).items()
    }


def commits_by_trailer(repo: Repo, key: str, tip: str, base: str) -> dict[str, str]:
    """The newest commit in `base..tip` for each value of a trailer."""
    fields = f"--format=%H %(trailers:key={key},valueonly,unfold,separator=%x20)"
    listing = repo.text("rev-list", "--no-commit-header", "--reverse", fields, tip, f"^{base}")
    rows = (row.split() for row in listing.split("\n") if row)
    return {value: commit for commit, *values in rows for value in values}


def folded_commits(repo: Repo, branch: str, main: str) -> list[tuple[str, str]]:
    """The id and subject of each commit that merging `main` brings to `branch`, oldest first."""
    layout = ("--no-commit-header", "--encoding=UTF-8", "--format=%H %s")
    selection = ("--topo-order", "--reverse", "--end-of-options", main, f"^{branch}", "--")
    listing = repo.run("rev-list", *layout, *selection).stdout.decode(errors="replace")
    rows = (line.partition(" ") for line in listing.split("\n") if line)
    return [(commit, subject) for commit, _, subject in rows]


def first_commit_with(repo: Repo, blob: str, tips: Sequence[str]) -> str | None:
    search = ("log", "--format=%H", "--no-renames", "--topo-order", f"--find-object={blob}")
    return next(reversed(repo.text(*search, *tips, "--").split()), None)


def first_parents(repo: Repo, tip: str, *others: str) -> frozenset[str]:
    return frozenset(repo.text("rev-list", "--first-parent", tip, *others, "--").split())


def merges_in(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """The merge commits that `revisions` select, newest first."""
    return repo.text("rev-list", "--merges", "--stdin", stdin=newline_joined(revisions)).split()


def parent_counts(repo: Repo, revisions: Sequence[str]) -> dict[str, int]:
    """The commits that `revisions` select, newest first, each with its number of parents.

    Roots are left out, since they have nothing before them to lose.
    """
    options = ("--min-parents=1", "--parents", "--stdin")
    listing = repo.text("rev-list", *options, stdin=newline_joined(revisions))
    return {row.partition(" ")[0]: row.count(" ") for row in listing.splitlines()}


def common_ancestor(repo: Repo, one: str, other: str) -> str | None:
    """The best merge base, if the two commits have any."""
    found = repo.run("merge-base", "--end-of-options", one, other, ok=(0, 1))
    return found.stdout.decode().strip() or None


def write_commit_graph(scratch: Repo, tips: Iterable[str]) -> None:
    """Write a commit graph, so that no later walk parses a commit. A failure only costs time."""
    listing = "".join(f"{tip}\n" for tip in tips).encode()
    with suppress(GitError):
        scratch.run("commit-graph", "write", "--stdin-commits", "--no-progress", stdin=listing)


def is_partial(repo: Repo) -> bool:
    """Whether the clone was made with `--filter`, and so may lack objects."""
    return any((repo.common_dir / "objects/pack").glob("*.promisor"))


def lacks_objects(repo: Repo, commits: Sequence[str]) -> bool:
    """Whether a file of these commits is missing, or a tree of their recent history.

    `repo` must not be one that fetches on demand.
    """
    listing = ("rev-list", "--objects", "--quiet", "--missing=print")
    for selection in (("--no-walk",), (f"--max-count={_RECENT}", "--filter=blob:none")):
        found = repo.run(*listing, *selection, *commits, "--", ok=(0, 128))
        if found.returncode or found.stdout:
            return True
    return False


def is_shallow(repo: Repo) -> bool:
    return bool(_shallow_commits(repo))


def is_cut_short(repo: Repo, one: str, other: str) -> bool:
    """Whether a shallow clone ends before the two commits' histories meet."""
    if not (shallow := _shallow_commits(repo)):
        return False
    unshared = repo.run("rev-list", f"{one}...{other}", "--", ok=(0, 128))
    return unshared.returncode != 0 or not shallow.isdisjoint(unshared.stdout.decode().split())


def shallow_ends(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """The selected commits whose parents a shallow clone hides."""
    if not (shallow := _shallow_commits(repo)):
        return []
    roots = repo.text("rev-list", "--max-parents=0", "--stdin", stdin=newline_joined(revisions))
    return [commit for commit in roots.split() if commit in shallow]


def _log(repo: Repo, revisions: Sequence[str], *options: str) -> list[LogEntry]:
    if not revisions:
        return []  # Git would read that as HEAD.
    plain = ("-z", "--no-show-signature", "--encoding=UTF-8", _FIELDS)
    output = repo.run("log", *plain, *options, "--stdin", stdin=newline_joined(revisions)).stdout
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    return [
        LogEntry(commit, tuple(parents.split()), author, subject, message)
        for commit, parents, author, subject, message in zip(*[fields] * 5, strict=True)
    ]


def _shallow_commits(repo: Repo) -> set[str]:
    listing = repo.common_dir / "shallow"
    return set(listing.read_text().split()) if listing.exists() else set()
