"""Why a plan is refused, and the limits past which it is."""

MAX_PLAN_BYTES = 256 * 1024
MAX_CHUNKS = 500


class PlanError(Exception):
    """The plan can't be used. The message names the cause and the fix."""


def check_size(text: str) -> None:
    if len(text.encode(errors="replace")) > MAX_PLAN_BYTES:
        raise PlanError(f"The plan is over {MAX_PLAN_BYTES // 1024} KiB. Split it into several.")


def check_count(open_tasks: int) -> None:
    if open_tasks > MAX_CHUNKS:
        raise PlanError(
            f"The plan has {open_tasks} open tasks, and a run takes {MAX_CHUNKS}. Split it."
        )
