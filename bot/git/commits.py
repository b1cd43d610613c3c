"""Resolve revisions, read and write commits, and update refs."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.git.objects import ObjectReader
from bot.git.repo import Repo, newline_joined

_PERSON = re.compile(r"^(author|committer) [^<\n]*<(.*)> (\d{1,20})", re.MULTILINE)


class Signer(Protocol):
    def commit_tree(self, repo: Repo, args: Sequence[str], message: bytes) -> str:
        """Run `git commit-tree` so that it signs, and return the commit."""


@dataclass(frozen=True)
class Identity:
    name: str
    email: str
    signer: Signer | None = None


GANTRY = Identity("Gantry", "gantry@localhost")


@dataclass(frozen=True)
class StoredCommit:
    commit: str
    tree: str
    parents: tuple[str, ...]
    subject: str
    message: str = ""
    author: str = ""  # The address.
    authored: int = 0  # Seconds since 1970.
    committed: int = 0
    committer: str = ""


def resolve(repo: Repo, revision: str, kind: str = "commit") -> str | None:
    """The full id of the commit (or tree) that `revision` names, if it names one."""
    peeled = f"{revision}^{{{kind}}}"
    found = repo.run("rev-parse", "--verify", "--quiet", "--end-of-options", peeled, ok=(0, 1))
    return found.stdout.decode().strip() or None


def resolve_all(repo: Repo, revisions: Sequence[str]) -> list[str | None]:
    """The commit that each revision names, if any, from one process."""
    names = [f"{name}^{{commit}}" if name.isprintable() else "" for name in revisions]
    output = repo.run("cat-file", "--batch-check=%(objectname)", stdin=newline_joined(names)).stdout
    return [line.decode() if line.isalnum() else None for line in output.splitlines()]


def tree_of(repo: Repo, commit: str) -> str:
    return repo.text("rev-parse", "--verify", "--end-of-options", f"{commit}^{{tree}}")


def is_ancestor(repo: Repo, ancestor: str, descendant: str) -> bool:
    args = ("merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
    return repo.run(*args, ok=(0, 1)).returncode == 0


def read_commit(objects: ObjectReader, commit: str) -> StoredCommit:
    """A commit as it is stored: with its parents even where a shallow clone hides them."""
    head, _, message = objects.content(commit).decode(errors="replace").partition("\n\n")
    headers = [line.partition(" ") for line in head.split("\n")]
    parents = tuple(value for name, _, value in headers if name == "parent")
    subject = message.strip().partition("\n")[0].strip()
    people = {role: (address, int(time)) for role, address, time in _PERSON.findall(head)}
    (author, authored), (committer, committed) = (
        people.get(role, ("", 0)) for role in ("author", "committer")
    )
    return StoredCommit(
        commit, headers[0][2], parents, subject, message, author, authored, committed, committer
    )


def read_file(repo: Repo, commit: str, path: str) -> bytes | None:
    """A file's content in a commit or tree, or None where there is no such file."""
    found = repo.run("cat-file", "blob", "--end-of-options", f"{commit}:{path}", ok=(0, 128))
    return None if found.returncode else found.stdout


def write_commit(
    repo: Repo, tree: str, parents: Sequence[str], message: str, author: Identity = GANTRY
) -> str:
    """Store a commit without moving any ref. It is signed if its author has a signer."""
    as_author = repo.with_env(
        GIT_AUTHOR_NAME=author.name,
        GIT_AUTHOR_EMAIL=author.email,
        GIT_COMMITTER_NAME=author.name,
        GIT_COMMITTER_EMAIL=author.email,
    )
    args = [tree, *(word for parent in parents for word in ("-p", parent))]
    if author.signer:
        return author.signer.commit_tree(as_author, args, os.fsencode(message))
    return as_author.text("commit-tree", "--no-gpg-sign", *args, stdin=os.fsencode(message))


def update_ref(repo: Repo, ref: str, commit: str, expected: str | None = None) -> None:
    """Point `ref` at `commit`. Fails unless it stands at `expected`; "" means it must be new."""
    old_value = () if expected is None else (expected,)
    repo.run("update-ref", "--no-deref", "--", ref, commit, *old_value)
