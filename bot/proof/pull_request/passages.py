"""Read each finding's place in all four versions of its file, for a person to compare.

A passage reaches from a line that all four have to the next, so they show the same place.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from operator import itemgetter

from bot.git.merge import auto_merges, base_tree, merge_bases
from bot.git.repo import Repo
from bot.proof.inputs import MergeTrees
from bot.proof.lazy import lazy
from bot.proof.merge import NO_RULES, Prover, open_prover
from bot.proof.model import SIDES, VERSIONS, Finding, Passage, Version, other_side
from bot.proof.pull_request.model import JudgedMerge, PullRequestAudit
from bot.proof.text.lines import Lines, align

_CONTEXT = 3
_MOST_LINES = 400  # Of one version. Beyond that, the finding's patches say it better.
_HUNK = re.compile(r"^@@ -(\d+),(\d+) \+(\d+),(\d+) @@\n((?: .*\n)*)((?:[-+\\].*\n)*)", re.M)

_Anchor = tuple[Version, int, int]  # Lines [start, end) of one version.


def read_passages(
    repo: Repo, audit: PullRequestAudit
) -> Iterator[tuple[str, dict[Version, Passage]]]:
    """By the key of each finding that stands, those that fail first.

    Where the versions can't be laid side by side, as for code that moved to another file, there is
    only the result. A binary or missing file has not even that.
    """
    standing = [(one, finding) for one in audit.judged for finding in one.standing]
    if not standing:
        return
    with open_prover(repo, NO_RULES) as prover:
        merges = {id(one): _Merge(prover, one, audit.head) for one in audit.judged}
        failing = {finding.key for finding in audit.failures}
        for judged, finding in sorted(standing, key=lambda pair: pair[1].key not in failing):
            yield finding.key, merges[id(judged)].file(finding.path).passages(finding)


class _File:
    def __init__(self, texts: Mapping[Version, Lines | None]) -> None:
        self._is_text = None not in texts.values()
        self._texts = {version: lines or () for version, lines in texts.items()}

    def passages(self, finding: Finding) -> dict[Version, Passage]:
        anchors = self._anchors(finding) if self._is_text and not finding.moved_to else []
        if anchors and (found := self._around(anchors)):
            return found
        if finding.moved_to and finding.moved_to.path != finding.path:
            return {}
        line = (finding.moved_to or finding).line - 1
        result = self._passage("result", max(line - _CONTEXT, 0), line + 3 * _CONTEXT)
        return {"result": result} if result.lines else {}

    def _anchors(self, finding: Finding) -> list[_Anchor]:
        """The lines that must be shown. None, if the finding's patch is not of this file."""
        if not finding.side:
            written = (end - start for _, start, end in list(_hunks(finding.patch, "result"))[1:2])
            start = finding.line - 1
            return [("result", start, start + next(written, 0))] if "@@" in finding.patch else []
        anchors = [
            *_hunks(finding.patch, finding.side),
            *_hunks(finding.other_patch, other_side(finding.side)),
        ]
        hunk = _HUNK.search(finding.patch)
        if not hunk:
            return []
        old = "".join(row[1:] for row in re.findall(r"(?m)^[ -].*", hunk[5] + hunk[6]))
        _, start, end = anchors[0]
        in_base = b"".join(self._texts["base"][start - hunk[5].count("\n") : end])
        return anchors if _decoded(in_base).replace("\n", "") == old else []

    def _around(self, anchors: list[_Anchor]) -> dict[Version, Passage]:
        common = self._common

        def find(version: Version, line: int) -> int:
            return bisect_left(common, line, key=itemgetter(VERSIONS.index(version)))

        first = max(min(find(version, start) for version, start, _ in anchors) - 1, 0)
        last = min(max(find(version, end) for version, _, end in anchors), len(common) - 1)
        for _ in range(_CONTEXT - 1):
            first -= first > 0 and _are_adjacent(common[first - 1], common[first])
            last += last < len(common) - 1 and _are_adjacent(common[last], common[last + 1])
        spans = list(zip(VERSIONS, common[first], common[last], strict=True))
        if any(end - start > _MOST_LINES for _, start, end in spans):
            return {}
        return {name: self._passage(name, max(start, 0), end + 1) for name, start, end in spans}

    @lazy
    def _common(self) -> list[tuple[int, ...]]:
        """Where each version has each line that all have, between two that lie outside them."""
        base, *others = (self._texts[version] for version in VERSIONS)
        maps = [align(base, other) for other in others]
        shared = (n for n in range(len(base)) if all(n in one for one in maps))
        ends = tuple(map(len, (base, *others)))
        return [(-1,) * len(ends), *((n, *(one[n] for one in maps)) for n in shared), ends]

    def _passage(self, version: Version, start: int, end: int) -> Passage:
        lines = self._texts[version][start:end]
        return Passage(start + 1, tuple(_decoded(line).removesuffix("\n") for line in lines))


class _Merge:
    def __init__(self, prover: Prover, judged: JudgedMerge, head: str) -> None:
        self._prover, self._judged, self._head = prover, judged, head
        self._last: tuple[str, _File] | None = None  # Findings come file by file.
        self._renamed: dict[Version, dict[str, str]] = {}

    def file(self, path: str) -> _File:
        if not self._last or self._last[0] != path:
            self._last = path, self._read(path)
        return self._last[1]

    def _read(self, path: str) -> _File:
        trees = dict(self._trees)
        if (base := self._judged.audit.base) and path in base.files:
            trees["base"] = self._prover.tree_of(base.files[path])
        reader = MergeTrees(self._prover.objects, trees["base"], trees["result"])
        origin = path
        if not reader.file(trees["base"], path):
            renames = (pair for version in VERSIONS[1:] for pair in self._renames(version).items())
            origin = next((old for old, new in renames if new == path), path)

        def text(version: Version) -> Lines | None:
            entry = reader.file(trees[version], path if version == "result" else origin)
            if not entry and version in SIDES:
                entry = reader.file(trees[version], self._renames(version).get(origin, origin))
            return reader.text(entry)

        return _File({version: text(version) for version in VERSIONS})

    def _renames(self, version: Version) -> dict[str, str]:
        """New paths by those in the base."""
        if version not in self._renamed:
            changes = self._prover.differ.changed_files(self._trees["base"], self._trees[version])
            self._renamed[version] = {c.old_path: c.path for c in changes if c.old_path != c.path}
        return self._renamed[version]

    @lazy
    def _trees(self) -> dict[Version, str]:
        prover, audit = self._prover, self._judged.audit
        parents = [(audit.branch, audit.main)]
        if audit.base:
            base = prover.tree_of(audit.base.commit)
        else:
            base = base_tree(prover.scratch, prover.objects, *merge_bases(prover.scratch, parents))
        is_made = self._judged.kind != "upcoming"
        result = (
            prover.tree_of(self._head) if is_made else auto_merges(prover.scratch, parents)[0].tree
        )
        sides = {"main": prover.tree_of(audit.main), "branch": prover.tree_of(audit.branch)}
        return {"base": base, "main": sides["main"], "branch": sides["branch"], "result": result}


def _hunks(patch: str, side: Version) -> Iterator[_Anchor]:
    """For each hunk, the lines that it replaces in the base and then its own, without context."""
    for hunk in _HUNK.finditer(patch):
        before, signs = hunk[5].count("\n"), [row[:1] for row in hunk[6].split("\n")]
        old, new = (max(int(hunk[group]) - 1, 0) + before for group in (1, 3))
        yield "base", old, old + signs.count("-")
        yield side, new, new + signs.count("+")


def _are_adjacent(one: tuple[int, ...], following: tuple[int, ...]) -> bool:
    return all(after == before + 1 for before, after in zip(one, following, strict=True))


def _decoded(text: bytes) -> str:
    return text.decode(errors="backslashreplace")  # As a finding's patch is.
