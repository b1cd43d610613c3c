"""Which paths a tree puts under a filter, such as git-crypt. Gantry's git runs no filter."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bot.git.as_cloned import attribute_files
from bot.git.repo import Repo, nul_joined
from bot.git.temp_repo import objects_only_repo, temp_index

_SETS_A_FILTER = re.compile(rb"\sfilter=")


@dataclass(frozen=True)
class LocalAttributes:
    """The rules that no tree holds: a clone's `info/attributes`, and its user's own file."""

    of_clone: bytes = b""
    of_user: bytes = b""


def filters_on(
    repo: Repo, trees: Collection[str], paths: Collection[str], local: LocalAttributes
) -> dict[str, str]:
    """The filter's name for each of `paths` that has one in any of these trees or commits."""
    if not paths:
        return {}
    names = nul_joined(f"{tree}:{file}" for file in attribute_files(paths) for tree in trees)
    rules = repo.run("cat-file", "--batch", "-z", stdin=names).stdout
    if not any(map(_SETS_A_FILTER.search, (rules, local.of_clone, local.of_user))):
        return {}

    found = {}
    with objects_only_repo(repo) as bare:
        (bare.git_dir / "info/attributes").write_bytes(local.of_clone)
        (of_user := Path(bare.git_dir, "user-attributes")).write_bytes(local.of_user)
        for tree in trees:
            with temp_index(bare.with_config({"core.attributesFile": str(of_user)}), tree) as index:
                check = ("check-attr", "--cached", "-z", "--stdin", "filter")
                fields = os.fsdecode(index.run(*check, stdin=nul_joined(paths)).stdout).split("\0")
            for path, name in zip(fields[::3], fields[2::3], strict=False):
                if name not in ("unspecified", "unset", "set"):
                    found[path] = name
    return found
