"""Markdown as a reader on GitHub sees it, for text whose author may have hidden words in it."""

import re
import unicodedata
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import count, repeat

from bot.github.markdown import GitHubMarkdown

_MARKDOWN = GitHubMarkdown().without_footnotes()
# GitHub draws diagrams and formulas, comments and all.
_DRAWN = re.compile(r"mermaid|math|geojson|topojson|stl", re.IGNORECASE)
_UNSEEN = frozenset({"template", "noscript", "svg", "math", "video", "audio", "rp"})
_SCOPES = frozenset({"table", "object", "marquee", "applet", "select", "template"})
_SHOWN_AS_TEXT = re.compile(
    r"<(?=/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)[\s/>])",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"<!--(?:-?>|.*?--!?>)", re.DOTALL)
_BLANKS = re.compile(r"[\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0\U000e0000-\U000e0fff]")
_JOINERS = "\u200c\u200d"  # Emoji and Persian are spelled with them.
_MODIFIER = rf"[{_JOINERS}\u180b-\u180f\ufe00-\ufe0f]"
_STRAY_MODIFIERS = re.compile(rf"(?<![^\0-\x7f]){_MODIFIER}+|{_MODIFIER}{{3,}}")
_MARKS = {"td": "| ", "th": "| ", "br": "\n", "s": "~~", "del": "~~", "img": "[An image.]"}
_END_MARKS = {"p": "\n", "s": "~~", "del": "~~", "pre": "```\n"}
_DEEPEST_INDENT = 8


def rendered_text(markdown: str) -> str:
    """Without comments, link targets, images' text, folded sections and invisible characters."""
    return shown_and_hidden(markdown)[0]


def shown_and_hidden(markdown: str) -> tuple[str, str]:
    """The rendered text, and that of the elements which it passes over, such as folded sections."""
    html, reader = _SHOWN_AS_TEXT.sub("&lt;", _MARKDOWN.render(markdown)), _Reader()
    reader.feed(f"{html}\n")  # Or it would hold back a last "AT&T".
    shown, hidden = (visible_characters("".join(parts)) for parts in (reader.parts, reader.hidden))
    return re.sub(r"\n{3,}", "\n\n", shown).strip(), hidden


def visible_characters(text: str) -> str:
    return _STRAY_MODIFIERS.sub("", _BLANKS.sub("", "".join(filter(_is_visible, text))))


def _is_visible(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Co")
    return not is_control or character in f"\n\t{_JOINERS}"


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden: list[str] = []
        self._hiding: list[str] = []  # The elements that must end before anything shows again.
        self._lists: list[Iterator[str]] = []  # The marks of each open list's next items.

    def parse_html_declaration(self, i: int) -> int:
        """As a browser does. Python's own fails on `<![a`."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def parse_comment(self, i: int, report: int = 1) -> int:
        """As a browser does. Python's own ends at `-- >`, and not at `<!-->`."""
        comment = _COMMENT.match(self.rawdata, i)
        return comment.end() if comment else -1

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in reversed(attrs)}
        language = given.get("lang") or given.get("class", "").removeprefix("language-")
        is_folded = tag == "details" and "open" not in given
        if self._hiding:
            # Inside a table, `</details>` ends nothing that began outside it.
            if tag == self._hiding[0] or tag in _SCOPES:
                self._hiding.append(tag)
        elif tag in _UNSEEN or is_folded or (tag in ("pre", "code") and _DRAWN.fullmatch(language)):
            self._hiding.append(tag)
            self.parts.append("[A folded section is left out.]" if is_folded else "")
        elif tag in ("ul", "ol"):
            first = int(start) if re.fullmatch(r"\d{1,9}", start := given.get("start", "")) else 1
            self._lists.append((f"{n}. " for n in count(first)) if tag == "ol" else repeat("- "))
        elif tag == "li" and self._lists:
            self.parts.append("  " * min(len(self._lists) - 1, _DEEPEST_INDENT))
            self.parts.append(next(self._lists[-1]))
        elif tag == "pre":
            self.parts.append("```\n")
        elif tag == "code" and language == "suggestion" and self.parts[-1:] == ["```\n"]:
            self.parts[-1] = "```suggestion\n"
        else:
            self.parts.append(_MARKS.get(tag, ""))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)  # To a browser, `<details/>` is as open as `<details>`.

    def handle_endtag(self, tag: str) -> None:
        if self._hiding:
            if tag == self._hiding[-1]:
                self._hiding.pop()
        elif tag in ("ul", "ol") and self._lists:
            self._lists.pop()
        else:
            self.parts.append(_END_MARKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        (self.hidden if self._hiding else self.parts).append(data)
