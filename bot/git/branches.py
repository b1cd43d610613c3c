"""List a repository's branches and their tips, and check a branch's name."""

from bot.git.commits import resolve_all
from bot.git.repo import Repo

_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "heads/main", "heads/master")


def is_branch_name(repo: Repo, name: str) -> bool:
    well_formed = repo.run("check-ref-format", f"refs/heads/{name}", ok=(0, 1)).returncode == 0
    return well_formed and not name.startswith("-") and name != "HEAD"


def current_branch(repo: Repo) -> str | None:
    return repo.text("branch", "--show-current") or None


def branch_names(repo: Repo) -> tuple[list[str], dict[str, str]]:
    """The local branches, and each remote one with the name that it has on its remote."""
    fields = "--format=%(refname:lstrip=2)"
    local, remote = (
        repo.text("for-each-ref", fields, f"refs/{kind}").split() for kind in ("heads", "remotes")
    )
    return local, {name: name.partition("/")[2] for name in remote}


def default_branches(repo: Repo) -> list[str]:
    """What each remote's HEAD names."""
    return repo.text("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()


def trunk_of(repo: Repo) -> str | None:
    """The tip of the branch on which work lands, if it has one of the usual names."""
    return next(filter(None, resolve_all(repo, _TRUNKS)), None)


def trunk_tips(repo: Repo) -> list[str]:
    """All branches on which work may land. HEAD is one in a bare repository, or if none is."""
    *named, head = resolve_all(repo, [*_TRUNKS, "HEAD"])
    is_trunk = repo.work_tree is None or not any(named)
    names = ("develop", "trunk", "release*", "release*/*")
    patterns = (f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in names)
    others = repo.text("for-each-ref", "--format=%(objectname)", *patterns).split()
    return list(filter(None, [*named, head if is_trunk else None, *others]))


def branch_tips(repo: Repo) -> dict[str, str]:
    """Branch names by the commit that they point at. A local name wins over a remote one."""
    fields = "--format=%(objectname) %(refname:lstrip=2) %(symref)"
    listed = repo.text("for-each-ref", "--sort=-refname", fields, "refs/heads", "refs/remotes")
    rows = (line.split(" ") for line in listed.split("\n") if line)
    return {commit: name for commit, name, symref in rows if not symref}


def all_tips(repo: Repo) -> list[str]:
    """HEAD, every branch and every tag. Not stashes or notes: no person resolved their merges."""
    everything = ("--branches", "--remotes", "--tags", "--ignore-missing", "HEAD", "--")
    return repo.text("rev-list", "--no-walk", *everything).split()
