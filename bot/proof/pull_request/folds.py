"""Find what a run's merge lost only after it was committed, in the run's own repairs.

A fix that makes a clean merge pass the gate may delete one of main's lines. The merge commit has
that line, so its proof says nothing. The run proves its last tree too, and names in trailers what
that lacks. The trailers only say where to look: a finding is the proof's own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from bot.proof.merge import Prover
from bot.proof.model import Proof
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import LOSSES, JudgedMerge
from bot.proof.pull_request.trailers import lacked_by


def with_later_losses(
    history: PullRequestHistory, prover: Prover, found: Iterable[JudgedMerge]
) -> Iterator[JudgedMerge]:
    lacking = _lacking_by_merge(history)
    for judged in found:
        named = lacking.get(judged.audit.commit)
        yield _with_losses(prover, judged, named) if named and judged.kind == "merge" else judged


def _lacking_by_merge(history: PullRequestHistory) -> dict[str, dict[str, str]]:
    """For each merge, the keys that commits on top of it name, each with the last that does."""
    merge_below: dict[str, str] = {}
    lacking: dict[str, dict[str, str]] = defaultdict(dict)
    for commit, entry in history.entries.items():
        if len(entry.parents) > 1:
            merge_below[commit] = commit
        elif entry.parents and (merge := merge_below.get(entry.parents[0])):
            merge_below[commit] = merge
            lacking[merge] |= dict.fromkeys(lacked_by(entry), commit)
    return lacking


def _with_losses(prover: Prover, judged: JudgedMerge, lacking_at: Mapping[str, str]) -> JudgedMerge:
    audit = judged.audit
    unknown = lacking_at.keys() - {finding.key for finding in audit.proof.findings}
    later = [
        analysis.finding(draft)
        for commit in dict.fromkeys(at for key, at in lacking_at.items() if key in unknown)
        for analysis in [prover.analyse(audit.branch, audit.main, prover.tree_of(commit))]
        for draft in analysis.drafts
        if draft.verdict in LOSSES and draft.key in unknown and lacking_at[draft.key] == commit
    ]
    proof = audit.proof.plus(Proof(findings=tuple(later)))
    return replace(judged, audit=replace(audit, proof=proof), lacking_at=lacking_at)
