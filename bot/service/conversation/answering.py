"""Obey each request once, and tell its sender what became of it."""

from pydantic import JsonValue, TypeAdapter

from bot.github.comments import set_comment
from bot.report.text import clip, code, inline
from bot.run.control import Refused
from bot.service.context import Service
from bot.service.conversation.commands import COMMANDS
from bot.service.conversation.memory import Answer, keep_answer, recall_answer
from bot.service.conversation.place import Request
from bot.service.conversation.routing import MAX_COMMANDS
from bot.service.conversation.scene import Declined, Scene

_REQUESTS = TypeAdapter(list[Request])


def answer(service: Service, payload: JsonValue) -> None:
    """The job for one delivery's requests, which share their sender and their pull request."""
    requests = _REQUESTS.validate_python(payload)
    first, client = requests[0], requests[0].place.client(service)
    key = f"reply-{first.id}"
    if not all(_is_allowed(Scene(service, request)) for request in requests):
        # One such comment for each person, so that nobody can make the App flood a thread.
        key = f"denied-{first.by}"
        denial = "Only people with write permission to this repository can command Gantry."
        answers = [Answer(True, f"{denial} {code(first.by)} doesn't have it.")]
    elif len(requests) > MAX_COMMANDS:
        answers = [Answer(True, f"A comment can hold {MAX_COMMANDS} commands, so none was obeyed.")]
    else:
        answers = [_obey_once(Scene(service, request)) for request in requests]

    if first.comment_id:
        refused = any(each.refused for each in answers)
        client.react(first.comment_id, "confused" if refused else "+1")
    if replies := dict.fromkeys(each.reply for each in answers if each.reply):
        set_comment(client, first.place.number, key, "\n\n".join(replies))


def _is_allowed(scene: Scene) -> bool:
    request = scene.request
    if request.via == "close":  # Whoever may close a pull request has ended its run by that.
        return True
    if request.via == "unlabel" and scene.latest_run is None:
        return True  # Nothing will come of it, so nobody needs telling off.
    return COMMANDS.get(request.command or "", COMMANDS["help"]).allows(scene.client, request.by)


def _obey_once(scene: Scene) -> Answer:
    engine, request_id = scene.service.engine, scene.request.id
    if (outcome := recall_answer(engine, request_id)) is None:
        outcome = _obey(scene)
        keep_answer(engine, request_id, outcome)
    return outcome


def _obey(scene: Scene) -> Answer:
    request = scene.request
    if not (spec := COMMANDS.get(request.command or "")):
        guess = f" Did you mean `/gantry {request.suggestion}`?" if request.suggestion else ""
        word = code(clip(request.argument, 60))
        return Answer(True, f"{word} is not a command.{guess} `/gantry help` lists them all.")
    try:
        return Answer(reply=spec.act(scene) or "")
    except Declined as declined:
        return Answer(True, str(declined))
    except Refused as refused:
        return Answer(True, inline(str(refused)))
