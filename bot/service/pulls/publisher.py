"""Make the one comment and the `Gantry` check say what the journal says.

Publishing is a job apart from the run, and starts from the journal every time. So an outage
holds up no run, and a publication that is late, repeated or cut short leaves nothing wrong.
"""

import logging
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice

from bot.github.checks import Check, close_checks, set_check
from bot.github.comments import set_comment
from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.github.model import Comment
from bot.journal import events as ev
from bot.journal.replay import replay
from bot.journal.state import ACTIVE, RunState
from bot.report.links import Links
from bot.report.run.comment import run_check, run_comment
from bot.report.run.summary import summarise
from bot.report.run.words import plain
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls.approval import post_plan
from bot.service.pulls.ref import PullRequestRef, RunContext, builds_a_plan, run_page_url
from bot.service.pulls.request import Failure, answer_once, report_failure
from bot.service.pulls.store import (
    Answer,
    PullRequestStore,
    take_due_reports,
    with_current_installation,
)
from bot.service.pulls.threads import answer_threads

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 120
_AFTER_REFUSAL_SECONDS = 3600
_GIVE_UP_AFTER = timedelta(days=14)  # By then GitHub itself has marked an open check as stale.
_EARLIER_RUNS = 5
_AFTER_THE_FOLD = ev.Pushed | ev.Noticed | ev.BranchAudited
CHECK_NAME = "Gantry"
REPORT_KEY = "run"  # Marks the one comment.


def is_milestone(state: RunState, event: ev.Event | ev.UnknownEvent) -> bool:
    """Whether to publish after an event. That takes up to 3 of GitHub's 500 writes an hour."""
    if _is_brief(state):
        return False
    match event:
        case ev.StageStarted(stage="execute", chunk=str(chunk)):
            return state.chunks[chunk].agent_calls == 1  # Only its first attempt.
        case ev.StageInterrupted():
            return not state.open_stages
        case ev.StageStarted(stage="resolve") if state.is_unattended:
            return state.agent_calls == 1
        case ev.FoldStarted():
            return event.source == "main"
        case ev.ChecksAwaited():
            return True
    return isinstance(event, ev.RunStarted | ev.RunHalted | ev.RunCancelled | ev.RunFinished)


def _is_brief(state: RunState) -> bool:
    """A fold that nobody waits for, and that needs neither agent nor CI, reports only its end."""
    is_long = state.agent_calls or state.candidates
    return state.is_unattended and state.status in ACTIVE and not is_long


def _subject(ref: PullRequestRef) -> str:
    return ref.subject


def _tell_of_failure(service: Service, ref: PullRequestRef, error: Exception) -> None:
    """Once for each run, though the sweep goes on trying."""
    run_id = service.journal.latest(subject=ref.subject)
    if run_id and not isinstance(error, NoAccess):
        failure = Failure(ref=ref, id=run_id, what="the report of this run")
        report_failure.enqueue(service.jobs, failure, once=run_id)


@job("publish", queue="commands", key=_subject, on_give_up=_tell_of_failure)
def publish_report(service: Service, ref: PullRequestRef) -> None:
    ref = with_current_installation(service.engine, ref)
    store = PullRequestStore.of(service.engine, ref)
    if not (run_id := service.journal.latest(subject=ref.subject)):
        store.update_report(due=None)
        return
    entries = service.journal.entries(run_id)
    if _is_about_to_end(entries) or _is_brief(replay(run_id, entries)):
        return
    try:
        write_report(service, ref, run_id)
    except Unavailable:
        raise
    except GitHubError as error:
        # A lock on the conversation or a missing permission may be mended without a delivery.
        log.warning("Could not report run %s: %s", run_id, error)
        hopeless = datetime.now(UTC) - service.journal.state(run_id).updated > _GIVE_UP_AFTER
        due = None if hopeless else time.time() + _AFTER_REFUSAL_SECONDS
        store.update_report(due=due)


def _is_about_to_end(entries: list[ev.JournalEntry]) -> bool:
    """Whether only the last push is left. A late report would spend writes just before the last."""
    events = (entry.event for entry in reversed(entries))
    last = next(one for one in events if not isinstance(one, _AFTER_THE_FOLD))
    return isinstance(last, ev.MergeReconciled) and last.source == "main"


def publish_overdue_reports(service: Service) -> None:
    """Catch the last report of a run whose worker died, or whose job gave up, before it was out."""
    for ref in take_due_reports(service.engine, _LOOK_AGAIN_SECONDS):
        publish_report.enqueue(service.jobs, ref)


def write_report(service: Service, ref: PullRequestRef, run_id: str) -> Comment | None:
    """Write the check, then the comment, and then whatever else the run has to say."""
    client = ref.client(service)
    pull_head = client.pull_request(ref.number).head.sha
    state = service.journal.state(run_id)
    links, store = _links(service, state), PullRequestStore.of(service.engine, ref)
    older = filter(_is_worth_listing, store.states(service.journal, but=run_id))
    earlier = list(islice(older, _EARLIER_RUNS))
    report = run_comment(state, links, [(each, _links(service, each)) for each in earlier])

    write_comment = partial(set_comment, client, ref.number, REPORT_KEY, report)
    try:
        _write_check(service, ref, state, links, pull_head)
    except GitHubError as error:
        if not isinstance(error, Unavailable):
            write_comment()  # A refused check must not cost the comment too.
        raise
    comment = write_comment()
    if state.halted_for == "approval":
        post_plan(client, ref.number, state, links)
    answer_threads(client, state)
    if RunContext.of(state).issue and store.is_report_owed():
        _mark_ready(service, ref, [state, *earlier, *older])
    if state.status not in ACTIVE:
        store.update_report(due=None)
    return comment


def _is_worth_listing(state: RunState) -> bool:
    """Or routine folds would soon crowd out the run that built the pull request."""
    if not state.request.is_unattended:
        return True
    as_it_ended = replace(state, outdated_by=None)
    return state.status == "done" and summarise(as_it_ended, plain).tone != "good"


def _links(service: Service, state: RunState) -> Links:
    return Links(RunContext.of(state).html_url, run_page_url(service, state))


def _mark_ready(service: Service, ref: PullRequestRef, states: list[RunState]) -> None:
    """After the first plan is built, even if another run followed before that was reported."""
    built = [each for each in states if each.status == "done" and builds_a_plan(each)]

    def mark() -> Answer:
        ref.client(service).mark_ready(ref.number)
        return Answer()

    # Only once, since a person may make it a draft again. Answers are kept for longer than this.
    if built and datetime.now(UTC) - built[-1].updated < _GIVE_UP_AFTER:
        answer_once(service, f"ready-{built[-1].id}", mark)


def _write_check(
    service: Service, ref: PullRequestRef, state: RunState, links: Links, pull_head: str
) -> None:
    client, store = ref.client(service), PullRequestStore.of(service.engine, ref)
    checked = store.reported_head()
    if state.status == "queued":  # Most runs leave the queue at once, so their check can wait.
        if checked:
            close_checks(client, CHECK_NAME, checked, "cancelled", "Stopped", "A run is queued.")
        return
    head = _head_to_check(service, state, pull_head, checked)
    if head != checked:
        if checked:
            moved = f"The run went on at {links.commit(head)}."
            close_checks(
                client, CHECK_NAME, checked, "neutral", "Continued on a later commit", moved
            )
        store.update_report(head=head)
    report = run_check(state, links)
    set_check(client, Check.saying(report, CHECK_NAME, head, state.id, links.run_page))


def _head_to_check(service: Service, state: RunState, pull_head: str, checked: str | None) -> str:
    if state.status == "done" and state.pushed:
        return state.pushed  # The verdict is about this commit, not about whatever came after.
    store = PullRequestStore.of(service.engine, PullRequestRef.of(state))
    if state.status == "cancelled" and checked and not store.is_report_owed():
        return checked  # A cancelled run doesn't follow the branch around.
    # GitHub's view of a pull request lags behind a push.
    events = (entry.event for entry in service.journal.entries(state.id))
    passed = {each.commit for each in events if isinstance(each, ev.Pushed | ev.BranchFollowed)}
    rewound = state.halt is not None and state.halt.reason == "branch_rewritten"
    return state.pushed if state.pushed and pull_head in passed and not rewound else pull_head
