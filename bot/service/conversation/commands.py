"""Every command: how it is typed, who may give it, and what it does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from bot.github.repository import RepositoryClient
from bot.service import guard
from bot.service.conversation import saved_work, starting, steering
from bot.service.conversation.place import LABEL
from bot.service.conversation.scene import Scene


@dataclass(frozen=True)
class Spec:
    allows: Callable[[RepositoryClient, str], bool]  # Asked about the sender's login.
    act: Callable[[Scene], str | None]  # Gives a reply in Markdown, if it has one.
    arguments: str
    summary: str


def _to_guard(name: Literal["audit", "repair", "accept"]) -> Callable[[Scene], None]:
    def act(scene: Scene) -> None:
        request, place = scene.request, scene.request.place
        guard.command(
            scene.service,
            name,
            installation=place.installation,
            repository=place.repository_id,
            number=place.number,
            by=request.by,
            argument=request.argument,
            request=request.id,
        )

    return act


def _help(_: Scene) -> str:
    rows = (
        f"| `{f'/gantry {name} {spec.arguments}'.strip()}` | {spec.summary} |"
        for name, spec in COMMANDS.items()
    )
    label = f"The `{LABEL}` label starts a run too, and removing it cancels."
    return "\n".join(["| Command | What it does |", "|---|---|", *rows, "", label])


_WRITERS = RepositoryClient.can_write

COMMANDS: Mapping[str, Spec] = {
    "run": Spec(
        _WRITERS, starting.run, "[GOAL or PLAN.md]", "Build the plan, then fold the base in"
    ),
    "map": Spec(
        _WRITERS, starting.map_files, "GLOB INSTRUCTION", "Apply one instruction to many files"
    ),
    "revise": Spec(_WRITERS, starting.revise, "", "Address each unresolved review thread"),
    "fold": Spec(_WRITERS, starting.fold, "", "Merge the base in, and prove that nothing is lost"),
    "resume": Spec(_WRITERS, steering.resume, "[HINT]", "Continue a halted or cancelled run"),
    "skip": Spec(_WRITERS, steering.skip, "", "Continue without the chunk that it stopped at"),
    "cancel": Spec(_WRITERS, steering.cancel, "", "Stop the run, and save its unfinished work"),
    "status": Spec(_WRITERS, steering.status, "", "Say where the run stands"),
    "salvage": Spec(
        _WRITERS, saved_work.salvage, "[dismiss ID [REASON]]", "List saved work, or let it go"
    ),
    "audit": Spec(_WRITERS, _to_guard("audit"), "", "Check this pull request's merges again"),
    "repair": Spec(_WRITERS, _to_guard("repair"), "", "Put back the changes that a merge dropped"),
    "accept": Spec(_WRITERS, _to_guard("accept"), "[KEY...] REASON", "Record that a loss is meant"),
    "help": Spec(_WRITERS, _help, "", "Show this table"),
}
