"""Find a name that each side declared in another file of one Go package."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from posixpath import basename, dirname

from bot.git.diff import FileChange
from bot.proof.broken.changes import Changes
from bot.proof.broken.clues import added_text, defined_in
from bot.proof.broken.defects import TwiceInPackage
from bot.proof.model import SIDES, Location, Side, other_side

_PACKAGE = re.compile(rb"^package +(\w+)", re.MULTILINE)
_CONSTRAINT = re.compile(rb"^//(?:go:build| *\+build) +(.*?)\s*$", re.MULTILINE)
_PLATFORMS = """aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd
    plan9 solaris wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64
    ppc64le riscv64 s390x sparc64 wasm"""
_FOR_A_PLATFORM = re.compile(rf"((?:_(?:{'|'.join(_PLATFORMS.split())})){{1,2}})(?:_test)?\.go$")
_NEVER_BUILT = re.compile(r"(?:^|/)(?:testdata/|[_.])")


def doubled_in_packages(changes: Changes) -> Iterator[TwiceInPackage]:
    brought = {side: _by_folder(changes, side) for side in SIDES}
    for folder in sorted(brought["main"].keys() & brought["branch"].keys()):
        ours, theirs = (_by_name(changes, brought[side][folder]) for side in ("branch", "main"))
        pairs = {pair for n in ours.keys() & theirs.keys() for pair in product(ours[n], theirs[n])}
        for branch, main in sorted(pairs):
            if branch != main and _are_built_together(changes, branch, main):
                yield from _doubled(changes, branch, main)


def _by_folder(changes: Changes, side: Side) -> dict[str, list[FileChange]]:
    """What the side brought, which is what the result adds to the other parent."""
    found = defaultdict(list)
    for path, change in changes.since[other_side(side)].items():
        if path.endswith(".go") and change.new and not _NEVER_BUILT.search(path):
            found[dirname(path)].append(change)
    return found


def _by_name(changes: Changes, files: Sequence[FileChange]) -> dict[bytes, list[str]]:
    """The files whose new lines seem to declare each name. Every name of a moved file is new."""
    found = defaultdict(list)
    for file in changes.with_patches(files):
        text = changes.content(file.new) if file.status == "R" else added_text(file.patch)
        for name in defined_in(text, "go"):
            found[name].append(file.path)
    return found


def _are_built_together(changes: Changes, *paths: str) -> bool:
    """Two files under different build constraints may be alternatives."""
    packages, constraints = set(), set()
    for path in paths:
        content = changes.content(changes.in_result(path))
        if not (package := _PACKAGE.search(content)):
            return False
        tags = _CONSTRAINT.findall(content, 0, package.start())[:1]
        if tags == [b"ignore"]:
            return False
        packages.add(package[1])
        constraints.add((*tags, *_FOR_A_PLATFORM.findall(basename(path))))
    return len(packages) == len(constraints) == 1


def _doubled(changes: Changes, branch: str, main: str) -> Iterator[TwiceInPackage]:
    one, other = (changes.names(path, changes.in_result(path)) for path in (branch, main))
    if not one or not other:
        return
    for name in sorted(one.in_package.keys() & other.in_package.keys()):
        if not any(_has_twice(changes, side, name, (branch, main)) for side in SIDES):
            places = Location(branch, one.in_package[name]), Location(main, other.in_package[name])
            yield TwiceInPackage(places[0], name, places[1])


def _has_twice(changes: Changes, side: Side, name: str, paths: Sequence[str]) -> bool:
    """Whether a parent has the name in both files, and those in one folder."""
    since = changes.since[side]
    folders = {dirname(since[path].old_path if path in since else path) for path in paths}
    versions = (changes.names(path, changes.in_parent(side, path)) for path in paths)
    return len(folders) == 1 and all(not one or name in one.in_package for one in versions)
