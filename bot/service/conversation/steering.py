"""The commands that act on the run that a pull request already has."""

from bot.journal.state import ACTIVE
from bot.report.links import link
from bot.report.markdown import name
from bot.report.verdict import verdict
from bot.run.control import request_cancel, request_resume, request_skip
from bot.run.plan import visible_text
from bot.service.conversation.place import LABEL
from bot.service.conversation.publisher import converge
from bot.service.conversation.refusals import closing_reason
from bot.service.conversation.scene import Scene


def resume(scene: Scene) -> None:
    state, request = scene.require_run(), scene.request
    scene.require_runnable()
    scene.expect_report()
    hint, base = visible_text(request.argument), scene.pull.base.ref
    request_resume(scene.service.journal, state.id, by=request.by, hint=hint, base=base)
    scene.wake(state.id)


def skip(scene: Scene) -> None:
    state, request = scene.require_run(), scene.request
    scene.require_runnable()
    scene.expect_report()
    request_skip(
        scene.service.journal, state.id, by=request.by, hint=visible_text(request.argument)
    )
    scene.wake(state.id)


def cancel(scene: Scene) -> None:
    reason = _reason_to_cancel(scene)
    if reason is None:
        return
    state = scene.require_run()
    scene.expect_report()
    request_cancel(scene.service.journal, state.id, by=scene.request.by, reason=reason)
    scene.wake(state.id)


def status(scene: Scene) -> str:
    state = scene.require_run()
    report = converge(scene.service, scene.request.place, state.id)
    said = verdict(state, name)
    return f"**{said.headline}.** {link('See the report.', report.html_url if report else None)}"


def _reason_to_cancel(scene: Scene) -> str | None:
    """None where a label's removal or a closing has been undone since, or has nothing to stop."""
    via, state = scene.request.via, scene.latest_run
    if via not in ("unlabel", "close"):
        return visible_text(scene.request.argument)
    if state is None or state.status not in ACTIVE or state.cancel or scene.is_overtaken:
        return None
    if via == "unlabel":
        return None if scene.pull.has_label(LABEL) else "The label was removed."
    return None if scene.pull.is_open else closing_reason(scene.client, scene.pull)
