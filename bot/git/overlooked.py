"""The flags in an index that tell git to overlook a file's edits."""

from collections.abc import Callable, Mapping

from bot.git.repo import Repo, nul_fields, nul_joined


def tagged_paths(repo: Repo) -> dict[str, str]:
    """Each path of the index, with the letter by which `git ls-files -v` tells its flags."""
    return {row[2:]: row[0] for row in nul_fields(repo, "ls-files", "-v")}


def stop_overlooking(
    repo: Repo, tags: Mapping[str, str], is_checked_out: Callable[[str], bool] = lambda _: True
) -> None:
    """A file that a sparse checkout has left out keeps its flag, or it would look deleted."""
    assumed = [path for path, tag in tags.items() if tag in "hs"]
    skipped = [path for path, tag in tags.items() if tag in "Ss" and is_checked_out(path)]
    for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if paths:
            repo.run("update-index", flag, "-z", "--stdin", stdin=nul_joined(paths))
