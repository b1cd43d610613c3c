"""What a front end lends to the engine."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from bot.agents.operator import Operator
from bot.git.commits import GANTRY, Identity
from bot.git.remote import Origin
from bot.journal.events import Entry
from bot.journal.state import RunState
from bot.journal.store import Journal


def _nothing(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Host:
    home: Path
    journal: Journal
    origin: Origin
    operator: Operator
    default_agent: str | None
    sandbox: str

    # True in the service, where another machine may continue the run: logs and saved work go to
    # the database, programs get a cleared environment, and a frozen owner is passed by.
    shared: bool = False
    author: Identity = GANTRY
    secrets: Callable[[], Iterable[str]] = tuple
    hidden: tuple[Path, ...] = ()  # Files that no sandbox may show, wherever they lie.

    on_event: Callable[[RunState, Entry], None] = _nothing  # Must be quick, and never raise.
    before_push: Callable[[RunState], None] = _nothing  # May raise Halt.
    leaving: threading.Event = field(default_factory=threading.Event)  # Set to hand runs over.
