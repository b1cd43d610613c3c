"""Comments, review threads and check runs, and what people do to them."""

from dataclasses import dataclass, field

from tests.support.github import shapes


@dataclass(eq=False)
class Comment:
    pull: object = field(repr=False)
    id: int
    body: str
    author: str
    reactions: list = field(default_factory=list)
    edited_at: str | None = None

    def __post_init__(self):
        self.created_at = self.pull.github.time

    def edit(self, body, by="writer"):
        before, self.body, self.edited_at = self.body, body, self.pull.github.time
        self.announce("edited", by, changes={"body": {"from": before}})

    def delete(self, by="writer"):
        with self.pull.github.lock:
            self.pull.comments.remove(self)
            self.announce("deleted", by)

    def announce(self, action, by, **fields):
        described = {"issue": shapes.issue(self.pull), "comment": shapes.comment(self)}
        self.pull.repo.announce("issue_comment", action, by, **described, **fields)


@dataclass(eq=False)
class LineComment(Comment):
    thread: object = field(default=None, repr=False)

    def announce(self, action, by, **fields):
        pull, comment = shapes.pull_request(self.pull), shapes.line_comment(self)
        described = {"pull_request": pull, "comment": comment}
        self.pull.repo.announce("pull_request_review_comment", action, by, **described, **fields)


@dataclass
class ReviewThread:
    pull: object = field(repr=False)
    path: str
    line: int | None
    resolved: bool
    outdated: bool = False
    comments: list = field(default_factory=list)
    start_line: int | None = None
    hunk: str = ""

    @property
    def answers(self):
        return [each.body for each in self.comments if each.author == self.pull.github.bot]

    def reply(self, body, by="writer"):
        with self.pull.github.lock:
            comment = LineComment(self.pull, next(self.pull.github.ids), body, by, thread=self)
            self.comments.append(comment)
            comment.announce("created", by)
        return comment


@dataclass
class CheckRun:
    repo: object = field(repr=False)
    id: int
    name: str
    head_sha: str
    external_id: str = ""
    details_url: str = ""
    status: str = "queued"
    conclusion: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list = field(default_factory=list)
    actions: list = field(default_factory=list)
    app: str | None = None  # The slug of another App than ours.
    suite: int = 1
    branch: str | None = None
    completed_at: str | None = None

    def press(self, identifier, by="writer"):
        assert self.status == "completed", "buttons appear once a check is completed"
        assert identifier in [action["identifier"] for action in self.actions], self.actions
        self.announce("requested_action", by, requested_action={"identifier": identifier})

    def rerun(self, by="writer"):
        self.announce("rerequested", by)

    def announce(self, action, by, **fields):
        self.repo.announce("check_run", action, by, check_run=shapes.check_run(self), **fields)
