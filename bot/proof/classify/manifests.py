"""Tell a lost version number that the result has outgrown, in the files that declare versions.

Not every higher number will do. A dependency's 2.0.0 may be older than its 1.9.5, and lack the fix
that 1.9.5 was for. A project's own version only names its code, which is judged by itself.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from bot.proof.inputs import FileVersions, SideChanges
from bot.proof.lazy import lazy
from bot.proof.lock_files import is_lock_file
from bot.proof.model import Side, other_side
from bot.proof.text.hunks import Hunk
from bot.proof.text.versions import changes_only_versions, includes, masked, release_in

_MANIFESTS = (
    *("package.json", "composer.json", "Cargo.toml", "go.mod", "Gemfile", "*.gemspec"),
    *("pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*"),
)
# Where else a dependency may be declared or pinned.
_SETTINGS = (
    *("*.toml", "*.cfg", "*.ini", "*.in", "*.yml", "*.yaml"),
    *("*constraints*", "Pipfile", "*Dockerfile*", "*.gemfile", "go.work"),
)
_TOML_SECTION = rb"^\[(?:project|tool\.poetry|(?:workspace\.)?package)\]\r?\n"
_IN_TOML = _TOML_SECTION + rb"(?:(?!\[).*\n)*?version *= *"
_TOP_OF_JSON = rb'\A\{\r?\n([ \t]+)(?=")(?:.*\n\1)*?"version": *'
# By file, all that leads up to the project's own version.
_OWN_VERSIONS = {
    "package.json": _TOP_OF_JSON,
    "composer.json": _TOP_OF_JSON,
    "pyproject.toml": _IN_TOML,
    "Cargo.toml": _IN_TOML,
    "uv.lock": rb'^version = (?=.*\nsource = \{ (?:editable|virtual) = "\." \})',
    "setup.py": rb"^[ \t]*version *= *",
    "setup.cfg": rb"^version *= *",
    "*.py": rb"^__version__ *= *",
    "version.rb": rb"^[ \t]*VERSION *= *",
    "VERSION": rb"\A",
}
_RELEASE = rb"""["']?v?(?P<release>\d{1,20}(?:\.\d{1,20})+)"""
_LIMIT = re.compile(rb"<|!=")
_NAME = re.compile(rb"""\s*(?:(?:gem|require|\S+_dependency)[ (]+)?["']?([@A-Za-z][\w@./-]*)""")
_KEYS = (b"version", b"tag", b"rev", b"branch")  # Of a dependency whose name is on another line.
_WORD = re.compile(rb"[\w@./-]+")
_PART = re.compile(rb"[\w-]+")
_LONGEST_LINE = 500  # Bytes.


class VersionEdits:
    """One file's lost hunks, as far as they only change versions."""

    def __init__(self, file: FileVersions, sides: Mapping[Side, SideChanges]) -> None:
        self._file, self._sides = file, sides
        self._parts: dict[Side, set[bytes] | None] = {}

    def is_superseded(self, hunk: Hunk) -> bool:
        """Whether the result has outgrown each of its lines, where both sides changed the file."""
        if hunk not in self._file.counterparts or not self._file.result_lines:
            return False
        if any(len(line) > _LONGEST_LINE for line in hunk.new):
            return False
        return changes_only_versions(hunk.old, hunk.new) and all(
            self._is_older_own_version(hunk.side, index) or self._is_outgrown(hunk.side, old, new)
            for index, (old, new) in enumerate(zip(hunk.old, hunk.new, strict=True), hunk.new_start)
            if old != new
        )

    def _is_older_own_version(self, side: Side, index: int) -> bool:
        """`index` is a line of the side's file."""
        lost, kept = self._own_versions[side], self._own_versions[None]
        return bool(lost and kept and lost[0] == index and lost[1] < kept[1])

    def _is_outgrown(self, side: Side, old: bytes, new: bytes) -> bool:
        """Whether it raised a dependency that the result has higher still, or not at all."""
        before, wanted, name = release_in(old), release_in(new), _NAME.match(new)
        if not (_is_manifest(self._file.path) and name and before and wanted):
            return False
        if wanted <= before or _LIMIT.search(new):  # It keeps a bad release out.
            return False
        if (word := _normalised(name[1])) in _KEYS:
            return False
        if not (naming := self._lines_by_word.get(word)):
            declared = self._declared_by(other_side(side))
            return declared is not None and not declared.issuperset(_PART.findall(word))
        kept = naming[0]
        is_only_line = len(naming) == 1 and _shape(kept) == _shape(new)
        return is_only_line and includes(release_in(kept), wanted)

    @lazy
    def _own_versions(self) -> dict[Side | None, tuple[int, tuple[int, ...]] | None]:
        """Of each side, and for None of the result."""
        file = self._file
        entries = [(None, file.result), *((side, file.entry(side)) for side in self._sides)]
        return {
            side: _own_version(file.path, b"".join(file.trees.text(entry) or ()))
            for side, entry in entries
        }

    @lazy
    def _lines_by_word(self) -> dict[bytes, list[bytes]]:
        """The result's lines, by the words that they have outside a comment."""
        lines: dict[bytes, list[bytes]] = {}
        for line in self._file.result_lines or ():
            for word in _WORD.findall(_normalised(line.partition(b"#")[0])):
                lines.setdefault(word, []).append(line)
        return lines

    def _declared_by(self, side: Side) -> set[bytes] | None:
        """The parts of names, as `ws` of `**/ws@1`, wherever a side may have moved a dependency.

        None if one of those files can't be read.
        """
        if side not in self._parts:
            changed = (one.new for one in self._sides[side].files if _may_declare(one.path))
            texts = list(map(self._file.trees.text, changed))
            text = b"\n".join(line for lines in texts for line in lines or ())
            self._parts[side] = None if None in texts else set(_PART.findall(_normalised(text)))
        return self._parts[side]


def _own_version(path: str, text: bytes) -> tuple[int, tuple[int, ...]] | None:
    """Its line, from 0, and its numbers. None unless the file has exactly one."""
    lead = next((lead for name, lead in _OWN_VERSIONS.items() if _is_named(path, name)), None)
    found = list(re.finditer(lead + _RELEASE, text, re.MULTILINE)) if lead else []
    if len(found) != 1:
        return None
    return text.count(b"\n", 0, found[0].end()), tuple(map(int, found[0]["release"].split(b".")))


def _is_manifest(path: str) -> bool:
    return any(_is_named(path, name) for name in _MANIFESTS)


def _may_declare(path: str) -> bool:
    return is_lock_file(path) or any(_is_named(path, name) for name in (*_MANIFESTS, *_SETTINGS))


def _is_named(path: str, name: str) -> bool:
    return fnmatchcase(f"/{path}", f"*/{name}")


def _shape(line: bytes) -> bytes:
    return masked(line).rstrip(b", \r\n")


def _normalised(text: bytes) -> bytes:
    return text.lower().replace(b"_", b"-")
