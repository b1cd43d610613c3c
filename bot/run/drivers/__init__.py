"""A driver decides how the middle of a run goes, and declares what recovery must know of it."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.journal.values import Chunk, StageName
from bot.run.context import Run
from bot.run.drivers import build, fix, mapping


@dataclass(frozen=True)
class Driver:
    plan: Callable[[Run], None]
    build_chunk: Callable[[Run, Chunk], None]
    # A chunk that was interrupted in one of these stages keeps its tree; any other is reset.
    keeps_tree_in: frozenset[StageName] = frozenset()
    may_start_red: bool = False  # Its work may be what makes the gate pass.


DRIVERS = {
    "build": Driver(build.plan, build.build_chunk),
    "fold": Driver(build.plan, build.build_chunk, may_start_red=True),  # Its plan is empty.
    "fix": Driver(fix.plan, fix.build_chunk, may_start_red=True),
    "map": Driver(mapping.plan, mapping.build_chunk, keeps_tree_in=frozenset({"execute"})),
}
