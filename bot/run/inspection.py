"""Look over an agent's work for what a green gate would not show."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from bot.git.diff import FileChange, diff_trees, renames_between
from bot.git.patches import edited_lines
from bot.git.worktree import Worktree
from bot.journal.values import Chunk
from bot.run.attempts import AttemptFailure, listed
from bot.run.context import Run

_LARGEST_FILE_MB = 100  # GitHub refuses larger ones.

_TEST_FILE = re.compile(
    r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_[^/]*$|[._-](test|spec)s?\.\w+$|Tests?\.\w+$"
)
_SKIP = re.compile(
    rb"pytest\.(mark\.)?(skip|skipif|xfail|importorskip)\b|unittest\.(skip|expectedFailure)"
    rb"|\.skipTest\(|\bSkipTest\b|^\s*@skip"
    rb"|\b(it|test|describe|context|suite)\.(skip|only|todo)\b|^\s*x(it|test|describe)\b"
    rb"|\b[tb]\.Skip(f|Now)?\(|#\[ignore\b|@(Disabled|Ignore)\b|\[Ignore\b|\bSkip\s*=\s*\""
    rb"|markTestSkipped|GTEST_SKIP|^\s*skip[ (]+[\"']"
)


@dataclass(frozen=True)
class Inspection:
    changes: list[FileChange]
    failure: AttemptFailure | None = None
    skips: list[str] = field(default_factory=list)  # Files with more skipped tests than before.


def inspect(
    run: Run,
    before: str,
    tree: str,
    excuse: Callable[[list[str]], Collection[str]] = lambda _: (),
    lane: Worktree | None = None,
) -> Inspection:
    """Judge the step from `before` to `tree`, which is what the files hold.

    `excuse` is given the protected paths that changed, and returns those that were allowed to.
    """
    worktree = lane or run.worktree
    repo, secrets = worktree.repo, run.runner.secrets
    changed = diff_trees(repo, before, tree)
    protected = protected_among(run, [change.path for change in changed])
    if protected and (touched := sorted(set(protected) - set(excuse(protected)))):
        what = f"The work changes protected paths, which must be put back: {listed(touched)}."
        return Inspection(changed, AttemptFailure(run.redact(what)))

    if huge := [c.path for c in changed if c.status != "D" and _is_huge(worktree.path / c.path)]:
        what = f"Files over {_LARGEST_FILE_MB} MB can't be committed: {listed(huge)}."
        return Inspection(changed, AttemptFailure(run.redact(what)))

    leaks, skips = [], []
    for path, removed, added in edited_lines(repo, before, tree):
        if secrets.found_in(b"\n".join([path.encode(errors="replace"), *added])):
            leaks.append(path)
        if _count_skips(added) > _count_skips(removed):
            skips.append(path)
    if leaks:
        what = f"The work holds a secret, which must be removed: {listed(leaks)}."
        return Inspection(changed, AttemptFailure(run.redact(what)))
    return Inspection(changed, skips=skips)


def call_out(run: Run, before: str, tree: str, seen: Inspection, chunk: Chunk | None) -> None:
    """Tell the reviewer where accepted work made the gate easier to pass."""
    if gone := [c.path for c in seen.changes if c.status == "D" and _TEST_FILE.search(c.path)]:
        moved = renames_between(run.worktree.repo, before, tree, empty_too=True)
        if deleted := [path for path in gone if not _is_still_a_test(path, moved.get(path, ""))]:
            run.notice("tests_deleted", "Test files were deleted.", chunk, deleted)
    if seen.skips:
        run.notice("skips_added", "Tests were marked to be skipped.", chunk, seen.skips)


def protected_among(run: Run, paths: list[str]) -> list[str]:
    rules = GitIgnoreSpec.from_lines(run.config.protected)

    def is_protected(path: str) -> bool:
        decided = rules.check_file(path).include
        # With a slash too, so that a file or link can't take a protected folder's name.
        return rules.match_file(f"{path}/") if decided is None else decided

    return list(filter(is_protected, paths))


def _is_huge(file: Path) -> bool:
    return file.lstat().st_size > _LARGEST_FILE_MB << 20


def _is_still_a_test(old_path: str, new_path: str) -> bool:
    old, new = PurePosixPath(old_path), PurePosixPath(new_path)
    # A file that was a test by its name must still be: tests/test_a.py -> tests/a.py is a loss.
    must_match = new.name if _TEST_FILE.search(old.name) else new_path
    return old.suffix == new.suffix and bool(_TEST_FILE.search(must_match))


def _count_skips(lines: list[bytes]) -> int:
    return sum(1 for line in lines if _SKIP.search(line))
