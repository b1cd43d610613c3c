"""`gantry audit --pr`."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from bot.cli.audit.common import (
    AuditOptions,
    audit_again,
    named_commit,
    policy_at,
    repair_author,
    show,
    subjects_of,
)
from bot.git.branches import branch_tips
from bot.git.history import walk
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.proof.model import Side
from bot.proof.pull_request.audit import audit_pull_request, broken_after_repair, write_repair
from bot.proof.pull_request.model import Push
from bot.report.audit.actions import annotation_commands, as_plain_log, job_summary
from bot.report.audit.as_json import pull_request_json
from bot.report.audit.check import guard_check
from bot.report.audit.mode import fails
from bot.report.audit.result import GuardResult
from bot.report.audit.terminal import Labels, pull_request_lines
from bot.report.links import Links


def report_pull_request(
    repo: Repo,
    base_name: str,
    head_name: str,
    previous: str | None,
    landed: Sequence[str],
    options: AuditOptions,
) -> bool:
    """Print the audit. True if it passes."""
    base, head = named_commit(repo, base_name), named_commit(repo, head_name)
    policy = policy_at(repo, base, options)
    rules = policy.rules
    old_head = previous and _old_head(repo, previous)
    parents = [named_commit(repo, revision) for revision in landed]
    landed_commits = {entry.commit for entry in walk(repo, [*parents, f"^{base}"])}
    audit = audit_pull_request(
        repo,
        base,
        head,
        rules,
        pushes=[Push(old_head, head)] if old_head else [],
        is_landed=landed_commits.__contains__,
        trusts=lambda trailer: options.trailers and policy.trusts(trailer),
        describes="all" if options.as_json else "none",
        broken=options.broken,
    )
    repair = None
    if options.repair:
        repair = write_repair(repo, head, audit.judged, rules, repair_author(repo))
    left = (
        broken_after_repair(repo, repair, audit.judged, rules) if repair and options.broken else ()
    )
    if options.as_json:
        click.echo(json.dumps(pull_request_json(audit, repair, left)))
    else:
        findings = (finding for one in audit.judged for finding in one.standing)
        tips = branch_tips(repo)
        names: dict[Side, str] = {
            "main": _branch_name(base_name, tips.get(base, "the base")),
            "branch": _branch_name(head_name, tips.get(head, "the branch")),
        }
        arguments = ["--pr", base[:12], head[:12], *(["--previous", old_head] if old_head else [])]
        arguments += [word for parent in parents for word in ("--landed", parent[:12])]
        commands = audit_again(arguments, options)
        with ObjectReader(repo) as objects:
            labels = Labels(names, subjects_of(objects, findings))
        lines = pull_request_lines(audit, labels, repair, commands, left)
        if options.github:
            error = policy.config_error
            _tell_actions(
                GuardResult(audit, names, _links(), policy.mode, False, error, commands), lines
            )
        else:
            show(lines)
    return not fails(policy.mode, audit.failures, audit.skipped)


def _tell_actions(result: GuardResult, log: Iterable[str]) -> None:
    check = guard_check(result)
    show([*as_plain_log(log), *annotation_commands(check)])
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(job_summary(check))


def _links() -> Links:
    server, name = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_REPOSITORY")
    return Links(f"{server}/{name}" if server and name else None)


def _old_head(repo: Repo, revision: str) -> str:
    """A full id may be gone from the clone, which the audit reports. Anything else is a typo."""
    is_full_id = re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision)
    return revision if is_full_id else named_commit(repo, revision)


def _branch_name(typed: str, otherwise: str) -> str:
    return otherwise if re.search(r"HEAD|[~^@]|^[0-9a-f]{7,}$", typed) else typed
