"""A plan's text as its reader sees it: without HTML comments and invisible characters."""

import re
import unicodedata

from markdown_it import MarkdownIt

from bot.run.plan.errors import PlanError

BULLET = r"(?:[-*+•◦–—]|\d{1,9}[.)])"
# What a person may have meant as a task, whether or not Markdown takes it for one.
TASK_LIKE = re.compile(rf"[\s>]*(?:\\?{BULLET}\s*)?(?:\\?\[ ?[xX]? ?\\?\](?![(\[:])|[☐☑☒])")
_COMMENT_START = re.compile(r"<!--(?!-?>)")
_NUMBERED_COMMENT = re.compile(r"<!--\ufffe(\d+)\ufffe")


def visible_text(markdown: str) -> str:
    """Without HTML comments: whoever approved the rendered text has not seen them."""
    return without_comments(normalise(markdown), strict=False).strip()


def normalise(text: str) -> str:
    """Zero-width joiners and non-joiners stay: emoji and Persian are spelled with them."""
    text = re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode())
    text = re.sub(r"[\0\ufeff\ufffe\u200b]|\x1b\[[\d;]*m", "", text)
    return unicodedata.normalize("NFC", re.sub(r"[\u00a0\u202f\u3000]", " ", text))


def without_comments(text: str, *, strict: bool) -> str:
    """Lines keep their numbers. If `strict`, a task behind an unclosed comment is an error."""
    kept, position = [], 0
    for start in _comment_starts(text):
        if start < position:
            continue
        close = text.find("-->", start)
        end = len(text) if close < 0 else close + 3
        if strict and close < 0 and any(map(TASK_LIKE.match, text[start:].split("\n"))):
            line = text.count("\n", 0, start) + 1
            raise PlanError(f"The comment on line {line} hides the tasks below. Close it with -->.")
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*kept, text[position:]])


def _comment_starts(text: str) -> list[int]:
    """Where `<!--` opens a comment, which it doesn't in code.

    The parser gives no offsets within a line, so each `<!--` is first tagged with its own offset.
    """
    if "<!--" not in text:
        return []
    numbered = _COMMENT_START.sub(lambda found: f"<!--\ufffe{found.start()}\ufffe", text)
    blocks = MarkdownIt("commonmark").parse(numbered)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    html = "".join(token.content for token in tokens if token.type.startswith("html_"))
    return [int(offset) for offset in _NUMBERED_COMMENT.findall(html)]
