"""Which paths a tree puts under a filter, such as git-crypt. Gantry's git runs only LFS's."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from bot.git.repo import Repo, nul_joined
from bot.git.temp_repo import objects_only_repo, temp_index

LFS = "lfs"
_SETS_A_FILTER = re.compile(rb"\sfilter=")


@dataclass(frozen=True)
class LocalAttributes:
    """The rules that no tree holds: a clone's `info/attributes`, and its user's own file."""

    of_clone: bytes = b""
    of_user: bytes = b""


def attribute_files(paths: Collection[str]) -> set[str]:
    """Every place where a `.gitattributes` would apply to one of `paths`."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    return {str(folder / ".gitattributes") for folder in folders}


def has_attribute(repo: Repo, commit: str, pattern: str) -> bool:
    magic = repo.with_env(GIT_LITERAL_PATHSPECS="0")
    search = ("grep", "--quiet", "-E", pattern, commit, "--", ":(glob)**/.gitattributes")
    return magic.run(*search, ok=(0, 1)).returncode == 0


def paths_under(repo: Repo, name: str, paths: Collection[str], *options: str) -> list[str]:
    """Those of `paths` that have this filter."""
    return [path for path, found in _filters(repo, paths, *options).items() if found == name]


def filters_on(
    repo: Repo,
    trees: Collection[str],
    paths: Collection[str],
    local: LocalAttributes,
    but: Collection[str] = (),
) -> dict[str, str]:
    """The filter's name for each of `paths` that has one in any of these trees or commits."""
    if not paths:
        return {}
    names = nul_joined(f"{tree}:{file}" for file in attribute_files(paths) for tree in trees)
    rules = repo.run("cat-file", "--batch", "-z", stdin=names).stdout
    if not any(map(_SETS_A_FILTER.search, (rules, local.of_clone, local.of_user))):
        return {}

    found: dict[str, str] = {}
    with objects_only_repo(repo) as bare:
        (bare.git_dir / "info/attributes").write_bytes(local.of_clone)
        (of_user := Path(bare.git_dir, "user-attributes")).write_bytes(local.of_user)
        for tree in trees:
            with temp_index(bare.with_config({"core.attributesFile": str(of_user)}), tree) as index:
                filters = _filters(index, paths, "--cached")
            found |= {path: name for path, name in filters.items() if name not in but}
    return found


def _filters(repo: Repo, paths: Collection[str], *options: str) -> dict[str, str]:
    check = ("check-attr", *options, "-z", "--stdin", "filter")
    fields = os.fsdecode(repo.run(*check, stdin=nul_joined(paths)).stdout).split("\0")
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}
