"""Markdown as a reader on GitHub sees it, for text whose author may have hidden words in it."""

import re
import unicodedata
from html.parser import HTMLParser

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# GitHub shows a footnote only where it is cited, and draws diagrams and formulas, comments and all.
_FOOTNOTE = re.compile(
    r"^[ \t>*+\d.)-]*\[\^[^\]\s]+\]:.*(?:\n(?:\n*(?: {4}|\t))?.+)*", re.MULTILINE
)
_DRAWN = re.compile(r"language-(mermaid|math|geojson|topojson|stl)", re.IGNORECASE)
_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "iframe", "svg", "math", "video", "audio", "rp"}
)
_JOINERS = "\u200c\u200d"  # Emoji and Persian are spelled with them.
_VARIATION_SELECTORS = re.compile(r"[\ufe00-\ufe0f]{2,}|[\U000e0100-\U000e01ef]")
_MARKS = {"li": "- ", "td": "| ", "th": "| ", "br": "\n", "s": "~~", "del": "~~"}
_END_MARKS = {"p": "\n", "s": "~~", "del": "~~"}


def rendered_text(markdown: str) -> str:
    """Without comments, link targets, images' text, folded sections and invisible characters."""
    reader = _Reader()
    reader.feed(_MARKDOWN.render(_FOOTNOTE.sub("", re.sub(r"\r\n?", "\n", markdown))))
    text = _VARIATION_SELECTORS.sub("", "".join(filter(_is_visible, "".join(reader.parts))))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _is_visible(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Co")
    return not is_control or character in f"\n\t{_JOINERS}"


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hiding = ""  # The element whose content is being passed over.
        self._depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        is_folded = tag == "details" and "open" not in given
        is_drawn = tag == "code" and _DRAWN.fullmatch(given.get("class") or "")
        if self._hiding:
            self._depth += tag == self._hiding
        elif tag in _UNSEEN or is_folded or is_drawn:
            self._hiding, self._depth = tag, 1
            self.parts.append("[A folded section is left out.]" if is_folded else "")
        else:
            self.parts.append("[An image.]" if tag == "img" else _MARKS.get(tag, ""))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)  # To a browser, `<details/>` is as open as `<details>`.

    def handle_endtag(self, tag: str) -> None:
        if not self._hiding:
            self.parts.append(_END_MARKS.get(tag, ""))
        elif tag == self._hiding:
            self._depth -= 1
            self._hiding = tag if self._depth else ""

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            self.parts.append(data)
