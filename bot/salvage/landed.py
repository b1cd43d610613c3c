"""Which saved changes a branch's tip is shown to hold. In doubt, a change has not landed."""

from bot.git.commits import write_commit
from bot.git.repo import Repo
from bot.git.scratch import Changes, changes_between, renames_between, scratch_repo, tree_with
from bot.proof.merge import prove


def landed_paths(store: Repo, base: str, snapshot: str, tip: str) -> set[str]:
    """Only the tip's content counts: a change that was committed and reverted is not there."""
    with scratch_repo(Repo(store.git_dir)) as scratch:
        saved = changes_between(scratch, base, snapshot)
        current = _follow_renames(scratch, base, snapshot, tip, saved)
        same = {path for path in current if current[path] == saved[path]}
        edited = {path for path in current if current[path] and saved[path]} - same
        return same | _proved(scratch, base, _only(saved, edited), _only(current, edited))


def _follow_renames(scratch: Repo, base: str, snapshot: str, tip: str, saved: Changes) -> Changes:
    """What the tip made of each saved path, if anything, whatever the file is now called."""
    moved_on = changes_between(scratch, base, tip)
    current = {path: moved_on[path] for path in saved if path in moved_on}
    for start, kept in ((snapshot, True), (base, False)):
        if missing := {p for p in saved if bool(saved[p]) == kept and not current.get(p)}:
            for old, new in renames_between(scratch, start, tip).items():
                if old in missing and new in moved_on and new not in saved:
                    current[old] = moved_on[new]
    return current


def _proved(scratch: Repo, base: str, saved: Changes, current: Changes) -> set[str]:
    """Treat the tip as a merge of the saved work into its base, and see what that lost."""
    if not saved:
        return set()
    work = write_commit(scratch, tree_with(scratch, base, saved), [base], "Saved work")
    proof = prove(scratch, work, base, tree_with(scratch, base, current))
    return saved.keys() - {finding.path for finding in proof.failures}


def _only(changes: Changes, paths: set[str]) -> Changes:
    return {path: changes[path] for path in paths}
