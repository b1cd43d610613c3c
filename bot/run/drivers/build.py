"""The `build` driver: one fresh agent for each chunk of a plan, in order."""

from bot.journal.events import ChunkAlreadyDone, PlanMade
from bot.journal.values import Chunk
from bot.run import prompts
from bot.run.answers import Executed, Planned, as_chunks, read_answer
from bot.run.attempts import AttemptFailure, allowed_attempts, try_attempts
from bot.run.checks import work_in_ci
from bot.run.chunks import verify_and_commit
from bot.run.context import Run
from bot.run.remarks import read_remarks
from bot.run.stages import run_agent


def plan(run: Run) -> None:
    """Have an agent cut the run's goal into chunks."""

    def attempt(failure: AttemptFailure | None) -> tuple[Chunk, ...] | AttemptFailure:
        answer = read_answer(run_agent(run, "plan", prompts.plan_prompt(run, failure)), Planned)
        run.worktree.checkout_tree(run.head)  # Undo whatever the planner edited.
        if isinstance(answer, AttemptFailure):
            return answer
        return as_chunks(answer.chunks) or AttemptFailure("The agent's plan has no chunks.")

    chunks = try_attempts(run, attempt)
    if isinstance(chunks, AttemptFailure):
        raise chunks.halt("plan", f"No plan was made in {allowed_attempts(run)}.")
    run.record(PlanMade(chunks=chunks))


def build_chunk(run: Run, chunk: Chunk) -> None:
    if work_in_ci(run):
        verify_and_commit(run, chunk, run.head_tree)
        return
    match try_attempts(run, lambda failure: _execute(run, chunk, failure)):
        case AttemptFailure() as failure:
            lead = f"“{chunk.title}” was not built in {allowed_attempts(run)}."
            raise failure.halt("chunk", lead)
        case ChunkAlreadyDone() as event:
            if event.is_declined:
                run.notice("disagreement", event.reason, chunk)
            run.record(event)
        case tree:
            verify_and_commit(run, chunk, tree)


def _execute(
    run: Run, chunk: Chunk, failure: AttemptFailure | None
) -> str | ChunkAlreadyDone | AttemptFailure:
    """The tree that a fresh agent leaves, if it changes anything."""
    outcome = run_agent(run, "execute", prompts.execute_prompt(run, chunk, failure), chunk=chunk)
    if outcome.ending != "ok":
        run.worktree.checkout_tree(run.head)
        return AttemptFailure.of_agent(outcome)
    if (tree := run.worktree.stage_all()) != run.head_tree:
        run.keep_summary(outcome)
        return tree
    answer, remarks = read_answer(outcome, Executed), read_remarks(outcome)
    if isinstance(answer, Executed) and answer.already_done:
        reason = (answer.reason or remarks.summary)[:500] or "The agent found it done already."
        return ChunkAlreadyDone(chunk=chunk.key, reason=run.redact(reason))
    said = run.redact(remarks.disagreement or remarks.summary or " ".join(remarks.concerns))
    if said and chunk.is_from_review:
        return ChunkAlreadyDone(chunk=chunk.key, reason=said, is_declined=True)
    what = f"The agent changed nothing. It said: {said}" if said else "The agent changed nothing."
    return AttemptFailure(what, outcome.tail)
