"""A parser for GitHub's Markdown, whose time nobody's comment can blow up."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_MOST_TOKENS = 150_000  # A comment makes fewer, unless its tables have short rows to fill up.
_FOOTNOTE = re.compile(r"\[\^[^\]\s]{1,1000}\]:")


class GitHubMarkdown(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark")
        self.enable(["table", "strikethrough"])
        self.block.ruler.before("table", "excess", _drop_excess)

    def validateLink(self, url: str) -> bool:
        """To GitHub, `![a](data:b)` is an image all the same."""
        return True

    def without_footnotes(self) -> "GitHubMarkdown":
        ends = ["paragraph", "reference", "blockquote"]
        self.block.ruler.after("code", "footnote", _drop_footnote, {"alt": ends})
        return self


def _drop_excess(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if is_full := len(state.tokens) > _MOST_TOKENS:
        state.line = end
    return is_full


def _drop_footnote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """It goes on through indented lines, and through those that continue its paragraph."""
    begin = state.bMarks[start] + state.tShift[start]
    if state.is_code_block(start) or not _FOOTNOTE.match(state.src, begin, state.eMarks[start]):
        return False
    if silent:
        return True
    interrupters = state.md.block.ruler.getRules("paragraph")

    def belongs(line: int) -> bool:
        if state.isEmpty(line) or state.is_code_block(line):
            return True
        return not state.isEmpty(line - 1) and not any(
            rule(state, line, end, True) for rule in interrupters
        )

    state.line = next((line for line in range(start + 1, end) if not belongs(line)), end)
    return True
