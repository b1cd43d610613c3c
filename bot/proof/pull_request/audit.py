"""Audit a pull request: find what it lost on the way, then ask what the head still lacks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.git.edits import Edit, edits_in
from bot.git.repo import Repo
from bot.proof.model import Finding, Rules, Skipped
from bot.proof.pull_request.hindsight import with_hindsight
from bot.proof.pull_request.history import History
from bot.proof.pull_request.model import (
    LOSSES,
    Clearance,
    Judged,
    PullRequestAudit,
    Push,
    key_of_skipped,
)
from bot.proof.pull_request.suspects import suspects
from bot.proof.pull_request.trailers import clearances_in


def audit_pull_request(
    repo: Repo,
    base: str,
    head: str,
    rules: Rules,
    *,
    pushes: Sequence[Push],
    is_landed: Callable[[str], bool],
    trusts: Callable[[Clearance], bool],
    accepted: Iterable[Clearance] = (),
) -> PullRequestAudit:
    """Judge `head` against `base`, both full commit ids.

    `pushes` may hold ordinary pushes too. `is_landed` says whether a commit of the branch belongs
    to a pull request that was merged by squash or rebase, and `trusts` whether a trailer counts.
    """
    history = History(repo, base, head, pushes)
    trailers = [one for entry in history.entries.values() for one in clearances_in(entry)]
    said = {clearance.key: clearance for clearance in (*filter(trusts, trailers), *accepted)}
    judged, skipped = [], []
    for suspect in suspects(history, rules):
        if isinstance(suspect, Skipped):
            skipped.append(suspect)
        else:
            judged.append(_honouring(said, with_hindsight(history, suspect, rules, is_landed)))
    standing = {finding.key for one in judged for finding in one.failures}
    return PullRequestAudit(
        base=base,
        head=head,
        commits=len(history.current),
        judged=_each_key_once(_forgiving_mends(judged, said)),
        skipped=tuple(one for one in skipped if key_of_skipped(one) not in said),
        waived=tuple((one, said[key]) for one in skipped if (key := key_of_skipped(one)) in said),
        distrusted=tuple(one for one in trailers if one.key in standing and not trusts(one)),
    )


def _honouring(said: Mapping[str, Clearance], judged: Judged) -> Judged:
    meant = {
        finding.key: said[finding.key]
        for finding in judged.standing
        if finding.verdict in LOSSES and finding.key in said
    }
    return replace(judged, cleared={**judged.cleared, **meant})


def _forgiving_mends(judged: Sequence[Judged], said: Mapping[str, Clearance]) -> list[Judged]:
    """To the next merge, an earlier loss looks like the branch's own change. Undoing it is a mend.

    Otherwise a repair would put the loss back. A loss that someone meant is the branch's own.
    """
    losses = {
        (finding.path, edit.inverse)
        for one in judged
        for finding, _ in one.clearances
        if finding.side == "main" and finding.key not in said
        for edit in _edits(finding)
    }
    forgiven = []
    for one in judged:
        mends = {
            finding.key: Clearance(finding.key, "mended", "This undoes an earlier loss.")
            for finding in one.failures
            if finding.side == "branch"
            and all((finding.path, edit) in losses for edit in _edits(finding))
        }
        forgiven.append(replace(one, cleared={**one.cleared, **mends}))
    return forgiven


def _edits(finding: Finding) -> list[Edit]:
    """A change to a whole file, such as its mode, is one edit without lines."""
    return edits_in(finding.patch) or [Edit((), ())]


def _each_key_once(judged: Sequence[Judged]) -> tuple[Judged, ...]:
    """A change that was lost twice is reported where it weighs most, or else where it was first."""
    homes: dict[str, tuple[tuple[bool, bool], Finding]] = {}
    for one in judged:
        for finding in one.audit.proof.findings:
            weight = (finding.key not in one.cleared, finding.verdict == "dropped")
            if finding.key not in homes or weight > homes[finding.key][0]:
                homes[finding.key] = weight, finding
    kept = []
    for one in judged:
        proof = one.audit.proof
        findings = tuple(finding for finding in proof.findings if homes[finding.key][1] is finding)
        kept.append(replace(one, audit=replace(one.audit, proof=replace(proof, findings=findings))))
    return tuple(kept)
