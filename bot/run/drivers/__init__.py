"""A driver decides how the middle of a run goes, and declares what recovery must know of it."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.journal.values import Chunk, StageName
from bot.run.context import Run
from bot.run.drivers import build, mapping


@dataclass(frozen=True)
class Driver:
    plan: Callable[[Run], None]
    build_chunk: Callable[[Run, Chunk], None]
    # A chunk that was interrupted in one of these stages keeps its tree; any other is reset.
    keeps_tree_in: frozenset[StageName] = frozenset()


_BUILD = Driver(build.plan, build.build_chunk)

DRIVERS = {
    "build": _BUILD,
    "fold": _BUILD,  # With a plan that is empty from the start.
    "map": Driver(mapping.plan, mapping.build_chunk, keeps_tree_in=frozenset({"execute"})),
}
