"""Judge a merge's findings again at the head, since later commits may have cleared them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from bot.git.commits import is_ancestor, read_commit
from bot.git.diff import FileChange, paths_touched
from bot.git.history import LogEntry, common_ancestor
from bot.git.objects import write_tree
from bot.git.patches import edits_in
from bot.proof.breakage import left_broken
from bot.proof.classify.drafts import DraftFinding
from bot.proof.lazy import lazy
from bot.proof.merge import MergeAnalysis, Prover
from bot.proof.model import Finding
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.model import LOSSES, Clearance, JudgedMerge
from bot.proof.replays import as_question

# Each may cost a proof. A change that was restored later than this and then rewritten stays
# `contested`.
_COMMITS_SEARCHED_FOR_A_MEND = 20
_MOST_DESTINATIONS = 10  # A line that more files gained tells nothing of where code went.
_WORD = re.compile(rb"\w+")

_Outcome = tuple[Finding, Clearance | None]


def recheck_at_head(
    history: PullRequestHistory,
    judged: JudgedMerge,
    prover: Prover,
    is_landed: Callable[[str], bool],
    searches_head: bool = False,
) -> JudgedMerge:
    """`judged` with its findings at their lines in the head, and cleared where history allows.

    With `searches_head`, all of the head is searched for what this merge has left broken.
    """
    recheck = _Recheck(history, judged, prover, is_landed)
    outcomes = [*recheck.outcomes(), *recheck.broken_outcomes(searches_head)]
    findings = {finding.key: finding for finding, _ in outcomes}
    proof = replace(judged.audit.proof, findings=tuple(findings.values()))
    cleared = {clearance.key: clearance for _, clearance in outcomes if clearance}
    return replace(judged, audit=replace(judged.audit, proof=proof), cleared=cleared)


class _Recheck:
    def __init__(
        self,
        history: PullRequestHistory,
        judged: JudgedMerge,
        prover: Prover,
        is_landed: Callable[[str], bool],
    ) -> None:
        self._history = history
        self._audit = judged.audit
        self._lacking_at = judged.lacking_at
        self._prover = prover
        self._is_landed = is_landed
        self._analyses: dict[tuple[str, str], MergeAnalysis] = {}

    def outcomes(self) -> Iterator[_Outcome]:
        for finding in self._audit.proof.findings:
            if finding.verdict == "broken":
                continue
            draft = self._at_head.get(finding.key)
            if finding.verdict in LOSSES and draft:
                yield self._loss(finding, _as_it_is_now(finding, draft))
            elif draft:
                yield _as_it_is_now(finding, draft), None
            elif finding.verdict == "markers" and finding.path in self._markers_at_head:
                # An edit between the markers changes their key and mends nothing.
                yield from ((marker, None) for marker in self._markers_at_head[finding.path])
            elif finding.verdict in (*LOSSES, "markers"):
                yield _mended(finding)

    def broken_outcomes(self, searches_head: bool) -> Iterator[_Outcome]:
        audit, prover, head = self._audit, self._prover, self._history.head
        then = now = [one for one in audit.proof.findings if one.verdict == "broken"]
        if audit.commit != head and (then or searches_head):
            if searches_head:
                analysis = self._analysis(audit.branch, prover.tree_of(head))
            else:
                analysis = self._analyse(head, paths=self._files_behind(then))
            now = left_broken(audit.proof.failures, analysis.broken)
        yield from ((finding, None) for finding in now)
        standing = {finding.key for finding in now}
        yield from (_mended(finding) for finding in then if finding.key not in standing)

    def _files_behind(self, broken: Sequence[Finding]) -> set[str]:
        """Where a mend is likely: in the findings' files, or those of the commits that collided."""
        cited = {commit for one in broken for commit in (*one.commits, *one.other_commits)}
        parents = {c: p for c in cited for p in read_commit(self._prover.objects, c).parents[:1]}
        touched = paths_touched(self._prover.scratch, parents)
        return {finding.path for finding in broken}.union(*touched.values())

    def _loss(self, then: Finding, now: Finding) -> _Outcome:
        """A loss that the head still has: `then` as the merge had it, `now` as the head has."""
        if then.verdict == "contested" or (self._audit.base and now.verdict == "dropped"):
            now = replace(now, verdict=then.verdict, reason=then.reason, rank=now.rank or then.rank)
        landed = [
            commit in self._history.entries and self._is_landed(commit) for commit in then.commits
        ]
        if landed and all(landed):
            reason = "It came from a pull request that has been merged."
            return now, Clearance(now.key, "landed", reason)
        if self._base_no_longer_has(then):
            return now, Clearance(now.key, "undone", "The base it builds on no longer has it.")
        if mend := self._mends.get(now.key):
            lacking = self._lacking_at.get(now.key)
            if lacking and is_ancestor(self._prover.scratch, mend, lacking):
                return as_question(now, f"A run had it in {mend[:12]}, and took it out."), None
            if now.verdict == "contested":
                reason = f"It was put back in {mend[:12]}, and rewritten since."
                return now, Clearance(now.key, "mended", reason)
            reason = f"It was put back in {mend[:12]} and removed again."
            return as_question(now, reason), None
        if any(landed) and now.verdict == "dropped":
            reason = "Part of it came from a pull request that has been merged."
            return as_question(now, reason), None
        return now, None

    def _base_no_longer_has(self, finding: Finding) -> bool:
        """Whether the change came from the base, and landing the head can't take it from there."""
        if finding.side != "main" or not self._is_from_base(finding):
            return False
        if (at_tip := self._at_base.get(finding.key)) and at_tip.verdict == "dropped":
            return True
        # The newest commit of main that the head contains may lack the change too: main rewrote
        # it, or the head no longer contains it. If main only moved the change it would look the
        # same, so also check the head's own diff.
        return finding.key in self._at_merge_base and not self._head_undoes(finding)

    def _is_from_base(self, finding: Finding) -> bool:
        commits = finding.commits if self._audit.base else [self._audit.main]
        return self._history.entries.keys().isdisjoint(commits)

    def _head_undoes(self, finding: Finding) -> bool:
        """Whether landing the head would remove the change's new lines, or restore its old."""
        edits = edits_in(finding.patch)
        removed, added = self._history.net_lines
        if new_lines := Counter(line for edit in edits for line in edit.added):
            return all(removed[line] >= count for line, count in new_lines.items())
        old_lines = Counter(line for edit in edits for line in edit.removed)
        return bool(old_lines) and all(added[line] >= count for line, count in old_lines.items())

    @lazy
    def _at_head(self) -> Mapping[str, DraftFinding]:
        return _by_key(self._analyse(self._history.head))

    @lazy
    def _at_merge_base(self) -> Mapping[str, DraftFinding]:
        return _by_key(self._analyse(self._history.merge_base))

    @lazy
    def _at_base(self) -> Mapping[str, DraftFinding]:
        """Which of main's changes the base's tip lacks. A merge's other side is left out."""
        audit, tip = self._audit, self._history.base
        if audit.base:
            return _by_key(self._analyse(tip))
        start = common_ancestor(self._prover.scratch, audit.branch, audit.main)
        return _by_key(self._analyse(tip, start, onto=audit.main)) if start else {}

    @lazy
    def _markers_at_head(self) -> dict[str, list[Finding]]:
        analysis = self._analyse(self._history.head)
        by_path: dict[str, list[Finding]] = {}
        for draft in analysis.drafts:
            if draft.verdict == "markers":
                by_path.setdefault(draft.path, []).append(analysis.finding(draft))
        return by_path

    @lazy
    def _mends(self) -> dict[str, str]:
        """For each loss that the head has, the first commit since the merge that had it mended."""
        history, merge = self._history, self._audit.commit
        lost = [one for one in self._audit.proof.failures if one.key in self._at_head]
        paths = {place.path for finding in lost for place in (finding, finding.moved_to) if place}
        later = (one for one in history.touching(paths, merge) if one.commit in history.current)
        words = [_changed_words(self._at_head[one.key]) for one in lost]
        mends: dict[str, str] = {}
        for entry in islice(later, _COMMITS_SEARCHED_FOR_A_MEND):
            added, removed = self._words_in(entry, paths)
            may_mend = any(new & added or old & removed or not (new or old) for new, old in words)
            if may_mend and is_ancestor(self._prover.scratch, merge, entry.commit):
                standing = _by_key(self._analyse(entry.commit))
                mends = {one.key: entry.commit for one in lost if one.key not in standing} | mends
        return mends

    def _words_in(self, entry: LogEntry, paths: set[str]) -> tuple[set[bytes], set[bytes]]:
        """The words that a commit adds to these files, and those that it removes."""
        prover = self._prover
        old, new = prover.tree_of(entry.parents[0]), prover.tree_of(entry.commit)
        file = prover.objects.file
        changes = [FileChange(path, path, file(old, path), file(new, path)) for path in paths]
        pieces = (one.pieces() for one in prover.differ.with_patches(changes))
        lines = [line for of_file in pieces for _, piece in of_file for line in piece]
        added, removed = ([line for line in lines if line[:1] == sign] for sign in (b"+", b"-"))
        return _word_difference(added, removed)

    @lazy
    def _paths(self) -> set[str]:
        """The files that the findings are about, and those to which their lines may have gone."""
        audit = self._audit
        paths = {finding.path for finding in audit.proof.findings}
        keys = {finding.key for finding in audit.proof.findings}
        then = self._analysis(audit.branch, self._prover.tree_of(audit.commit))
        for draft in (draft for draft in then.drafts if draft.key in keys):
            paths |= {*draft.file.names, draft.path, (draft.moved_to or draft).path}
            for lines in (draft.hunk.old, draft.hunk.new) if draft.hunk else ():
                if longest := max(map(bytes.strip, lines), key=len, default=b""):
                    gaining = self._history.paths_adding(longest)
                    paths.update(gaining if len(gaining) <= _MOST_DESTINATIONS else ())
        return paths

    def _analyse(
        self, commit: str, branch: str = "", onto: str = "", paths: Iterable[str] = ()
    ) -> MergeAnalysis:
        """Judge `commit` as the result, in those files alone, or else in `paths`.

        Its other files differ more the longer the pull request is, and would cost that much for
        each merge.
        """
        prover = self._prover
        tree, start = prover.tree_of(commit), prover.tree_of(onto or self._audit.commit)
        entries = ((path, prover.objects.file(tree, path)) for path in paths or self._paths)
        changes = {p: entry for p, entry in entries if entry != prover.objects.file(start, p)}
        if not all(changes.values()):  # A file that is gone may have another name.
            renamed = prover.differ.changed_files(start, tree)
            changes |= {one.path: one.new for one in renamed if one.old_path in changes}
        narrowed = write_tree(prover.scratch, prover.objects, start, changes) if changes else start
        return self._analysis(branch or self._audit.branch, narrowed)

    def _analysis(self, branch: str, tree: str) -> MergeAnalysis:
        if (branch, tree) not in self._analyses:
            analysis = self._prover.analyse(branch, self._audit.main, tree, self._audit.base)
            self._analyses[branch, tree] = analysis
        return self._analyses[branch, tree]


def _mended(finding: Finding) -> _Outcome:
    return finding, Clearance(finding.key, "mended", "The head no longer has this fault.")


def _by_key(analysis: MergeAnalysis) -> dict[str, DraftFinding]:
    return {draft.key: draft for draft in analysis.drafts}


def _as_it_is_now(finding: Finding, draft: DraftFinding) -> Finding:
    now = replace(finding, verdict=draft.verdict, reason=draft.reason, moved_to=draft.moved_to)
    now = replace(now, rank=draft.contested_rank)
    return replace(now, path=draft.path, line=draft.line + 1, patch=draft.patch)


def _changed_words(draft: DraftFinding) -> tuple[set[bytes], set[bytes]]:
    """A mend brings one of the first, or takes away one of the second, if there are any."""
    return _word_difference(draft.hunk.new, draft.hunk.old) if draft.hunk else (set(), set())


def _word_difference(new: Iterable[bytes], old: Iterable[bytes]) -> tuple[set[bytes], set[bytes]]:
    gained, lost = (Counter(_WORD.findall(b"\n".join(lines))) for lines in (new, old))
    return set(gained - lost), set(lost - gained)
