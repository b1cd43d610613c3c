"""The guard: the `Gantry merge proof` check on one pull request.

It fetches the pull request as it stands now, audits it, and publishes the verdict. It runs none
of the pull request's code.
"""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from threading import Timer
from typing import Literal

from sqlalchemy.exc import SQLAlchemyError

from bot.agents.secrets import Secrets
from bot.config import CONFIG_PATH, ConfigError, ProofConfig, parse_config
from bot.git.commits import Identity, is_ancestor, read_file, resolve, resolve_all
from bot.git.history import walk
from bot.git.remote import Remote, Unreachable
from bot.git.repo import GitError
from bot.github.checks import Check, check_runs, close_checks, set_check
from bot.github.comments import set_comment
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.model import PullRequest
from bot.journal.state import RunState
from bot.proof.commits.messages import picked_from
from bot.proof.model import Rules, Side
from bot.proof.pull_request.audit import audit_pull_request
from bot.proof.pull_request.landing import find_landing
from bot.proof.pull_request.model import Clearance, JudgedMerge, PullRequestAudit, Push
from bot.proof.pull_request.passages import read_passages
from bot.proof.pull_request.upcoming import judge_upcoming
from bot.report.audit.check import (
    RUNNING,
    guard_check,
    guard_comment,
    steps_with_the_app,
    unchecked,
)
from bot.report.audit.landing import steps_after_landing
from bot.report.audit.page import Passages, VerdictPage, verdict_page
from bot.report.audit.result import GuardResult
from bot.report.check_report import CheckReport
from bot.report.links import Links
from bot.service import logs
from bot.service.context import Service
from bot.service.ledger import losses
from bot.service.pulls.base_rules import needs_key
from bot.service.pulls.clone import GitHubOrigin, app_author
from bot.service.pulls.fresh.store import Base
from bot.service.pulls.proof_pages import ProofPage
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.run_findings import latest_run, tell_run, undone_by_runs
from bot.service.pulls.store import PullRequestStore

log = logging.getLogger(__name__)

_Verdict = tuple["Guard", CheckReport]

CHECK_NAME = "Gantry merge proof"
COMMENT_KEY = "guard"

_UNDER_WAY = "?"  # No fingerprint equals it.
_SOURCES_FETCHED = 20  # Of cherry-picks, in one audit.
_FULL_ID_LENGTHS = (40, 64)  # Git can't fetch an abbreviated id.


class Guard:
    def __init__(
        self,
        service: Service,
        ref: PullRequestRef,
        pull: PullRequest | None = None,
        queued: str | None = None,
    ) -> None:
        """`queued` is the commit that a merge queue has made of it."""
        self._service, self._ref, self._queued = service, ref, queued
        self.client = ref.client(service)
        self.pull = pull or self.client.pull_request(ref.number)
        self.store = PullRequestStore.of(service.engine, ref)
        self._page = ProofPage(service, ref, is_queued=bool(queued))
        self._repository = self.pull.base.repo or self.client.repository()
        self._config, self._keeps_all_fresh = ProofConfig(), False
        self._landed: dict[str, bool] = {}

    @property
    def commit(self) -> str:
        """The one that has the check."""
        return self.pull.head.sha

    @property
    def _external_id(self) -> str:
        return external_id("check", self.pull.number)

    @property
    def _names(self) -> dict[Side, str]:
        return {"main": self.pull.base.ref, "branch": self.pull.head.ref}

    @property
    def rules(self) -> Rules:
        return Rules(generated=self._config.generated, ignore=self._config.ignore)

    def needs_key(self) -> bool:
        """Whether a commit of Gantry's would keep the pull request from being merged."""
        return needs_key(self._service, self.client.branch_rules(self.pull.base.ref))

    def author(self) -> Identity:
        return app_author(self.client, self._service.operator)

    def remote(self, *, write: bool = False) -> Remote:
        origin = GitHubOrigin(self.client, self._service.settings.home)
        return origin.remote(write=write, repository=self._repository)

    def begin(self) -> None:
        """Show a check in progress. Its commit is noted first, so that it can always be ended."""
        self._follow_head()
        self._show(RUNNING)

    def show_running_if_unchecked(self) -> None:
        """A verdict stands until the next, or a busy base could keep a check in progress for good.

        GitHub can't reopen a check either, and a new one needs all its annotations again.
        """
        if (run := self.latest_run()) and run.status == "running":
            return  # Its own check shows that work goes on, and each chunk would cost a write more.
        if not check_runs(self.client, CHECK_NAME, self.commit):
            self._show(RUNNING)

    def abandon(self, reason: str) -> None:
        """End a check that was begun, and that an outage kept from its verdict."""
        self._page.see(self.pull)
        if last := self.store.last_head():
            close_checks(self.client, CHECK_NAME, last, "cancelled", "Not checked", reason)

    def audit(self, if_long: Callable[[], None] = lambda: None) -> GuardResult | CheckReport:
        """The audit, or the check that says why there is none. Outages are raised, for a retry.

        `if_long` may show a check in progress. It is called in another thread, and has returned
        by the time this does.
        """
        try:
            self._follow_head()
            with _calling_after(self._service.settings.long_audit_seconds, if_long):
                result = self._audit()
                self._keep_page(result)
                return result
        except (Unreachable, Unavailable, NoAccess, SQLAlchemyError):
            raise
        except (GitError, GitHubError) as error:
            return self._unchecked(str(error))
        except Exception:
            # A required check that never reports would hold the pull request with no explanation.
            log.exception("The audit of %s failed", self.pull.html_url)
            return self._unchecked("A fault in Gantry. Its log has the details.")

    def publish(self, outcome: GuardResult | CheckReport) -> None:
        self._count_losses(outcome, is_whole=True)
        self._show_gravest(self._verdicts([self, *self._others_on_commit()], outcome))
        if isinstance(outcome, GuardResult):
            failed = outcome.conclusion == "failure"
            set_comment(
                self.client, self.pull.number, COMMENT_KEY, guard_comment(outcome), create=failed
            )
            if (run := self.latest_run()) and self._is_current_for(run):
                tell_run(self._service, self._ref, run, outcome)
        upcoming = outcome.audit.upcoming if isinstance(outcome, GuardResult) else None
        self.store.show_upcoming(_fingerprint(upcoming))

    def expect_verdict(self) -> None:
        """Until `publish`, any move of the base outdates the check: it may be of the old tip."""
        self.store.see_base(self.pull.base.ref)  # A first check has no row yet.
        self.store.show_upcoming(_UNDER_WAY)

    def latest_run(self) -> RunState | None:
        return latest_run(self._service, self._ref)

    def _keep_page(self, result: GuardResult) -> None:
        def passages() -> Generator[tuple[str, Passages], None, None]:
            with logs.failing_alone():  # The page then shows diffs, and the verdict stands.
                yield from read_passages(self.remote().store, result.audit)

        steps = steps_after_landing if self.pull.merged_at else steps_with_the_app
        secrets = Secrets([*self._service.secrets(), *self._service.operator.secret_values])
        with logs.failing_alone(), closing(passages()) as found:
            self._page.keep(self.pull, verdict_page(result, steps(result), found, secrets.redact))
            return
        self._page.forget()  # After a fault, an earlier verdict must not stand for this one.

    def _unchecked(self, cause: str) -> CheckReport:
        report = unchecked(cause, self._config.mode)
        said = {"title": report.title, "conclusion": report.conclusion, "cause": cause}
        self._page.keep(self.pull, VerdictPage(**said, head=self.commit, names=self._names))
        return report

    def _is_current_for(self, run: RunState) -> bool:
        """Whether the audit is of the run's head, or of what was pushed after it was done."""
        if self.commit == run.head:
            return True
        if run.status != "done" or not run.head:
            return False
        remote = self.remote()  # GitHub may still give a head from before the run's last push.
        return not (_have(remote, run.head) and is_ancestor(remote.store, self.commit, run.head))

    def is_outdated_by(self, base: str) -> bool:
        """Whether merging with `base` breaks other things than the check says. Calls no API."""
        remote, head = self.remote(), self.pull.head.sha
        if not _have(remote, head):
            return False  # It has been replaced, and that push brings its own check.
        self._read_config(remote, base)
        with logs.failing_alone():  # One pull request must not keep the rest from their look.
            upcoming = judge_upcoming(remote.store, base, head, self.rules)
            return _fingerprint(upcoming) != self.store.shown_upcoming()
        return False

    def _count_losses(self, outcome: GuardResult | CheckReport, *, is_whole: bool) -> None:
        if isinstance(outcome, GuardResult):
            name, pull = self._repository.full_name, self.pull
            place = losses.Place(self._ref.subject, name, pull.number, pull.html_url)
            with logs.failing_alone():  # The check matters more than the console's figures.
                losses.record_audit(self._service.engine, place, outcome.audit, is_whole=is_whole)

    def _others_on_commit(self) -> list["Guard"]:
        """GitHub keeps checks by commit, so all pull requests with this head show the same one."""
        others = (
            Guard(self._service, self._ref.model_copy(update={"number": number}))
            for number in self.store.others_with_head(self.commit)
        )
        return [other for other in others if other.pull.is_open and other.commit == self.commit]

    def _verdicts(
        self, guards: Sequence["Guard"], outcome: GuardResult | CheckReport | None = None
    ) -> list[_Verdict]:
        """`outcome` is this guard's own."""
        # A fork's copy of a writer's pull request knows neither its pushes nor what was accepted.
        own_bases = {one.pull.base.ref for one in guards if not one.pull.is_fork}
        return [
            (one, guard_check(found) if isinstance(found, GuardResult) else found)
            for one in guards
            if not (one.pull.is_fork and one.pull.base.ref in own_bases)
            for found in [outcome if outcome and one is self else one.audit()]
        ]

    def _show_gravest(self, verdicts: Sequence[_Verdict]) -> None:
        owner, report = max(verdicts, key=_gravity)
        owner._show(report)

    def _show(self, report: CheckReport) -> None:
        url = self._page.url(self.commit)
        set_check(
            self.client, Check.saying(report, CHECK_NAME, self.commit, self._external_id, url)
        )

    def _follow_head(self) -> None:
        if self.store.last_head() != self.pull.head.sha:
            self.abandon("The pull request has moved on to another commit.")
            self.store.see_head(self.pull.head.sha)

    def _audit(self) -> GuardResult:
        remote = self.remote()
        self.store.see_base(self.pull.base.ref)  # First, so that no later push to it is ignored.
        base = self._base_tip(remote)
        config_error = self._read_config(remote, base)
        if self._keeps_all_fresh:  # No label tells of that, and the base may not move for long.
            Base.of(self._ref, self.pull.base.ref).watch(self._service.engine)
        self._fetch_head(remote)
        self._fetch_sources(remote, base)
        audit = audit_pull_request(
            remote.store,
            base,
            self.pull.head.sha,
            self.rules,
            pushes=self._force_pushes(remote),
            is_landed=self._is_landed,
            trusts=self._trusts,
            accepted=self.store.acceptances(),
            describes="none",
            broken=True,
            onto=self._ahead_in_queue(remote),
        )
        undone = undone_by_runs(self._service, self._ref) if audit.failures else frozenset()
        return replace(self._result(audit, config_error), withdrawn=undone)

    def _ahead_in_queue(self, remote: Remote) -> str | None:
        """The base as it will be once all that is ahead in the merge queue has landed."""
        if self._queued and _have(remote, self._queued):
            with suppress(GitError):
                return find_landing(remote.store, self.pull.head.sha, self._queued).before
        return None

    def _base_tip(self, remote: Remote) -> str:
        if (tip := remote.tip(self.pull.base.ref)) is None:
            raise GitError(f"The base branch {self.pull.base.ref} is gone.")
        return tip

    def _read_config(self, remote: Remote, commit: str) -> str | None:
        """Gives what is wrong with it. That is no failure: the mend must be able to pass."""
        try:
            config = parse_config(read_file(remote.store, commit, CONFIG_PATH))
        except ConfigError as error:
            return str(error)
        self._config, self._keeps_all_fresh = config.proof, config.fresh.all
        return None

    def _fetch_head(self, remote: Remote) -> None:
        remote.fetch(f"refs/pull/{self.pull.number}/head")
        if not _have(remote, self.pull.head.sha):
            raise Unreachable(f"GitHub does not serve the head {self.pull.head.sha} yet")

    def _fetch_sources(self, remote: Remote, base: str) -> None:
        """A cherry-pick is judged against its source, which is often on another branch."""
        commits = walk(remote.store, [self.pull.head.sha, f"^{base}"])
        named = dict.fromkeys(picked_from(entry.message) for entry in commits)
        sources = [one for one in named if one and len(one) in _FULL_ID_LENGTHS]
        had = set(resolve_all(remote.store, sources)) if sources else set()
        try:
            for source in [one for one in sources if one not in had][:_SOURCES_FETCHED]:
                remote.fetch(source)
        except GitError as error:
            log.info("Could not fetch the source of a cherry-pick: %s", error)

    def _result(self, audit: PullRequestAudit, config_error: str | None) -> GuardResult:
        pull = self.pull
        shared = (self._repository.default_branch, pull.base.ref)
        return GuardResult(
            audit,
            names=self._names,
            links=Links(self._repository.html_url, proof_page=self._page.url(self.commit)),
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
        """Whether it came with a pull request that was merged before this one."""
        if commit not in self._landed:
            self._landed[commit] = any(
                other.merged_at
                and other.base.ref == self.pull.base.ref
                and (not self.pull.merged_at or other.merged_at < self.pull.merged_at)
                for other in self.client.pull_requests_with(commit)
            )
        return self._landed[commit]

    def _trusts(self, trailer: Clearance) -> bool:
        """Only writers can push to the repository's own branches. Anyone can write in a fork."""
        return not self.pull.is_fork and self._counts(trailer)

    def _counts(self, trailer: Clearance) -> bool:
        """Whether it counts where only writers can push."""
        is_enough = trailer.counts_under(self._config.mode)
        return is_enough and not trailer.is_by_another_bot(self.client.identity.login)


def _fingerprint(upcoming: JudgedMerge | None) -> str:
    """Empty where nothing breaks. With the head, since another head's check may be under way."""
    if not upcoming or not (findings := upcoming.audit.proof.findings):
        return ""
    return " ".join([upcoming.audit.commit, *sorted({finding.key for finding in findings})])


def _gravity(verdict: _Verdict) -> tuple[int, int]:
    """Of equally grave verdicts, the oldest pull request's stands."""
    guard, report = verdict
    rank = {"success": 0, "neutral": 1}.get(report.conclusion or "", 2)
    return rank, -guard.pull.number


@contextmanager
def _calling_after(seconds: float, call: Callable[[], None]) -> Iterator[None]:
    """Call it if the block takes that long. Its failure is only logged."""
    timer = Timer(seconds, copy_context().run, [logs.failing_alone()(call)])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()  # Or "in progress" could be written after the verdict.


def _have(remote: Remote, commit: str) -> bool:
    return bool(resolve(remote.store, commit) or remote.fetch(commit))


def external_id(job: Literal["check", "queue", "landing"], number: int) -> str:
    """Leads from a check back to its pull request, which GitHub doesn't name for a fork."""
    return f"{job}:{number}"


def parse_external_id(text: str) -> tuple[Literal["check", "queue"], int]:
    job, _, number = text.partition(":")
    return "queue" if job == "queue" else "check", int(number)
