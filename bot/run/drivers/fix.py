"""The `fix` driver: one chunk, which turns a red branch green."""

from bot.journal.events import ChunkAlreadyDone, PlanMade
from bot.journal.values import Chunk
from bot.run.chunks import fix_and_commit
from bot.run.context import Run
from bot.run.gate import gate

_TITLE = "Make the gate pass"
_NOTHING_TO_FIX = "The gate passed as the branch stood, so no agent was asked to mend anything."


def plan(run: Run) -> None:
    if run.state.started_red:
        chunk = Chunk(key=f"fix-{run.state.id}", title=_TITLE, subject=_TITLE)
        run.record(PlanMade(chunks=(chunk,)))
    else:
        run.notice("nothing_to_fix", _NOTHING_TO_FIX, None)
        run.record(PlanMade(chunks=()))


def build_chunk(run: Run, chunk: Chunk) -> None:
    # After a resume the gate runs again, since someone may have pushed meanwhile.
    if failure := run.first_failure or gate(run, run.head_tree, None):
        fix_and_commit(run, chunk, failure)
    else:
        run.record(ChunkAlreadyDone(chunk=chunk.key, reason="The gate passes by now."))
