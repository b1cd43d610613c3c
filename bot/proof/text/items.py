"""Tell by tokens whether a line has the items that both sides added to one list.

A *list* is anything with separators: arguments, imports, a dict, flags, a union. Both sides often
add the same brackets or keyword around their items, and the right result has those only once:

    base    except KeyError:
    ours    except (KeyError, OSError):
    theirs  except (KeyError, TypeError):
    result  except (KeyError, OSError, TypeError):   -> no findings
    result  except (KeyError, OSError):   -> theirs contested
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Indel

from bot.proof.text.lines import Lines
from bot.proof.text.numbers import keeps_numbers

_LONGEST = 2000  # Bytes.
_MOST_TOKENS = 400
_MOST_STEPS = 5000  # Bounds the work on a list that repeats itself.
_LONGEST_FLAG = 24  # Tokens.

_QUOTED = rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_PLAIN = re.compile(rb"[\w\x80-\xff]+|\s+|\|\||&&|::|.", re.DOTALL)
_TOKEN = re.compile(_QUOTED + b"|" + _PLAIN.pattern, re.DOTALL)
_FLAG = re.compile(rb"[\w\x80-\xff$./+-][\w\x80-\xff$./+=,-]*")

# A quote gets a second byte that says which end it is, so that it nests as a bracket does.
_OPENING = frozenset({b"(", b"[", b"{", b'"(', b"'("})
_CLOSING = frozenset({b")", b"]", b"}", b'")', b"')"})
_SEPARATORS = frozenset({b",", b"|", b"||", b"&", b"&&", b"+", b"and", b"or"})
_BEFORE_ITEM = _OPENING | _SEPARATORS | {b"<"}
_AFTER_ITEM = _CLOSING | _SEPARATORS | {b">"}


def joins_items(old: bytes, edited: Sequence[bytes], found: bytes) -> bool:
    """Whether `found` is each of two edits of `old` plus the other's items, and nothing else.

    >>> edited = [b"f(x, {a: 1})", b"f(x, {b: 1})"]
    >>> joins_items(b"f(x)", edited, found=b"f(x, {b: 1, a: 1})")
    True

    An item counts only whole, and two new values for one old one are no list.

    >>> joins_items(b"f(x)", edited, found=b"f(x, {a, b: 1})")
    False
    >>> joins_items(b"f(a)", [b"f(a && b)", b"f(a && c)"], found=b"f(a && b || c)")
    False
    >>> joins_items(b"f(1)", [b"f(2)", b"f(3)"], found=b"f(2, 3)")
    False
    """
    if found in edited or max(map(len, (old, *edited, found))) > _LONGEST:
        return False
    base, one, other, result = map(_tokens, (old, *edited, found))
    if len(result) > _MOST_TOKENS or result in (base, one, other):
        return False
    if not _counts_add_up(base, one, other, result):
        return False
    if not all(keeps_numbers(old, new, found) for new in edited):
        return False
    if _has_new_operator(base, one, other, result):
        return False
    is_replaced = (_counted(base) - _counted(one)) & (_counted(base) - _counted(other))
    if is_replaced and min(_room(one), _room(other)) <= _room(base):
        return False
    return _grows_into(one, result, base, other) and _grows_into(other, result, base, one)


def _tokens(text: bytes) -> list[bytes]:
    """Without the spacing and the trailing commas that only lay a list out."""
    raw, tokens = _TOKEN.findall(text), []
    commas: list[int] = []  # In each open bracket.
    for before, token, after in zip([b"", *raw], raw, [*raw[1:], b""], strict=False):
        if token.isspace():
            is_layout = before in _OPENING | _SEPARATORS or after in _CLOSING | _SEPARATORS
            if before and is_layout and (commas or b"\n" not in token):
                continue
        elif len(token) > 1 and (quote := token[:1]) in b"\"'":
            tokens += [quote + b"(", *_PLAIN.findall(token[1:-1]), quote + b")"]
            continue
        elif token in _OPENING:
            commas.append(0)
        elif token == b"," and commas:
            commas[-1] += 1
        elif token in _CLOSING and commas and commas.pop() > 1 and tokens[-1] == b",":
            tokens.pop()  # A lone comma stays: it may be what makes a tuple.
        tokens.append(token)
    return tokens


def _counted(tokens: Lines) -> Counter[bytes]:
    return Counter(one for one in tokens if one not in _SEPARATORS and not one.isspace())


def _room(tokens: Lines) -> int:
    """Grows with each list and each further item."""
    return sum(token in _SEPARATORS or token in _OPENING for token in tokens)


def _has_new_operator(base: Lines, one: Lines, other: Lines, result: Lines) -> bool:
    """`a && b` and `a && c` don't make `a && b || c`. A comma only ever separates."""
    return any(
        result.count(token) > max(one.count(token) + other.count(token) - base.count(token), 0)
        for token in _SEPARATORS - {b","}
    )


def _counts_add_up(*versions: Lines) -> bool:
    """Whether each token came or went as the sides say. What both did may be done once."""
    base, one, other, result = counts = list(map(_counted, versions))
    for token in set().union(*counts):
        first, second = one[token] - base[token], other[token] - base[token]
        apart = first + second
        shared = max(first, second, key=abs) if first * second > 0 else apart
        if not min(apart, shared) <= result[token] - base[token] <= max(apart, shared):
            return False
    return True


def _grows_into(side: list[bytes], result: list[bytes], base: Lines, other: Lines) -> bool:
    """Whether whole items and the other side's edits are all that turn `side` into `result`."""
    edits = list(_edits(base, other))
    enclosing = _enclosing(result)
    item_ends: dict[int, list[int]] = {}
    pending = [(0, 0)]
    seen: set[tuple[int, int]] = set()
    while pending and len(seen) < _MOST_STEPS:
        if (place := pending.pop()) in seen:
            continue
        seen.add(place)
        i, j = place
        if place == (len(side), len(result)):
            return True
        if j not in item_ends:
            item_ends[j] = list(_item_ends(result, j, enclosing, base))
        pending += [(i, end) for end in item_ends[j]]
        for old, new in edits:
            if side[i : i + len(old)] == old and result[j : j + len(new)] == new:
                pending.append((i + len(old), j + len(new)))
        if i < len(side) and j < len(result):
            # The comma of `(a,)` is needless once there is a second item.
            is_last_comma = side[i : i + 2] == [b",", result[j]] and result[j] in b")]}"
            if is_last_comma and b"," in result[enclosing[j] or 0 : j]:
                pending.append((i + 1, j))
            if side[i] == result[j]:
                pending.append((i + 1, j + 1))
    return False


def _edits(old: Lines, new: Lines) -> Iterator[tuple[list[bytes], list[bytes]]]:
    i = j = 0
    for run in Indel.editops(old, new).as_matching_blocks():
        if (i, j) != (run.a, run.b):
            yield list(old[i : run.a]), list(new[j : run.b])
        i, j = run.a + run.size, run.b + run.size


def _enclosing(tokens: Lines) -> list[int | None]:
    """For the gap before each token, and the last gap, where the innermost bracket opened."""
    opened: list[int] = []
    gaps: list[int | None] = [None]
    for index, token in enumerate(tokens):
        if token in _OPENING:
            opened.append(index)
        elif token in _CLOSING and opened:
            opened.pop()
        gaps.append(opened[-1] if opened else None)
    return gaps


def _item_ends(
    tokens: Lines, start: int, enclosing: Sequence[int | None], base: Lines
) -> Iterator[int]:
    """Where a whole item with one separator ends, if it begins at `start`."""
    level = enclosing[start]
    before = tokens[start - 1] if start else b"\n"
    for end in range(start + 1, len(tokens) + 1):
        first, last = tokens[start], tokens[end - 1]
        if enclosing[end - 1] == level and (last in _CLOSING or b"\n" in last):
            return
        if enclosing[end] != level or end - start < 2:
            continue
        if end - start > 2 and tokens[end - 2] == b"," and enclosing[end - 2] == level:
            return  # That is the next item's.
        if end - start > _LONGEST_FLAG and _SEPARATORS.isdisjoint((first, last)):
            continue
        after = tokens[end] if end < len(tokens) else b"\n"
        # Between brackets, `a: 1` or `int a` is one item. Elsewhere a space may end the list.
        is_strict = level is not None and b"," in (first, last)
        # A value that both sides gave their own key must stand twice.
        is_loose_end = after.isspace() or after == b";" or (after in (b":", b"=") and after in base)
        ends_item = after in _AFTER_ITEM or (is_loose_end and not is_strict)
        is_loose_start = before.isspace() or before in (b":", b"=")
        starts_item = before in _BEFORE_ITEM or (is_loose_start and not is_strict)
        if (ends_item and _is_separated(first, tokens[start + 1 : end])) or (
            starts_item and _is_separated(last, tokens[start : end - 1])
        ):
            yield end


def _is_separated(separator: bytes, item: Lines) -> bool:
    """A space separates only plain words and flags."""
    return separator in _SEPARATORS or (separator == b" " and bool(_FLAG.fullmatch(b"".join(item))))
