"""The parts of GitHub's objects that Gantry reads, as they come in responses and deliveries."""

from datetime import datetime
from typing import Annotated

from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

# Checked on the way in, because commit ids go on to git's command line and into URLs.
Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
Text = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True)


class Reference(Model):
    id: int


class User(Model):
    login: str
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot"


class AppIdentity(Model):
    """The App itself."""

    id: int
    slug: str
    html_url: str
    permissions: dict[str, str] = {}
    events: tuple[str, ...] = ()

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"


class Installation(Model):
    id: int
    html_url: str = ""
    permissions: dict[str, str] = {}
    suspended_at: datetime | None = None
    events: tuple[str, ...] = ()
    account: str = Field("", validation_alias=AliasPath("account", "login"))


class Repository(Model):
    id: int
    full_name: str
    clone_url: str
    html_url: str
    default_branch: str


class Label(Model):
    name: str


class Branch(Model):
    ref: str
    sha: Sha  # On a pull request's base this lags behind the branch.
    repo: Repository | None = None  # None once a fork is deleted.


class Issue(Model):
    """To GitHub, a pull request is an issue too."""

    number: int
    body: Text = ""
    title: str = ""
    state: str = "open"
    user: User | None = None  # None once the account is deleted.
    labels: tuple[Label, ...] = ()
    updated_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    def has_label(self, name: str) -> bool:
        return any(label.name.casefold() == name.casefold() for label in self.labels)


class Stack(Model):
    """One of GitHub's own stacks of pull requests."""

    base: str = Field(validation_alias=AliasPath("base", "ref"))


class PullRequest(Issue):
    state: str
    title: str
    html_url: str
    node_id: str = ""
    draft: bool = False
    merged_at: datetime | None = None
    # Once merged: the merge, the squash or the last rebased commit. Until then, a trial merge.
    merge_commit_sha: Annotated[Sha | None, BeforeValidator(lambda sha: sha or None)] = None
    head: Branch
    base: Branch
    stack: Stack | None = None

    @property
    def is_fork(self) -> bool:
        head, base = self.head.repo, self.base.repo
        return head is None or base is None or head.id != base.id


class Comment(Model):
    id: int
    body: Text = ""
    html_url: str
    user: User | None = None  # None once the account is deleted.
    created_at: datetime | None = None
    updated_at: datetime | None = None


class LineComment(Comment):
    """A comment in a review thread, as REST and deliveries have it."""

    path: str
    diff_hunk: Text = ""  # It ends with the last line that the comment is about.
    original_line: int | None = None
    original_start_line: int | None = None
    in_reply_to_id: int | None = None

    @property
    def thread_id(self) -> int:
        """GitHub knows a thread by its first comment."""
        return self.in_reply_to_id or self.id


class Review(Model):
    id: int
    state: str
    body: Text = ""
    html_url: str
    submitted_at: datetime | None = None


class CheckOutput(Model):
    title: Text = ""
    summary: Text = ""
    text: Text = ""
    annotations_count: int = 0


class CheckRun(Model):
    id: int
    name: str
    head_sha: Sha
    external_id: Text = ""
    status: str
    conclusion: str | None = None
    details_url: str | None = None
    output: CheckOutput


class CiRun(CheckRun):
    """A check run of any App."""

    html_url: Text = ""
    completed_at: datetime | None = None
    app: str = Field("", validation_alias=AliasPath("app", "slug"))
    suite: int = Field(0, validation_alias=AliasPath("check_suite", "id"))


class CommitStatus(Model):
    context: str
    state: str
    description: Text = ""
    target_url: Text = ""


class ReviewComment(Model):
    body: str
    url: str
    author: User | None = None
    diff_hunk: Text = Field("", validation_alias="diffHunk")
    created_at: datetime | None = Field(None, validation_alias="createdAt")
    edited_at: datetime | None = Field(None, validation_alias="lastEditedAt")


class ReviewThread(Model):
    path: str
    line: int | None = None  # None on a whole file, or once the line has changed.
    original_line: int | None = Field(None, validation_alias="originalLine")
    original_start_line: int | None = Field(None, validation_alias="originalStartLine")
    resolved: bool = Field(validation_alias="isResolved")
    comments: tuple[ReviewComment, ...] = Field(validation_alias=AliasPath("comments", "nodes"))


class Delivery(Model):
    """One attempt of GitHub's to deliver an event. Every attempt at an event has the same guid."""

    id: int
    guid: str
    event: str
    delivered_at: datetime
    status_code: int
    action: str | None = None
    status: str = ""  # In GitHub's words, such as "timed out".
    redelivery: bool = False

    @property
    def arrived(self) -> bool:
        return 200 <= self.status_code < 300


class Token(Model):
    token: str = Field(repr=False)
    expires_at: datetime
    permissions: dict[str, str] = {}
    repositories: tuple[Repository, ...] = ()
