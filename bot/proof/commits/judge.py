"""Give an ordinary commit to the proof, from the base that it names or that `stale` infers."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.git.commits import StoredCommit
from bot.git.patches import edits_in
from bot.proof.commits.messages import says_it_reverts, sources_in
from bot.proof.commits.stale import RECENT, IsOwn, StaleCopy, find_stale_copy
from bot.proof.commits.steps import Step, Steps
from bot.proof.merge import MergeAnalysis, Prover
from bot.proof.model import Base, CommitSummary, Finding, MergeAudit
from bot.proof.replays import as_question, failures_not_rewritten
from bot.proof.text.markers import has_markers

SHALLOW_COMMIT = "The clone is shallow and lacks what came before; `git fetch --unshallow` gets it."
_MANY_LINES = 8
_OPENS_CONFLICT = re.compile(rb"\n(?!\+ *(?:```|~~~)).*\n\+<<<<<<< ")  # Not a fenced example.
_READ_AHEAD = 32  # Commits.
_STALE = "The commit holds an older copy, from before this change."
_UNEXPLAINED = "The commit undoes it, and doesn't say that it means to."


@dataclass(frozen=True)
class JudgedCommit:
    analysis: MergeAnalysis
    findings: tuple[Finding, ...] = ()  # Those of the analysis that are worth reporting.
    undone: tuple[CommitSummary, ...] = ()


class CommitJudge:
    def __init__(
        self,
        prover: Prover,
        upcoming: Sequence[StoredCommit] = (),
        known: dict[str, Step] | None = None,
    ) -> None:
        """`upcoming` commits will be judged in this order, so their diffs are read in bulk."""
        self._prover = prover
        self._steps = Steps(prover.objects, prover.differ, known)
        self._groups = {
            upcoming[start].commit: upcoming[start : start + _READ_AHEAD]
            for start in range(0, len(upcoming), _READ_AHEAD)
        }

    def is_cut_short(self, commit: StoredCommit) -> bool:
        """Whether a shallow clone hides steps that it is likely to have undone."""
        for _ in range(RECENT):
            if not commit.parents:
                break
            if not (parent := self._steps.commit(commit.parents[0])):
                return True
            commit = parent
        return False

    def judge(self, commit: StoredCommit, is_own: IsOwn) -> JudgedCommit | None:
        """None if it is no cherry-pick, and holds neither a stale copy nor a conflict.

        Raises `NotChecked` where that can't be told.
        """
        self._steps.read_patches(self._groups.get(commit.commit, ()))
        if not (step := self._steps.of(commit)):
            return None
        pick = self._pick(commit)
        if pick and not pick.analysis.drafts:
            return pick  # Just as git picks it.
        # A squash may hold a pick among other work. One analysis answers for a commit.
        found = (pick, self._committed_conflicts(step), self._stale_copy(step, is_own))
        return max(filter(None, found), key=_gravity, default=None)

    def _pick(self, commit: StoredCommit) -> JudgedCommit | None:
        if not (source := self._source(commit)):
            return None
        base = Base(source.parents[0])
        analysis = self._prover.analyse(source.commit, commit.parents[0], commit.tree, base)
        return JudgedCommit(analysis, tuple(_lost_in_pick(analysis)))

    def _stale_copy(self, step: Step, is_own: IsOwn) -> JudgedCommit | None:
        if not (copy := find_stale_copy(self._steps, step, is_own)):
            return None
        commit = step.commit
        analysis = self._prover.analyse(commit.commit, commit.parents[0], commit.tree, copy.base)
        undone = tuple(CommitSummary(one.commit, one.subject) for one in reversed(copy.undone))
        return JudgedCommit(analysis, tuple(_lost_to_copy(analysis, copy)), undone)

    def _committed_conflicts(self, step: Step) -> JudgedCommit | None:
        """Markers from a rebase or a stash. A new file, or one that had some, holds examples."""
        prover, parent = self._prover, step.commit.parents[0]
        edited = [change for change in step.changes.values() if change.status == "M"]
        paths = {
            change.path
            for change in prover.differ.with_patches(edited)
            if b"\n+>>>>>>> " in change.patch and _OPENS_CONFLICT.search(change.patch)
            if change.old and not has_markers(prover.objects.content(change.old.object))
        }
        if not paths:
            return None
        analysis = prover.analyse(parent, parent, step.commit.tree, Base(parent))
        drafts = (one for one in analysis.drafts if one.verdict == "markers" and one.path in paths)
        return JudgedCommit(analysis, tuple(map(analysis.finding, drafts)))

    def _source(self, commit: StoredCommit) -> StoredCommit | None:
        """The one commit that it was picked from, if the clone has it. A squash names several."""
        if not (named := sources_in(commit.message)):
            return None
        source = (name := self._prover.objects.commit_id(named[-1])) and self._steps.commit(name)
        if not source or not self._steps.of(source):
            return None
        if says_it_reverts(commit) and not says_it_reverts(source):
            return None  # It quotes the message of the pick that it reverts.
        return source if set(named[:-1]) <= {named[-1], *sources_in(source.message)} else None


def _gravity(judged: JudgedCommit) -> tuple[bool, bool]:
    return any(one.verdict != "contested" for one in judged.findings), bool(judged.findings)


def _lost_to_copy(analysis: MergeAnalysis, copy: StaleCopy) -> Iterable[Finding]:
    lost = [f for f in analysis.findings() if f.side == "main" and not _is_meant(f, copy.meant)]
    is_certain = copy.predates or (copy.undoes_several and _is_more_than_one_edit(lost))
    for finding in lost:
        if finding.verdict != "dropped":
            yield finding
        elif is_certain:
            yield replace(finding, reason=_STALE)
        else:
            yield as_question(finding, _UNEXPLAINED)


def _is_more_than_one_edit(lost: Iterable[Finding]) -> bool:
    """Steps that rework one line, or turn a flag on and off, come to one small edit in the end."""
    dropped = [finding for finding in lost if finding.verdict == "dropped"]
    edits = [edit for finding in dropped for edit in edits_in(finding.patch)]
    lines = sum(len(edit.added) + len(edit.removed) for edit in edits)
    return len({commit for one in dropped for commit in one.commits}) > 1 or lines >= _MANY_LINES


def with_shared_evidence(audits: Sequence[MergeAudit]) -> Iterator[MergeAudit]:
    """One stale copy may be committed in parts. What one part surely undid, the others did too."""
    findings = (finding for audit in audits for finding in audit.proof.findings)
    undone = {commit for one in findings if one.reason == _STALE for commit in one.commits}

    def confirmed(finding: Finding) -> Finding:
        is_sure = finding.reason == _UNEXPLAINED and not undone.isdisjoint(finding.commits)
        return replace(finding, verdict="dropped", reason=_STALE) if is_sure else finding

    for audit in audits:
        yield replace(audit, proof=audit.proof.only(map(confirmed, audit.proof.findings)))


def _is_meant(finding: Finding, meant: Collection[str]) -> bool:
    return bool(finding.commits) and all(commit in meant for commit in finding.commits)


def _lost_in_pick(analysis: MergeAnalysis) -> Iterable[Finding]:
    """A backport may adapt its source freely, so only what it left out or overwrote counts.

    Seen from the source's parent, the target also "changed" whatever it never had. Bringing such
    code along loses nobody's work.
    """
    for draft in failures_not_rewritten(analysis.drafts):
        if draft.side == "branch":
            yield as_question(analysis.finding(draft), "The cherry-pick left it out.")
        elif not draft.side or analysis.has_author(draft):
            yield analysis.finding(draft)
