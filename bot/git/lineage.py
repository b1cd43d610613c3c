"""Walk a history: its commits with their parents and messages, and its branch names."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.git.repo import Repo

_FIELDS = "--format=%H%x00%P%x00%an%x00%s%x00%B"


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


def look_up(repo: Repo, commits: Collection[str]) -> dict[str, LogEntry]:
    return {entry.commit: entry for entry in _log(repo, list(commits), "--no-walk")}


def resolve_all(repo: Repo, revisions: Sequence[str]) -> list[str | None]:
    """The commit that each revision names, if any, from one process."""
    asked = [f"{name}^{{commit}}" if name.isprintable() else "" for name in revisions]
    answers = repo.run("cat-file", "--batch-check=%(objectname)", stdin=_lines(asked)).stdout
    return [answer.decode() if answer.isalnum() else None for answer in answers.splitlines()]


def merges_in(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """The merge commits that `revisions` select, newest first."""
    return repo.text("rev-list", "--merges", "--stdin", stdin=_lines(revisions)).split()


def common_ancestor(repo: Repo, one: str, other: str) -> str | None:
    """The best merge base, if the two commits have any."""
    found = repo.run("merge-base", "--end-of-options", one, other, ok=(0, 1))
    return found.stdout.decode().strip() or None


def shallow_ends(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """The selected commits whose parents a shallow clone hides."""
    listing = repo.common_dir / "shallow"
    if not listing.exists():
        return []
    roots = repo.text("rev-list", "--max-parents=0", "--stdin", stdin=_lines(revisions)).split()
    cut = set(listing.read_text().split())
    return [commit for commit in roots if commit in cut]


def branch_tips(repo: Repo) -> dict[str, str]:
    """A branch's name for each commit at which one stands. Local names win."""
    fields = "--format=%(objectname) %(refname:lstrip=2) %(symref)"
    listed = repo.text("for-each-ref", "--sort=-refname", fields, "refs/heads", "refs/remotes")
    rows = (line.split(" ") for line in listed.split("\n") if line)
    return {commit: name for commit, name, alias_of in rows if not alias_of}


def all_tips(repo: Repo) -> list[str]:
    """HEAD, every branch and every tag. Stashes and notes are merges that no one resolved."""
    everything = ("--branches", "--remotes", "--tags", "--ignore-missing", "HEAD", "--")
    return repo.text("rev-list", "--no-walk", *everything).split()


def _log(repo: Repo, revisions: Sequence[str], *options: str) -> list[LogEntry]:
    if not revisions:
        return []  # Git would read that as HEAD.
    plain = ("-z", "--no-show-signature", "--encoding=UTF-8", _FIELDS)
    output = repo.run("log", *plain, *options, "--stdin", stdin=_lines(revisions)).stdout
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    return [
        LogEntry(commit, tuple(parents.split()), author, subject, message)
        for commit, parents, author, subject, message in zip(*[fields] * 5, strict=True)
    ]


def _lines(revisions: Sequence[str]) -> bytes:
    return os.fsencode("".join(f"{revision}\n" for revision in revisions))
