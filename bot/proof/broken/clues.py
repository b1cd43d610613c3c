"""Guess from patches alone which names a change adds and takes away, to spare the parsers.

A clue is never a finding. A wrong one costs a parse, and a missing one hides a defect.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from bot.git.diff import FileChange
from bot.proof.model import SIDES, Side, other_side

Words = frozenset[bytes]

_TOUCHING = 1  # Lines between two hunks. Git reports a conflict for none.
_ONE_FUNCTION = 30  # Lines between two hunks that may share a local name.

_ADDED = re.compile(rb"\n\+(.*)")
_REMOVED = re.compile(rb"\n-(.*)")
_BETWEEN_WORDS = bytes(b if b > 127 or chr(b).isalnum() or b in b"_$" else 32 for b in range(256))
_PYTHON_DEFINES = re.compile(
    rb"""\n(?:
      [ \t]*+(?:
        (?:async\ )?(?:def|class)\ +([^\s(:]+)
        | (?:from\ \S+\ +)?import\ (.*)
        | ((?:\w++(?:\ as\ \w+)?,\ *)++\w*|\w++(?=\)))\)?[ \\\r]*$  # More of an import.
        | [bu]?["']([^"'\n]*)["']\ *:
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


def added_text(patch: bytes) -> bytes:
    return b"\n".join(_ADDED.findall(patch))


def removed_text(patch: bytes) -> bytes:
    return b"\n".join(_REMOVED.findall(patch))


@lru_cache(maxsize=512)
def added_words(patch: bytes) -> Words:
    return words(added_text(patch))


@lru_cache(maxsize=1024)
def lost_names(patch: bytes, family: str) -> Words:
    """What the removed lines seem to define, and the added ones don't."""
    removed = defined_in(removed_text(patch), family)
    if not removed or removed.isdisjoint(added_words(patch)):
        return removed
    return removed - defined_in(added_text(patch), family)


def defined_in(text: bytes, family: str) -> Words:
    pattern = _PYTHON_DEFINES if family == "python" else _DEFINES
    return words(b" ".join(map(b"".join, pattern.findall(b"\n" + text)))) - _KEYWORDS


def may_collide(pair: Mapping[Side, FileChange], family: str) -> bool:
    """Whether git's clean merge of two sides' edits to one file may have broken it."""
    patches = {side: change.patch for side, change in pair.items()}
    if not all(patches.values()):
        return True
    one, other = (defined_in(added_text(patch), family) for patch in patches.values())
    if one & other:
        return True
    if any(lost_names(patches[s], family) & added_words(patches[other_side(s)]) for s in SIDES):
        return True
    return any(
        gap <= _TOUCHING or _share_a_local(*hunks, family)
        for gap, *hunks in _neighbours(pair["main"], pair["branch"])
    )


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


def _share_a_local(one: bytes, other: bytes, family: str) -> bool:
    """Whether one hunk drops a name that the other uses, or both set the same."""
    for first, second in ((one, other), (other, one)):
        removed = removed_text(first)
        if family == "python":
            removed = b" ".join(_PYTHON_BINDS.findall(removed))
        if (words(removed) - words(added_text(first)) - _KEYWORDS) & words(added_text(second)):
            return True
    settings = [set(_SETS.findall(added_text(hunk))) for hunk in (one, other)]
    return bool(settings[0] & settings[1] - _KEYWORDS)
