"""One merge under examination: read what git knows, judge it, and word the findings."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from pathspec import GitIgnoreSpec

from bot.git.changes import Differ, FileChange, changes_by_commit
from bot.git.history import read_commit
from bot.git.merges import AutoMerge, base_tree
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.proof.blame import Blame
from bot.proof.claims import Claim
from bot.proof.files import NEW_FILE_MODE, file_claims
from bot.proof.hunks import opposite
from bot.proof.lazy import lazy
from bot.proof.model import SIDES, Counts, Finding, Proof, Restoration, Rules, Side
from bot.proof.repairs import workable, write_repairs
from bot.proof.sides import SideChanges
from bot.proof.text import text_claims
from bot.proof.tracks import Trees, count_changes, tracks_in_doubt


@dataclass
class Case:
    scratch: Repo
    objects: ObjectReader
    differ: Differ
    parents: Mapping[Side, str]
    bases: Sequence[str]
    auto: AutoMerge
    result: str  # A tree.
    rules: Rules

    @lazy
    def claims(self) -> list[Claim]:
        if self.auto.is_clean and self.auto.tree == self.result:
            return []
        resolution = self.differ.changed_files(self.auto.tree, self.result)
        tracks = [
            track
            for track in tracks_in_doubt(self._trees, self._sides, self.auto, resolution)
            if not all(_matches(self.rules.ignore, name) for name in track.names)
        ]
        found = [claim for track in tracks for claim in file_claims(track)]
        found += text_claims(self._trees, tracks, self._sides)
        claims = _demote_unworkable(self._trees, list(self._apply_rules(found)))
        return sorted(claims, key=lambda claim: (claim.path, claim.line, claim.patch))

    def findings(self) -> tuple[Finding, ...]:
        return tuple(map(self._finding, self.claims))

    def proof(self) -> Proof:
        """The findings and the counts. Counting reads every file that a side changed."""
        lost = Counter((claim.side, claim.verdict) for claim in self.claims)
        counts = {}
        for side, changes in self._sides.items():
            total = count_changes(filter(self._is_counted, changes.everything()))
            total += sum((c.side, c.identity) == (side, NEW_FILE_MODE) for c in self.claims)
            dropped, contested = lost[side, "dropped"], lost[side, "contested"]
            counts[side] = Counts(total - dropped - contested, dropped, contested)
        return Proof(counts, self.findings())

    def restore(self, repo: Repo, only: Collection[str] | None = None) -> Restoration:
        """Put dropped changes back. The new tree is the only thing that `repo` gains."""
        chosen = [c for c in self.claims if c.repair and (only is None or c.key in only)]
        if not chosen:
            return Restoration(self.result, ())
        repairs = workable(self._trees, {claim.repair for claim in chosen if claim.repair})
        restored = tuple(self._finding(claim) for claim in chosen if claim.repair in repairs)
        return Restoration(write_repairs(repo, self._trees, repairs), restored)

    @lazy
    def _trees(self) -> Trees:
        base = base_tree(self.scratch, self.objects, self.bases)
        return Trees(self.objects, base, self.result)

    @lazy
    def _sides(self) -> dict[Side, SideChanges]:
        return {
            side: SideChanges(self.objects, self.differ, self._trees.base, parent.tree)
            for side in SIDES
            for parent in [read_commit(self.objects, self.parents[side])]
        }

    def _is_counted(self, change: FileChange) -> bool:
        patterns = (self.rules.ignore, self.rules.generated)
        return not any(_matches(p, change.path) and _matches(p, change.old_path) for p in patterns)

    def _apply_rules(self, claims: Iterable[Claim]) -> Iterator[Claim]:
        """Fold a generated file's findings into one for each side, with no repair."""
        generated, off_limits = [], self.rules.generated + self.rules.ignore
        for claim in claims:
            if claim.verdict == "markers":
                yield claim
            elif _matches(self.rules.generated, claim.path):
                generated.append(claim)
            elif claim.repair and _matches(off_limits, claim.repair.path):
                reason = f"It belongs in {claim.repair.path}, which the config keeps from repairs."
                yield replace(claim, verdict="contested", repair=None, reason=reason)
            else:
                yield claim
        generated.sort(key=lambda claim: (claim.track.origin, claim.side or ""))
        for (_, side), group in groupby(generated, lambda claim: (claim.track.origin, claim.side)):
            first, *rest = group
            lacks = "lacks changes of this side's" if side else "has lines that neither side wrote"
            reason = f"This generated file {lacks}; generate it again if in doubt."
            patch = "".join(claim.patch for claim in (first, *rest))
            identity = ("generated",)
            yield Claim(first.track, side, "generated", identity, first.path, 0, patch, reason)

    def _finding(self, claim: Claim) -> Finding:
        commits: tuple[str, ...] = ()
        other_commits: tuple[str, ...] = ()
        if claim.side:
            names, blame = claim.track.names, self._blames[claim.side]
            kind = claim.identity[0]
            commits = (
                blame.of_hunks(names, [claim.hunk]) if claim.hunk else blame.of_file(names, kind)
            )
            if claim.other_patch:
                other_commits = self._blames[opposite(claim.side)].of_hunks(names, claim.rivals)
        return Finding(
            key=claim.key,
            side=claim.side,
            verdict=claim.verdict,
            path=claim.path,
            line=claim.line + 1,
            patch=claim.patch,
            reason=claim.reason,
            commits=commits,
            other_patch=claim.other_patch,
            other_commits=other_commits,
            moved_to=claim.moved_to,
        )

    @lazy
    def _blames(self) -> dict[Side, Blame]:
        blames = {}
        for side in SIDES:
            cited = [c for c in self.claims if c.side == side or (c.side and c.other_patch)]
            if paths := {name for claim in cited for name in claim.track.names}:
                tip, hidden = self.parents[side], self.parents[opposite(side)]
                blames[side] = Blame(
                    self.differ, changes_by_commit(self.scratch, tip, hidden, paths)
                )
        return blames


def _demote_unworkable(trees: Trees, claims: Collection[Claim]) -> Iterator[Claim]:
    repairs = workable(trees, {claim.repair for claim in claims if claim.repair})
    for claim in claims:
        if claim.repair and claim.repair not in repairs:
            reason = "The change is missing, and something else now stands in its way."
            yield replace(claim, verdict="contested", repair=None, reason=reason)
        else:
            yield claim


def _matches(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and _compiled(patterns).match_file(path)


@cache
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
