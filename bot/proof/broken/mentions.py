"""Find the files of the result in which a word stands."""

import os

from bot.proof.broken.changes import Changes
from bot.proof.broken.languages import LANGUAGES


def files_mentioning(changes: Changes, word: str, family: str) -> list[str]:
    """Generated and ignored files count too, since they can define a name."""
    analysis = changes.analysis
    patterns = [f"*{end}" for one in LANGUAGES if one.family == family for end in one.suffixes]
    search = ("grep", "--threads=1", "-lzIwF", "-e", word, analysis.result, "--", *patterns)
    found = analysis.scratch.with_env(GIT_LITERAL_PATHSPECS="0").run(*search, ok=(0, 1))
    return [row.partition(":")[2] for row in os.fsdecode(found.stdout).split("\0")[:-1]]
