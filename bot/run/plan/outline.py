"""Parse Markdown into blocks, and those into the sections that their headings start."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode as Node

from bot.run.plan.errors import PlanError

LABEL_LEVEL = 7  # Of a line that stands in for a heading.

_MOST_TOKENS = 200_000  # The parser fills up a table's short rows, so a small text can make more.


def _refuse_excess(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if len(state.tokens) > _MOST_TOKENS:
        raise PlanError(f"By line {start + 1} the plan has too many cells and items. Split it.")
    return False


_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 50}).enable("table").disable("inline")
_BLOCKS.block.ruler.before("table", "excess", _refuse_excess)
_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,})([^`]*)")
_LABEL = re.compile(r"(\*\*|__).+\1:?|.{1,40}:")
_BOX = re.compile(
    r"\[ {0,3}(?:(?P<ticked>[xX✓✔✅]\ufe0f?)|(?P<started>[-~/]))? {0,3}\]"
    r"(?![(\[]\S*[)\]](?:\s|$))"  # Not a link, such as [x](url).
)


@dataclass(eq=False)
class Section:
    """A heading and the blocks down to the next one. Those before any heading have level 0."""

    title: str
    level: int
    line: int
    parent: "Section | None" = None
    blocks: list[Node] = field(default_factory=list)

    def lineage(self) -> Iterator["Section"]:
        """This section and those that hold it, from the inside out."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def boxes(self) -> list[Node]:
        return [item for block in self.blocks for item in block.walk() if box(item)]

    @property
    def stop(self) -> int:
        return span(self.blocks[-1]).stop if self.blocks else self.line + 1


def parse_blocks(lines: Sequence[str]) -> list[Node]:
    inner = _inner_fences(lines)
    text = "\n".join(line.replace("`", "'") if n in inner else line for n, line in enumerate(lines))
    return Node(_BLOCKS.parse(text)).children


def _inner_fences(lines: Sequence[str]) -> set[int]:
    """The lines of fences within fences, if all of them pair up.

    Plans quote whole documents, with a ```bash inside a ```markdown. Markdown would end both at the
    first ```, and then take code for headings and the following tasks for code.
    """
    inner: set[int] = set()
    widths: list[int] = []
    for number, line in enumerate(lines):
        fence = _FENCE.fullmatch(line)
        if not fence or (widths and len(fence[1]) < widths[-1]):
            continue
        if fence[2].strip() or not widths:
            widths.append(len(fence[1]))
            depth = len(widths)
        else:
            depth = len(widths)
            widths.pop()
        if depth > 1:
            inner.add(number)
    return set() if widths else inner


def sections(blocks: Iterable[Node], labels: re.Pattern[str]) -> list[Section]:
    """A bold line that matches `labels` counts as a heading too."""
    found = [Section("", 0, -1)]
    for block in blocks:
        level = heading_level(block)
        title = _heading_text(block) if level else ""
        if level and (level < LABEL_LEVEL or labels.match(title)):
            above = (each for each in found[-1].lineage() if 0 < each.level < level)
            found.append(Section(title, level, span(block).start, next(above, None)))
        else:
            found[-1].blocks.append(block)
    return found


def heading_level(block: Node) -> int:
    """1 to 6; `LABEL_LEVEL` for a line of its own that is bold or ends in a colon; otherwise 0."""
    if block.type == "heading":
        return int(block.tag[1])
    return LABEL_LEVEL if block.type == "paragraph" and _LABEL.fullmatch(inline(block)) else 0


def _heading_text(heading: Node) -> str:
    return re.sub(r"\*\*([^\s*/][^*]*)\*\*", r"\1", " ".join(inline(heading).split()))


def box(item: Node) -> re.Match[str] | None:
    """The box that a list item starts with. Its groups are `ticked` and `started`."""
    if item.type == "list_item" and item.children and item.children[0].type == "paragraph":
        return _BOX.match(inline(item.children[0]))
    return None


def box_title(item: Node) -> str:
    found = box(item)
    return found.string[found.end() :].partition("\n")[0].strip() if found else ""


def is_ticked(item: Node) -> bool:
    found = box(item)
    return bool((found and found["ticked"]) or re.fullmatch(r"~~[^~]+~~", box_title(item)))


def holds_box(block: Node) -> bool:
    return any(map(box, block.walk()))


def inline(block: Node) -> str:
    return block.children[0].content


def span(block: Node) -> range:
    return range(*(block.map or (0, 0)))


def joined(lines: Iterable[str]) -> str:
    return "\n".join(line.rstrip() for line in lines).strip("\n")
