"""Questions that a run asks about a branch."""

import os
from collections.abc import Sequence

from bot.git.repo import Repo
from bot.git.scratch import joined, with_index_of


def is_branch_name(repo: Repo, name: str) -> bool:
    well_formed = repo.run("check-ref-format", f"refs/heads/{name}", ok=(0, 1)).returncode == 0
    return well_formed and not name.startswith("-") and name != "HEAD"


def current_branch(repo: Repo) -> str | None:
    ref = repo.run("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).stdout.decode(errors="replace")
    return ref.strip().removeprefix("refs/heads/") or None


def branch_names(repo: Repo) -> tuple[list[str], dict[str, str]]:
    """The local branches, and each remote one with the name that it has on its remote."""
    shape = "--format=%(refname:lstrip=2)"
    local, remote = (
        repo.text("for-each-ref", shape, f"refs/{kind}").split() for kind in ("heads", "remotes")
    )
    return local, {name: name.partition("/")[2] for name in remote}


def default_branches(repo: Repo) -> list[str]:
    """What each remote's HEAD names."""
    return repo.text("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()


def commits_by_trailer(repo: Repo, key: str, tip: str, base: str) -> dict[str, str]:
    """The newest commit in `base..tip` for each value of a trailer."""
    shape = f"--format=%H %(trailers:key={key},valueonly,unfold,separator=%x20)"
    listing = repo.text("rev-list", "--no-commit-header", "--reverse", shape, tip, f"^{base}")
    rows = (row.split() for row in listing.split("\n") if row)
    return {value: commit for commit, *values in rows for value in values}


def messages(repo: Repo, commits: Sequence[str]) -> dict[str, str]:
    if not commits:
        return {}
    show = ("log", "--no-walk", "--stdin", "-z", "--no-show-signature", "--format=%H%B")
    listing = repo.run(*show, stdin="\n".join(commits).encode()).stdout.decode(errors="replace")
    length = len(commits[0])
    return {entry[:length]: entry[length:].strip() for entry in listing.split("\0") if entry}


def would_conflict(repo: Repo, ours: str, theirs: str) -> bool:
    return repo.run("merge-tree", "--write-tree", ours, theirs, ok=(0, 1)).returncode == 1


def submodules(repo: Repo, commit: str) -> list[str]:
    entries = repo.text("ls-tree", "-r", "-d", "-z", commit).split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000")]


def uses_lfs(repo: Repo, commit: str) -> bool:
    search = ("grep", "--quiet", "-E", r"^[^#].*[[:space:]]filter=lfs([[:space:]]|$)", commit)
    magic = repo.with_env(GIT_LITERAL_PATHSPECS="0")
    return magic.run(*search, "--", ":(glob)**/.gitattributes", ok=(0, 1)).returncode == 0


def unnormalised(repo: Repo, commit: str) -> list[str]:
    """Files stored with CRLF although their attributes say that git stores them with LF."""
    found = repo.run("grep", "-z", "-l", "--no-color", "--text", "\r$", commit, ok=(0, 1)).stdout
    if not found:
        return []
    paths = joined(name.partition(":")[2] for name in os.fsdecode(found).split("\0")[:-1])
    with with_index_of(repo, commit) as aside:
        asked = ("check-attr", "--cached", "-z", "--stdin", "text", "eol")
        fields = os.fsdecode(aside.run(*asked, stdin=paths).stdout).split("\0")
    return [
        path
        for path, text, eol in zip(fields[::6], fields[2::6], fields[5::6], strict=False)
        if text == "set" or (text == "unspecified" and eol in ("lf", "crlf"))
    ]
