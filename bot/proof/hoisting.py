"""Git shows the lines that two insertions begin or end with only once, outside the conflict.

Whoever then keeps both by deleting the markers leaves one without its decorator or its `break`.
"""

from collections.abc import Iterator, Mapping, Sequence

from bot.proof.hunks import Hunk
from bot.proof.lines import Lines, bare, contains, inked, shared_start
from bot.proof.windows import Window

_FEWEST_OWN_LINES = 2  # Single lines, such as imports, are entries of a list and stand alone.


def robbed_insertions(window: Window, rivals: Mapping[Hunk, Sequence[Hunk]]) -> Iterator[Hunk]:
    for first in window.hunks:
        for second in () if inked(first.old) else rivals.get(first, ()):
            if not inked(second.old):
                yield from _robbed_in_this_order(first, second, window.found)


def _robbed_in_this_order(first: Hunk, second: Hunk, found: Lines) -> Iterator[Hunk]:
    one, other = bare(first.new), bare(second.new)
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    own = min(len(one), len(other)) - head - tail
    # Where more is shared than not, as under a changelog's heading, the sides made one change.
    if not 0 < head + tail <= own or own < _FEWEST_OWN_LINES:
        return
    if contains(bare(found), one[: len(one) - tail] + other[head:]):
        yield from [first] if tail else []
        yield from [second] if head else []
