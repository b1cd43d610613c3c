"""`gantry audit` before the commit: the resolution at hand, or what is staged.

The index becomes a provisional commit that no ref names, and the proof takes it like any other.
"""

import json
import os
from dataclasses import replace
from pathlib import PurePosixPath

import click

from bot.cli.audit.common import (
    AuditOptions,
    Policy,
    audit_again,
    named_commit,
    policy_at,
    show,
    subjects_of,
    with_repair,
)
from bot.cli.common import BadInput
from bot.git.branches import branch_tips, current_branch, trunk_of
from bot.git.commits import GANTRY, StoredCommit, read_commit, resolve, write_commit
from bot.git.diff import changed_paths, diff_trees
from bot.git.history import LogEntry, is_cut_short
from bot.git.merge import auto_merges
from bot.git.objects import ObjectReader, empty_tree
from bot.git.pending import Operation, git_file, is_amending, write_staged_tree
from bot.git.repo import Repo
from bot.git.temp_repo import objects_only_repo
from bot.git.user import user_identity
from bot.proof.audit import audit_merges
from bot.proof.merge import SHALLOW, prove
from bot.proof.merge_subjects import names_in_subject
from bot.proof.model import Base, MergeAudit, Side, Skipped
from bot.proof.pull_request.audit import write_repair
from bot.proof.pull_request.forward_merges import superseded_in
from bot.proof.pull_request.model import JudgedMerge
from bot.proof.pull_request.needed_lines import clear_needed_in_commit
from bot.proof.pull_request.trailers import clearances_in, clearing
from bot.report.audit.advice import Commands
from bot.report.audit.as_json import pending_json
from bot.report.audit.mode import fails
from bot.report.audit.terminal import Labels, pending_lines
from bot.report.audit.words import names_for

_TRAILER = '--trailer "Gantry-Accept: {key} REASON"'


def report_pending(
    repo: Repo, operation: Operation | None, main: str | None, options: AuditOptions
) -> bool | None:
    """Print the audit. True if it passes, and None if nothing is about to be committed."""
    if repo.work_tree is None:
        raise BadInput("--staged needs a working tree, and this repository is bare")
    main = main and named_commit(repo, main)
    if not (tip := resolve(repo, "HEAD")) or (operation and operation.name == "revert"):
        return None
    staged = write_staged_tree(repo, os.environ)
    with ObjectReader(repo) as objects:
        head = read_commit(objects, tip)
        # Keeping all of HEAD is a resolution too. A squash's message may just be left over.
        if staged.tree == head.tree and (not operation or operation.name == "squash"):
            return None
        if (
            operation
            and operation.name == "squash"
            and _is_abandoned(repo, operation, tip, staged.tree)
        ):
            operation = None
        commit = read_commit(objects, _provisional_commit(repo, head, staged.tree, operation))
        policy = policy_at(repo, tip, options)
        audit = _audit(repo, objects, commit, operation, main, policy, options)
        judged = audit if isinstance(audit, Skipped) else _cleared(audit, commit, options)
        if options.broken and isinstance(judged, JudgedMerge):
            judged = clear_needed_in_commit(repo, judged, policy.rules)
        # Running a hook's audit again by hand would lose its index, and that it amends.
        if options.staged and not options.as_json:
            options = replace(options, repair=True)
        if options.repair and isinstance(judged, JudgedMerge):
            repair = write_repair(repo, commit.commit, [judged], policy.rules)
            judged = with_repair(repo, judged, repair, policy.rules, options)
        name = operation.name if operation else None
        if options.as_json:
            click.echo(json.dumps(pending_json(judged, name, staged.unmerged)))
        elif not options.staged or isinstance(judged, Skipped) or judged.standing:
            labels = _labels(repo, objects, judged, operation)
            commands = _commands(operation, tip not in commit.parents, main, options)
            unstaged = staged.is_temporary or bool(staged.unmerged)
            show(pending_lines(judged, labels, commands, name, unstaged, _in_the_way(repo, judged)))
    if isinstance(judged, Skipped):
        return not fails(policy.mode, (), [judged])
    return not fails(policy.mode, judged.failures)


def _is_abandoned(repo: Repo, squash: Operation, head: str, tree: str) -> bool:
    """Whether none of its files is staged. Git keeps its message until the next commit."""
    with objects_only_repo(repo) as scratch:
        [auto] = auto_merges(scratch, [(head, squash.sources[0])])
        brought = changed_paths(scratch, head, auto.tree) | auto.conflicted
    return brought.isdisjoint(changed_paths(repo, head, tree))


def _in_the_way(repo: Repo, judged: JudgedMerge | Skipped) -> list[str]:
    if isinstance(judged, Skipped) or not judged.audit.repair or not repo.work_tree:
        return []
    changes = diff_trees(repo, judged.audit.commit, judged.audit.repair)
    added = {change.path for change in changes if not change.old}
    folders = {str(folder) for path in added for folder in PurePosixPath(path).parents[:-1]}
    folders -= {change.path for change in changes}
    root = repo.work_tree
    files = (path for path in folders if (root / path).is_symlink() or (root / path).is_file())
    return sorted([*files, *(path for path in added if os.path.lexists(root / path))])


def _provisional_commit(
    repo: Repo, head: StoredCommit, tree: str, operation: Operation | None
) -> str:
    """With the message that git has drafted. The author tells whose earlier commits are whose."""
    parents = [head.commit]
    message = git_file(repo, operation.message_file if operation else "MERGE_MSG")
    if operation and operation.name == "merge":
        parents += operation.sources
    elif not operation and is_amending(head, os.environ):
        parents, message = list(head.parents), head.message
    author = GANTRY if operation else user_identity(repo) or GANTRY
    return write_commit(repo, tree, parents, message, author)


def _audit(
    repo: Repo,
    objects: ObjectReader,
    commit: StoredCommit,
    operation: Operation | None,
    main: str | None,
    policy: Policy,
    options: AuditOptions,
) -> MergeAudit | Skipped:
    if operation and operation.name != "merge":
        return _audit_replay(repo, objects, commit, operation, policy, options.broken)
    if len(commit.parents) == 1:  # People may undo their own work as long as it hasn't landed.
        main = main or trunk_of(repo)
    [audit] = audit_merges(
        repo,
        [commit.commit],
        policy.rules,
        main=main,
        describes="all" if options.as_json else "none",
        ordinary=True,
        broken=options.broken,
    )
    return audit


def _audit_replay(
    repo: Repo,
    objects: ObjectReader,
    commit: StoredCommit,
    operation: Operation,
    policy: Policy,
    broken: bool,
) -> MergeAudit | Skipped:
    """A merge in all but its parents: HEAD is `main`, and what comes in is `branch`."""
    if len(operation.sources) > 1:
        return Skipped(commit.commit, "It squashes several branches; the proof takes one.")
    head, source, base = commit.parents[0], read_commit(objects, operation.sources[0]), None
    if operation.name == "squash":
        if is_cut_short(repo, head, source.commit):
            return Skipped(commit.commit, SHALLOW)
    elif len(source.parents) > 1:
        return Skipped(commit.commit, "It picks a merge, and git keeps no record of `--mainline`.")
    elif not source.parents:
        base = Base(write_commit(repo, empty_tree(repo), [], "Nothing"))
    elif resolve(repo, source.parents[0]):
        base = Base(source.parents[0])
    else:
        return Skipped(commit.commit, SHALLOW)
    proof = prove(repo, source.commit, head, commit.tree, policy.rules, base=base, broken=broken)
    return MergeAudit(commit.commit, source.subject, source.commit, head, proof, base=base)


def _cleared(audit: MergeAudit, commit: StoredCommit, options: AuditOptions) -> JudgedMerge:
    draft = LogEntry(commit.commit, commit.parents, "", commit.subject, commit.message)
    trailers = {one.key: replace(one, by=None) for one in clearances_in(draft) if options.trailers}
    cleared = superseded_in(audit) if options.trailers else {}
    cleared |= clearing(audit.proof.findings, trailers)
    return JudgedMerge(audit, cleared, "merge" if len(commit.parents) > 1 else "commit")


def _labels(
    repo: Repo, objects: ObjectReader, judged: JudgedMerge | Skipped, operation: Operation | None
) -> Labels:
    if isinstance(judged, Skipped):
        return Labels({}, {})
    audit = judged.audit
    names: dict[Side, str] = {"branch": "the first parent", "main": "the second parent"}
    if not operation:
        names = dict(names_for(judged, names))
    else:
        source = operation.sources[0]
        other = f"commit {source[:12]}"
        if operation.name in ("merge", "squash"):
            merged = names_in_subject(audit.subject)[1] if operation.name == "merge" else None
            other = merged or branch_tips(repo).get(source, other)
        here = current_branch(repo) or ("the new base" if operation.name == "rebase" else "HEAD")
        is_main = audit.main == source
        names = {"main": other if is_main else here, "branch": here if is_main else other}
    return Labels(names, subjects_of(objects, audit.proof.findings))


def _commands(
    operation: Operation | None, amends: bool, main: str | None, options: AuditOptions
) -> Commands:
    if operation:
        file = f'"$(git rev-parse --git-path {operation.message_file})"'
        accept = f"git interpret-trailers --in-place {_TRAILER} {file}"
    else:  # There is no message yet, and a hook runs before git asks for one.
        accept = f"git commit {'--amend ' if amends else ''}--no-verify {_TRAILER}"
    arguments = ["--main", main[:12]] if main else []
    return replace(audit_again(arguments, options, accept), is_committed=False)
