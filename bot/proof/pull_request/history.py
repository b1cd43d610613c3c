"""The commits that a pull request has, or had before a force-push, and its base has not."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from heapq import merge
from itertools import groupby, islice

from bot.git.commits import is_ancestor, resolve
from bot.git.diff import paths_touched
from bot.git.history import LogEntry, common_ancestor, walk
from bot.git.patches import edited_lines, edits_between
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
        self._ordered = list(self.entries.values())  # Parents before their children.
        self._position = {commit: position for position, commit in enumerate(self.entries)}

    def touching(self, paths: Iterable[str], after: str) -> Iterator[LogEntry]:
        """The ordinary commits that change one of `paths` and come after a commit, oldest first.

        Where the history has branches, some may not descend from it.
        """
        start = self._position.get(after, -1)
        lists = (self._positions_by_path.get(path, ()) for path in paths)
        later = (islice(found, bisect_right(found, start), None) for found in lists)
        return (self._ordered[position] for position, _ in groupby(merge(*later)))

    def times_touched(self, path: str) -> int:
        return len(self._positions_by_path.get(path, ()))

    def paths_adding(self, line: bytes) -> Collection[str]:
        """The files of the head that have gained this line, whatever its indentation."""
        return self._paths_by_line.get(line.strip(), ())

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

    @lazy
    def _positions_by_path(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for position, commit in enumerate(self.entries):
            for path in self.touched.get(commit, ()):
                found[path].append(position)
        return found

    @lazy
    def _paths_by_line(self) -> dict[bytes, set[str]]:
        start = next((one.parents[0] for one in self._ordered if one.parents), self.merge_base)
        found = defaultdict(set)
        for path, _, added in edited_lines(self.repo, start, self.head):
            for line in added:
                found[line.strip()].add(path)
        return found
