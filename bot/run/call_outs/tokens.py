"""Source code of any common language as tokens, so that layout and comments make no difference.

Tests are written in more languages than Gantry has parsers for, and an agent may leave a file that
doesn't parse. So this knows only comments, strings, brackets and indentation.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")

_HASH_COMMENTS = frozenset({".py", ".rb", ".ex", ".exs", ".sh", ".bats", ".pl", ".t", ".r", ".jl"})
_JAVASCRIPT = frozenset({".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"})
_SLASH_COMMENTS = _JAVASCRIPT | {
    *(".go", ".rs", ".java", ".kt", ".scala", ".groovy", ".cs", ".swift", ".dart", ".php"),
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".m", ".mm", ".zig"),
}
SUFFIXES = _HASH_COMMENTS | _SLASH_COMMENTS

# A line that ends with one of these goes on, and so does the line before one that starts with one.
_BINARY = frozenset({".", "?.", "&&", "||", "==", "!=", "===", "!==", "+", "?", "<<", "=>", "="})
_KEYWORDS = frozenset({"assert", "not", "and", "or", "in", "is", "if", "else", "return", "with"})


class Token(NamedTuple):
    text: str  # A string is `"` and its content, whatever its quotes were.
    indent: int | None  # Of its line, if it is the first token there.


class Source:
    """Tokens are addressed by position. One that is out of range reads as empty."""

    def __init__(self, text: str, suffix: str) -> None:
        self.tokens = list(_tokens(text, suffix))
        self._closers: dict[int, int] = {}
        open_brackets = []
        for at, token in enumerate(self.tokens):
            if token.text in OPENERS:
                open_brackets.append(at)
            elif token.text in CLOSERS and open_brackets:
                self._closers[open_brackets.pop()] = at

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def starts_line(self, at: int) -> bool:
        return at >= len(self.tokens) or self.tokens[at].indent is not None

    def after(self, at: int) -> int:
        """The position after this token or, if it opens a bracket, after the whole bracket."""
        return self._closers.get(at, at) + 1

    def ends_expression(self, at: int) -> bool:
        """Whether this token is no longer part of the expression before it."""
        if self[at] in CLOSERS or self[at] in (";", ""):
            return True
        goes_on = self[at] in _BINARY or self[at - 1] in _BINARY or self[at - 1] == ","
        return self.starts_line(at) and not goes_on

    def end_of_expression(self, start: int) -> int:
        at = self.after(start)
        while not self.ends_expression(at):
            at = self.after(at)
        return at

    def items(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The spans between the commas that no bracket encloses."""
        at = start
        while at < end:
            if self[at] == ",":
                yield start, at
                start = at + 1
            at = self.after(at)
        if start < end:
            yield start, end

    def words(self, start: int, end: int) -> list[str]:
        """Without what formatters add and remove: `("a" "b",);` gives what `'ab'` gives."""
        words: list[str] = []
        dropped = set()
        for at in range(start, end):
            text = self[at]
            if text == "(" and self._only_groups(at):
                dropped.add(self.after(at) - 1)
            elif not (at in dropped or text == ";" or (text == "," and self[at + 1] in CLOSERS)):
                words.append(text)
        return list(_with_strings_joined(words))

    def _only_groups(self, at: int) -> bool:
        before, end = self[at - 1], self.after(at) - 1
        is_call = before not in _KEYWORDS and (before.isidentifier() or before in CLOSERS)
        return not is_call and next(self.items(at + 1, end), None) == (at + 1, end)


def is_string(word: str) -> bool:
    return word.startswith('"')


def _with_strings_joined(words: list[str]) -> Iterator[str]:
    pieces: list[str] = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if is_string(word):
            pieces.append(word[1:])
        elif not (pieces and word == "+" and is_string(following)):
            if pieces:
                yield '"' + "".join(pieces)
                pieces = []
            yield word
    if pieces:
        yield '"' + "".join(pieces)


def _tokens(text: str, suffix: str) -> Iterator[Token]:
    indent: int | None = None
    for match in _pattern(suffix).finditer("\n" + text.replace("\r\n", "\n")):
        kind, found = match.lastgroup, match[0]
        if kind == "newline":
            indent = len(found.expandtabs(4)) - 1
        elif kind != "skip":
            yield Token(_string(found) if kind == "string" else found, indent)
            indent = None


def _string(literal: str) -> str:
    quoted = literal.lstrip("bfruBFRU#").rstrip("#")
    width = 3 if quoted[:3] in ('"""', "'''") else 1
    content = re.sub(r"""\\(["'])""", r"\1", quoted[width:-width])
    if literal[0] in "fF":  # Formatters swap the quotes inside `f"{row['a']}"` too.
        content = content.replace('"', "'")
    return '"' + re.sub(r"\n[ \t]*", "\n", content)  # Moving a test indents its strings too.


@cache
def _pattern(suffix: str) -> re.Pattern[str]:
    """What never closes runs to the end of its line or file, so that no text is scanned twice."""
    comment = r"\#[^\n]*" if suffix in _HASH_COMMENTS else r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    if suffix == ".php":
        comment += r"|\#(?!\[)[^\n]*"
    if suffix == ".rb":
        comment += r"|(?<=\n)=begin.*?(?:\n=end|\Z)"
    strings = [rf"{q * 3}(?:\\.|(?!{q * 3}).)*+(?:{q * 3})?" for q in "\"'"]
    strings += [rf"{q}(?:\\.|[^{q}\\\n])*+{q}?" for q in "\"'"]
    if suffix == ".rs":  # A lone quote starts a lifetime.
        strings = [r'\#+".*?(?:"\#+|\Z)', r'"(?:\\.|[^"\\])*+"?', r"'(?:\\[^']{0,9}|\\'|[^'])'"]
    elif suffix == ".go":
        strings.append(r"`[^`]*+`?")
    elif suffix in _JAVASCRIPT:
        strings.append(r"`(?:\\.|[^`\\])*+`?")
    regex = r"(?:(?<=[(,=:~])|(?<=[(,=:~] ))/(?:\\.|[^/\\\n]){1,200}+/"
    return re.compile(
        rf"(?P<newline>\n[ \t]*)|(?P<skip>{comment}|\\\n)"
        rf"|(?P<string>[bfruBFRU]{{0,2}}(?:{'|'.join(strings)}))"
        + (f"|{regex}" if suffix in _JAVASCRIPT or suffix == ".rb" else "")
        + r"|[\w$]+|[=!]==?|[<>:]=|&&|\|\||<<|[=-]>|\?\.|::|\#{2,}|\S",
        re.DOTALL,
    )
