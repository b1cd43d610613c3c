"""Audit a pull request: find what it lost on the way, then ask what the head still lacks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.git.commits import GANTRY, Identity
from bot.git.patches import HunkText, edits_in
from bot.git.repo import Repo
from bot.proof.merge import restore
from bot.proof.model import Finding, Rules, Skipped
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.losses import find_losses
from bot.proof.pull_request.model import (
    LOSSES,
    Clearance,
    JudgedMerge,
    PullRequestAudit,
    Push,
    key_of_skipped,
)
from bot.proof.pull_request.recheck import recheck_at_head
from bot.proof.pull_request.trailers import clearances_in
from bot.proof.repair import write_repair_commit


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
    history = PullRequestHistory(repo, base, head, pushes)
    trailers = [one for entry in history.entries.values() for one in clearances_in(entry)]
    said = {clearance.key: clearance for clearance in (*filter(trusts, trailers), *accepted)}
    judged, skipped = [], []
    for found in find_losses(history, rules):
        if isinstance(found, Skipped):
            skipped.append(found)
        else:
            judged.append(_honouring(said, recheck_at_head(history, found, rules, is_landed)))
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


def write_repair(
    repo: Repo, parent: str, judged: Iterable[JudgedMerge], rules: Rules, author: Identity = GANTRY
) -> str | None:
    """A commit on top of `parent`, or None with nothing to put back. No ref moves."""
    tree, sources = parent, []
    for one in judged:
        keys = {finding.key for finding in one.standing if finding.verdict == "dropped"}
        if not keys:
            continue
        restoration = restore(repo, one.audit.branch, one.audit.main, tree, rules, only=keys)
        if restoration.restored:
            tree = restoration.tree
            sources.append((len(restoration.restored), one.kind, one.audit.commit))
    return write_repair_commit(repo, tree, parent, sources, author) if sources else None


def _honouring(said: Mapping[str, Clearance], judged: JudgedMerge) -> JudgedMerge:
    meant = {
        finding.key: said[finding.key]
        for finding in judged.standing
        if finding.verdict in LOSSES and finding.key in said
    }
    return replace(judged, cleared={**judged.cleared, **meant})


def _forgiving_mends(
    judged: Sequence[JudgedMerge], said: Mapping[str, Clearance]
) -> list[JudgedMerge]:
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


def _edits(finding: Finding) -> list[HunkText]:
    """A change to a whole file, such as its mode, is one edit without lines."""
    return edits_in(finding.patch) or [HunkText((), ())]


def _each_key_once(judged: Sequence[JudgedMerge]) -> tuple[JudgedMerge, ...]:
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
