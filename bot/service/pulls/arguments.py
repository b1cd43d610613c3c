"""Refuse what a command would otherwise ignore."""

import re

from bot.report.text import clip, code
from bot.service.pulls.context import Declined
from bot.service.pulls.plans import is_path
from bot.service.pulls.request import CommandRequest

_OPTION = re.compile(r"(?:--?|[–—])[A-Za-z]\S*")  # A phone turns two hyphens into a dash.
_SETTING = re.compile(r"[a-z_.-]+=\S+")
_FIRST_NAME = re.compile(r"[`'\"“‘][^`'\"”’]*[`'\"”’]|\S+")  # A path with spaces is quoted.
_TAKE_SETTINGS_FOR_OPTIONS = ("run", "plan", "revise", "fix")  # An answer may be `currency=EUR`.
_TAKE_NOTHING = ("audit", "repair")
_COURTESIES = {"please", "pls", "now", "again", "thanks", "thank", "you", "it", "this"}


def check_arguments(request: CommandRequest) -> None:
    """An option stands first, or after a file, a pattern or a key. Further on, it is text."""
    if request.via != "comment":
        return
    command, first = request.command, request.argument.partition("\n")[0]
    words = first.split()
    head = _FIRST_NAME.match(first)
    if command in ("run", "plan") and head and is_path(head[0]):
        suspects = first[head.end() :].split()[:1]
    else:
        suspects = words[: 2 if command in ("map", "salvage", "accept") else 1]
    for word in suspects:
        is_setting = command in _TAKE_SETTINGS_FOR_OPTIONS and _SETTING.fullmatch(word)
        if is_setting or _OPTION.fullmatch(word):
            raise Declined(
                f"`{command}` has no option {code(clip(word, 60))}, so nothing was done. Settings "
                "belong in `.github/gantry.yml`. If it is part of your text, put it in backticks."
            )
    if command in _TAKE_NOTHING and (extra := meaningful_words(first)):
        raise Declined(f"`{command}` takes no argument, such as {code(clip(extra[0], 60))}.")


def meaningful_words(text: str) -> list[str]:
    """None of “please, thanks! 🙏”."""
    words = (word.strip("`.,!?") for word in text.split())
    return [word for word in words if re.search(r"\w", word) and word.lower() not in _COURTESIES]
