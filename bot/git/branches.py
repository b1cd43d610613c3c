"""A repository's branches, and which names one may have."""

from bot.git.repo import Repo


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
