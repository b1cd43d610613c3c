"""Put back what a merge lost, until its tree is green and every hunk is accounted for.

A hunk is restored at most once and adjudicated at most once, and broken code goes to the fix agent
once, so this ends.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.journal.events import FoldRepaired
from bot.journal.state import Fold
from bot.journal.values import FoldFinding
from bot.proof.model import Finding, Proof
from bot.run import commit_messages
from bot.run.attempts import AttemptFailure
from bot.run.checks import check, work_in_ci
from bot.run.chunks import fix_until_accepted
from bot.run.context import Run
from bot.run.finish.adjudication import adjudicate
from bot.run.finish.mending import go_back, listing, mend, rewritten_by, why_no_agent
from bot.run.finish.outcomes import TAKEN_BACK, Outcomes
from bot.run.finish.proving import Prover
from bot.run.gate import gate, has_passed, red_start
from bot.run.path_gates import gates_for
from bot.run.saving import save_work
from bot.run.stops import Halt

_HUNKS_PER_AGENT = 20
_MOST_ADJUDICATED = 200  # With more contested hunks than this, a person must look.
_STILL_RED = "The branch is red, and {} doesn't hold the mend, so nothing was pushed."
_ALONE_UNKNOWN = (
    "CI could not tell whether the branch is red by itself. {} With allow_red_start, it is not "
    "asked. The merge is red:"
)
_RULING_WITHDRAWN = (
    "An agent found it superseded, in a tree whose other repairs were then taken back. It said: {}"
)


@dataclass
class FoldRepair:
    run: Run
    fold: Fold
    prover: Prover

    def repair_all(self) -> tuple[FoldFinding, ...]:
        while self._restore() or self._adjudicate() or self._make_green() or self._mend():
            self.run.summaries.clear()  # What no commit has taken is about work that is gone.
        outcomes = Outcomes(self.run, self.fold, self.prover)
        hunks = outcomes.of(self._proof)
        return outcomes.of(self._proof) if self._reopen(hunks) else hunks

    @property
    def _proof(self) -> Proof:
        """Without a merge nothing was lost, so `ours` is proved: a fix's edits are no findings."""
        fold = self.fold
        proof = self.prover.prove(self.run.head_tree if fold.merge else fold.ours)
        if not (fold.merge and (mended := self._mended)):
            return proof
        before = next(start for repair, start in self.prover.steps() if repair is mended)
        excused = rewritten_by(self.run, self.prover, mended, before)
        return proof.only(finding for finding in proof.findings if finding.key not in excused)

    def _open_findings(self) -> list[Finding]:
        """The likely accidents first, since only so many go to an agent."""
        failures = self.prover.unaccepted(self._proof.failures)
        found = (f for f in failures if f.side and f.key not in self.fold.adjudicated)
        return sorted(found, key=lambda finding: finding.rank or 0)

    def _restore(self) -> bool:
        findings = self._open_findings()
        dropped = [
            f for f in findings if f.verdict == "dropped" and f.key not in self.fold.restored
        ]
        if not dropped:
            return False
        tree = self.prover.restore(self.run.head_tree, {finding.key for finding in dropped})
        broken = self.prover.broken(tree)
        if self._mended and len(broken) > len(self.prover.broken(self.run.head_tree)):
            return False  # The mend removed it on purpose, so an agent is to judge that.
        hunks = [self.prover.fold_finding(finding, "restored") for finding in dropped]
        left = [self.prover.fold_finding(finding, "unresolved") for finding in broken]
        message = commit_messages.for_restore(self.run.state, hunks, left)
        self._commit("restore", tree, message, hunks)
        return True

    def _adjudicate(self) -> bool:
        room = _MOST_ADJUDICATED - len(self.fold.adjudicated)
        contested = self._open_findings()[: max(0, min(room, _HUNKS_PER_AGENT))]
        if not contested:
            return False
        try:
            tree, hunks = adjudicate(self.run, self.fold, self.prover, contested)
        except Halt as halt:
            if not self._mended:  # After a mend the tree is green, and these are the mend's doing.
                raise
            tree = go_back(self.run, self.run.head_tree)
            why = why_no_agent(halt)
            hunks = tuple(self.prover.fold_finding(f, "unresolved", why) for f in contested)
        if tree == self.run.head_tree and all(hunk.outcome == "unresolved" for hunk in hunks):
            head, said = self.run.head, self.run.take_summary()
            self.run.record(FoldRepaired(step="adjudicate", commit=head, hunks=hunks, summary=said))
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
            if (failure := objection or gate(run, tree, None)) and (
                left := self.prover.broken(tree)
            ):
                hint = f"The merge broke this, which may be the cause:\n{listing(run, left)}"
                failure = replace(failure, log=f"{failure.log}\n\n{hint}".lstrip())
            return tree, failure

        # To fold a red branch is no request to mend it, which would cost money.
        may_fix = run.config.allow_red_start or bool(work_in_ci(run))
        may_fix = may_fix or not (self._was_red or self._failed_checks_alone())
        try:
            tree, failure = (
                fix_until_accepted(run, before, None, examine) if may_fix else examine(before)
            )
        except Halt:
            if self._mended and self._withdraw(may_test=False):  # A mend must cause no halt.
                return True
            raise
        if failure and not self._withdraw():
            if not may_fix:
                raise red_start(failure, _STILL_RED.format(run.state.base))
            lead = "The merged tree stayed red, so none of the merge was pushed."
            raise failure.halt("finish", lead if self.fold.merge else "The branch stayed red.")
        if not failure and tree != before:
            self._commit("fix", tree, commit_messages.for_fix(run.state))
        return True

    @property
    def _was_red(self) -> bool:
        """Whether the run found the branch red, and had not changed that before this fold."""
        state = self.run.state
        has_mended = any(chunk.status == "done" for chunk in state.chunks.values())
        return state.started_red and not has_mended and not state.reconciliations

    def _failed_checks_alone(self) -> bool:
        """The same, in CI. A fold asks that only now, since its merge passes as a rule."""
        run, ours = self.run, self.prover.tree_of(self.fold.ours)
        if run.state.request.driver != "fold" or run.state.reconciliations:
            return False
        checks = gates_for(run, run.head_tree).checks
        if not (checks and (failure := gate(run, run.head_tree, None))):
            return False
        try:
            return bool(check(run, ours, checks, None))
        except Halt as halt:
            if halt.reason != "checks":
                raise
            # As where only main's workflows know of try branches.
            raise failure.halt("checks", _ALONE_UNKNOWN.format(halt.message)) from halt

    @property
    def _mended(self) -> FoldRepaired | None:
        return next((repair for repair in self.fold.repairs if repair.step == "mend"), None)

    def _mend(self) -> bool:
        run = self.run
        if self._mended or not (broken := self.prover.broken(run.head_tree)):
            return False
        tree, remark = mend(run, self.prover)
        left = {finding.key for finding in self.prover.broken(tree)}
        told = (
            replace(f, reason=f"{f.reason} {remark}".rstrip()) if f.key in left else f
            for f in broken
        )
        hunks = tuple(self.prover.fold_finding(finding, "unresolved") for finding in told)
        if tree == run.head_tree:
            run.record(FoldRepaired(step="mend", commit=run.head, hunks=hunks))
        else:
            message = commit_messages.for_mend(run.state, [h for h in hunks if h.key not in left])
            self._commit("mend", tree, message, hunks)
        return True

    def _withdraw(self, *, may_test: bool = True) -> bool:
        """Go back to the fold's last green commit: a repair is never the reason for a halt."""
        run, repairs = self.run, self.fold.repairs
        earlier = [self.fold.merge, *(repair.commit for repair in repairs)]
        if not self.fold.merge or not repairs:
            return False
        save_work(run, "failed")
        red = {run.head_tree}
        for kept, commit in reversed(list(enumerate(earlier))):
            assert commit
            tree = self.prover.tree_of(commit)
            if tree in red or not (may_test or has_passed(run, tree)):
                continue
            run.worktree.checkout_tree(tree)
            run.needs_setup = True
            if gate(run, tree, None):
                red.add(tree)
                continue
            undone = [h for r in repairs[kept:] if r.step == "adjudicate" for h in r.hunks]
            hunks = tuple(map(_withdrawn, undone))
            run.record(FoldRepaired(step="withdraw", commit=commit, hunks=hunks))
            run.worktree.move_head(commit)
            return True
        run.worktree.checkout_tree(run.head)
        return False

    def _reopen(self, hunks: Sequence[FoldFinding]) -> bool:
        """Name in a commit the unresolved hunks that the guard would otherwise not hold open.

        It would miss one that the merge commit still had, and would clear one that an earlier
        commit put back or settled.
        """
        unresolved = [hunk for hunk in hunks if hunk.outcome == "unresolved" and hunk.side]
        prover, steps = self.prover, self.prover.steps()
        is_named = bool(steps) and steps[-1][0].step == "reopen"  # As after a crash.
        if not unresolved or not self.fold.merge or is_named:
            return False
        misread = {one.key for one in prover.trailers() if one.status == "settled"}
        for _, start in steps:
            lacking = {finding.key for finding in prover.prove(prover.tree_of(start)).findings}
            misread.update(hunk.key for hunk in unresolved if hunk.key not in lacking)
        if named := [hunk for hunk in unresolved if hunk.key in misread]:
            message = commit_messages.for_reopening(self.run.state, named)
            self._commit("reopen", self.run.head_tree, message)
        return bool(named)

    def _commit(
        self,
        step: Literal["restore", "adjudicate", "fix", "mend", "reopen"],
        tree: str,
        message: str,
        hunks: Sequence[FoldFinding] = (),
    ) -> None:
        summary = self.run.take_summary()
        commit = self.run.commit(tree, commit_messages.with_summary(message, summary))
        self.run.record(FoldRepaired(step=step, commit=commit, hunks=tuple(hunks), summary=summary))
        self.run.worktree.reset(commit)


def _withdrawn(hunk: FoldFinding) -> FoldFinding:
    """An adjudicated hunk, once the commit of that ruling is taken back."""
    if hunk.outcome == "unresolved":
        return hunk
    if hunk.outcome == "contained":
        return hunk.model_copy(update={"outcome": "unresolved", "reason": ""})
    was_put_back = hunk.outcome != "superseded"
    reason = TAKEN_BACK if was_put_back else _RULING_WITHDRAWN.format(hunk.reason)
    return hunk.model_copy(
        update={"outcome": "unresolved", "reason": reason, "was_undone": was_put_back}
    )
