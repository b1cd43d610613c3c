"""Find where a word stands in the result.

Generated and ignored files count too, since they can define a name.
"""

import os

from bot.proof.broken.changes import Changes
from bot.proof.broken.languages import LANGUAGES


def files_mentioning(changes: Changes, word: str, family: str) -> list[str]:
    found = _grep(changes, word, family, "-lz")
    return [row.partition(":")[2] for row in found.split("\0")[:-1]]


def lines_mentioning(changes: Changes, word: str, family: str) -> list[str]:
    return _grep(changes, word, family, "-h").split("\n")[:-1]


def _grep(changes: Changes, word: str, family: str, output: str) -> str:
    analysis = changes.analysis
    patterns = [f"*{end}" for one in LANGUAGES if one.family == family for end in one.suffixes]
    search = ("grep", "--threads=1", output, "-IwF", "-e", word, analysis.result, "--", *patterns)
    found = analysis.scratch.with_env(GIT_LITERAL_PATHSPECS="0").run(*search, ok=(0, 1))
    return os.fsdecode(found.stdout)
