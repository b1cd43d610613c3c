"""What `gantry audit` needs for merges and for pull requests alike."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import click

from bot.cli.common import BadInput
from bot.git.commits import read_commit, read_file, resolve, resolve_all
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.proof.model import Finding, Rules
from bot.report.text import printable

_CONFIG_PATH = ".github/gantry.yml"  # Importing bot.config for this would load pydantic.


@dataclass(frozen=True)
class AuditOptions:
    as_json: bool
    repair: bool
    trailers: bool


def named_commit(repo: Repo, revision: str) -> str:
    commit = resolve(repo, revision)
    if commit is None:
        raise BadInput(f"{printable(revision)} names no commit in this repository")
    return commit


def named_commits(repo: Repo, revisions: Sequence[str]) -> list[str]:
    found = zip(resolve_all(repo, revisions), revisions, strict=True)
    return [commit or named_commit(repo, revision) for commit, revision in found]


def rules_at(repo: Repo, revision: str) -> Rules:
    content = read_file(repo, revision, _CONFIG_PATH)
    if content is None:
        return Rules()
    from bot.config import ConfigError, parse_config

    try:
        section = parse_config(content).proof
    except ConfigError as error:
        raise BadInput(str(error)) from error
    return Rules(generated=section.generated, ignore=section.ignore)


def subjects_of(objects: ObjectReader, findings: Iterable[Finding]) -> dict[str, str]:
    cited = {commit for one in findings for commit in (*one.commits, *one.other_commits)}
    return {commit: read_commit(objects, commit).subject for commit in cited}


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)
