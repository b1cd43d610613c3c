"""The `build` driver: one fresh agent for each chunk of a plan, in order."""

from bot.journal.events import ChunkAlreadyDone, PlanMade
from bot.journal.values import Chunk
from bot.run import prompts
from bot.run.answers import Executed, Planned, as_chunks, read_answer
from bot.run.chunks import verify_and_commit
from bot.run.context import Run
from bot.run.setback import Setback, attempts
from bot.run.stages import run_agent


def plan(run: Run) -> None:
    """Have an agent cut the run's goal into chunks."""
    tries, setback = run.config.fix_attempts + 1, None
    for _ in range(tries):
        answer = read_answer(run_agent(run, "plan", prompts.plan(run, setback)), Planned)
        run.worktree.show(run.head)  # A planner has no business editing.
        chunks = answer if isinstance(answer, Setback) else as_chunks(answer.chunks)
        if isinstance(chunks, Setback):
            setback = chunks
        elif not chunks:
            setback = Setback("The agent's plan has no chunks.")
        else:
            run.record(PlanMade(chunks=chunks))
            return
    assert setback
    raise setback.halt("plan", f"No plan was made in {attempts(tries)}.")


def build_chunk(run: Run, chunk: Chunk) -> None:
    tries, setback = run.config.fix_attempts + 1, None
    for _ in range(tries):
        outcome = run_agent(run, "execute", prompts.execute(run, chunk, setback), chunk=chunk)
        if outcome.ending != "ok":
            run.worktree.show(run.head)
            setback = Setback.of_agent(outcome)
            continue
        if (tree := run.worktree.capture()) != run.head_tree:
            verify_and_commit(run, chunk, tree)
            return
        answer = read_answer(outcome, Executed)
        if isinstance(answer, Executed) and answer.already_done:
            reason = answer.reason[:500] or "The agent found it done already."
            run.record(ChunkAlreadyDone(chunk=chunk.key, reason=reason))
            return
        setback = Setback("The agent changed nothing.", outcome.tail)
    assert setback
    raise setback.halt("chunk", f"“{chunk.title}” was not built in {attempts(tries)}.")
