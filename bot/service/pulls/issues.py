"""Give an issue its branch and its draft pull request, on which the run then takes place."""

from itertools import count

from bot.git.commits import tree_of, write_commit
from bot.git.remote import PushRefused
from bot.git.signing import SigningError
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.model import PullRequest
from bot.github.repository import RepositoryClient
from bot.report.text import clip, code, inline
from bot.run.commit_messages import defuse
from bot.service.pulls.clone import GitHubOrigin, app_author
from bot.service.pulls.context import CommandContext, Declined
from bot.service.pulls.plans import requested_plan

_BODY = (
    "Closes #{issue}\n\nGantry opened this for {by}. It reports below, and takes its commands here."
)


def find_pull_request(client: RepositoryClient, issue: int) -> tuple[str, PullRequest | None]:
    """The issue's branch, and its open pull request. One that was closed keeps its branch."""
    for attempt in count(1):
        branch = f"gantry/issue-{issue}" + (f"-{attempt}" if attempt > 1 else "")
        pulls = client.pull_requests_from(branch)
        if (found := next((pull for pull in pulls if pull.is_open), None)) or not pulls:
            break
    return branch, found


def open_pull_request(context: CommandContext, branch: str) -> PullRequest:
    """Safe to repeat: the branch's name is all that it needs to find its earlier work."""
    request, client = context.request, context.client
    if not client.issue(request.ref.number).is_open:
        raise Declined("This issue is closed. Reopen it first.")
    repository = client.repository()
    base = repository.default_branch
    requested_plan(context, files_at=base)  # A plan that can't be used should leave nothing behind.
    title = clip(defuse(request.title), 200)  # A squash makes it a commit's subject.
    body = _BODY.format(issue=request.issue, by=code(request.by))
    try:
        _create_branch(context, branch, base)
        return client.open_pull_request(branch, base, title, body, draft=True)
    except (Unavailable, NoAccess):
        raise
    except (GitHubError, PushRefused, SigningError) as error:
        said = inline(clip(str(error), 500))
        raise Declined(f"No pull request could be opened from {code(branch)}. {said}") from None


def _create_branch(context: CommandContext, branch: str, base: str) -> None:
    """With an empty commit, since GitHub opens no pull request without one."""
    client = context.client
    if client.has_branch(branch):
        return
    remote = GitHubOrigin(client, context.service.settings.home).remote(write=True)
    if not (tip := remote.tip(base)):
        raise Declined(f"{code(base)} has no commit to start from.")
    message = f"Start on issue {context.request.issue}\n"
    author = app_author(client, context.service.operator)
    commit = write_commit(remote.store, tree_of(remote.store, tip), [tip], message, author)
    try:
        remote.push(remote.store, commit, branch, None)
    except PushRefused:
        if not client.has_branch(branch):
            raise
