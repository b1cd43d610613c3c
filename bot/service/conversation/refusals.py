"""Pull requests that no run may touch. The reasons are plain text."""

from bot.github.model import PullRequest
from bot.github.repository import RepositoryClient


def why_not_run(pull: PullRequest) -> str | None:
    if not pull.is_open:
        return "This pull request is closed. Reopen it first."
    if pull.is_fork:
        return (
            "Gantry neither runs a fork's code nor pushes to a fork, though it still checks its "
            "merges. For a run, push these commits to a branch of this repository."
        )
    if pull.base.repo and pull.head.ref == pull.base.repo.default_branch:
        return (
            "This pull request's head is the default branch, which Gantry never writes to. "
            "Open the pull request from another branch."
        )
    return None


def closing_reason(client: RepositoryClient, pull: PullRequest) -> str:
    """Why a run ends with its pull request. GitHub closes one whose branch is deleted."""
    if pull.merged_at:
        return "The pull request was merged."
    for branch in (pull.head.ref, pull.base.ref):
        if not client.has_branch(branch):
            return f"The branch {branch} was deleted, which closed the pull request."
    return "The pull request was closed."
