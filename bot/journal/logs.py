"""Stages' logs in the database, where every machine can read them.

While a stage runs, its output is a row of numbered pieces, each written once. When it ends, one
blob takes their place. A stage that is killed keeps its pieces.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from bot.journal.tables import blobs

_KEPT_BYTES = 1 << 20  # Of the start, and again of the end.
_LAST_PIECE = 10**9 - 1
_GAP = b"gantry: some output is left out here\n"


@dataclass(frozen=True)
class StoredLog:
    content: bytes
    last_piece: int | None = None  # Where to read on from. None once the stage has ended.


def log_name(stage: int) -> str:
    """Of the blob with an ended stage's log."""
    return f"log/{stage}"


class LogWriter:
    """Stores one stage's output as it comes. A database that is away fails no stage."""

    def __init__(self, engine: sa.Engine, run_id: str, stage: int) -> None:
        self._engine, self._run_id, self._stage = engine, run_id, stage
        self._count = 0
        self._room = _KEPT_BYTES
        self._end: deque[tuple[int, int]] = deque()  # The numbers and sizes of later pieces.
        self._end_bytes = 0

    def append(self, lines: bytes) -> None:
        """A piece that can't be stored leaves a gap in the numbers, which readers point out."""
        self._count += 1
        if self._room > 0:
            self._room -= len(lines)
        else:
            self._end.append((self._count, len(lines)))
            self._end_bytes += len(lines)
        with suppress(sa.exc.SQLAlchemyError), self._engine.begin() as db:
            name = _piece_name(self._stage, self._count)
            db.execute(blobs.insert().values(run=self._run_id, name=name, content=lines))
            while self._end and self._end_bytes - self._end[0][1] >= _KEPT_BYTES:
                number, size = self._end.popleft()
                self._end_bytes -= size
                db.execute(blobs.delete().where(_pieces(self._run_id, self._stage, number, number)))

    def discard(self) -> None:
        """Once the whole log is stored."""
        if self._count:
            with self._engine.begin() as db:
                db.execute(blobs.delete().where(_pieces(self._run_id, self._stage, 1)))


def read_log(
    engine: sa.Engine, run_id: str, stage: int, *, after: int = 0, newest: int | None = None
) -> StoredLog:
    """The whole log if there is one, or else the pieces `after` that one, or the `newest` few."""
    after = min(after, _LAST_PIECE - 1)
    pieces = blobs.select().where(_pieces(run_id, stage, after + 1)).order_by(blobs.c.name.desc())
    whole = sa.select(blobs.c.content).where(blobs.c.run == run_id, blobs.c.name == log_name(stage))
    with engine.connect() as db:
        rows = db.execute(pieces.limit(newest)).all()  # First, since the whole log replaces them.
        if (content := db.scalar(whole)) is not None:
            return StoredLog(content)
    parts: list[bytes] = []
    for row in reversed(rows):
        number = int(row.name.rpartition("/")[2])
        if number > after + 1 and (parts or not newest):
            parts.append(_GAP)
        parts.append(row.content)
        after = number
    return StoredLog(b"".join(parts), after)


def _piece_name(stage: int, number: int) -> str:
    return f"{log_name(stage)}/{number:09}"


def _pieces(run_id: str, stage: int, first: int, last: int = _LAST_PIECE) -> sa.ColumnElement[bool]:
    # The range uses the index. It is not enough, since a collation may pass over the slashes.
    in_range = blobs.c.name.between(_piece_name(stage, first), _piece_name(stage, last))
    return sa.and_(blobs.c.run == run_id, in_range, blobs.c.name.like(f"{log_name(stage)}/%"))
