"""The commands that start a run: each works out what is to be built, as of the request."""

import hashlib
import secrets
from typing import Any

from bot.github.errors import GitHubError, NoAccess, Unavailable
from bot.journal.state import ACTIVE
from bot.journal.values import Chunk, RunRequest
from bot.report.text import clip, code, inline
from bot.run.plan import PlanError, parse_plan, visible_text
from bot.service.conversation.place import LABEL
from bot.service.conversation.review import review_chunks
from bot.service.conversation.scene import Declined, Scene

_PLAN_SUFFIXES = (".md", ".markdown", ".txt")
_NO_PLAN = """\
There is no plan to build. Add one to the description, one task for each commit:

```markdown
## Plan
- [ ] Add the parser
- [ ] Use it in the command line
```

Then comment `/gantry run`. Or give `/gantry run` a goal or the path of a plan file, \
or use `/gantry fold` to merge the base branch in and build nothing."""


def run(scene: Scene) -> None:
    if scene.request.via == "label" and (_is_busy(scene) or not scene.pull.has_label(LABEL)):
        return  # What the label asks for is happening, or it has been taken off again.
    scene.require_runnable()
    argument = scene.request.argument
    try:
        if not argument:
            chunks, goal = parse_plan(scene.request.description, pull_request_body=True), ""
        elif (path := _unquoted(argument)).lower().endswith(_PLAN_SUFFIXES) and _is_path(argument):
            chunks, goal = _from_file(scene, path)
        else:
            chunks, goal = (), visible_text(argument)
    except PlanError as error:
        raise Declined(f"The plan can't be used. {inline(str(error))}") from None
    if not chunks and not goal.strip():
        raise Declined(_NO_PLAN)
    _start(scene, chunks=chunks, goal=goal)


def map_files(scene: Scene) -> None:
    scene.require_runnable()
    glob, *instruction = scene.request.argument.split(maxsplit=1) or [""]
    if not instruction:
        example = "`/gantry map src/**/*.py Add type annotations`"
        raise Declined(f"`map` takes a pattern and then an instruction, as in {example}.")
    _start(scene, driver="map", glob=_unquoted(glob), goal=visible_text(instruction[0]))


def revise(scene: Scene) -> None:
    scene.require_runnable()
    try:
        chunks = review_chunks(scene.client, scene.pull.number)
    except PlanError as error:
        raise Declined(f"The review can't be used as a plan. {inline(str(error))}") from None
    if not chunks:
        raise Declined("No review thread from someone with write permission is unresolved.")
    _start(scene, chunks=chunks)


def fold(scene: Scene) -> None:
    scene.require_runnable()
    _start(scene, driver="fold")


def _from_file(scene: Scene, path: str) -> tuple[tuple[Chunk, ...], str]:
    """The file's tasks or, if it has none, its text as a goal."""
    shown = code(clip(path, 200))
    try:
        content = scene.client.file(path.removeprefix("./").lstrip("/"), scene.pull.head.sha)
    except (Unavailable, NoAccess):
        raise
    except GitHubError as error:
        raise Declined(f"Could not read {shown}. {inline(str(error))}") from None
    if content is None:
        raise Declined(f"This pull request's branch has no file {shown}.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Declined(f"{shown} is not UTF-8. Save it as UTF-8 and try again.") from None
    chunks = parse_plan(text)
    return chunks, "" if chunks else visible_text(text)


def _is_path(argument: str) -> bool:
    """One word, or several in quotes. "Update README.md" is a goal."""
    return len(argument.split()) == 1 or _unquoted(argument) == argument[1:-1]


def _unquoted(text: str) -> str:
    return text.strip("`'\"“”‘’")


def _is_busy(scene: Scene) -> bool:
    state = scene.latest_run
    return state is not None and state.status in ACTIVE and state.cancel is None


def _start(scene: Scene, **work: Any) -> None:
    place, pull = scene.request.place, scene.pull
    run_id = hashlib.sha256(f"{place.subject} {scene.request.id}".encode()).hexdigest()[:12]
    if (last := scene.latest_run) and last.status in ACTIVE and last.id != run_id:
        if last.cancel:
            raise Unavailable("the last run is still stopping", retry_after=1)
        raise Declined("A run is under way. Wait for it, or stop it with `/gantry cancel`.")
    repository = pull.base.repo
    assert repository  # A pull request that is no fork has one.
    private = {"html_url": repository.html_url, "page_key": secrets.token_urlsafe(24)}
    request = RunRequest(
        repository=repository.full_name,
        subject=place.subject,
        base=pull.base.ref,
        branch=pull.head.ref,
        by=scene.request.by,
        context=place.model_dump() | private | {"asked_at": scene.request.at},
        **work,
    )
    scene.expect_report()
    scene.wake(scene.service.journal.create(request, run_id))
