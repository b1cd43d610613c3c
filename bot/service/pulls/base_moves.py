"""When a base branch moves, look at its open pull requests: their checks, reports and freshness.

They are listed once, and git decides in the cached clone. Only those that changed cost more calls.
"""

import math
import time
import uuid
from collections.abc import Collection, Sequence

from bot.config import CONFIG_PATH, ConfigError, parse_config
from bot.git.commits import read_file, resolve_all
from bot.git.remote import Remote
from bot.github.errors import NoAccess
from bot.github.model import PullRequest
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls.clone import GitHubOrigin
from bot.service.pulls.fresh.look import Look, has_opted_in
from bot.service.pulls.fresh.staleness import Merges
from bot.service.pulls.fresh.store import Base
from bot.service.pulls.guard import Guard
from bot.service.pulls.guard_jobs import GuardJob, check_in_turn
from bot.service.pulls.run_findings import tell_of_base
from bot.service.pulls.store import numbers_with_runs

_CLOCK_MARGIN = 0.2  # Of a period. A machine whose clock is behind may still be in it.


class BaseMove(Base):
    """It waits in the queue, so only add fields."""

    late_at: float | None = None  # From then on, more looks may be waiting behind this one.
    has_moved: bool = True  # Otherwise a pull request has, or time has passed.

    def key(self) -> str:
        return f"base:{self.repository}:{self.branch}"


def queue_look(
    service: Service, move: BaseMove, *, is_overdue: bool = False, at: float | None = None
) -> None:
    """All the moves of one period share a job, which waits for that period's end."""
    seconds, now = service.settings.base_delay_seconds, time.time()
    period = math.floor(max(now, at or now) / seconds)
    due = (period + 1 + _CLOCK_MARGIN) * seconds
    once = f"{move.key()}:{period}{':overdue' * is_overdue}{':still' * (not move.has_moved)}"
    # A look is put off only once, or a busy service would never make it.
    move = move.model_copy(update={"late_at": None if is_overdue else due + seconds})
    look_at_open_pulls.enqueue(service.jobs, move, once=once, delay=due - now)


def queue_fresh_look(service: Service, base: Base, at: float | None = None) -> None:
    fields = base.model_dump(include=set(Base.model_fields))
    queue_look(service, BaseMove(**fields, has_moved=False), at=at)


def _stop_watching(service: Service, move: BaseMove, error: Exception) -> None:
    if isinstance(error, NoAccess):
        move.unwatch(service.engine)


@job("guard.base", queue="proofs", key=BaseMove.key, on_give_up=_stop_watching)
def look_at_open_pulls(service: Service, move: BaseMove) -> None:
    if move.late_at and time.time() > move.late_at:
        # Looks pile up behind a long one, or during an outage. One will do for them all.
        queue_look(service, move, is_overdue=True)
        return
    client = move.ref().client(service)
    if not (pulls := client.open_pull_requests(base=move.branch)):
        move.unwatch(service.engine)
        return
    origin = GitHubOrigin(client, service.settings.home)
    remote = origin.remote(write=False, repository=pulls[0].base.repo)
    if not (tip := remote.tip(move.branch)):
        return
    if move.has_moved:
        guards = (Guard(service, move.ref(pull.number), pull) for pull in pulls)
        changed = tuple(guard.pull.number for guard in guards if guard.is_outdated_by(tip))
        check_in_turn(
            service, GuardJob.for_pull(move.ref()).replace(id=uuid.uuid4().hex, then=changed)
        )
    _look_at_merges(service, move, remote, tip, pulls)


def _look_at_merges(
    service: Service, move: BaseMove, remote: Remote, tip: str, pulls: Sequence[PullRequest]
) -> None:
    """Fold where that is wanted, and elsewhere correct the reports that the base has outdated."""
    try:
        config = parse_config(read_file(remote.store, tip, CONFIG_PATH))
    except ConfigError:
        config = None  # The guard's check explains it.
    chosen = {pull.number for pull in pulls if config and has_opted_in(pull, config)}
    reported = numbers_with_runs(service.engine, move.repository)
    pulls = _fetched(remote, [pull for pull in pulls if pull.number in chosen | reported])
    with Merges(remote.store, tip, {pull.head.sha for pull in pulls}) as merges:
        folding: Collection[int] = ()
        if config:
            look = Look(service, move, remote, config, merges)
            look.keep_fresh([pull for pull in pulls if pull.number in chosen])
            folding = look.folding
            if look.next_at:
                queue_fresh_look(service, move, look.next_at)
        for pull in pulls:
            if pull.number in reported and pull.number not in folding:
                tell_of_base(service, move.ref(pull.number), tip, merges.conflicts(pull.head.sha))


def _fetched(remote: Remote, pulls: Sequence[PullRequest]) -> list[PullRequest]:
    """A head that can't be had was replaced, and that push brings a look of its own."""
    heads = [pull.head.sha for pull in pulls]
    had = resolve_all(remote.store, heads) if heads else []
    return [
        pull for pull, has in zip(pulls, had, strict=True) if has or remote.fetch(pull.head.sha)
    ]
