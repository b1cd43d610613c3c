"""Put back what a merge lost, until its tree is green and every hunk is accounted for.

A hunk is restored at most once and adjudicated at most once, so this ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.git.commits import tree_of
from bot.journal.events import FoldRepaired
from bot.journal.state import Fold
from bot.journal.values import FoldFinding
from bot.proof.model import Finding, Proof
from bot.run import commit_messages
from bot.run.attempts import AttemptFailure
from bot.run.chunks import fix_until_accepted
from bot.run.context import Run
from bot.run.finish.adjudication import adjudicate
from bot.run.finish.proving import Prover
from bot.run.gate import gate, has_passed
from bot.run.saving import save_work

_HUNKS_PER_AGENT = 20
_MOST_ADJUDICATED = 200  # With more contested hunks than this, a person must look.
_WITHDRAWN = "The repair was taken back, because the gate stayed red with it."


@dataclass
class FoldRepair:
    run: Run
    fold: Fold
    prover: Prover

    def repair_all(self) -> tuple[FoldFinding, ...]:
        while self._restore() or self._adjudicate() or self._make_green():
            pass
        return tuple(self._final_findings())

    @property
    def _proof(self) -> Proof:
        """Without a merge nothing was lost, so `ours` is proved: a fix's edits are no findings."""
        return self.prover.prove(self.run.head_tree if self.fold.merge else self.fold.ours)

    def _open_findings(self) -> list[Finding]:
        failures = self._proof.failures
        return [f for f in failures if f.side and f.key not in self.fold.adjudicated]

    def _restore(self) -> bool:
        findings = self._open_findings()
        dropped = [
            f for f in findings if f.verdict == "dropped" and f.key not in self.fold.restored
        ]
        if not dropped:
            return False
        tree = self.prover.restore(self.run.head_tree, {finding.key for finding in dropped})
        hunks = [self.prover.fold_finding(finding, "restored") for finding in dropped]
        self._commit("restore", tree, commit_messages.for_restore(self.run.state, hunks), hunks)
        return True

    def _adjudicate(self) -> bool:
        room = _MOST_ADJUDICATED - len(self.fold.adjudicated)
        contested = self._open_findings()[: max(0, min(room, _HUNKS_PER_AGENT))]
        if not contested:
            return False
        tree, hunks = adjudicate(self.run, self.fold, self.prover, contested)
        if tree == self.run.head_tree and all(hunk.outcome == "unresolved" for hunk in hunks):
            self.run.record(FoldRepaired(step="adjudicate", commit=self.run.head, hunks=hunks))
        else:
            self._commit(
                "adjudicate", tree, commit_messages.for_adjudication(self.run.state, hunks), hunks
            )
        return True

    def _make_green(self) -> bool:
        run, before = self.run, self.run.head_tree
        if has_passed(run, before):
            return False

        def examine(tree: str) -> tuple[str, AttemptFailure | None]:
            objection = self.prover.why_not_commit(before, tree) if tree != before else None
            return tree, objection or gate(run, tree, None)

        tree, failure = fix_until_accepted(run, before, None, examine)
        if failure and not self._withdraw():
            lead = "The merged tree stayed red, so none of the merge was pushed."
            raise failure.halt("finish", lead if self.fold.merge else "The branch stayed red.")
        if not failure and tree != before:
            self._commit("fix", tree, commit_messages.for_fix(run.state))
        return True

    def _withdraw(self) -> bool:
        """Go back to the fold's last green commit: a repair is never the reason for a halt."""
        run, repairs = self.run, self.fold.repairs
        earlier = [self.fold.merge, *(repair.commit for repair in repairs)]
        if not self.fold.merge or not repairs:
            return False
        save_work(run, "failed")
        red = {run.head_tree}
        for kept, commit in reversed(list(enumerate(earlier))):
            assert commit
            if (tree := tree_of(run.worktree.repo, commit)) in red:
                continue
            run.worktree.checkout_tree(tree)
            run.needs_setup = True
            if gate(run, tree, None):
                red.add(tree)
                continue
            undone = [h for r in repairs[kept:] if r.step == "adjudicate" for h in r.hunks]
            update = {"outcome": "unresolved", "reason": _WITHDRAWN}
            hunks = tuple(hunk.model_copy(update=update) for hunk in undone)
            run.record(FoldRepaired(step="withdraw", commit=commit, hunks=hunks))
            run.worktree.move_head(commit)
            return True
        run.worktree.checkout_tree(run.head)
        return False

    def _commit(
        self,
        step: Literal["restore", "adjudicate", "fix"],
        tree: str,
        message: str,
        hunks: Sequence[FoldFinding] = (),
    ) -> None:
        commit = self.run.commit(tree, message)
        self.run.record(FoldRepaired(step=step, commit=commit, hunks=tuple(hunks)))
        self.run.worktree.reset(commit)

    def _final_findings(self) -> Iterator[FoldFinding]:
        """Every hunk's outcome. An agent's ruling counts only where the proof can't find it."""
        findings = {f.key: f for f in self._proof.findings}
        for key, hunk in (self.fold.restored | self.fold.adjudicated).items():
            if key not in findings:
                by_agent = key in self.fold.adjudicated
                yield hunk.model_copy(update={"outcome": "reapplied"}) if by_agent else hunk
        for key, finding in findings.items():
            ruled = self.fold.adjudicated.get(key)
            if finding.verdict in ("foreign", "generated"):
                yield self.prover.fold_finding(finding, finding.verdict)
            elif ruled and ruled.outcome != "reapplied":
                yield self.prover.fold_finding(finding, ruled.outcome, ruled.reason)
            else:
                yield self.prover.fold_finding(finding, "unresolved")
