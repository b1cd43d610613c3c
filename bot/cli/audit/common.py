"""What `gantry audit` needs for commits, pull requests and staged changes alike."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import click

from bot.cli.common import BadInput
from bot.git.commits import GANTRY, Identity, read_commit, read_file, resolve, resolve_all
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.git.signing import UsersKey
from bot.git.user import signs_commits, user_identity
from bot.proof.model import Finding, Rules
from bot.proof.pull_request.audit import broken_after_repair
from bot.proof.pull_request.model import Clearance, JudgedMerge
from bot.report.audit.advice import ACCEPT_BY_COMMIT, Commands
from bot.report.audit.mode import Mode
from bot.report.text import printable, printable_lines

FailOn = Literal["contested", "dropped", "never", "config"]

_CONFIG_PATH = ".github/gantry.yml"  # Importing bot.config for this would load pydantic.
_MODES: dict[FailOn, Mode] = {"contested": "strict", "dropped": "default", "never": "observe"}


@dataclass(frozen=True)
class AuditOptions:
    as_json: bool
    repair: bool
    trailers: bool
    fail_on: FailOn | None = None
    commits: bool = False
    staged: bool = False
    github: bool = False
    broken: bool = True  # Whether to search for broken code.


@dataclass(frozen=True)
class Policy:
    """What the config and the options together say of the proof."""

    rules: Rules
    mode: Mode
    config_error: str | None = None
    trust_mode: Mode = "default"  # The one that says whether an agent's word counts.

    def trusts(self, trailer: Clearance) -> bool:
        return trailer.counts_under(self.trust_mode)


def named_commit(repo: Repo, revision: str) -> str:
    commit = resolve(repo, revision)
    if commit is None:
        raise BadInput(f"{printable(revision)} names no commit in this repository")
    return commit


def named_commits(repo: Repo, revisions: Sequence[str]) -> list[str]:
    found = zip(resolve_all(repo, revisions), revisions, strict=True)
    return [commit or named_commit(repo, revision) for commit, revision in found]


def rules_at(repo: Repo, revision: str) -> Rules:
    return _configured(repo, revision).rules


def policy_at(repo: Repo, revision: str, options: AuditOptions) -> Policy:
    try:
        configured = _configured(repo, revision)
    except BadInput as error:
        # In a hook or a job, the commit that mends the config must be able to pass.
        if not (options.staged or options.github or options.fail_on == "config"):
            raise
        configured = Policy(Rules(), "default", error.message)
        if not options.github:
            cause = printable_lines(error.message)
            click.echo(f"The config can't be used, so the defaults apply: {cause}", err=True)
    mode = _MODES.get(options.fail_on or "contested", configured.mode)
    # To name that level is to ask for a strict check. A plain audit agrees with the guard.
    trust_mode = "strict" if options.fail_on == "contested" else configured.mode
    return replace(configured, mode=mode, trust_mode=trust_mode)


def _configured(repo: Repo, revision: str) -> Policy:
    content = read_file(repo, revision, _CONFIG_PATH)
    if content is None:
        return Policy(Rules(), "default")
    from bot.config import ConfigError, parse_config

    try:
        section = parse_config(content).proof
    except ConfigError as error:
        raise BadInput(str(error)) from error
    return Policy(Rules(generated=section.generated, ignore=section.ignore), section.mode)


def audit_again(
    arguments: Sequence[str], options: AuditOptions, accept: str = ACCEPT_BY_COMMIT
) -> Commands:
    """How to repair or accept what `gantry audit` finds with `arguments`: flags and ids only."""
    flags = ["--repair"] if options.trailers else ["--repair", "--ignore-trailers"]
    flags += [] if options.broken else ["--text-only"]
    flags += ["--fail-on", "contested"] if options.fail_on == "contested" else []
    repair = " ".join(["gantry audit", *flags, *arguments])
    return Commands(None if options.repair else repair, accept if options.trailers else None)


def repair_author(repo: Repo) -> Identity:
    """Whoever signs their commits signs a repair too, and servers then expect their name on it."""
    if not signs_commits(repo):
        return GANTRY
    return replace(user_identity(repo) or GANTRY, signer=UsersKey(repo))


def with_repair(
    repo: Repo, judged: JudgedMerge, repair: str | None, rules: Rules, options: AuditOptions
) -> JudgedMerge:
    broken = broken_after_repair(repo, repair, [judged], rules) if repair and options.broken else ()
    return replace(judged, audit=replace(judged.audit, repair=repair), broken_after_repair=broken)


def subjects_of(objects: ObjectReader, findings: Iterable[Finding]) -> dict[str, str]:
    cited = {commit for one in findings for commit in (*one.commits, *one.other_commits)}
    return {commit: read_commit(objects, commit).subject for commit in cited}


def show(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)
