"""A real bare repository, and what people do to it."""

import os
import subprocess

from tests.support.github import shapes
from tests.support.github.ci import Ci
from tests.support.github.issue import Issue
from tests.support.github.pull_request import PullRequest
from tests.support.repos import Checkout

_CONFIG = """
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
[receive]
hideRefs = refs/pull
autogc = false
denyDeleteCurrent = ignore
[gc]
auto = 0
"""


class Repository:
    def __init__(self, github, full_name, parent=None):
        self.github = github
        self.id = next(github.ids)
        self.full_name = full_name
        self.former_names = []
        self.parent = parent
        self.default_branch = "main"
        self.roles = {"admin": "admin", "writer": "write", "reader": "read", "triager": "triage"}
        self.rules = set()
        self.rulesets = {}  # By branch, the types of the rules that a merge into it must meet.
        self.protections = {}  # The same for classic protection, as GraphQL names its switches.
        self.ci = Ci(self)
        self.announces_pushes = False  # As for an App that lacks the `push` event.
        self.allows_drafts = True
        self.pulls = {}
        self.issues = {}
        self.check_runs = {}
        self.path = github.folder / f"{self.id}.git"
        self.work = Checkout.init(github.folder / f"{self.id}-work")  # A person's clone.
        self.work.git("init", "-q", "--bare", "--template=", "-b", "main", str(self.path))
        with (self.path / "config").open("a") as config:
            config.write(_CONFIG)
        self.work.git("remote", "add", "origin", str(self.path))
        github.repositories.append(self)

    @property
    def owner(self):
        return self.full_name.partition("/")[0]

    @property
    def clone_url(self):
        return f"{self.github.web_url}/{self.full_name}.git"

    @property
    def installation(self):
        installation = self.github.installations.get(self.owner)
        return installation if installation and self in installation.repositories else None

    def client(self):
        return self.github.app().repository(self.installation.id, self.id)

    def git(self, *args, **options):
        """Run git in the repository as GitHub has it."""
        return Checkout(self.path).git(*args, **options)

    def tip(self, branch):
        return self.git("rev-parse", "-q", "--verify", f"refs/heads/{branch}", check=False) or None

    def holds(self, tip, commit):
        return not self.git("rev-list", "-1", commit, f"^{tip}")

    def read(self, revision, path):
        return os.fsdecode(self.read_bytes(f"{revision}:{path}"))

    def read_bytes(self, name):
        return subprocess.check_output(["git", "-C", self.path, "cat-file", "blob", name])

    def checks(self, sha=None, name=None):
        """Check runs, oldest first."""
        runs = list(self.check_runs.values())
        return [run for run in runs if sha in (None, run.head_sha) and name in (None, run.name)]

    def switch(self, branch, start="main"):
        """Put `work` on the branch as GitHub has it now. A new one begins at `start`."""
        self.work.git("fetch", "-q", "--prune", "origin")
        if tip := self.tip(branch) or self.git("rev-parse", "-q", "--verify", start, check=False):
            self.work.git("checkout", "-q", "-B", branch, tip)
        return self.work

    def commit(self, branch, message, files=None, start="main", by="writer"):
        self.switch(branch, start).commit(message, files)
        return self.push(branch, by=by)

    def push(self, branch, force=False, by="writer"):
        """Push the branch from `work`."""
        before = self.announces_pushes and self.tip(branch)
        self.work.git("push", "-q", "origin", f"{'+' * force}refs/heads/{branch}")
        if self.announces_pushes:
            self._announce_push(branch, before or "0" * 40, force, by)
        self.notice_pushes(by)
        return self.work.id(f"refs/heads/{branch}")

    def delete_branch(self, branch, by="writer"):
        self.git("update-ref", "-d", f"refs/heads/{branch}")
        self.notice_pushes(by)

    def protect(self, branch, rule="protected"):
        """Refuse the App's pushes: all, those without "signatures", or those not "linear"."""
        self.rules.add((branch, rule))

    def fork(self, owner="stranger"):
        fork = Repository(self.github, f"{owner}/{self.full_name.partition('/')[2]}", parent=self)
        fork.git("fetch", "-q", str(self.path), "refs/heads/*:refs/heads/*")
        return fork

    def install(self):
        self.github.install(self)

    def rename(self, name):
        self.former_names.append(self.full_name)
        self.full_name = f"{self.owner}/{name}"

    def open_pull(self, branch, base="main", title="A change", body="", by="writer", fork=None):
        with self.github.lock:
            pull = PullRequest(self, self._next_number, fork or self, branch, base, title, body, by)
            self.pulls[pull.number] = pull
            pull.announce("opened", by)
        return pull

    def open_issue(self, title="A wish", body="", by="writer"):
        with self.github.lock:
            issue = Issue(self, self._next_number, title, body, by)
            self.issues[issue.number] = issue
        return issue

    @property
    def _next_number(self):
        return len(self.pulls) + len(self.issues) + 1

    def notice_pushes(self, by):
        with self.github.lock:
            listing = self.git(
                "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
            )
            tips = dict(map(str.split, listing.splitlines()))
            for pull in (self.parent or self).pulls.values():
                if pull.state == "open" and pull.source is self:
                    pull.follow_branch(tips.get(pull.branch), by)
            self.ci.notice_pushes(tips)

    def _announce_push(self, branch, before, forced, by):
        moved = {"ref": f"refs/heads/{branch}", "before": before, "after": self.tip(branch)}
        flags = {"created": not before.strip("0"), "deleted": False, "forced": forced}
        unread = {"base_ref": None, "compare": self.clone_url, "commits": [], "head_commit": None}
        self.announce("push", None, by, **moved, **flags, **unread, pusher={"name": by})

    def announce(self, event, action, by, **fields):
        installation = self.installation
        if installation and not installation.suspended and event not in installation.unheard:
            payload = {
                **({"action": action} if action else {}),
                "repository": shapes.repository(self),
                "installation": {"id": self.installation.id, "node_id": "I_1"},
                "sender": shapes.user(self.github, by),
            }
            self.github.courier.post(event, {**payload, **fields})
