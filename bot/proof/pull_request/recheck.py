"""Judge a merge's findings again at the head, since later commits may have cleared them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from bot.git.history import common_ancestor
from bot.git.patches import edits_in
from bot.proof.lazy import lazy
from bot.proof.merge import prove
from bot.proof.model import Finding, Rules
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import LOSSES, Clearance, JudgedMerge

# Each costs a proof. A change that was restored later than this and then rewritten stays
# `contested`.
_COMMITS_SEARCHED_FOR_A_MEND = 20

_Outcome = tuple[Finding, Clearance | None]


def recheck_at_head(
    history: PullRequestHistory,
    judged: JudgedMerge,
    rules: Rules,
    is_landed: Callable[[str], bool],
) -> JudgedMerge:
    """`judged` with its findings at their lines in the head, and cleared where history allows."""
    outcomes = list(_Recheck(history, judged, rules, is_landed).outcomes())
    findings = {finding.key: finding for finding, _ in outcomes}
    proof = replace(judged.audit.proof, findings=tuple(findings.values()))
    cleared = {clearance.key: clearance for _, clearance in outcomes if clearance}
    return replace(judged, audit=replace(judged.audit, proof=proof), cleared=cleared)


class _Recheck:
    def __init__(
        self,
        history: PullRequestHistory,
        judged: JudgedMerge,
        rules: Rules,
        is_landed: Callable[[str], bool],
    ) -> None:
        self._history = history
        self._audit = judged.audit
        self._rules = rules
        self._is_landed = is_landed
        self._proofs = {
            (self._audit.branch, self._audit.commit): {
                finding.key: finding for finding in self._audit.proof.findings
            }
        }

    def outcomes(self) -> Iterator[_Outcome]:
        for finding in self._audit.proof.findings:
            now = self._findings_at(self._history.head).get(finding.key)
            if finding.verdict in LOSSES and now:
                yield self._loss(finding, now)
            elif now:
                yield now, None
            elif finding.verdict == "markers" and finding.path in self._markers_at_head:
                # An edit between the markers changes their key and mends nothing.
                yield from ((marker, None) for marker in self._markers_at_head[finding.path])
            elif finding.verdict in (*LOSSES, "markers"):
                yield (
                    finding,
                    Clearance(finding.key, "mended", "The head no longer has this fault."),
                )

    def _loss(self, then: Finding, now: Finding) -> _Outcome:
        """A loss that the head still has: `then` as the merge had it, `now` as the head has."""
        if then.verdict == "contested":
            now = replace(now, verdict="contested", reason=then.reason)
        landed = [
            commit in self._history.entries and self._is_landed(commit) for commit in then.commits
        ]
        if landed and all(landed):
            reason = "It came from a pull request that has been merged."
            return now, Clearance(now.key, "landed", reason)
        if self._base_no_longer_has(then):
            return now, Clearance(now.key, "undone", "The base it builds on no longer has it.")
        if mend := self._mends.get(now.key):
            if now.verdict == "contested":
                reason = f"It was put back in {mend[:12]}, and rewritten since."
                return now, Clearance(now.key, "mended", reason)
            reason = f"It was put back in {mend[:12]} and removed again."
            return replace(now, verdict="contested", reason=reason), None
        if any(landed) and now.verdict == "dropped":
            reason = "Part of it came from a pull request that has been merged."
            return replace(now, verdict="contested", reason=reason), None
        return now, None

    def _base_no_longer_has(self, finding: Finding) -> bool:
        """Whether the change came from the base, and landing the head can't take it from there."""
        if finding.side != "main" or self._audit.main in self._history.entries:
            return False
        if self._merge_base:
            at_tip = self._findings_at(self._history.base, branch=self._merge_base).get(finding.key)
            if at_tip and at_tip.verdict == "dropped":
                return True
        # The newest commit of main that the head contains may lack the change too: main rewrote
        # it, or the head no longer contains it. If main only moved the change it would look the
        # same, so also check the head's own diff.
        return finding.key in self._findings_at(self._history.merge_base) and not self._head_undoes(
            finding
        )

    def _head_undoes(self, finding: Finding) -> bool:
        """Whether landing the head would remove the change's new lines, or restore its old."""
        edits = edits_in(finding.patch)
        removed, added = self._history.net_lines
        if new_lines := Counter(line for edit in edits for line in edit.added):
            return all(removed[line] >= count for line, count in new_lines.items())
        old_lines = Counter(line for edit in edits for line in edit.removed)
        return bool(old_lines) and all(added[line] >= count for line, count in old_lines.items())

    @lazy
    def _merge_base(self) -> str | None:
        return common_ancestor(self._history.repo, self._audit.branch, self._audit.main)

    @lazy
    def _markers_at_head(self) -> dict[str, list[Finding]]:
        by_path: dict[str, list[Finding]] = {}
        for finding in self._findings_at(self._history.head).values():
            if finding.verdict == "markers":
                by_path.setdefault(finding.path, []).append(finding)
        return by_path

    @lazy
    def _mends(self) -> dict[str, str]:
        """For each loss that the head has, the first commit since the merge that had it mended."""
        history = self._history
        at_head = self._findings_at(history.head)
        lost = [one for one in self._audit.proof.failures if one.key in at_head]
        paths = {place.path for finding in lost for place in (finding, finding.moved_to) if place}
        candidates = [
            entry.commit
            for entry in history.ordinary_commits_after(self._audit.commit)
            if entry.commit in history.current and paths & history.touched[entry.commit]
        ]
        return {
            finding.key: commit
            for commit in reversed(candidates[:_COMMITS_SEARCHED_FOR_A_MEND])
            for finding in lost
            if finding.key not in self._findings_at(commit)
        }

    def _findings_at(self, result: str, branch: str | None = None) -> dict[str, Finding]:
        branch = branch or self._audit.branch
        if (branch, result) not in self._proofs:
            proof = prove(self._history.repo, branch, self._audit.main, result, self._rules)
            self._proofs[branch, result] = {finding.key: finding for finding in proof.findings}
        return self._proofs[branch, result]
