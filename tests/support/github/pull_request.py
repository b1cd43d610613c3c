"""A pull request, and what people do to it."""

import time

from tests.support.github import shapes
from tests.support.github.issue import Issue
from tests.support.github.records import ReviewThread
from tests.support.repos import Checkout


class PullRequest(Issue):
    is_pull = True

    def __init__(self, repo, number, source, branch, base, title, body, author):
        super().__init__(repo, number, title, body, author)
        self.source = source  # The repository that holds the branch.
        self.branch = branch
        self.base = base
        self.draft = False
        self.stack = None  # The base of the stack that it is in.
        self.merge_commit = None
        self.merged_at = None
        self.threads = []
        self.base_sha = repo.tip(base)  # As on GitHub, it doesn't follow the base branch.
        self.head = self._fetch_head()

    @property
    def commits(self):
        return self.repo.git("rev-list", self.head, f"^{self.base_sha}").split()

    def check(self, name):
        """The check run that GitHub would show: the newest of that name on the head."""
        return next(reversed(self.repo.checks(self.head, name)), None)

    def review_thread(self, path, line, body, by="writer", resolved=False, start_line=None):
        """As for a new file, its hunk has every line down to the last that it is about."""
        lines = self.repo.git("show", f"{self.head}:{path}", check=False).split("\n")[:line]
        hunk = "\n".join([f"@@ -0,0 +1,{len(lines)} @@", *(f"+{each}" for each in lines)])
        thread = ReviewThread(self, path, line, resolved, start_line=start_line, hunk=hunk)
        self.threads.append(thread)
        thread.reply(body, by)
        return thread

    def review(self, state, body="", by="writer"):
        review = shapes.review(self, next(self.github.ids), state, body, by)
        described = shapes.pull_request(self)
        self.repo.announce(
            "pull_request_review", "submitted", by, review=review, pull_request=described
        )

    def retarget(self, base, by="writer"):
        before = {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}
        self.base, self.base_sha = base, self.repo.tip(base)
        self.announce("edited", by, changes={"base": before})

    def reopen(self, by="writer"):
        self.state, self.head = "open", self._fetch_head()
        self.announce("reopened", by)

    def merge(self, squash=False, by="writer", method="merge", tree=None):
        """`method` is "merge", "squash" or "rebase". With `tree`, that lands, right or not."""
        method = "squash" if squash else method
        return self.land(self._merged_onto(self.repo.tip(self.base), method, tree), by)

    def land(self, commit, by="writer"):
        """Move the base to `commit`, as a merge queue or a push by hand does, and close."""
        if not self.repo.holds(self.repo.tip(self.base), commit):  # A group lands all at once.
            assert self.repo.holds(commit, self.repo.tip(self.base))
            self.repo.git("update-ref", f"refs/heads/{self.base}", commit)
        earlier = [pull.merged_at + 1 for pull in self.repo.pulls.values() if pull.merged_at]
        self.merge_commit, self.merged_at = commit, max([int(time.time()), *earlier])
        self.close(by)
        self.repo.notice_pushes(by)
        return commit

    def enqueue(self, by="writer", method="merge", behind=None, tree=None):
        """Put it in the merge queue, `behind` another's commit. Gives the commit to be checked."""
        base_sha = behind or self.repo.tip(self.base)
        sha = self._merged_onto(base_sha, method, tree)
        ref = f"refs/heads/gh-readonly-queue/{self.base}/pr-{self.number}-{base_sha}"
        self.repo.git("update-ref", ref, sha)
        group = {
            "head_sha": sha,
            "head_ref": ref,
            "base_sha": base_sha,
            "base_ref": f"refs/heads/{self.base}",
            "head_commit": shapes.commit(self.repo, sha),
        }
        self.repo.announce("merge_group", "checks_requested", by, merge_group=group)
        return sha

    def rerun_checks(self, by="writer"):
        suite = shapes.check_suite(self.repo, self.head)
        self.repo.announce("check_suite", "rerequested", by, check_suite=suite)

    def follow_branch(self, tip, by):
        if tip is None:
            self.close(by)
        elif tip != self.head:
            before, self.head = self.head, self._fetch_head()
            self.announce("synchronize", by, before=before, after=self.head)

    def announce(self, action, by, **fields):
        described = shapes.pull_request(self)
        self.repo.announce(
            "pull_request", action, by, number=self.number, pull_request=described, **fields
        )

    def _fetch_head(self):
        ref = f"refs/pull/{self.number}/head"
        self.repo.git("fetch", "-q", str(self.source.path), f"+refs/heads/{self.branch}:{ref}")
        return self.repo.git("rev-parse", ref)

    def _merged_onto(self, tip, method, tree):
        if method == "rebase":
            return self._rebased_onto(tip, tree)
        tree = tree or self.repo.git("merge-tree", "--write-tree", tip, self.head)
        parents = {"squash": ["-p", tip], "merge": ["-p", tip, "-p", self.head]}[method]
        return self.repo.git("commit-tree", *parents, "-m", f"{self.title} (#{self.number})", tree)

    def _rebased_onto(self, tip, tree):
        """Always new commits, with their authors kept, and without merges and empty commits."""
        work = Checkout.init(self.github.folder / f"rebase-{next(self.github.ids)}")
        work.git("fetch", "-q", str(self.repo.path), tip, self.head)
        work.git("switch", "-q", "--detach", self.head)
        as_github = work.repo.with_env(
            GIT_COMMITTER_NAME="GitHub", GIT_COMMITTER_EMAIL="noreply@github.com"
        )
        as_github.run("rebase", "-q", "--force-rebase", "--no-keep-empty", tip)
        if tree:
            work.git("read-tree", tree)
            as_github.run("commit", "-q", "--amend", "--allow-empty", "--no-edit")
        self.repo.git("fetch", "-q", str(work.path), "HEAD")
        return work.id("HEAD")
