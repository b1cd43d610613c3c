"""The guard of a merged pull request: a check on the commit that landed, and a repair to merge."""

import os
import re
from itertools import count

from bot.git.commits import is_ancestor, resolve, tree_of
from bot.git.patches import binary_diff
from bot.git.remote import PushRefused, Remote
from bot.git.repo import GitError
from bot.github.checks import check_runs, close_checks
from bot.github.comments import set_comment
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.model import PullRequest
from bot.proof.pull_request.audit import broken_after_repair, write_repair
from bot.proof.pull_request.landing import audit_landing, find_landing
from bot.proof.repair import REPAIR_SUBJECT
from bot.report.audit import replies
from bot.report.audit.landing import landing_check, landing_comment, repair_description
from bot.report.audit.result import GuardResult
from bot.report.check_report import CheckReport
from bot.service.context import Service
from bot.service.pulls.guard import CHECK_NAME, Guard, external_id
from bot.service.pulls.ref import PullRequestRef

COMMENT_KEY = "landing"

_REPAIR_BRANCH = re.compile(r"gantry/repair-(\d+)-\d+")


def guard_for(service: Service, ref: PullRequestRef) -> Guard:
    """The guard for the pull request as it stands now."""
    pull = ref.client(service).pull_request(ref.number)
    return (LandingGuard if pull.merged_at else Guard)(service, ref, pull)


def repaired_by(pull: PullRequest) -> int | None:
    """The number of the pull request whose landing this one repairs."""
    named = None if pull.is_fork else _REPAIR_BRANCH.fullmatch(pull.head.ref)
    return int(named[1]) if named else None


class LandingGuard(Guard):
    is_off_base = False  # Whether the audit found that the base lacks the commit. GitHub may lag.
    _tip: str  # The base's, as the audit found it.

    @property
    def commit(self) -> str:
        return self.pull.merge_commit_sha or self.pull.head.sha

    @property
    def _external_id(self) -> str:
        return external_id("landing", self.pull.number)

    def abandon(self, reason: str) -> None:
        if self._has_check():
            close_checks(self.client, CHECK_NAME, self.commit, "cancelled", "Not checked", reason)

    def publish(self, outcome: GuardResult | CheckReport, *, asked: bool = False) -> None:
        """Unasked, a sound landing only ends what was said of it before."""
        self._count_losses(outcome, is_whole=False)
        report = landing_check(outcome) if isinstance(outcome, GuardResult) else outcome
        has_check = self._has_check()
        if has_check or asked or report.conclusion != "success":
            self._show_gravest([(self, report), *self._verdicts(self._others_on_commit())])
        if isinstance(outcome, GuardResult):
            create = asked or outcome.conclusion == "failure"
            body = landing_comment(outcome)
            set_comment(self.client, self.pull.number, COMMENT_KEY, body, create=create)

    def open_repair(self, result: GuardResult) -> str:
        """Open a pull request that puts the drops back, unless one is open. Gives the reply."""
        remote, author = self.remote(write=True), self.author()

        def repair_on(parent: str) -> str | None:
            return write_repair(remote.store, parent, result.audit.judged, self.rules, author)

        def is_repair(commit: str) -> bool:
            parent = resolve(remote.store, f"{commit}^")
            again = parent and repair_on(parent)
            return bool(again and tree_of(remote.store, again) == tree_of(remote.store, commit))

        def patch(commit: str) -> str:
            return os.fsdecode(binary_diff(remote.store, self._tip, commit))

        if (commit := repair_on(self._tip)) is None:
            return replies.NOTHING_TO_REPAIR
        for serial in count(1):
            branch = f"gantry/repair-{self.pull.number}-{serial}"
            if earlier := self.client.pull_requests_from(branch):
                if waiting := next((one for one in earlier if one.is_open), None):
                    return replies.repair_opened(waiting.number, waiting.html_url)
            # A try that was cut short may have left the branch. Any other is never written to.
            elif not (pushed := remote.tip(branch)) or is_repair(pushed):
                break
        title = f"{REPAIR_SUBJECT} after #{self.pull.number}"
        broken = broken_after_repair(remote.store, commit, result.audit.judged, self.rules)
        if self.needs_key():
            reply = replies.landing_patch_instead(result, patch(commit), "unsigned")
            return replies.noting_broken(reply, broken)
        description = replies.noting_broken(repair_description(result, self.pull.number), broken)
        try:
            if not pushed:
                remote.push(remote.store, commit, branch, None)
            opened = self.client.open_pull_request(branch, self.pull.base.ref, title, description)
        except (Unavailable, NoAccess):
            raise
        except (PushRefused, GitHubError) as refused:
            if isinstance(refused, PushRefused):
                reply = replies.landing_patch_instead(result, patch(commit), refused.cause)
            else:
                reply = replies.branch_instead(result, patch(commit), branch)
        else:
            reply = replies.repair_opened(opened.number, opened.html_url)
        return replies.noting_broken(reply, broken)

    def _has_check(self) -> bool:
        """Whether the check that the commit shows is this one's. It may be a head or a queue's."""
        runs = check_runs(self.client, CHECK_NAME, self.commit)
        return bool(runs) and runs[-1].external_id == self._external_id

    def _follow_head(self) -> None:
        """Its check stays on one commit. The last push may still be unknown, though."""
        self.store.see_head(self.pull.head.sha)

    def _audit(self) -> GuardResult:
        pull, remote = self.pull, self.remote()
        self._tip = self._base_tip(remote)
        self.is_off_base = not self._holds_landing(remote)
        if self.is_off_base:
            raise GitError(f"The base branch {pull.base.ref} doesn't hold {self.commit}.")
        self._fetch_head(remote)
        landing = find_landing(
            remote.store, pull.head.sha, self.commit, tip=self._tip, earlier_base=pull.base.sha
        )
        # As it was before, so that the pull request can't excuse itself.
        config_error = self._read_config(remote, landing.before)
        self._fetch_sources(remote, landing.before)
        audit = audit_landing(
            remote.store,
            landing,
            self.rules,
            pushes=self._force_pushes(remote),
            is_landed=self._is_landed,
            trusts=self._trusts,
            trusts_on_base=self._counts,
            accepted=self.store.acceptances(),
            describes="none",
            broken=True,
        )
        return self._result(audit, config_error)

    def _holds_landing(self, remote: Remote) -> bool:
        store = remote.store
        return bool(resolve(store, self.commit)) and is_ancestor(store, self.commit, self._tip)
