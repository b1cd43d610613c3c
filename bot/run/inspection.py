"""Look over an agent's work for what a green gate would not show."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from pathspec import GitIgnoreSpec

from bot.git.diff import FileChange
from bot.git.objects import ObjectReader
from bot.git.size_limits import LIMITS, left_out
from bot.git.worktree import Worktree
from bot.journal.values import Chunk
from bot.run.attempts import AttemptFailure, listed
from bot.run.call_outs.changes import Changes, Sign
from bot.run.call_outs.signs import notice_many_files, notice_signs, signs_in
from bot.run.contents import RealContent, objection_to_contents
from bot.run.context import Run
from bot.run.leaks import adds_secret


@dataclass(frozen=True)
class Inspection:
    changes: list[FileChange]
    failure: AttemptFailure | None = None
    skips: list[str] = field(default_factory=list)  # Files with more skipped tests than before.
    signs: list[Sign] = field(default_factory=list)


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
    repo = (lane or run.worktree).repo
    with ObjectReader(repo) as objects:
        changes = Changes.between(repo, objects, before, tree)
        if objection := _objection(run, changes, excuse):
            return Inspection(changes.files, AttemptFailure(run.redact(objection)))
        # The units of a map are called out together, and so are the steps of a fold.
        signs = [] if lane or run.state.fold else signs_in(run, changes)
    skips = sorted({sign.path for sign in signs if sign.kind == "skips_added"})
    return Inspection(changes.files, skips=skips, signs=signs)


def call_out(run: Run, before: str, tree: str, seen: Inspection, chunk: Chunk | None) -> None:
    """Tell the reviewer where accepted work made the gate easier to pass."""
    notice_signs(run, seen.signs, chunk)
    notice_many_files(run, seen.changes, chunk)


def protected_among(run: Run, paths: list[str]) -> list[str]:
    rules = GitIgnoreSpec.from_lines(run.config.protected)

    def is_protected(path: str) -> bool:
        decided = rules.check_file(path).include
        # With a slash too, so that a file or link can't take a protected folder's name.
        return rules.match_file(f"{path}/") if decided is None else decided

    return list(filter(is_protected, paths))


def _objection(
    run: Run, changes: Changes, excuse: Callable[[list[str]], Collection[str]]
) -> str | None:
    files, secrets = changes.files, run.runner.secrets
    protected = protected_among(run, [file.path for file in files])
    if protected and (touched := sorted(set(protected) - set(excuse(protected)))):
        return f"The work changes protected paths, which must be put back: {listed(touched)}."
    if objection := objection_to_contents(run, changes):
        return objection
    if huge := left_out(files):
        return f"The work is too large to commit ({LIMITS}). Remove or shrink: {listed(huge)}."
    content = RealContent(run, changes.objects)
    if leaks := [file.path for file in files if adds_secret(content, secrets, file)]:
        return f"The work holds a secret, which must be removed: {listed(leaks)}."
    return None
