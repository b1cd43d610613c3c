"""Put contested hunks to a fresh agent, and weigh its answer against the proof."""

from bot.agents.outcome import AgentOutcome
from bot.journal.state import Fold
from bot.journal.values import FoldFinding
from bot.proof.model import Finding
from bot.run import prompts
from bot.run.answers import Adjudicated, Ruling, read_answer
from bot.run.attempts import AttemptFailure, try_attempts
from bot.run.contents import is_contained
from bot.run.context import Run
from bot.run.finish.proving import Prover
from bot.run.saving import save_work
from bot.run.stages import run_agent

_LONGEST_REASON = 500
_CONTAINED = "In the submodule's history, the merged commit contains this one."


def adjudicate(
    run: Run, fold: Fold, prover: Prover, contested: list[Finding]
) -> tuple[str, tuple[FoldFinding, ...]]:
    """The tree that the agent leaves, and what became of each hunk."""
    before, paths = run.head_tree, {finding.path for finding in contested}
    if contained := [finding for finding in contested if is_contained(run, fold, finding.path)]:
        return before, tuple(prover.fold_finding(f, "contained", _CONTAINED) for f in contained)

    def attempt(failure: AttemptFailure | None) -> tuple[AgentOutcome, str] | AttemptFailure:
        prompt = prompts.adjudicate_prompt(run, fold, contested, failure)
        if (outcome := run_agent(run, "adjudicate", prompt)).ending != "ok":
            return outcome, before  # No retry: an unresolved hunk doesn't halt the run.
        if failure := prover.why_not_commit(before, tree := run.worktree.stage_all(), paths):
            save_work(run, "failed")
            run.worktree.checkout_tree(before)
            return failure
        return outcome, tree

    def unresolved(failure: AttemptFailure) -> tuple[str, tuple[FoldFinding, ...]]:
        run.worktree.checkout_tree(before)
        return before, tuple(
            prover.fold_finding(one, "unresolved", failure.what) for one in contested
        )

    if isinstance(result := try_attempts(run, attempt), AttemptFailure):
        return unresolved(result)
    outcome, tree = result
    if outcome.ending != "ok":
        return unresolved(AttemptFailure.of_agent(outcome))
    run.keep_summary(outcome)
    answer = read_answer(outcome, Adjudicated)
    rulings = {} if isinstance(answer, AttemptFailure) else {r.key: r for r in answer.hunks}
    absent = {finding.key for finding in prover.prove(tree).findings}
    edited = prover.work_on_hunks(before, tree)
    return tree, tuple(
        _outcome_of_ruling(prover, finding, rulings.get(finding.key), edited=finding.key in edited)
        if finding.key in absent
        else prover.fold_finding(finding, "reapplied")
        for finding in contested
    )


def _outcome_of_ruling(
    prover: Prover, finding: Finding, ruling: Ruling | None, *, edited: bool
) -> FoldFinding:
    """For a hunk that the proof still can't find."""
    reason = ruling.reason.strip()[:_LONGEST_REASON] if ruling else ""
    if not ruling or not reason:
        return prover.fold_finding(finding, "unresolved", "The agent gave no reasoned answer.")
    if ruling.verdict == "superseded":
        return prover.fold_finding(finding, "superseded", reason)
    if not edited:
        claim = "The agent says that it re-applied this, but none of its edits is about it."
        return prover.fold_finding(finding, "unresolved", claim)
    return prover.fold_finding(finding, "adapted", reason)
