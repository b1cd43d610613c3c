"""Judge what a merged pull request brought to its base.

1. `find_landing` works out where the base stood before, whatever the merge method was.
2. A made-up merge of that commit and the head gets the tree that landed. Auditing it as a pull
   request's head proves the landing, and judges the pull request's own losses as they landed.
3. What the base has since mended is cleared, and what it has rewritten is no longer put back.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from bot.git.commits import is_ancestor, read_commit, resolve, tree_of, write_commit
from bot.git.diff import paths_touched
from bot.git.history import LogEntry, common_ancestor, log_entries, walk
from bot.git.objects import ObjectReader
from bot.git.repo import GitError, Repo
from bot.git.temp_repo import objects_only_repo
from bot.proof.audit import Described
from bot.proof.breakage import left_broken
from bot.proof.merge import prove
from bot.proof.model import Finding, Rules
from bot.proof.pull_request.audit import audit_pull_request
from bot.proof.pull_request.model import LOSSES, Clearance, JudgedMerge, PullRequestAudit, Push
from bot.proof.pull_request.trailers import clearances_in
from bot.proof.replays import as_question

_COMMITS_SEARCHED_FOR_A_MEND = 20  # Each costs a proof.


@dataclass(frozen=True)
class Landing:
    before: str  # The base's tip just before.
    head: str  # The pull request's head, or a later commit that brought it along.
    commit: str  # The base's tip just after.
    tip: str  # The base's tip now.


def find_landing(
    repo: Repo, head: str, landed: str, *, tip: str | None = None, earlier_base: str | None = None
) -> Landing:
    """Raises `GitError` where the history doesn't tell. All are full commit ids.

    `landed` is what GitHub calls `merge_commit_sha`, and `tip` must hold it. A fast-forward leaves
    no trace of where it began, so it takes `earlier_base`: the base as the pull request knew it.
    """
    tip = tip or landed
    if not is_ancestor(repo, head, landed):
        return Landing(_before_copies(repo, head, landed, earlier_base), head, landed, tip)
    # Merged by hand, a pull request may name its own head and not the merge that brought it.
    newest = tip if landed == head else landed
    holders = _descendants(repo, head, newest)
    while newest != head:
        first, *others = holders[newest].parents
        if first != head and first not in holders:
            brought = next(one for one in others if one == head or one in holders)
            return Landing(first, brought, newest, tip)
        newest = first
    known = earlier_base and resolve(repo, earlier_base)
    before = known and common_ancestor(repo, known, landed)
    if not before or is_ancestor(repo, head, before):
        raise GitError("the base was fast-forwarded, and where it stood before is not known")
    return Landing(before, landed, landed, tip)


def _before_copies(repo: Repo, head: str, landed: str, earlier_base: str | None) -> str:
    """The parent of a squash, or of the first rebased commit.

    A rebase drops merges and commits that come out empty, so counting commits would go too far.
    It keeps each one's author, date and subject, which a squash doesn't.
    """
    with ObjectReader(repo) as objects:
        originals = Counter(
            _authorship(objects, entry.commit)
            for entry in walk(repo, [head, f"^{landed}"])
            if len(entry.parents) == 1
        )
        before = landed
        while before != earlier_base and originals[authorship := _authorship(objects, before)]:
            originals[authorship] -= 1
            before = _first_parent(objects, before)
        return _first_parent(objects, landed) if before == landed else before


def _authorship(objects: ObjectReader, commit: str) -> tuple[bytes, str]:
    lines = objects.content(commit).split(b"\n")
    author = next((line for line in lines if line.startswith(b"author ")), b"")
    return author.rpartition(b" ")[0], read_commit(objects, commit).subject  # Without the zone.


def _first_parent(objects: ObjectReader, commit: str) -> str:
    if not (parents := read_commit(objects, commit).parents):
        raise GitError(f"{commit[:12]} has no parent, so the base before it is not known")
    return parents[0]


def audit_landing(
    repo: Repo,
    landing: Landing,
    rules: Rules,
    *,
    pushes: Sequence[Push] = (),
    is_landed: Callable[[str], bool] = lambda _: False,
    trusts: Callable[[Clearance], bool] = lambda _: True,
    accepted: Iterable[Clearance] = (),
    describes: Described = "all",
    broken: bool = False,
    trusts_on_base: Callable[[Clearance], bool] = lambda _: True,
) -> PullRequestAudit:
    """The audit's `base` and `head` are the base before and after. `write_repair` takes the tip.

    The options are those of `audit_pull_request`. `is_landed` must leave this pull request out.
    """
    accepted = [*filter(trusts_on_base, _later_trailers(repo, landing)), *accepted]
    with objects_only_repo(repo) as scratch:
        tree = tree_of(scratch, landing.commit)
        merge = write_commit(scratch, tree, [landing.before, landing.head], "Land")
        audit = audit_pull_request(
            scratch,
            landing.before,
            merge,
            rules,
            pushes=pushes,
            is_landed=is_landed,
            trusts=trusts,
            accepted=accepted,
            describes=describes,
            broken=broken,
        )
    for skipped in audit.skipped:
        if skipped.commit == merge:
            raise GitError(skipped.reason)
    judged = [
        _as_landing(repo, one, landing.commit) if one.audit.commit == merge else one
        for one in audit.judged
    ]
    if audit.failures and landing.tip != landing.commit:
        later = _descendants(repo, landing.commit, landing.tip)
        touched = paths_touched(repo, {commit: one.parents[0] for commit, one in later.items()})
        changes = {commit: touched[commit] for commit in later}
        judged = [_recheck_at_tip(repo, one, rules, landing.tip, changes) for one in judged]
    return replace(audit, head=landing.commit, commits=audit.commits - 1, judged=tuple(judged))


def _later_trailers(repo: Repo, landing: Landing) -> list[Clearance]:
    """Those on the base since. A squash repeats the branch's, which count by who wrote them."""

    def trailers(tip: str) -> list[Clearance]:
        entries = walk(repo, [tip, f"^{landing.before}"], mentioning="Gantry-")
        return [one for entry in entries for one in clearances_in(entry)]

    repeated = {(one.key, one.reason) for one in trailers(landing.head)}
    return [one for one in trailers(landing.tip) if (one.key, one.reason) not in repeated]


def _as_landing(repo: Repo, judged: JudgedMerge, commit: str) -> JudgedMerge:
    subject = log_entries(repo, [commit])[commit].subject
    audit = replace(judged.audit, commit=commit, subject=subject)
    return replace(judged, audit=audit, kind="landing")


def _recheck_at_tip(
    repo: Repo, judged: JudgedMerge, rules: Rules, tip: str, changes: dict[str, set[str]]
) -> JudgedMerge:
    """`changes` has the paths of each later commit, oldest first. Findings keep their lines."""
    if not judged.failures:
        return judged
    audit = judged.audit

    def failures_at(result: str, broken: bool = False) -> dict[str, Finding]:
        proof = prove(repo, audit.branch, audit.main, result, rules, base=audit.base, broken=broken)
        left = left_broken(judged.failures, proof)
        return {one.key: one for one in (*proof.failures, *left)}

    at_tip = failures_at(tip, any(one.verdict == "broken" for one in judged.failures))
    # An edit changes the key of a marker or of broken code, and may mend nothing.
    known = {one.key for one in audit.proof.findings if one.verdict == "broken"}
    faulty = {(one.verdict, one.path) for one in at_tip.values() if one.key not in known}
    lost = [one for one in judged.failures if one.key in at_tip and one.verdict in LOSSES]
    paths = {place.path for one in lost for place in (one, one.moved_to) if place}
    candidates = [commit for commit, changed in changes.items() if paths & changed]
    meanwhile = [failures_at(commit) for commit in candidates[:_COMMITS_SEARCHED_FOR_A_MEND]]
    cleared, questioned = dict(judged.cleared), {}
    for finding in judged.failures:
        key, now = finding.key, at_tip.get(finding.key)
        if finding.verdict not in LOSSES:
            if not now and (finding.verdict, finding.path) not in faulty:
                cleared[key] = Clearance(key, "mended", "The base no longer has this fault.")
        elif not now:
            cleared[key] = Clearance(key, "mended", "The base has it now.")
        elif any(key not in failures for failures in meanwhile):
            cleared[key] = Clearance(key, "mended", "The base put it back, and changed it since.")
        elif finding.verdict == "dropped" and now.verdict != "dropped":
            reason = "The change is missing, and the base has since rewritten this place."
            questioned[key] = as_question(finding, reason)
    findings = tuple(questioned.get(one.key, one) for one in audit.proof.findings)
    audit = replace(audit, proof=replace(audit.proof, findings=findings))
    return replace(judged, audit=audit, cleared=cleared)


def _descendants(repo: Repo, commit: str, tip: str) -> dict[str, LogEntry]:
    """The commits of `tip` that hold `commit`, parents first."""
    found: dict[str, LogEntry] = {}
    for entry in walk(repo, [tip, f"^{commit}"]):
        if any(parent == commit or parent in found for parent in entry.parents):
            found[entry.commit] = entry
    return found
