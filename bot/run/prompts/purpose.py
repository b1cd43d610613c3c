"""Why the work is wanted, cut to fit a prompt."""

from bot.journal.values import Background, RunRequest


def purpose_of(request: RunRequest, room: int, *, with_goal: bool) -> list[Background]:
    """Short texts stay whole, and long ones split the rest of `room` characters."""
    goal = [Background(kind="goal", name="The goal", text=request.goal)] if with_goal else []
    parts = [part for part in (*goal, *request.background) if part.text]
    lengths = sorted(len(part.text) for part in parts)
    while lengths and lengths[0] <= room // len(lengths):
        room -= lengths.pop(0)
    return [_cut(part, room // len(lengths)) if lengths else part for part in parts]


def _cut(part: Background, most: int) -> Background:
    if len(part.text) <= most:
        return part
    return part.model_copy(update={"text": f"{part.text[:most]}\n[The rest is cut.]"})
