"""Take a chunk's work through format, gate, review and fixes, into one commit.

A fold uses the same loop of fixes, `fix_until_accepted`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from bot.git.diff import diff_trees
from bot.git.size_limits import left_out
from bot.journal.events import ChunkCommitted, ChunkVerified
from bot.journal.values import Chunk
from bot.run import commit_messages, prompts
from bot.run.answers import Reviewed, as_chunks, read_answer
from bot.run.attempts import AttemptFailure, listed, try_attempts
from bot.run.call_outs.ignored import call_out_ignored_source
from bot.run.checks import take_up
from bot.run.context import Run
from bot.run.filters import refuse_filtered_chunk
from bot.run.gate import format_tree, gate
from bot.run.inspection import call_out, inspect
from bot.run.remarks import read_remarks
from bot.run.saving import mark_rebuilt_work
from bot.run.stages import run_agent
from bot.run.stale_copies import undone_work

# Takes the staged tree. Returns it, formatted perhaps, and what is wrong with it.
Examiner = Callable[[str], tuple[str, AttemptFailure | None]]


def fix_and_commit(run: Run, chunk: Chunk, red: AttemptFailure) -> None:
    """Build a chunk whose whole task is to end the failure `red` of the head."""
    tree, red = _fix(run, run.head_tree, chunk, red)
    verify_and_commit(run, chunk, tree, may_replan=False, red=red)


def verify_and_commit(
    run: Run, chunk: Chunk, tree: str, *, may_replan: bool = True, red: AttemptFailure | None = None
) -> None:
    """`may_replan` lets a review replace the chunks that remain, unless a person approved them."""
    undone_in = cache(partial(undone_work, run, chunk))
    # Only once, and never a halt: the chunk may be meant to undo that work.
    if (undone := undone_in(tree)) and undone.is_certain and run.config.fix_attempts:
        run.notice("sent_back", run.redact(undone.message), chunk, undone.paths)
        tree, _ = _fix(run, tree, chunk, undone.as_failure(run))
    verifier = _ChunkVerifier(run, chunk, may_replan and not run.state.is_approved, red)
    tree, failure = fix_until_accepted(run, tree, chunk, verifier.examine)
    if failure:
        raise failure.halt("chunk", f"“{chunk.title}” did not pass, and its fixes are used up.")
    if undone := undone_in(tree):
        run.notice("work_undone", run.redact(undone.message), chunk, undone.paths)
    call_out_ignored_source(run, chunk)
    if verifier.replan:
        _notice_dropped_chunks(run, chunk, verifier.replan)
    summary = run.take_summary()
    run.record(ChunkVerified(chunk=chunk.key, tree=tree, replan=verifier.replan, summary=summary))
    commit_verified(run)
    run.worktree.move_head(run.head)
    mark_rebuilt_work(run, chunk.key)


def commit_verified(run: Run) -> None:
    """Commit the tree that the journal says was green. Recovery calls this too."""
    verified = run.state.verified
    assert verified
    template = run.config.commit_subject
    message = commit_messages.for_chunk(run.state, verified.chunk, template, verified.summary)
    run.record(ChunkCommitted(chunk=verified.chunk, commit=run.commit(verified.tree, message)))


def fix_until_accepted(
    run: Run, tree: str, chunk: Chunk | None, examine: Examiner
) -> tuple[str, AttemptFailure | None]:
    """The last tree and, if the attempts ran out, what is still wrong with it."""
    tree, run.fixes = take_up(run, tree)

    def attempt(failure: AttemptFailure | None) -> AttemptFailure | None:
        nonlocal tree
        if failure:  # The first attempt only examines the tree that it was given.
            run.fixes += 1
            fixed, failure = _fix(run, tree, chunk, failure)
            # An unchanged tree gets no second chance at a gate that might pass by luck.
            if fixed == tree:
                return failure
            tree = fixed
        tree, failure = examine(tree)
        return failure

    run.is_fixing = True
    try:
        failure = try_attempts(run, attempt, spent=run.fixes)
    finally:
        run.is_fixing = False
    if not failure:  # Otherwise they stay spent, should the next step wait for checks.
        run.fixes = 0
    return tree, failure


def _fix(
    run: Run, tree: str, chunk: Chunk | None, failure: AttemptFailure
) -> tuple[str, AttemptFailure]:
    """The tree as a fix agent leaves it or, if the agent failed, as it was.

    If the agent says why it changed nothing, the failure comes back with that.
    """
    outcome = run_agent(run, "fix", prompts.fix_prompt(run, chunk, failure), chunk=chunk)
    if outcome.ending == "ok":
        if (fixed := run.worktree.stage_all()) != tree:
            run.keep_summary(outcome)
        elif said := read_remarks(outcome).summary:
            failure = replace(failure, remark=run.redact(said))
        return fixed, failure
    run.worktree.checkout_tree(tree)
    # The save has moved aside what was too large, and a placeholder is no file to work on.
    run.worktree.checkout_paths(run.head, left_out(diff_trees(run.worktree.repo, run.head, tree)))
    return tree, failure


@dataclass
class _ChunkVerifier:
    run: Run
    chunk: Chunk
    may_replan: bool
    red: AttemptFailure | None = None  # How the head fails, where the chunk is to mend that.
    replan: tuple[Chunk, ...] | None = None

    def examine(self, tree: str) -> tuple[str, AttemptFailure | None]:
        run, chunk = self.run, self.chunk
        if self.red and tree == run.head_tree:
            return tree, self.red
        if not (run.state.candidate and run.state.candidate.request.tree == tree):
            tree, failure = format_tree(run, tree, chunk)
            if failure:
                return tree, failure
        if tree == run.head_tree:
            return tree, AttemptFailure("Nothing of the chunk's work is left in the tree.")
        inspection = inspect(run, run.head, tree)
        if inspection.failure:
            run.notice("sent_back", inspection.failure.what, chunk)
            return tree, inspection.failure
        refuse_filtered_chunk(
            run, tree, [change.path for change in inspection.changes if change.new]
        )
        changed = None if self.red else inspection.changes  # A quick gate may never have failed.
        if not (failure := gate(run, tree, chunk, changed) or self._review(tree)):
            call_out(run, run.head, tree, inspection, chunk)
        return tree, failure

    def _review(self, tree: str) -> AttemptFailure | None:
        """Why the work is sent back, if it is."""
        if not self.run.config.review:
            return None
        answer = try_attempts(self.run, lambda failure: self._ask_reviewer(tree, failure))
        if isinstance(answer, AttemptFailure):
            raise answer.halt("chunk", f"“{self.chunk.title}” could not be reviewed.")
        if answer.verdict == "revise":
            return AttemptFailure("The review sent the work back.", answer.feedback)
        return None

    def _ask_reviewer(self, tree: str, failure: AttemptFailure | None) -> Reviewed | AttemptFailure:
        run, chunk = self.run, self.chunk
        prompt = prompts.review_prompt(run, chunk, tree, failure, may_replan=self.may_replan)
        answer = read_answer(run_agent(run, "review", prompt, chunk=chunk), Reviewed)
        run.worktree.checkout_tree(tree)  # A review's own edits have passed no gate.
        if isinstance(answer, AttemptFailure) or answer.verdict == "revise":
            return answer
        if answer.remaining and self.may_replan:
            if isinstance(replan := as_chunks(answer.remaining), AttemptFailure):
                return replan
            self.replan = replan
        return answer


def _notice_dropped_chunks(run: Run, reviewed: Chunk, plan: tuple[Chunk, ...]) -> None:
    kept = {chunk.title for chunk in plan}
    pending = (each.chunk for each in run.state.chunks.values() if each.status == "pending")
    if gone := [f"“{chunk.title}”" for chunk in pending if chunk.title not in kept]:
        message = f"The review planned the rest anew, without {listed(gone)}."
        run.notice("replanned", run.redact(message), reviewed)
