"""The merge proof, applied to the trees of one fold."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial

from bot.git.commits import tree_of
from bot.git.diff import FileChange, changed_paths
from bot.git.history import walk
from bot.journal.events import FoldRepaired
from bot.journal.state import Fold
from bot.journal.values import FoldFinding, HunkOutcome
from bot.proof.breakage import left_broken
from bot.proof.merge import open_prover, prove, restore
from bot.proof.model import Finding, Proof, Rules, UncheckedFile
from bot.proof.pull_request.model import Clearance
from bot.proof.pull_request.trailers import clearances_among, clearing
from bot.run.attempts import AttemptFailure, listed
from bot.run.context import Run
from bot.run.finish.claims import Words, words_by_hunk
from bot.run.inspection import inspect

_LONGEST_PATCH = 8000


class Prover:
    def __init__(self, run: Run, fold: Fold) -> None:
        self._run, self._fold = run, fold
        self._rules = run.proof_rules
        self._proofs: dict[tuple[str, Rules], Proof] = {}
        self._searches: dict[str, Proof] = {}
        self._trailers: dict[str, list[Clearance]] = {}
        self._work: dict[tuple[str, str], dict[str, Words]] = {}
        self.tree_of = cache(partial(tree_of, run.worktree.repo))
        self.changes = cache(self._read_changes)  # Between two trees, with their patches.

    def prove(self, tree: str) -> Proof:
        return self._prove(tree, self._rules)

    def left_broken(self, tree: str) -> list[Finding]:
        """What the merge has left broken in `tree`, by the same rule as the guard's."""
        if not self._fold.merge:
            return []
        failures = self.prove(self._merged).plus(self._search(self._merged)).failures
        return left_broken(failures, self._search(tree)) if failures else []

    def broken(self, tree: str) -> list[Finding]:
        """The same, less what someone has accepted."""
        return self.unaccepted(self.left_broken(tree))

    def unaccepted(self, findings: Sequence[Finding]) -> list[Finding]:
        accepted = self.accepted(findings)
        return [finding for finding in findings if finding.key not in accepted]

    def accepted(self, findings: Sequence[Finding]) -> dict[str, Clearance]:
        """By key. The guard shows what a merge will break, so that may be accepted beforehand."""
        if not findings:
            return {}
        host = self._run.host
        trailers = (
            one
            for one in self.trailers()
            if one.status == "accepted"
            and not (host.shared and one.is_by_another_bot(host.author.name))
        )
        return clearing(findings, {one.key: one for one in (*trailers, *host.accepted())})

    def trailers(self) -> list[Clearance]:
        """Those of the branch's own commits, up to the head."""
        run = self._run
        if run.head not in self._trailers:
            base = self._fold.theirs if self._fold.source == "main" else run.main
            entries = walk(run.worktree.repo, [run.head, f"^{base}"], mentioning="Gantry-")
            self._trailers[run.head] = clearances_among(run.worktree.repo, entries)
        return self._trailers[run.head]

    def steps(self) -> list[tuple[FoldRepaired, str]]:
        """Each repair that the head holds, with the commit that it started from."""
        repairs = self._fold.repairs
        starts = [self._fold.merge or self._fold.ours, *(repair.commit for repair in repairs)]
        return list(zip(repairs, starts, strict=False))

    def work_on_hunks(self, before: str, tree: str) -> dict[str, Words]:
        """By key, what the step from `before` to `tree` did for each hunk that `before` lacks."""
        if (before, tree) not in self._work:
            lacking = [finding for finding in self.prove(before).failures if finding.side]
            self._work[before, tree] = words_by_hunk(self.changes(before, tree), lacking)
        return self._work[before, tree]

    def unchecked(self, tree: str) -> tuple[UncheckedFile, ...]:
        """The files that the search for broken code could not read, as of `tree`."""
        if not self._fold.merge:
            return ()
        merged, redact = self._search(self._merged), self._run.redact
        has_failed = self.prove(self._merged).failures or merged.failures
        files = (self._search(tree) if has_failed else merged).unchecked
        return tuple(UncheckedFile(redact(file.path), redact(file.reason)) for file in files)

    def restore(self, tree: str, keys: Collection[str]) -> str:
        repo, fold = self._run.worktree.repo, self._fold
        return restore(repo, fold.ours, fold.theirs, tree, self._rules, only=keys).tree

    def why_not_commit(
        self, before: str, tree: str, disputed: Collection[str] = ()
    ) -> AttemptFailure | None:
        """Why an agent's step from `before` to `tree` can't be committed, if it can't."""
        # No config excuses a marker, or a new line in a protected file.
        findings = self._prove(tree, Rules()).findings
        if marked := sorted({f.path for f in findings if f.verdict == "markers"}):
            return AttemptFailure(f"Conflict markers are left in {listed(marked)}.")

        def excuse(protected: list[str]) -> set[str]:
            """A protected file in dispute may be either side's, or a mix of both."""
            sides = (self._fold.ours, self._fold.theirs)
            ours, theirs = (changed_paths(self._run.worktree.repo, s, tree) for s in sides)
            rewritten = ours & theirs & {f.path for f in findings if f.verdict == "foreign"}
            return set(protected).intersection(disputed) - rewritten

        inspection = inspect(self._run, before, tree, excuse)
        if inspection.failure:
            self._run.notice("sent_back", inspection.failure.what, None)
        return inspection.failure

    def fold_finding(
        self, finding: Finding, outcome: HunkOutcome | str, reason: str = ""
    ) -> FoldFinding:
        redact, moved = self._run.redact, finding.moved_to
        return FoldFinding(
            key=finding.key,
            side=finding.side,
            outcome=outcome,
            path=redact(finding.path),
            line=finding.line,
            patch=self._short(finding.patch, patch_name(finding.key, "change")),
            reason=reason or redact(finding.reason),
            commits=finding.commits,
            other_patch=self._short(finding.other_patch, patch_name(finding.key, "other")),
            other_commits=finding.other_commits,
            moved_to=moved and replace(moved, path=redact(moved.path)),
            is_broken=finding.verdict == "broken",
            rank=finding.rank,
        )

    def _short(self, patch: str, name: str) -> str:
        """For the journal. The service keeps a long patch whole, for the run's page."""
        whole = self._run.redact(patch)
        if (short := _clipped(whole)) != whole and self._run.host.shared:
            self._run.journal.put_blob(name, whole.encode(errors="replace"))
        return short

    @property
    def _merged(self) -> str:
        assert self._fold.merge
        return self.tree_of(self._fold.merge)

    def _read_changes(self, before: str, tree: str) -> list[FileChange]:
        with open_prover(self._run.worktree.repo, self._rules) as prover:
            return prover.differ.with_patches(prover.differ.changed_files(before, tree))

    def _search(self, tree: str) -> Proof:
        if tree not in self._searches:
            fold = self._fold
            with open_prover(self._run.worktree.repo, self._rules) as prover:
                self._searches[tree] = prover.analyse(fold.ours, fold.theirs, tree).broken
        return self._searches[tree]

    def _prove(self, tree: str, rules: Rules) -> Proof:
        if (tree, rules) not in self._proofs:
            repo, fold = self._run.worktree.repo, self._fold
            self._proofs[tree, rules] = prove(repo, fold.ours, fold.theirs, tree, rules)
        return self._proofs[tree, rules]


def patch_name(key: str, part: str) -> str:
    """Of the blob that has all of a finding's patch, where the journal has only its start."""
    return f"patch/{key}/{part}"


def _clipped(patch: str) -> str:
    if len(patch) <= _LONGEST_PATCH:
        return patch
    kept = patch[:_LONGEST_PATCH].rpartition("\n")[0]
    return f"{kept}\n… {len(patch) - len(kept)} more characters\n"
