"""Guess from patches alone which names a change adds and takes away, to spare the parsers.

A clue is never a finding. A wrong one costs a parse, and a missing one hides a defect.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

from bot.git.diff import FileChange
from bot.proof.model import SIDES, Side, other_side

Words = frozenset[bytes]

_TOUCHING = 1  # Lines between two hunks. Git reports a conflict for none.
_ONE_FUNCTION = 30  # Lines between two hunks that may share a local name.

_ADDED = re.compile(rb"\n\+(.*)")
_REMOVED = re.compile(rb"\n-(.*)")
_COMMENT_LINE = re.compile(rb"\n[ \t]*+(?://|\* |# (?! *define\b)).*")
_BETWEEN_WORDS = bytes(b if b > 127 or chr(b).isalnum() or b in b"_$" else 32 for b in range(256))
_PYTHON_DEFINES = re.compile(
    rb"""\n(?:
      [ \t]*+(?:
        (?:async\ )?(?:def|class)\ +([^\s(:]+)
        | (?:from\ \S+\ +)?import\ (.*)
        | ((?:\w++(?:\ as\ \w+)?,\ *)++\w*|\w++(?=\)))\)?[ \\\r]*$  # More of an import.
        | [bu]?("[^"\n]*"|'[^'\n]*')\ *:
        | (?:self|cls)\.(\w+)\ *(?::|=[^=])
        | ([A-Z_][A-Z_0-9]+)\ *[:=]
      )
      | (\w[\w,\ ]*+)[:=]
      | (?:\ {4}|\t)(\w+)(?::\ \w|\ =\ [\w.]*[A-Z]\w*\()  # A field.
    )""",
    re.VERBOSE | re.MULTILINE,
)
_DEFINES = re.compile(
    rb"""\n[ \t]*+(?:
      (?:import|use|using|export\ \{|pub\ use|attr_\w+)\b(.*)
      | func\ \([^)\n]*\)\ *(\w+)
      | (?!//|/?\*|\#\ )([^(={;\n]*)
    )""",
    re.VERBOSE,
)
_PYTHON_BINDS = re.compile(
    rb"^[ \t]*+(?:def |for |with |except |[\w, *()\"']++(?:[:=]|$)).*", re.MULTILINE
)
_SETS = re.compile(rb"^[ \t]*+([\w.]++) *[:=]", re.MULTILINE)
_KEYWORDS = frozenset(
    b"""as async await bool break case catch char class const continue def default do else end enum
    export extern false final finally fn for from func function if impl import in int interface
    internal is let mut new nil None not null override private protected pub public readonly return
    self static string struct switch this throw true try type unsigned use using var void
    while""".split()
)


def words(text: bytes) -> Words:
    return frozenset(text.translate(_BETWEEN_WORDS).split())


def code_words(text: bytes) -> Words:
    """Without the lines that are plainly comments."""
    return words(_COMMENT_LINE.sub(b"", b"\n" + text))


def added_text(patch: bytes) -> bytes:
    return b"\n".join(_ADDED.findall(patch))


def removed_text(patch: bytes) -> bytes:
    return b"\n".join(_REMOVED.findall(patch))


@lru_cache(maxsize=128)
def added_words(patch: bytes) -> Words:
    return words(added_text(patch))


@lru_cache(maxsize=512)
def lost_names(patch: bytes, family: str) -> Words:
    """What the removed lines seem to define, and the added ones don't."""
    removed = defined_in(removed_text(patch), family)
    if not removed or removed.isdisjoint(added_words(patch)):
        return removed
    return removed - defined_in(added_text(patch), family)


def defined_in(text: bytes, family: str) -> Words:
    return frozenset(_definitions(text, family)) - _KEYWORDS


def colliding_names(pair: Mapping[Side, FileChange], family: str) -> set[bytes]:
    """What both sides seem to define or set, and what one uses though the other took it away."""
    patches = {side: change.patch for side, change in pair.items()}
    found = _gained(patches["main"], family) & _gained(patches["branch"], family)
    for side in SIDES:
        if lost := lost_names(patches[side], family):
            found |= lost & added_words(patches[other_side(side)])
    for _, one, other in _neighbours(*pair.values()):
        found |= words(b" ".join(_settings(one) & _settings(other)))
    return found


def lines_adding(pair: Mapping[Side, FileChange], names: set[bytes]) -> list[int]:
    """The result's lines that a parent lacks, and that have one of the names."""
    return sorted(
        number
        for change in pair.values()
        for span, lines in change.pieces()
        for number, line in enumerate((x for x in lines if x[:1] == b"+"), span.new_start + 1)
        if not names.isdisjoint(words(line))
    )


def edits_meet(pair: Mapping[Side, FileChange], family: str) -> bool:
    """Whether two hunks may be parts of one statement, or share a local name."""
    return any(
        gap <= _TOUCHING or _drops_a_local(one, other, family) or _drops_a_local(other, one, family)
        for gap, one, other in _neighbours(*pair.values())
    )


def _definitions(text: bytes, family: str) -> list[bytes]:
    pattern = _PYTHON_DEFINES if family == "python" else _DEFINES
    found = b" ".join(map(b"".join, pattern.findall(b"\n" + text)))
    return found.translate(_BETWEEN_WORDS).split()


def _gained(patch: bytes, family: str) -> set[bytes]:
    added, removed = (Counter(_definitions(f(patch), family)) for f in (added_text, removed_text))
    return (added - removed).keys() - _KEYWORDS


def _neighbours(one: FileChange, other: FileChange) -> Iterator[tuple[int, bytes, bytes]]:
    """Hunks of the two that are near each other in the result, and the lines between them."""
    hunks = sorted(
        (span.new_start, span.new_end, number, piece)
        for number, change in enumerate((one, other))
        for span, piece in zip(change.spans, change.patch.split(b"\n@@ ")[1:], strict=True)
    )
    for index, (_, end, number, piece) in enumerate(hunks):
        for start, _, later_number, later in hunks[index + 1 : index + 1 + _ONE_FUNCTION]:
            if number != later_number and start - end <= _ONE_FUNCTION:
                yield start - end, piece, later


def _drops_a_local(hunk: bytes, user: bytes, family: str) -> bool:
    removed = removed_text(hunk)
    if family == "python":
        removed = b" ".join(_PYTHON_BINDS.findall(removed))
    return bool((words(removed) - words(added_text(hunk)) - _KEYWORDS) & words(added_text(user)))


def _settings(hunk: bytes) -> set[bytes]:
    """The fields, keys and keyword arguments that a hunk newly sets."""
    return set(_SETS.findall(added_text(hunk))) - set(_SETS.findall(removed_text(hunk))) - _KEYWORDS
