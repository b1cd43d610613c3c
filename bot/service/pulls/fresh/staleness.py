"""Why a head needs its base folded in, told by git alone and without a working tree."""

import hashlib
import os
from collections.abc import Collection
from contextlib import ExitStack

from bot.config import Config
from bot.git.conflicts import between_markers
from bot.git.merge import AutoMerge, auto_merges, merge_bases
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.git.temp_repo import objects_only_repo
from bot.proof.model import Rules
from bot.proof.pull_request.upcoming import judge_upcoming
from bot.run.finish.changelogs import is_changelog
from bot.run.finish.lock_files import command_for

_LARGEST_READ = 4 * 2**20


class Merges(ExitStack):
    """Those of many heads with one tip, as GitHub would make them. A few processes make all."""

    def __init__(self, store: Repo, tip: str, heads: Collection[str]) -> None:
        super().__init__()
        self._store, self.tip = store, tip
        scratch = self.enter_context(objects_only_repo(store))
        self._objects = self.enter_context(ObjectReader(scratch))
        bases = merge_bases(scratch, [(head, tip) for head in heads])
        behind = [
            head
            for head, found in zip(heads, bases, strict=True)
            if found and {head, tip}.isdisjoint(found)
        ]
        merges = auto_merges(scratch, [(head, tip) for head in behind])
        self._merges: dict[str, AutoMerge] = dict(zip(behind, merges, strict=True))

    def is_behind(self, head: str) -> bool:
        return head in self._merges

    def conflicts(self, head: str) -> list[str]:
        return sorted(self._merges[head].conflicted) if head in self._merges else []

    def conflict_keys(self, head: str, config: Config) -> set[str]:
        """One for each file, which stays the same while main changes only other lines."""
        paths = self.conflicts(head)
        hard = [p for p in paths if not (is_changelog(config, p) or command_for(config, p))]
        if hard:
            return {_digest(path, self._conflict_in(head, path)) for path in hard}
        # Each merge into main changes these conflicts, and none makes them any easier.
        return {_digest(path, self._version(head, path)) for path in paths}

    def broken_keys(self, head: str, config: Config) -> set[str]:
        rules = Rules(config.proof.generated, config.proof.ignore)
        return {one.key for one in judge_upcoming(self._store, self.tip, head, rules).failures}

    def _conflict_in(self, head: str, path: str) -> bytes:
        merged = self._objects.file(self._merges[head].tree, path)
        text = (
            merged and merged.is_file and self._objects.content_within(merged.object, _LARGEST_READ)
        )
        return between_markers(text or b"") or self._version(head, path) + self._version(
            self.tip, path
        )

    def _version(self, commit: str, path: str) -> bytes:
        entry = self._objects.file(self._objects.tree_id(commit), path)
        return entry.object.encode() if entry else b"-"


def _digest(path: str, content: bytes) -> str:
    return hashlib.sha256(os.fsencode(path) + b"\0" + content).hexdigest()[:12]
