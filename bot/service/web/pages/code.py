"""Diffs and passages of code as HTML, with the words that changed marked."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import groupby

from markupsafe import Markup

from bot.proof.model import SIDES, Passage, Version
from bot.report.changed_words import Changes, changed_words, pieces
from bot.report.text import printable, printable_lines

_KINDS = {"+": "added", "-": "removed", "@": "place", "…": "place", "\\": "place"}


def diff(patch: str) -> Markup:
    lines = printable_lines(patch.removesuffix("\n")).split("\n")
    rows: list[Markup] = []
    for is_change, grouped in groupby(lines, lambda line: line[:1] in ("+", "-", "\\")):
        block = list(grouped)
        marked = _marked_in(block) if is_change else block
        for line, text in zip(block, marked, strict=True):
            kind = _KINDS.get(line[:1], "same")
            rows.append(Markup('<span class="{}">{}\n</span>').format(kind, text))
    return Markup('<pre class="diff"><code>{}</code></pre>').format(Markup().join(rows))


def passage(passages: Mapping[Version, Passage], version: Version) -> Markup:
    """One version, marked where it departs from the base. The base, where a side departs."""
    texts = {name: [_printable(line) for line in one.lines] for name, one in passages.items()}
    changes: Changes = {}
    if version == "base":
        for side in SIDES:
            for line, words in changed_words(texts["base"], texts[side])[0].items():
                changes.setdefault(line, set()).update(words)
    elif "base" in texts:
        changes = changed_words(texts["base"], texts[version])[1]
    changed = "removed" if version == "base" else "added"
    rows = (
        Markup('<span class="{}" data-line="{}">{}\n</span>').format(
            changed if index in changes else "same",
            passages[version].start + index,
            _marked(line, changes.get(index, set())),
        )
        for index, line in enumerate(texts[version])
    )
    return Markup('<pre class="diff passage"><code>{}</code></pre>').format(Markup().join(rows))


def _printable(line: str) -> str:
    return printable(line.removesuffix("\r"))


def _marked_in(block: Sequence[str]) -> Iterable[str]:
    """Removed lines, and the added ones that take their place."""
    sides = [[n for n, line in enumerate(block) if line[0] == sign] for sign in "-+"]
    marked: list[str] = list(block)
    if all(sides):
        found = changed_words(*([block[n][1:] for n in side] for side in sides))
        for side, changes in zip(sides, found, strict=True):
            for index, words in changes.items():
                line = block[side[index]]
                marked[side[index]] = line[0] + _marked(line[1:], words)
    return marked


def _marked(line: str, changed: Set[int]) -> Markup:
    runs = pieces(line, changed) if changed else [(line, False)]
    mark = Markup("<mark>{}</mark>")
    return Markup().join(mark.format(text) if differs else text for text, differs in runs)
