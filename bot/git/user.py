"""The few things that Gantry takes from a person's git config, or leaves to their own git."""

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.git.commits import Identity
from bot.git.repo import GitError, Repo, config_environment

_WORK_TREE_SETTINGS = (
    r"^core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|excludesfile)$"
)


def user_name(repo: Repo) -> str | None:
    return _author(repo, "name")


def user_identity(repo: Repo) -> Identity | None:
    name, email = _author(repo, "name"), _author(repo, "email")
    return Identity(name, email) if name and email else None


def signs_commits(repo: Repo) -> bool:
    return _user_config(repo, r"^commit\.gpgsign$", "--bool").get("commit.gpgsign") == "true"


def user_setting(repo: Repo, key: str) -> str | None:
    return _user_config(repo, f"^{re.escape(key)}$").get(key)


def run_users_git(
    repo: Repo, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> str:
    """For what needs the person's keys or credentials. Never for a command that reads files."""
    import git

    command = ["git", f"--git-dir={repo.git_dir}", "-c", f"core.hooksPath={os.devnull}", *args]
    with tempfile.TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        status, output, errors = git.Git(repo.work_tree or repo.git_dir).execute(
            command, istream=given, env=env, with_extended_output=True, with_exceptions=False
        )
    if status:
        raise GitError(errors.strip())
    return str(output)


def with_user_settings(repo: Repo) -> Repo:
    """`repo`, reading its files as its user's own git does: global ignore rules, line endings."""
    settings = _user_config(repo, _WORK_TREE_SETTINGS)
    excludes = _user_file(settings.get("core.excludesfile"), "ignore")
    return repo.with_config({**settings, "core.excludesfile": excludes})


def user_attributes_file(repo: Repo) -> Path:
    chosen = _user_config(repo, r"^core\.attributesfile$").get("core.attributesfile")
    return (repo.work_tree or repo.git_dir) / _user_file(chosen, "attributes")


def reading_settings(repo: Repo) -> dict[str, str]:
    """The environment in which another git directory reads a working tree as `repo` does."""
    listing = repo.run("config", "-z", "--get-regexp", _WORK_TREE_SETTINGS, ok=(0, 1)).stdout
    return config_environment(_parse(listing))


def _user_file(chosen: str | None, name: str) -> str:
    default = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/{name}"
    return os.path.expanduser(default if chosen is None else chosen)  # noqa: PTH111


def _author(repo: Repo, key: str) -> str | None:
    given = os.environ.get(f"GIT_AUTHOR_{key.upper()}")
    return given or _user_config(repo, rf"^user\.{key}$").get(f"user.{key}")


def _user_config(repo: Repo, pattern: str, *flags: str) -> dict[str, str]:
    """Asked through GitPython, which keeps the user's environment. `Repo` hides global config.

    Git answers, and not GitPython's own parser, which ignores variables like GIT_CONFIG_GLOBAL.
    """
    import git  # Late: its import starts git, and most commands never get here.

    users_git = git.Git()(git_dir=str(repo.git_dir))
    return _parse(
        users_git.config(
            "-z", *flags, "--get-regexp", pattern, stdout_as_string=False, with_exceptions=False
        )
    )


def _parse(listing: bytes) -> dict[str, str]:
    entries = (entry.partition("\n") for entry in os.fsdecode(listing).split("\0")[:-1])
    return {key: value if has_value else "true" for key, has_value, value in entries}
