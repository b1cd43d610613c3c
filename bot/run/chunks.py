"""Take a chunk's work through the format, gate and review, into one pushed commit."""

from dataclasses import dataclass

from bot.journal.events import ChunkCommitted, ChunkVerified
from bot.journal.values import Chunk
from bot.run import messages, prompts
from bot.run.answers import Reviewed, as_chunks, read_answer
from bot.run.context import Run
from bot.run.fixing import fix_until_accepted
from bot.run.gate import format_tree, gate
from bot.run.inspection import call_out, inspect
from bot.run.saving import mark_rebuilt_work
from bot.run.setback import Setback, listed
from bot.run.stages import run_agent


def verify_and_commit(run: Run, chunk: Chunk, tree: str) -> None:
    examination = _Examination(run, chunk)
    tree, setback = fix_until_accepted(run, tree, chunk, examination.examine)
    if setback:
        raise setback.halt("chunk", f"“{chunk.title}” did not pass, and its fixes are used up.")
    if examination.replan:
        _tell_of_new_plan(run, chunk, examination.replan)
    run.record(ChunkVerified(chunk=chunk.key, tree=tree, replan=examination.replan))
    commit_verified(run)
    run.worktree.move_head(run.head)
    mark_rebuilt_work(run, chunk.key)


def commit_verified(run: Run) -> None:
    """Commit the tree that the journal says was green. Recovery calls this too."""
    verified = run.state.verified
    assert verified
    message = messages.for_chunk(run.state, verified.chunk, run.config.commit_subject)
    run.record(ChunkCommitted(chunk=verified.chunk, commit=run.commit(verified.tree, message)))


def _tell_of_new_plan(run: Run, reviewed: Chunk, plan: tuple[Chunk, ...]) -> None:
    kept = {chunk.title for chunk in plan}
    pending = (each.chunk for each in run.state.chunks.values() if each.status == "pending")
    if gone := [f"“{chunk.title}”" for chunk in pending if chunk.title not in kept]:
        message = f"The review planned the rest anew, without {listed(gone)}."
        run.notice("replanned", run.redact(message), reviewed)


@dataclass
class _Examination:
    run: Run
    chunk: Chunk
    replan: tuple[Chunk, ...] | None = None

    def examine(self, tree: str) -> tuple[str, Setback | None]:
        run, chunk = self.run, self.chunk
        tree, setback = format_tree(run, tree, chunk)
        if setback:
            return tree, setback
        if tree == run.head_tree:
            return tree, Setback("Nothing of the chunk's work is left in the tree.")
        seen = inspect(run, run.head, tree)
        if seen.setback:
            run.notice("sent_back", seen.setback.what, chunk)
        setback = seen.setback or gate(run, tree, chunk, seen.changes) or self._review(tree)
        if not setback:
            call_out(run, run.head, tree, seen, chunk)
        return tree, setback

    def _review(self, tree: str) -> Setback | None:
        run, chunk = self.run, self.chunk
        if not run.config.review:
            return None
        unusable = None
        for _ in range(run.config.fix_attempts + 1):
            prompt = prompts.review(run, chunk, tree, unusable)
            answer = read_answer(run_agent(run, "review", prompt, chunk=chunk), Reviewed)
            run.worktree.show(tree)  # A review's own edits have passed no gate.
            if isinstance(answer, Setback):
                unusable = answer
            elif answer.verdict == "revise":
                return Setback("The review sent the work back.", answer.feedback)
            elif not answer.remaining or run.state.request.driver != "build":
                return None
            elif isinstance(replan := as_chunks(answer.remaining), Setback):
                unusable = replan
            else:
                self.replan = replan
                return None
        assert unusable
        raise unusable.halt("chunk", f"“{chunk.title}” could not be reviewed.")
