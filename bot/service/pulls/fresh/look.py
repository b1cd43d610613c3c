"""Decide for each open pull request of one base whether to fold now, later or not at all."""

import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from bot.config import Config
from bot.git.commits import read_commit
from bot.git.objects import ObjectReader
from bot.git.remote import Remote, Unreachable
from bot.git.repo import GitError
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.model import PullRequest
from bot.journal.state import ACTIVE, RunState
from bot.journal.store import SubjectBusy
from bot.report.markdown import name
from bot.report.text import code, inline
from bot.service.context import Service
from bot.service.pulls.context import CommandContext
from bot.service.pulls.fresh import LABEL
from bot.service.pulls.fresh.budget import may_try_again, why_no_agent, why_no_fold
from bot.service.pulls.fresh.staleness import Merges
from bot.service.pulls.fresh.store import Base, SeenBase, SeenPull, count_fold
from bot.service.pulls.ref import FreshAttempt
from bot.service.pulls.request import CommandRequest, answer_once, reply
from bot.service.pulls.run_commands import run_id_for, start_run
from bot.service.pulls.run_findings import latest_run
from bot.service.pulls.runs import CLOSED, why_not_run
from bot.service.pulls.store import Answer, PullRequestStore

_log = logging.getLogger(__name__)

_QUIET_PERIODS = 3  # Of GANTRY_BASE_DELAY_SECONDS, for which the base must have stood still.
_LONGEST_WAIT = 20  # Times that. A base that never rests must not keep every fold off.
_COMMENT_KEY = "fresh"


def has_opted_in(pull: PullRequest, config: Config) -> bool:
    return pull.has_label(LABEL) or (config.fresh.all and not why_not_run(pull))


def _was_cut_short(last: RunState, causes: set[str]) -> bool:
    """Whether a day's dollars have run out in the middle of a fold for these causes."""
    tried = FreshAttempt.of(last)
    if not (tried and last.halted_for == "daily_budget" and causes.issuperset(tried.causes)):
        return False
    return tried.is_last_try or bool(last.agent_calls)


@contextmanager
def _failing_alone(pull: PullRequest) -> Iterator[None]:
    """Such as one whose conversation is locked. An outage is everyone's, and repeats the look."""
    try:
        yield
    except (Unavailable, Unreachable, NoAccess):
        raise
    except (GitHubError, GitError) as error:
        _log.warning("Could not keep %s fresh: %s", pull.html_url, error)


@dataclass
class Look:
    service: Service
    base: Base
    remote: Remote
    config: Config
    merges: Merges
    now: float = field(default_factory=time.time)
    next_at: float | None = None  # When something that waits will be due.
    folding: set[int] = field(default_factory=set)  # Those whose fold has started, or is about to.

    def keep_fresh(self, pulls: Sequence[PullRequest]) -> None:
        """`pulls` have opted in."""
        engine, tip = self.service.engine, self.merges.tip
        before = self.base.last_seen(engine)
        if not (pulls or self.config.fresh.all):
            if before:
                self.base.unwatch(engine)
            return
        before = before or SeenBase()
        since, seen = before.since if before.tip == tip else self.now, {}
        with ObjectReader(self.remote.store) as objects:
            for pull in sorted(pulls, key=lambda pull: pull.number):
                seen[pull.number] = self._see(pull, before.pulls.get(pull.number), objects)
        try:
            for pull in sorted(pulls, key=lambda pull: pull.number):
                with _failing_alone(pull):
                    seen[pull.number] = self._consider(pull, seen[pull.number], since)
        finally:
            self.base.watch(engine, SeenBase(tip=tip, since=since, pulls=seen))

    def _see(self, pull: PullRequest, before: SeenPull | None, objects: ObjectReader) -> SeenPull:
        head = pull.head.sha
        if before:
            return before if before.head == head else SeenPull(head=head, since=self.now)
        # So that a label on an old branch needn't wait.
        return SeenPull(head=head, since=min(read_commit(objects, head).committed, self.now))

    def _consider(self, pull: PullRequest, seen: SeenPull, tip_since: float) -> SeenPull:
        tip, at_rest = self.merges.tip, seen.model_copy(update={"stale_since": None})
        if seen.sound_at == tip or not (causes := self._causes(pull)):
            return at_rest.model_copy(update={"sound_at": tip})
        digest = hashlib.sha256(ascii(self.config.model_dump()).encode()).hexdigest()[:12]
        last, quiet = latest_run(self.service, self.base.ref(pull.number)), self._quiet
        attempt = FreshAttempt(
            causes=tuple(sorted(causes)),
            head=seen.head,
            tip=tip,
            config=digest,
            usd_per_day=self.config.fresh.usd_per_day,
            is_last_try=bool(last and _was_cut_short(last, causes)),
        )
        if last and last.status in ACTIVE:
            if last.is_unattended and last.needs_owner:  # After any other, the sweep looks.
                self._look_again(self.now + quiet)
            return at_rest
        if last and not self._may_follow(last, attempt):
            return at_rest

        is_own_push = bool(last and last.pushed == seen.head and last.status == "done")
        author_rests = 0 if is_own_push else seen.since + self.config.fresh.quiet_minutes * 60
        stale_since = seen.stale_since or self.now
        base_rests = min(tip_since + quiet, stale_since + quiet * _LONGEST_WAIT)
        if self.now < (due := max(author_rests, base_rests)):
            self._look_again(due)
            if author_rests <= base_rests:
                self.folding.add(pull.number)
            return seen.model_copy(update={"stale_since": stale_since})
        self._start(pull, attempt, last)
        return at_rest

    def _causes(self, pull: PullRequest) -> set[str]:
        merges, head, when = self.merges, pull.head.sha, self.config.fresh.when
        if not merges.is_behind(head):
            return set()
        if keys := merges.conflict_keys(head, self.config):
            return keys
        if "broken" in when and (keys := merges.broken_keys(head, self.config)):
            store = PullRequestStore.of(self.service.engine, self.base.ref(pull.number))
            if keys := keys - {accepted.key for accepted in store.acceptances()}:
                return keys
        return {f"behind {head}"} if "behind" in when else set()

    def _may_follow(self, last: RunState, attempt: FreshAttempt) -> bool:
        """Whether a fold may take the place of the pull request's last run."""
        if not (tried := FreshAttempt.of(last)):
            return last.status != "halted"  # A person's, which only the latest run can resume.
        if last.base != self.base.branch or last.halted_for in ("branch_rewritten", "retargeted"):
            return True
        if last.status == "done" and not last.trial:
            # To be back at the very same pair, someone has taken the fold off the branch.
            return (tried.head, tried.tip) != (attempt.head, attempt.tip)
        was_refused = last.cancel and last.cancel.by and last.cancel.reason != CLOSED
        if last.status == "cancelled" and not was_refused:
            return True  # It made way for a push or a command, or the pull request is open again.
        awaits_money = last.halted_for == "daily_budget" and may_try_again(last)
        if awaits_money and not why_no_agent(
            self.service, self.base.repository, attempt.usd_per_day
        ):
            return True
        if not set(tried.causes) <= set(attempt.causes):
            return True
        # A new head or config may have mended a red gate. That is tried only if it cost nothing.
        has_changed = (tried.head, tried.config) != (attempt.head, attempt.config)
        return has_changed and not last.agent_calls and last.status != "cancelled"

    def _start(self, pull: PullRequest, attempt: FreshAttempt, last: RunState | None) -> None:
        service, ref = self.service, self.base.ref(pull.number)
        if reason := why_not_run(pull):
            self._tell(pull, "unfit", inline(reason))
            return
        if spent := why_no_fold(service, ref.repository_id, self.config.fresh.folds_per_day):
            day = f"{datetime.now(UTC):%Y-%m-%d}"
            told = f"On {day}, Gantry did not fold {name(pull.base.ref)} in. {inline(spent)}"
            self._tell(pull, day, f"{told} It goes on after midnight UTC, or on `/gantry fold`.")
            return
        if (by := self._who_asked(pull)) is None:
            return
        if self.remote.tip(pull.head.ref) != attempt.head:  # GitHub's list lags behind a push.
            self._look_again(self.now + self._quiet)
            return
        request = CommandRequest(
            id=f"fresh after {last.id if last else ''}",
            place=ref,
            by=by,
            via="fresh",
            command="fold",
            title=pull.title,
            description=pull.body,
            author=pull.user.login if pull.user else "ghost",
        )
        context = CommandContext(service, request)
        context.pull, context.latest_run = pull, last
        count_fold(service.engine, run_id_for(request), ref.repository_id)
        with suppress(SubjectBusy):  # A person was quicker.
            start_run(context, driver="fold", is_unattended=True, fresh=attempt)
        self.folding.add(pull.number)

    def _who_asked(self, pull: PullRequest) -> str | None:
        """Empty for the config. Triagers and bots can add a label too, and may not command."""
        if self.config.fresh.all:
            return ""
        client = self.base.ref(pull.number).client(self.service)
        user = client.who_labelled(pull.number, LABEL)
        if user and not user.is_bot and client.can_write(user.login):
            return user.login
        login = user.login if user else "ghost"
        denial = f"`{LABEL}` counts only from someone with write permission, and {code(login)}"
        self._tell(pull, login, f"{denial} added it. A writer can take it off and add it again.")
        return None

    def _tell(self, pull: PullRequest, occasion: str, text: str) -> None:
        """Once for each occasion, in one comment."""
        ref = self.base.ref(pull.number)

        def tell() -> Answer:
            reply(self.service, ref, _COMMENT_KEY, text)
            return Answer()

        answer_once(self.service, f"fresh {ref.subject} {occasion}", tell)

    @property
    def _quiet(self) -> float:
        return self.service.settings.base_delay_seconds * _QUIET_PERIODS

    def _look_again(self, at: float) -> None:
        self.next_at = min(self.next_at or at, at)
