"""When a base branch moves, check again the open pull requests whose verdict that changes.

They are listed once, and git decides in the cached clone. Only those that changed cost more calls.
"""

import time
import uuid

from bot.journal.values import Value
from bot.service.context import Service
from bot.service.jobs import job
from bot.service.pulls.guard import Guard
from bot.service.pulls.guard_jobs import GuardJob, check_in_turn

_CLOCK_MARGIN = 0.2  # Of a period. A machine whose clock is behind may still be in it.


class BaseMove(Value):
    """It waits in the queue, so only add fields."""

    installation: int
    repository: int
    branch: str
    late_at: float | None = None  # From then on, more looks may be waiting behind this one.

    def key(self) -> str:
        return f"base:{self.repository}:{self.branch}"


def queue_look(service: Service, move: BaseMove, *, is_overdue: bool = False) -> None:
    """All the moves of one period share a job, which waits for that period's end."""
    seconds, now = service.settings.base_delay_seconds, time.time()
    period, elapsed = divmod(now, seconds)
    delay = seconds * (1 + _CLOCK_MARGIN) - elapsed
    once = f"{move.key()}:{period:.0f}{':overdue' if is_overdue else ''}"
    # A look is put off only once, or a busy service would never make it.
    move = move.model_copy(update={"late_at": None if is_overdue else now + delay + seconds})
    look_at_open_pulls.enqueue(service.jobs, move, once=once, delay=delay)


@job("guard.base", queue="proofs", key=BaseMove.key)
def look_at_open_pulls(service: Service, move: BaseMove) -> None:
    if move.late_at and time.time() > move.late_at:
        # Looks pile up behind a long one, or during an outage. One will do for them all.
        queue_look(service, move, is_overdue=True)
        return
    check = GuardJob(installation=move.installation, repository=move.repository)
    pulls = check.ref.client(service).open_pull_requests(base=move.branch)
    guards = [Guard(service, check.replace(number=pull.number).ref, pull) for pull in pulls]
    if guards and (tip := guards[0].remote().tip(move.branch)):
        changed = tuple(guard.pull.number for guard in guards if guard.is_outdated_by(tip))
        check_in_turn(service, check.replace(id=uuid.uuid4().hex, then=changed))
