"""Audit a pull request, and write the commit that repairs it.

1. `losses` proves each merge, ordinary commit and rebase, as it was when it was made.
   `folds` adds what a run's repairs then took from its merge.
2. `recheck` clears the findings that no longer hold at the head.
3. `upcoming` searches the merge that is about to happen for broken code.
4. Trailers and comments clear what someone accepted, and `forward_merges` old version numbers.
5. A finding that only undoes an earlier loss is cleared, and each key is reported once.

`write_repair` puts back what is still `dropped`, in one commit, and `broken_after_repair` says
what that leaves broken.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from bot.git.commits import GANTRY, Identity
from bot.git.history import write_commit_graph
from bot.git.patches import HunkText, edits_in
from bot.git.repo import Repo
from bot.proof.audit import LONG_HISTORY, Described
from bot.proof.merge import open_prover, resolve_or_raise
from bot.proof.model import Finding, Rules, Skipped
from bot.proof.pull_request.folds import with_later_losses
from bot.proof.pull_request.forward_merges import superseded_in
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.losses import find_losses
from bot.proof.pull_request.model import (
    ACCEPTABLE,
    Clearance,
    JudgedMerge,
    PullRequestAudit,
    Push,
    key_of_skipped,
)
from bot.proof.pull_request.needed_lines import clear_needed
from bot.proof.pull_request.recheck import recheck_at_head
from bot.proof.pull_request.trailers import clearances_among, clearing
from bot.proof.pull_request.upcoming import judge_upcoming
from bot.proof.repair import write_repair_commit

# To search all of the head for each merge would cost the square of a pull request's length.
_SEARCHES_OF_THE_HEAD = 20
_SEARCHED = ("merge", "rebase")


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
    describes: Described = "all",
    broken: bool = False,
    onto: str | None = None,
) -> PullRequestAudit:
    """Judge `head` against `base`, both full commit ids.

    `pushes` may hold ordinary pushes too. `is_landed` says whether a commit of the branch belongs
    to a pull request that was merged by squash or rebase, and `trusts` whether a trailer counts.
    With `describes` at "none", merges get no counts, which cost more the longer the branch is.
    With `broken`, its merges are searched for broken code, and so is the merge that is about to
    happen: into `base`, or else `onto` a merge queue's commit.
    """
    history = PullRequestHistory(repo, base, head, pushes)
    trailers = clearances_among(repo, history.entries.values())
    clearances = {clearance.key: clearance for clearance in (*filter(trusts, trailers), *accepted)}
    with open_prover(repo, rules) as prover:
        if len(history.entries) >= LONG_HISTORY:
            write_commit_graph(prover.scratch, [base, head])
        found = list(find_losses(history, prover, describes, broken))
        skipped = [one for one in found if isinstance(one, Skipped)]
        judged = [one for one in found if isinstance(one, JudgedMerge)]
        judged = list(with_later_losses(history, prover, judged))
        failed = [n for n, one in enumerate(judged) if one.kind in _SEARCHED and one.failures]
        searched = failed[::-1][:_SEARCHES_OF_THE_HEAD] if broken else []
        judged = [
            recheck_at_head(history, one, prover, is_landed, searches_head=n in searched)
            for n, one in enumerate(judged)
        ]
        undoing = [n for n, one in enumerate(judged) if broken and one.kind in ("revert", "commit")]
        for n in (*searched, *undoing[-_SEARCHES_OF_THE_HEAD:]):
            judged[n] = clear_needed(prover, judged[n], head)
    if broken:
        judged.append(judge_upcoming(repo, onto or base, head, rules))
    unchecked = {file.path: file for one in judged for file in one.audit.proof.unchecked}
    # A lock file's key is made from the losses that a report shows, so also try without repeats.
    for one in (*judged, *_deduplicate(judged)):
        clearances |= clearing(one.audit.proof.findings, clearances)
    judged = [_clear_superseded(trusts, _clear_accepted(clearances, one)) for one in judged]
    ordinary = {commit for commit, entry in history.current.items() if len(entry.parents) < 2}
    failing_keys = {finding.key for one in judged for finding in one.failures}
    return PullRequestAudit(
        base=base,
        head=head,
        commits=len(history.current),
        judged=_deduplicate(_clear_undone_losses(judged, clearances)),
        skipped=tuple(one for one in skipped if key_of_skipped(one) not in clearances),
        waived=tuple(
            (one, clearances[key]) for one in skipped if (key := key_of_skipped(one)) in clearances
        ),
        distrusted=tuple(one for one in trailers if one.key in failing_keys and not trusts(one)),
        ordinary=len(ordinary - {one.commit for one in skipped}),
        unchecked=tuple(unchecked.values()),
    )


def write_repair(
    repo: Repo, parent: str, judged: Iterable[JudgedMerge], rules: Rules, author: Identity = GANTRY
) -> str | None:
    """A commit on top of `parent`, or None with nothing to put back. No ref moves."""
    tree, sources = resolve_or_raise(repo, parent, "tree"), []
    with open_prover(repo, rules) as prover:
        for one in judged:
            keys = {finding.key for finding in one.standing if finding.verdict == "dropped"}
            if not keys:
                continue
            audit = one.audit
            analysis = prover.analyse(audit.branch, audit.main, tree, audit.base)
            if (restoration := analysis.restore(repo, keys)).restored:
                tree = restoration.tree
                sources.append((len(restoration.restored), one.kind, audit.commit))
    return write_repair_commit(repo, tree, parent, sources, author) if sources else None


def broken_after_repair(
    repo: Repo, repair: str, judged: Iterable[JudgedMerge], rules: Rules
) -> tuple[Finding, ...]:
    """What a commit of `write_repair` breaks, or leaves broken in the merges that it repairs."""
    found: dict[str, Finding] = {}
    repaired = [one for one in judged if any(f.verdict == "dropped" for f in one.standing)]
    with open_prover(repo, rules) as prover:
        trees = [resolve_or_raise(repo, commit, "tree") for commit in (f"{repair}^", repair)]
        for one in repaired:
            audit = one.audit
            before, after = (prover.analyse(audit.branch, audit.main, t, audit.base) for t in trees)
            if after.broken.findings:
                known = {f.key for f in before.broken.findings} - {f.key for f in one.standing}
                found |= {f.key: f for f in after.broken.findings if f.key not in known}
    return tuple(found.values())


def _clear_accepted(clearances: Mapping[str, Clearance], judged: JudgedMerge) -> JudgedMerge:
    """Clear the findings that someone accepted. Conflict markers can't be accepted."""
    accepted = {
        finding.key: clearances[finding.key]
        for finding in judged.standing
        if finding.verdict in ACCEPTABLE and finding.key in clearances
    }
    return replace(judged, cleared={**judged.cleared, **accepted})


def _clear_superseded(trusts: Callable[[Clearance], bool], judged: JudgedMerge) -> JudgedMerge:
    found = superseded_in(judged.audit) if judged.kind == "merge" else {}
    trusted = {key: clearance for key, clearance in found.items() if trusts(clearance)}
    return replace(judged, cleared={**trusted, **judged.cleared})


def _clear_undone_losses(
    judged: Sequence[JudgedMerge], clearances: Mapping[str, Clearance]
) -> list[JudgedMerge]:
    """Clear the findings that only say that a later merge undid an earlier loss.

    A first merge drops main's `fix`. To the second, that looks like the branch's own change from
    `fix` to `bug`, so restoring `fix` looks like a loss:

        base    fix / a / b
        ours    bug / a / b
        theirs  fix / a / Y
        result  fix / a / Y   -> ours dropped

    Repairing that would bring `bug` back, so it is cleared as mended. If someone accepted the first
    loss, `bug` really is the branch's change, and the finding stays.
    """
    losses = {
        (finding.path, edit.inverse): finding.side
        for one in judged
        for finding, clearance in one.clearances
        if finding.key not in clearances and finding.verdict != "broken"
        if clearance.status != "superseded"
        for edit in _edits(finding)
    }

    def is_undone(judged: JudgedMerge, finding: Finding, edit: HunkText) -> bool:
        side = losses.get((finding.path, edit))
        # An ordinary commit that mends a loss undoes the commit that made it.
        return bool(side) if judged.kind == "commit" else (side, finding.side) == ("main", "branch")

    updated = []
    for one in judged:
        mends = {
            finding.key: Clearance(finding.key, "mended", "This undoes an earlier loss.")
            for finding in one.failures
            if all(is_undone(one, finding, edit) for edit in _edits(finding))
        }
        updated.append(replace(one, cleared={**one.cleared, **mends}))
    return updated


def _edits(finding: Finding) -> list[HunkText]:
    """A change to a whole file, such as its mode, is one edit without lines."""
    return edits_in(finding.patch) or [HunkText((), ())]


def _deduplicate(judged: Sequence[JudgedMerge]) -> tuple[JudgedMerge, ...]:
    """Keep one finding for each key: prefer an open one, then a `dropped` one, then the first."""
    best: dict[str, tuple[tuple[bool, bool], Finding]] = {}
    for one in judged:
        for finding in one.audit.proof.findings:
            rank = (finding.key not in one.cleared, finding.verdict == "dropped")
            if finding.key not in best or rank > best[finding.key][0]:
                best[finding.key] = rank, finding
    kept = []
    for one in judged:
        proof = one.audit.proof
        findings = tuple(finding for finding in proof.findings if best[finding.key][1] is finding)
        if findings or one.kind not in ("commit", "upcoming"):
            kept.append(
                replace(one, audit=replace(one.audit, proof=replace(proof, findings=findings)))
            )
    return tuple(kept)
