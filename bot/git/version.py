"""Which git is installed."""

import re
from pathlib import Path

from bot.git.repo import Repo


def git_version() -> tuple[int, ...]:
    """Major, minor and patch. Raises FileNotFoundError where there is no git."""
    return tuple(map(int, re.findall(r"\d+", Repo(Path("/")).text("version"))[:3]))
