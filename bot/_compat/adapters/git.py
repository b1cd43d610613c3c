from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from bot.git.diff import diff_trees, renames_between
from bot.git.objects import TreeEntry
from bot.git.repo import Repo


class Version(TreeEntry):
    def __new__(cls, mode: str, id: str) -> Self:
        return super().__new__(cls, mode, id)


@dataclass(frozen=True)
class Change:
    status: str
    path: str


def changes(repo: Repo, old: str, new: str) -> list[Change]:
    return [Change(change.status, change.path) for change in diff_trees(repo, old, new)]


def new_content(repo: Repo, tip: str, known: Iterable[str]) -> bytes:
    shown = ("-p", "-m", "--text", "--no-ext-diff", "--no-textconv", "--no-show-signature")
    return repo.run("log", *shown, tip, "--not", *known, "--").stdout


def renames(repo: Repo, old: str, new: str) -> dict[str, str]:
    return renames_between(repo, old, new, empty_too=True)
