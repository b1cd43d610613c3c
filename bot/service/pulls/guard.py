"""The guard: the `Gantry merge proof` check on one pull request.

It fetches the pull request as it stands now, audits it, and publishes the verdict. It runs none
of the pull request's code.
"""

import logging
from functools import cache
from typing import Literal

from sqlalchemy.exc import SQLAlchemyError

from bot.config import CONFIG_PATH, ConfigError, ProofConfig, parse_config
from bot.git.commits import is_ancestor, read_file, resolve
from bot.git.remote import Remote, Unreachable
from bot.git.repo import GitError
from bot.github.checks import Check, close_checks, set_check
from bot.github.comments import set_comment
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.proof.model import Rules
from bot.proof.pull_request.audit import audit_pull_request
from bot.proof.pull_request.model import Clearance, Push
from bot.report.audit.check import RUNNING, GuardResult, guard_check, guard_comment, unchecked
from bot.report.check_report import CheckReport
from bot.report.links import Links
from bot.service.context import Service
from bot.service.pulls.clone import GitHubOrigin
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.store import PullRequestStore

log = logging.getLogger(__name__)

_Verdict = tuple["Guard", CheckReport]

CHECK_NAME = "Gantry merge proof"
COMMENT_KEY = "guard"


class Guard:
    def __init__(self, service: Service, ref: PullRequestRef) -> None:
        self._service, self._ref = service, ref
        self.client = ref.client(service)
        self.pull = self.client.pull_request(ref.number)
        self.store = PullRequestStore.of(service.engine, ref)
        self._repository = self.pull.base.repo or self.client.repository()
        self._config = ProofConfig()

    @property
    def rules(self) -> Rules:
        return Rules(generated=self._config.generated, ignore=self._config.ignore)

    def remote(self, *, write: bool = False) -> Remote:
        origin = GitHubOrigin(self.client, self._service.settings.home)
        return origin.remote(write=write, repository=self._repository)

    def begin(self) -> None:
        """Show a check in progress. Its commit is noted first, so that it can always be ended."""
        self._follow_head()
        self._show(RUNNING)

    def abandon(self, reason: str) -> None:
        """End a check that was begun, and that an outage kept from its verdict."""
        if last := self.store.last_head():
            close_checks(self.client, CHECK_NAME, last, "cancelled", "Not checked", reason)

    def audit(self) -> GuardResult | CheckReport:
        """The audit, or the check that says why there is none. Outages are raised, for a retry."""
        try:
            return self._audit()
        except (Unreachable, Unavailable, NoAccess, SQLAlchemyError):
            raise
        except (GitError, GitHubError) as error:
            return unchecked(str(error), self._config.mode)
        except Exception:
            # A required check that never reports would hold the pull request with no explanation.
            log.exception("The audit of %s failed", self.pull.html_url)
            return unchecked("A fault in Gantry. Its log has the details.", self._config.mode)

    def publish(self, outcome: GuardResult | CheckReport) -> None:
        owner, report = max(self._verdicts_on_head(outcome), key=_gravity)
        owner._show(report)
        if isinstance(outcome, GuardResult):
            failed = outcome.conclusion == "failure"
            set_comment(
                self.client, self.pull.number, COMMENT_KEY, guard_comment(outcome), create=failed
            )

    def _verdicts_on_head(self, outcome: GuardResult | CheckReport) -> list[_Verdict]:
        """GitHub keeps checks by commit, so all pull requests with this head show the same one."""
        head, guards = self.pull.head.sha, [self]
        for number in self.store.others_with_head(head):
            other = Guard(self._service, self._ref.model_copy(update={"number": number}))
            if other.pull.is_open and other.pull.head.sha == head:
                guards.append(other)
        # A fork's copy of a writer's pull request knows neither its pushes nor what was accepted.
        own_bases = {one.pull.base.ref for one in guards if not one.pull.is_fork}
        return [
            (one, guard_check(found) if isinstance(found, GuardResult) else found)
            for one in guards
            if not (one.pull.is_fork and one.pull.base.ref in own_bases)
            for found in [outcome if one is self else one.audit()]
        ]

    def _show(self, report: CheckReport) -> None:
        name = external_id("check", self.pull.number)
        set_check(self.client, Check.saying(report, CHECK_NAME, self.pull.head.sha, name, None))

    def _follow_head(self) -> None:
        if self.store.last_head() != self.pull.head.sha:
            self.abandon("The pull request has moved on to another commit.")
            self.store.see_head(self.pull.head.sha)

    def _audit(self) -> GuardResult:
        pull, remote = self.pull, self.remote()
        self._follow_head()
        base = remote.tip(pull.base.ref)
        if base is None:
            raise GitError(f"The base branch {pull.base.ref} is gone.")
        config_error = None
        try:
            self._config = parse_config(read_file(remote.store, base, CONFIG_PATH)).proof
        except ConfigError as error:
            # Not a failure: the pull request that mends the config must be able to pass.
            config_error = str(error)
        remote.fetch(f"refs/pull/{pull.number}/head")
        if not _have(remote, pull.head.sha):
            raise Unreachable(f"GitHub does not serve the head {pull.head.sha} yet")
        audit = audit_pull_request(
            remote.store,
            base,
            pull.head.sha,
            self.rules,
            pushes=self._force_pushes(remote),
            is_landed=cache(self._is_landed),
            trusts=self._trusts,
            accepted=self.store.acceptances(),
        )
        shared = (self._repository.default_branch, pull.base.ref)
        return GuardResult(
            audit,
            names={"main": pull.base.ref, "branch": pull.head.ref},
            links=Links(self._repository.html_url),
            mode=self._config.mode,
            can_push=not pull.is_fork and pull.head.ref not in shared,
            config_error=config_error,
        )

    def _force_pushes(self, remote: Remote) -> list[Push]:
        """Every push so far but those that prove to be ordinary, which are forgotten."""
        kept = []
        for push in reversed(self.store.pushes()):  # A newer head often brings the older ones.
            had = _have(remote, push.after) and _have(remote, push.before)
            if had and is_ancestor(remote.store, push.before, push.after):
                self.store.forget_push(push)
            else:
                kept.append(push)
        return kept[::-1]

    def _is_landed(self, commit: str) -> bool:
        return any(
            other.merged_at and other.base.ref == self.pull.base.ref
            for other in self.client.pull_requests_with(commit)
        )

    def _trusts(self, trailer: Clearance) -> bool:
        """Only writers can push to the repository's own branches. Anyone can write in a fork.

        Bots don't command Gantry either, so the bot that made a bad merge can't accept it.
        """
        author = trailer.by or ""
        is_another_bot = author.endswith("[bot]") and author != self.client.identity.login
        return not self.pull.is_fork and not is_another_bot


def _gravity(verdict: _Verdict) -> tuple[int, int]:
    """Of equally grave verdicts, the oldest pull request's stands."""
    guard, report = verdict
    rank = {"success": 0, "neutral": 1}.get(report.conclusion or "", 2)
    return rank, -guard.pull.number


def _have(remote: Remote, commit: str) -> bool:
    return bool(resolve(remote.store, commit) or remote.fetch(commit))


def external_id(job: Literal["check", "queue"], number: int) -> str:
    """Leads from a check back to its pull request, which GitHub doesn't name for a fork."""
    return f"{job}:{number}"


def parse_external_id(text: str) -> tuple[Literal["check", "queue"], int]:
    job, _, number = text.partition(":")
    return "queue" if job == "queue" else "check", int(number)
