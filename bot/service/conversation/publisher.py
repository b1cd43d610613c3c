"""Make the one comment and the `Gantry` check say what the journal says.

Publishing is a job apart from the run, and starts from the journal every time. So an outage
holds up no run, and a publication that is late, repeated or cut short leaves nothing wrong.
"""

import logging
import time
from datetime import UTC, datetime, timedelta
from functools import partial

from pydantic import JsonValue

from bot.github.checks import Check, close_checks, set_check
from bot.github.comments import set_comment
from bot.github.errors import GitHubError, Unavailable
from bot.github.model import Comment
from bot.journal import events as ev
from bot.journal.state import ACTIVE, RunState
from bot.report.check import run_check
from bot.report.comment import run_comment
from bot.report.links import Links
from bot.service.context import Service
from bot.service.conversation import memory
from bot.service.conversation.place import CHECK_NAME, REPORT_KEY, Place
from bot.service.pages import run_page_url

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 120
_AFTER_REFUSAL_SECONDS = 3600
_GIVE_UP_AFTER = timedelta(days=14)  # By then GitHub itself has marked an open check as stale.


def is_milestone(state: RunState, event: ev.Event) -> bool:
    """Whether an event is worth its writes: up to three, of which GitHub allows 500 an hour."""
    match event:
        case ev.StageStarted(stage="execute", chunk=str(chunk)):
            return state.chunks[chunk].agent_calls == 1
        case ev.StageInterrupted():
            return not state.open_stages
        case ev.FoldStarted():
            return event.source == "main"
    return isinstance(event, ev.RunStarted | ev.RunHalted | ev.RunCancelled | ev.RunFinished)


def publish_soon(service: Service, place: Place) -> None:
    place.submit(service, "publish", place.model_dump())


def sweep(service: Service) -> None:
    """Catch the last report of a run whose worker died, or whose job gave up, before it was out."""
    for place in memory.take_due_reports(service.engine, _LOOK_AGAIN_SECONDS):
        publish_soon(service, place)


def publish(service: Service, payload: JsonValue) -> None:
    place = memory.current_place(service.engine, Place.model_validate(payload))
    if not (run_id := service.journal.latest(subject=place.subject)):
        memory.note_report(service.engine, place, due=None)
        return
    try:
        converge(service, place, run_id)
    except Unavailable:
        raise
    except GitHubError as error:
        # A lock on the conversation or a missing permission may be mended without a delivery.
        log.warning("Could not report run %s: %s", run_id, error)
        hopeless = datetime.now(UTC) - service.journal.state(run_id).updated > _GIVE_UP_AFTER
        due = None if hopeless else time.time() + _AFTER_REFUSAL_SECONDS
        memory.note_report(service.engine, place, due=due)


def converge(service: Service, place: Place, run_id: str) -> Comment | None:
    client = place.client(service)
    pull_head = client.pull_request(place.number).head.sha
    state = service.journal.state(run_id)
    links = Links(str(state.request.context["html_url"]), run_page_url(service, state))

    show = partial(set_comment, client, place.number, REPORT_KEY, run_comment(state, links))
    try:
        _converge_check(service, place, state, links, pull_head)
    except GitHubError as error:
        if not isinstance(error, Unavailable):
            show()  # A refused check must not cost the comment too.
        raise
    comment = show()
    if state.status not in ACTIVE:
        memory.note_report(service.engine, place, due=None)
    return comment


def _converge_check(
    service: Service, place: Place, state: RunState, links: Links, pull_head: str
) -> None:
    client, checked = place.client(service), memory.checked_head(service.engine, place)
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
        memory.note_report(service.engine, place, head=head)
    report = run_check(state, links)
    set_check(client, Check.saying(report, CHECK_NAME, head, state.id, links.run_page))


def _head_to_check(service: Service, state: RunState, pull_head: str, checked: str | None) -> str:
    if state.status == "done" and state.pushed:
        return state.pushed  # The verdict is about this commit, not about whatever came after.
    if (
        state.status == "cancelled"
        and checked
        and not memory.is_owed(service.engine, Place.of(state))
    ):
        return checked  # A cancelled run doesn't follow the branch around.
    # GitHub's view of a pull request lags behind a push.
    events = (entry.event for entry in service.journal.entries(state.id))
    passed = {each.commit for each in events if isinstance(each, ev.Pushed | ev.BranchFollowed)}
    rewound = state.halt is not None and state.halt.reason == "branch_rewritten"
    return state.pushed if state.pushed and pull_head in passed and not rewound else pull_head
