"""Put contested hunks to a fresh agent, and weigh its answer against the proof."""

from bot.journal.state import Fold
from bot.journal.values import Hunk
from bot.proof.model import Finding
from bot.run import prompts
from bot.run.answers import Adjudicated, Ruling, read_answer
from bot.run.context import Run
from bot.run.finish.proving import Prover
from bot.run.saving import save_work
from bot.run.setback import Setback
from bot.run.stages import run_agent

_LONGEST_REASON = 500


def adjudicate(
    run: Run, fold: Fold, prover: Prover, contested: list[Finding]
) -> tuple[str, tuple[Hunk, ...]]:
    """The tree that the agent leaves, and what became of each hunk."""
    before, setback = run.head_tree, None
    for _ in range(run.config.fix_attempts + 1):
        outcome = run_agent(run, "adjudicate", prompts.adjudicate(run, fold, contested, setback))
        if outcome.ending != "ok":
            setback = Setback.of_agent(outcome)
            break
        tree = run.worktree.capture()
        setback = prover.object_to(before, tree, {finding.path for finding in contested})
        if setback:
            save_work(run, "failed")
            run.worktree.show(before)
            continue
        answer = read_answer(outcome, Adjudicated)
        rulings = {} if isinstance(answer, Setback) else {r.key: r for r in answer.hunks}
        absent = {finding.key for finding in prover.prove(tree).findings}
        return tree, tuple(
            _weigh(prover, finding, rulings.get(finding.key), edited=tree != before)
            if finding.key in absent
            else prover.hunk(finding, "reapplied")
            for finding in contested
        )
    assert setback
    run.worktree.show(before)
    return before, tuple(prover.hunk(f, "unresolved", setback.what) for f in contested)


def _weigh(prover: Prover, finding: Finding, ruling: Ruling | None, *, edited: bool) -> Hunk:
    """For a hunk that the proof still can't find."""
    reason = ruling.reason.strip()[:_LONGEST_REASON] if ruling else ""
    if not ruling or not reason:
        return prover.hunk(finding, "unresolved", "The agent gave no reasoned answer.")
    if ruling.verdict == "superseded":
        return prover.hunk(finding, "superseded", reason)
    if not edited:
        claim = "The agent says that it re-applied this, but it changed nothing."
        return prover.hunk(finding, "unresolved", claim)
    return prover.hunk(finding, "adapted", reason)
