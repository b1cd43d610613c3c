"""An issue, and what people do to it. To GitHub, a pull request is one too."""

from tests.support.github import shapes
from tests.support.github.records import Comment


class Issue:
    is_pull = False

    def __init__(self, repo, number, title, body, author):
        self.repo = repo
        self.github = repo.github
        self.id = next(self.github.ids)
        self.number = number
        self.title = title
        self.body = body
        self.author = author
        self.state = "open"
        self.labels = []
        self.labellings = []
        self.comments = []

    @property
    def bot_comments(self):
        return [comment for comment in self.comments if comment.author == self.github.bot]

    def label(self, name="gantry", by="writer"):
        self.labels.append(name)
        self.labellings.append(shapes.labelling(self, name, by))
        self.announce("labeled", by, label=shapes.label(self.repo, name))

    def unlabel(self, name="gantry", by="writer"):
        self.labels.remove(name)
        self.announce("unlabeled", by, label=shapes.label(self.repo, name))

    def comment(self, body, by="writer"):
        with self.github.lock:
            comment = Comment(self, next(self.github.ids), body, by)
            self.comments.append(comment)
            comment.announce("created", by)
        return comment

    def edit(self, body, by="writer"):
        before, self.body = self.body, body
        self.announce("edited", by, changes={"body": {"from": before}})

    def close(self, by="writer"):
        self.state = "closed"
        self.announce("closed", by)

    def announce(self, action, by, **fields):
        self.repo.announce("issues", action, by, issue=shapes.issue(self), **fields)
