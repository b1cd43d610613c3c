"""Prove that a result holds what two parents changed, and put back what it dropped.

The result is any commit or tree. Nothing here touches a working tree, an index or a ref.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from bot.git.borrowed import borrowing
from bot.git.changes import Differ
from bot.git.commits import resolve
from bot.git.history import is_cut_short
from bot.git.merges import auto_merges, merge_bases
from bot.git.objects import ObjectReader
from bot.git.repo import GitError, Repo
from bot.proof.case import Case
from bot.proof.model import Proof, Restoration, Rules, Side

SHALLOW = "The clone is shallow and lacks the merge base; `git fetch --unshallow` gets it."
NO_RULES = Rules()


def prove(repo: Repo, branch: str, main: str, result: str, rules: Rules = NO_RULES) -> Proof:
    with _open_case(repo, branch, main, result, rules) as case:
        return case.proof()


def restore(
    repo: Repo,
    branch: str,
    main: str,
    result: str,
    rules: Rules = NO_RULES,
    only: Collection[str] | None = None,
) -> Restoration:
    """Store the result's tree with its `dropped` findings put back, or `only` those keys."""
    with _open_case(repo, branch, main, result, rules) as case:
        return case.restore(repo, only)


@contextmanager
def _open_case(repo: Repo, branch: str, main: str, result: str, rules: Rules) -> Iterator[Case]:
    with borrowing(repo) as scratch, ObjectReader(scratch) as objects, Differ(scratch) as differ:
        branch, main = require(repo, branch), require(repo, main)
        if is_cut_short(scratch, branch, main):
            raise GitError(SHALLOW)
        [auto] = auto_merges(scratch, [(branch, main)])
        [bases] = merge_bases(scratch, [(branch, main)])
        parents: dict[Side, str] = {"branch": branch, "main": main}
        tree = require(repo, result, "tree")
        yield Case(scratch, objects, differ, parents, bases, auto, tree, rules)


def require(repo: Repo, revision: str, kind: str = "commit") -> str:
    found = resolve(repo, revision, kind)
    if found is None:
        raise GitError(f"{revision} names no {kind} in this repository")
    return found
