"""The commits that a pull request has, or had before a force-push, and its base has not."""

from collections import Counter
from collections.abc import Sequence

from bot.git.commits import is_ancestor, resolve
from bot.git.diff import paths_touched
from bot.git.history import LogEntry, common_ancestor, walk
from bot.git.patches import edits_between
from bot.git.repo import GitError, Repo
from bot.proof.lazy import lazy
from bot.proof.pull_request.model import Push


class PullRequestHistory:
    def __init__(self, repo: Repo, base: str, head: str, pushes: Sequence[Push]) -> None:
        self.repo = repo
        self.base = base
        self.head = head
        merge_base = common_ancestor(repo, base, head)
        if merge_base is None:
            raise GitError(
                "the head and the base share no commit; "
                "in a shallow clone, run `git fetch --unshallow` first"
            )
        self.merge_base = merge_base  # The newest commit of the base that the head contains.
        self.force_pushes: list[Push] = []
        self.unavailable: list[Push] = []
        for push in dict.fromkeys(pushes):
            if not (resolve(repo, push.before) and resolve(repo, push.after)):
                self.unavailable.append(push)
            elif not is_ancestor(repo, push.before, push.after):
                self.force_pushes.append(push)
        old_heads = [tip for push in self.force_pushes for tip in (push.before, push.after)]
        self.current = {entry.commit: entry for entry in walk(repo, [head, f"^{base}"])}
        erased = walk(repo, [*old_heads, f"^{base}", f"^{head}"]) if old_heads else []
        self.entries = {**self.current, **{entry.commit: entry for entry in erased}}

    def ordinary_commits_after(self, commit: str) -> list[LogEntry]:
        """The descendants of `commit` that are not merges, oldest first."""
        reached, found = {commit}, []
        for entry in self.entries.values():
            if not reached.isdisjoint(entry.parents):
                reached.add(entry.commit)
                if len(entry.parents) == 1:
                    found.append(entry)
        return found

    @lazy
    def touched(self) -> dict[str, set[str]]:
        """The paths that each ordinary commit changes."""
        ordinary = (entry for entry in self.entries.values() if len(entry.parents) == 1)
        return paths_touched(self.repo, {entry.commit: entry.parents[0] for entry in ordinary})

    @lazy
    def net_lines(self) -> tuple[Counter[str], Counter[str]]:
        """The lines that landing the head would remove from the base, and those it would add."""
        edits = edits_between(self.repo, self.merge_base, self.head)
        removed = Counter(line for edit in edits for line in edit.removed)
        return removed, Counter(line for edit in edits for line in edit.added)
