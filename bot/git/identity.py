"""Whose name goes on the commits of a local run."""

import os

from bot.git.commits import Identity
from bot.git.repo import Repo

_USERS_OWN = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")


def user_identity(repo: Repo) -> Identity | None:
    """From the user's git configuration: the one thing that Gantry reads there."""
    own = {name: os.environ[name] for name in _USERS_OWN if name in os.environ}
    unpinned = repo.with_env(**{"GIT_CONFIG_GLOBAL": f"{own.get('HOME', '')}/.gitconfig", **own})
    name, email = (
        os.environ.get(f"GIT_AUTHOR_{key.upper()}")
        or os.fsdecode(unpinned.run("config", f"user.{key}", ok=(0, 1)).stdout).strip()
        for key in ("name", "email")
    )
    return Identity(name, email) if name and email else None
