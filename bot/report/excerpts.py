"""As much of a diff or a log as a report should quote."""

from collections.abc import Iterator

from click import unstyle

from bot.report.text import clip, counted

_BLOCK_LINES = 30
_BLOCK_WIDTH = 160
_BLOCK_CHARACTERS = 2500


def head_of(patch: str) -> str:
    lines = patch.removesuffix("\n").split("\n")
    kept = list(_within_a_block(lines))
    more = len(lines) - len(kept)
    return "\n".join([*kept, f"… {counted(more, 'more line')}"] if more else kept)


def tail_of(log: str) -> str:
    lines = unstyle(log).rstrip().split("\n")
    kept = list(_within_a_block(lines[::-1]))[::-1]
    earlier = len(lines) - len(kept)
    return "\n".join([f"… {counted(earlier, 'earlier line')}", *kept] if earlier else kept)


def _within_a_block(lines: list[str]) -> Iterator[str]:
    room = _BLOCK_CHARACTERS
    for line in lines[:_BLOCK_LINES]:
        line = clip(line, _BLOCK_WIDTH)
        room -= len(line)
        if room < 0:
            return
        yield line
