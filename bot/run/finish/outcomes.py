"""Say what became of each finding of a fold, by the proof of its last tree."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.git.objects import ObjectReader
from bot.journal.state import Fold
from bot.journal.values import FoldClearance, FoldFinding
from bot.proof.model import Finding, Proof
from bot.run.contents import is_contained
from bot.run.context import Run
from bot.run.finish.places import Places
from bot.run.finish.proving import Prover

TAKEN_BACK = "It was put back, but the gate stayed red, so that repair was taken back."
_REGENERATED = "The command in the config wrote this file, so the proof does not speak for it."
_UNDONE = "It was put back, and a later repair took it out again."


@dataclass
class Outcomes:
    run: Run
    fold: Fold
    prover: Prover

    def of(self, proof: Proof) -> tuple[FoldFinding, ...]:
        """`proof` is the head's."""
        broken = self.prover.left_broken(self.run.head_tree)
        standing = {finding.key: finding for finding in (*proof.findings, *broken)}
        if not (standing or self.fold.repairs):
            return ()
        accepted = self.prover.accepted(list(standing.values()))
        with ObjectReader(self.run.worktree.repo) as objects:
            places = Places(objects, self.prover, self.fold, self.run.head)
            repaired = {
                h.key: (h, before) for h, before in self._handled() if h.key not in standing
            }
            hunks = [places.of_repaired(*pair) for pair in repaired.values()]
            for key, finding in standing.items():
                hunk = places.of_standing(self._standing(finding))
                if found := accepted.get(key):
                    by, reason = (self.run.redact(text) for text in (found.by or "", found.reason))
                    clearance = FoldClearance(status=found.status, reason=reason, by=by)
                    hunk = hunk.model_copy(update={"clearance": clearance})
                hunks.append(hunk)
        return tuple(hunks)

    def _handled(self) -> Iterator[tuple[FoldFinding, str]]:
        """Each finding of a repair, as it ends if it is gone, and the commit in which it stood."""
        fold = self.fold
        if fold.merge and (handled := fold.restored | fold.adjudicated):
            # A fix may bring back what a withdrawn repair had dealt with.
            for finding in self.prover.prove(self.prover.tree_of(fold.merge)).failures:
                if finding.key in handled:
                    yield self.prover.fold_finding(finding, "reapplied"), fold.merge
        for repair, before in self.prover.steps():
            outcome = {"restore": "restored", "mend": "mended"}.get(repair.step, "reapplied")
            for hunk in repair.hunks:
                yield hunk.model_copy(update={"outcome": outcome}), before

    def _standing(self, finding: Finding) -> FoldFinding:
        """An agent's ruling counts only here, where the proof can't find the change."""
        key, ruled = finding.key, self.fold.adjudicated.get(finding.key)
        if finding.verdict == "generated" and finding.path in self.fold.regenerated:
            return self.prover.fold_finding(finding, "regenerated", _REGENERATED)
        if finding.verdict in ("foreign", "generated"):
            return self.prover.fold_finding(finding, finding.verdict)
        if finding.verdict == "broken":
            is_current = ruled and ruled.reason.startswith(finding.reason)
            reason = ruled.reason if ruled and is_current else ""
            return self.prover.fold_finding(finding, "unresolved", reason)
        outcome, reason = (ruled.outcome, ruled.reason) if ruled else ("unresolved", "")
        was_undone = key in self.fold.restored or bool(ruled and ruled.was_undone)
        if outcome == "contained" and not is_contained(self.run, self.fold, finding.path):
            outcome, reason = "unresolved", ""  # A later repair has moved or removed it.
        if outcome == "reapplied" or (outcome == "adapted" and not self._is_still_adapted(key)):
            outcome, reason, was_undone = "unresolved", _UNDONE, True
        elif outcome == "unresolved" and was_undone and reason != TAKEN_BACK:
            is_kept = any(hunk.key == key for hunk in self._restored_in_head)
            reason = f"{_UNDONE if is_kept else TAKEN_BACK} {reason}".rstrip()
        is_strict = self.run.config.proof.mode == "strict"
        return self.prover.fold_finding(finding, outcome, reason).model_copy(
            update={
                "was_undone": was_undone,
                "needs_acceptance": is_strict and outcome != "unresolved",
            }
        )

    @property
    def _restored_in_head(self) -> Iterator[FoldFinding]:
        return (h for repair in self.fold.repairs if repair.step == "restore" for h in repair.hunks)

    def _is_still_adapted(self, key: str) -> bool:
        """Whether the head keeps most of what the adjudicator wrote for this hunk."""
        prover = self.prover
        for repair, before in prover.steps():
            if repair.step == "adjudicate" and any(hunk.key == key for hunk in repair.hunks):
                then, now = (
                    prover.work_on_hunks(prover.tree_of(before), prover.tree_of(after)).get(key)
                    for after in (repair.commit, self.run.head)
                )
                return then is not None and now is not None and 2 * len(then & now) >= len(then)
        return False
