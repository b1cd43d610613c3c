"""Refuse, before any agent is paid, the branches that a local run can't or mustn't use."""

from bot.cli.common import BadInput
from bot.git.branches import branch_names, default_branches, is_branch_name
from bot.git.remote import Local
from bot.git.repo import Repo


def base_tip(repo: Repo, base: str) -> str:
    if not is_branch_name(repo, base) or not (tip := Local(repo).tip(base)):
        raise BadInput(f"There is no branch {base!r} with a commit to start from.")
    return tip


def require_usable_branch(repo: Repo, base: str, branch: str) -> None:
    if not is_branch_name(repo, branch):
        raise BadInput(f"{branch!r} is not a valid name for a branch.")
    local, remote = branch_names(repo)
    if branch in (base, remote.get(base)):
        raise BadInput(f"Gantry never writes to the base branch, so {branch} can't be both.")
    if branch in default_branches(repo):
        raise BadInput(f"Gantry never writes to the default branch, which {branch} is.")
    if Local(repo).is_checked_out(branch):
        raise BadInput(f"{branch} is checked out, and a run never touches a checkout. Switch away.")
    for other in local:
        if branch.startswith(f"{other}/") or other.startswith(f"{branch}/"):
            raise BadInput(f"Git can't have {branch} beside the branch {other}. Pass --branch.")
    require_local(repo, branch)


def require_local(repo: Repo, branch: str) -> None:
    local, remote = branch_names(repo)
    for full, name in remote.items():
        if branch in (full, name) and branch not in local:
            making = "" if name in local else f"run `git branch {name} {full}`, and "
            raise BadInput(f"{full} is a remote's branch. To use it, {making}pass --branch {name}.")
