"""Keep other people's text as text, and short enough, in a terminal and in GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator

from click import unstyle

# Controls but the tab, invisible and direction-changing characters, and surrogates.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff"
    r"\ud800-\udfff\U000e0000-\U000e007f]"
)
_UNDECODED_BYTES = range(0xDC80, 0xDD00)  # How `os.fsdecode` keeps bytes that aren't UTF-8.

# GitHub finds mentions, references, addresses and emoji after it has rendered the Markdown, so a
# backslash doesn't stop them. A zero-width space does.
_BREAK = "\u200b"
_LINKABLE = re.compile(r"[@#]|gh-(?=\d)|www(?=\.)|:(?=\S)", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]")
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)](?: |$))")
_AS_HTML = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&vert;", "$": "<span>$</span>"}
)
_BACKTICKS = re.compile("`+")
_NAME = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_LONGEST_FENCE = 100  # GitHub's parser stops counting a fence's backticks at 255.

BLOCK_LINES = 30
BLOCK_WIDTH = 160
BLOCK_CHARACTERS = 2500


def printable(text: str) -> str:
    """One line in which whatever a terminal would obey or hide is spelled out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(_spell_out, text)


def printable_lines(text: str) -> str:
    """Like `printable`, but keeps line breaks."""
    return "\n".join(printable(line.removesuffix("\r")) for line in text.split("\n"))


def one_line(text: str) -> str:
    """Prose as a single printable line."""
    return printable(" ".join(text.split()))


def clip(text: str, characters: int) -> str:
    """Shorten text. Do this before escaping it, so that no escape is cut in half."""
    return text if len(text) <= characters else text[: characters - 1].rstrip() + "…"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def inline(text: str) -> str:
    """Prose for a Markdown paragraph, heading, list item, link label or table cell."""
    return _escape(one_line(text))


def code(text: str) -> str:
    """A path, name or command in monospace, for the same places as `inline`."""
    text = printable(text)
    # A code span has no escapes, and a pipe in one would need another spelling inside a table.
    if not text or text != text.strip() or "`" in text or "|" in text:
        return f"<code>{_escape(text)}</code>"
    return f"`{text}`"


def with_names(text: str) -> str:
    """As `inline`, for Gantry's own sentence that has backticks around other people's names."""
    pieces = enumerate(_NAME.split(one_line(text)))
    return "".join(code(piece) if index % 2 else _escape(piece) for index, piece in pieces)


def fenced(text: str, language: str = "") -> str:
    """A code block that its content can't close. Start it at the beginning of a line."""
    text = printable_lines(text.removesuffix("\n"))
    text = text.replace("`" * _LONGEST_FENCE, "`" * _LONGEST_FENCE + _BREAK)
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
    return f"{fence}{language}\n{text}\n{fence}"


def fit_items(items: Iterable[str], total: int, limit: int, noun: str, between: str = "\n") -> str:
    """Join the first of `total` items, within `limit` bytes, and count the `noun`s left out.

    `items` is read no further than it fits.
    """
    room = limit - len(f"\n\n{_left_out(total, noun)}".encode())
    kept: list[str] = []
    for item in items:
        room -= len((item + between).encode())
        if room < 0:
            break
        kept.append(item)
    if len(kept) == total:
        return between.join(kept)
    return f"{between.join(kept)}\n\n{_left_out(total - len(kept), noun)}".lstrip("\n")


def _left_out(count: int, noun: str) -> str:
    return f"_{counted(count, noun)} left out for space._"


def _spell_out(found: re.Match[str]) -> str:
    point = ord(found[0])
    if point in _UNDECODED_BYTES:
        return f"\\x{point & 0xFF:02x}"
    return found[0].encode("unicode_escape").decode()


def _escape(line: str) -> str:
    line = _LINKABLE.sub(rf"\g<0>{_BREAK}", line)
    line = _LIST_NUMBER.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", line))
    return line.translate(_AS_HTML)


def tail_of(log: str) -> str:
    lines = unstyle(log).rstrip().split("\n")
    kept = list(_within_a_block(lines[::-1]))[::-1]
    earlier = len(lines) - len(kept)
    return "\n".join([f"… {counted(earlier, 'earlier line')}", *kept] if earlier else kept)


def _within_a_block(lines: list[str]) -> Iterator[str]:
    room = BLOCK_CHARACTERS
    for line in lines[:BLOCK_LINES]:
        line = clip(line, BLOCK_WIDTH)
        room -= len(line)
        if room < 0:
            return
        yield line


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
