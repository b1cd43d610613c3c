"""Notice where an agent wrote an out-of-date copy over work that had landed.

The gate rarely shows it, since the tests of that work are undone with it.
"""

from dataclasses import dataclass

from bot.git.commits import read_commit, write_commit
from bot.git.objects import write_tree
from bot.git.patches import is_large
from bot.journal.values import Chunk
from bot.proof.commits.judge import CommitJudge
from bot.proof.commits.stale import NotChecked
from bot.proof.merge import open_prover
from bot.proof.model import CommitSummary, Finding
from bot.run.attempts import AttemptFailure, listed
from bot.run.context import Run

_SHOWN_BYTES = 8_000


@dataclass(frozen=True)
class UndoneWork:
    commits: tuple[CommitSummary, ...]
    findings: tuple[Finding, ...]

    @property
    def is_certain(self) -> bool:
        return any(finding.verdict == "dropped" for finding in self.findings)

    @property
    def paths(self) -> list[str]:
        return sorted({finding.path for finding in self.findings})

    @property
    def message(self) -> str:
        undone = listed([f"{one.commit[:7]} “{one.subject}”" for one in self.commits], most=5)
        return f"The work undoes earlier commits, as an out-of-date copy would: {undone}."

    def as_failure(self, run: Run) -> AttemptFailure:
        what = (
            f"{self.message} Put their changes back in {listed(self.paths)}, and keep the chunk's "
            "own edits. If the chunk is meant to undo them, change nothing."
        )
        patches = "".join(f"--- {finding.path}\n{finding.patch}" for finding in self.findings)
        return AttemptFailure(run.redact(what), run.redact(patches)[:_SHOWN_BYTES])


def undone_work(run: Run, chunk: Chunk, tree: str) -> UndoneWork | None:
    """What committing `tree` on the head would undo. The chunk's text can say that it means to."""
    with open_prover(run.worktree.repo, run.proof_rules) as prover:
        message = f"{chunk.title}\n\n{chunk.brief}"
        changes = prover.differ.changed_paths(run.head_tree, tree)
        if large := {one.path: one.old for one in changes if is_large(prover.objects, one)}:
            tree = write_tree(prover.scratch, prover.objects, tree, large)  # As if untouched.
        commit = write_commit(prover.scratch, tree, [run.head], message)
        try:
            judge = CommitJudge(prover, known=run.known_steps)
            judged = judge.judge(read_commit(prover.objects, commit), lambda _: False)
        except NotChecked:
            return None  # The guard names it.
    if not judged or not judged.undone or not judged.findings:
        return None
    return UndoneWork(judged.undone, judged.findings)
