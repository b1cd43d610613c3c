"""The deliveries that Gantry acts on. They come late and out of order: reread current state."""

from typing import Any

from pydantic import Field

from bot.github.model import (
    CheckRun,
    Comment,
    Issue,
    Label,
    LineComment,
    Model,
    PullRequest,
    Reference,
    Repository,
    Review,
    Sha,
    User,
)


class _Event(Model):
    action: str
    installation: Reference
    sender: User


class RepositoryEvent(_Event):
    repository: Repository


class PullRequestEvent(RepositoryEvent):
    pull_request: PullRequest
    label: Label | None = None  # On `labeled` and `unlabeled`.
    before: Sha | None = None  # On `synchronize`.
    after: Sha | None = None
    changes: dict[str, Any] = Field(default_factory=dict)  # On `edited`.

    @property
    def retargeted(self) -> bool:
        return "base" in self.changes


class IssueEvent(RepositoryEvent):
    issue: Issue
    label: Label | None = None


class ReviewEvent(RepositoryEvent):
    pull_request: PullRequest
    review: Review


class LineCommentEvent(RepositoryEvent):
    pull_request: PullRequest
    comment: LineComment


class CommentEvent(RepositoryEvent):
    """A comment on a pull request was made or deleted. An edit triggers no command."""

    issue: Issue
    comment: Comment


class IssueCommentEvent(RepositoryEvent):
    """A comment was made on an issue that is no pull request."""

    issue: Issue
    comment: Comment


class RequestedAction(Model):
    identifier: str


class CheckRunEvent(RepositoryEvent):
    check_run: CheckRun
    requested_action: RequestedAction | None = None  # None on `rerequested`.


class CheckSuite(Model):
    head_sha: Sha


class CheckSuiteEvent(RepositoryEvent):
    check_suite: CheckSuite


class MergeGroup(Model):
    head_sha: Sha
    head_ref: str
    base_sha: Sha
    base_ref: str


class MergeGroupEvent(RepositoryEvent):
    merge_group: MergeGroup


class PushEvent(Model):
    installation: Reference
    repository: Repository
    ref: str
    deleted: bool = False

    @property
    def branch(self) -> str | None:
        """The one that moved. None for a tag, and for a branch that is gone."""
        is_branch = self.ref.startswith("refs/heads/") and not self.deleted
        return self.ref.removeprefix("refs/heads/") if is_branch else None


class TryBranchEvent(Model):
    """CI has reported on a try branch."""

    branch: str


class InstallationEvent(_Event):
    """The App has gained repositories, or regained them."""

    repositories: tuple[Reference, ...] = ()
    repositories_added: tuple[Reference, ...] = ()

    @property
    def added(self) -> list[int]:
        """Empty where GitHub doesn't say which."""
        return [repository.id for repository in (*self.repositories, *self.repositories_added)]


Event = (
    PullRequestEvent
    | CommentEvent
    | IssueEvent
    | IssueCommentEvent
    | ReviewEvent
    | LineCommentEvent
    | CheckRunEvent
    | CheckSuiteEvent
    | MergeGroupEvent
    | PushEvent
    | InstallationEvent
    | TryBranchEvent
)
