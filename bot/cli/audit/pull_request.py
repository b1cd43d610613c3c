"""`gantry audit --pr`."""

import json
import re
from collections.abc import Sequence

import click

from bot.cli.audit.common import AuditOptions, named_commit, rules_at, show, subjects_of
from bot.git.branches import branch_tips
from bot.git.history import walk
from bot.git.objects import ObjectReader
from bot.git.repo import Repo
from bot.proof.model import Side
from bot.proof.pull_request.audit import audit_pull_request, write_repair
from bot.proof.pull_request.model import Push
from bot.report.audit.as_json import pull_request_json
from bot.report.audit.terminal import Labels, pull_request_lines


def report_pull_request(
    repo: Repo,
    base_name: str,
    head_name: str,
    previous: str | None,
    landed: Sequence[str],
    options: AuditOptions,
) -> bool:
    """Print the audit. True if all was checked and nothing stands."""
    base, head = named_commit(repo, base_name), named_commit(repo, head_name)
    rules = rules_at(repo, base)
    parents = [named_commit(repo, revision) for revision in landed]
    landed_commits = {entry.commit for entry in walk(repo, [*parents, f"^{base}"])}
    audit = audit_pull_request(
        repo,
        base,
        head,
        rules,
        pushes=[Push(_old_head(repo, previous), head)] if previous else [],
        is_landed=landed_commits.__contains__,
        trusts=lambda _trailer: options.trailers,
    )
    repair = write_repair(repo, head, audit.judged, rules) if options.repair else None
    if options.as_json:
        click.echo(json.dumps(pull_request_json(audit, repair)))
    else:
        findings = (finding for one in audit.judged for finding in one.standing)
        tips = branch_tips(repo)
        names: dict[Side, str] = {
            "main": _branch_name(base_name, tips.get(base, "the base")),
            "branch": _branch_name(head_name, tips.get(head, "the branch")),
        }
        with ObjectReader(repo) as objects:
            show(pull_request_lines(audit, Labels(names, subjects_of(objects, findings)), repair))
    return not audit.failures and not audit.skipped


def _old_head(repo: Repo, revision: str) -> str:
    """A full id may be gone from the clone, which the audit reports. Anything else is a typo."""
    is_full_id = re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision)
    return revision if is_full_id else named_commit(repo, revision)


def _branch_name(typed: str, otherwise: str) -> str:
    return otherwise if re.search(r"HEAD|[~^@]|^[0-9a-f]{7,}$", typed) else typed
