"""The `fix` driver: one chunk, which turns a red branch green."""

from bot.journal.events import ChunkAlreadyDone, PlanMade
from bot.journal.values import Chunk
from bot.run.attempts import AttemptFailure
from bot.run.checks import work_in_ci
from bot.run.chunks import fix_and_commit, verify_and_commit
from bot.run.context import Run
from bot.run.gate import gate

_TITLE = "Make the gate pass"
_NOTHING_TO_FIX = "The gate passed as the branch stood, so no agent was asked to mend anything."
_AS_BEFORE = AttemptFailure("The branch is back as it was, and so fails the gate.")


def plan(run: Run) -> None:
    if run.state.started_red:
        chunk = Chunk(key=f"fix-{run.state.id}", title=_TITLE, subject=_TITLE)
        run.record(PlanMade(chunks=(chunk,)))
    else:
        run.notice("nothing_to_fix", _NOTHING_TO_FIX, None)
        run.record(PlanMade(chunks=()))


def build_chunk(run: Run, chunk: Chunk) -> None:
    if work_in_ci(run):  # To ask about the head again would put that in the work's place.
        verify_and_commit(run, chunk, run.head_tree, may_replan=False, red=_AS_BEFORE)
    # After a resume the gate runs again, since someone may have pushed meanwhile.
    elif failure := run.first_failure or gate(run, run.head_tree, None):
        fix_and_commit(run, chunk, failure)
    else:
        run.record(ChunkAlreadyDone(chunk=chunk.key, reason="The gate passes by now."))
