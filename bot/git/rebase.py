"""Tell where `git rebase` would stop, without a working tree."""

from collections.abc import Sequence

from bot.git.commits import read_commit, tree_of
from bot.git.merge import auto_merges, with_base
from bot.git.objects import ObjectReader, empty_tree
from bot.git.repo import Repo


def commits_to_rebase(repo: Repo, head: str, onto: str) -> list[str]:
    """As git picks them: no merges, and none whose patch `onto` has already."""
    options = ("--reverse", "--topo-order", "--no-merges", "--cherry-pick", "--right-only")
    return repo.text("rev-list", *options, f"{onto}...{head}").split()


def first_conflict(
    scratch: Repo, commits: Sequence[str], onto: str
) -> tuple[str, list[str]] | None:
    """The first of `commits` that doesn't apply, and the paths in which it conflicts."""
    tree = tree_of(scratch, onto)
    with ObjectReader(scratch) as objects:
        for commit in commits:
            picked = read_commit(objects, commit)
            before = objects.tree_id(picked.parents[0]) if picked.parents else empty_tree(scratch)
            _, pair = with_base(scratch, before, tree, picked.tree)
            [merged] = auto_merges(scratch, [pair])
            if not merged.is_clean:
                return commit, sorted(merged.conflicted)
            tree = merged.tree
    return None
