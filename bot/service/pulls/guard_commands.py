"""`/gantry repair` and `/gantry accept`. Each returns its reply, and may be repeated."""

import os
import re

from bot.git.history import log_entries
from bot.git.patches import binary_diff
from bot.git.remote import PushRefused
from bot.proof.pull_request.audit import broken_after_repair, write_repair
from bot.proof.repair import REPAIR_SUBJECT
from bot.report.audit import replies
from bot.report.audit.result import GuardResult
from bot.service.pulls.guard import Guard
from bot.service.pulls.landing import LandingGuard
from bot.service.pulls.request import CommandRequest

_BUTTON_REASON = "Pressed Accept on the check."
# A mistyped key must be refused, not read as the start of a reason to accept everything.
_LIKE_A_KEY = re.compile(
    r"[^\w\s]?([0-9a-f]{12}|(?=[a-z]*\d)[0-9a-z]{7,})[^\w\s]*?(?:[,:\s]+|$)", re.IGNORECASE
)
_HEX_WORD = re.compile(r"\b[0-9a-f]{4,}\b")


def repair(guard: Guard, result: GuardResult, request: CommandRequest) -> str:
    if isinstance(guard, LandingGuard):
        is_stale = request.commit not in (None, guard.commit, guard.pull.head.sha)
        return replies.STALE if is_stale else guard.open_repair(result)
    remote, head = guard.remote(write=True), result.audit.head
    author = guard.author()
    commit = write_repair(remote.store, head, result.repairable, guard.rules, author)
    if commit is None and result.has_withdrawn:
        return replies.WITHDRAWN
    if commit is None:
        tip = log_entries(remote.store, [head])[head]
        is_ours = (tip.author, tip.subject) == (author.name, REPAIR_SUBJECT)
        return replies.repaired(result, head) if is_ours else replies.NOTHING_TO_REPAIR
    if request.commit not in (None, head):
        return replies.STALE
    broken = broken_after_repair(remote.store, commit, result.repairable, guard.rules)
    refusal = "unsigned" if result.can_push and guard.needs_key() else None
    if result.can_push and not refusal:
        try:
            remote.push(remote.store, commit, guard.pull.head.ref, head)
            return replies.noting_broken(replies.repaired(result, commit), broken)
        except PushRefused as refused:
            refusal = refused.cause
    if refusal == "moved":
        return replies.MOVED
    patch = os.fsdecode(binary_diff(remote.store, head, commit))
    return replies.noting_broken(replies.patch_instead(result, patch, refusal), broken)


def accept(guard: Guard, result: GuardResult, request: CommandRequest) -> str:
    if earlier := guard.store.acceptances(request.id):
        return replies.accepted(earlier)
    if request.commit not in (None, guard.commit):
        return replies.ACCEPT_AFTER_MERGE if guard.pull.merged_at else replies.STALE
    keys, reason = (
        _keys_and_reason(request.argument) if request.commit is None else ([], _BUTTON_REASON)
    )
    acceptable = set(result.acceptable)
    # A run's report may ask about a merge that is not pushed yet, or that the audit can't see into.
    if (run := guard.latest_run()) and (keys or run.status == "done"):
        known = {clearance.key for clearance in guard.store.acceptances()}
        acceptable.update({hunk.key for hunk in run.unresolved} - known)
    if not acceptable:
        return replies.NOTHING_TO_ACCEPT
    if unknown := [key for key in keys if key not in acceptable]:
        return replies.unknown_keys(unknown)
    words = tuple(_HEX_WORD.findall(reason.lower()))
    if not keys and (meant := sorted(key for key in acceptable if key.startswith(words))):
        return replies.misplaced_key(meant[0])
    if not reason:
        return replies.NEEDS_A_REASON
    guard.store.accept(keys or acceptable, request.by, reason, request.id)
    return replies.accepted(guard.store.acceptances(request.id))


def _keys_and_reason(argument: str) -> tuple[list[str], str]:
    keys, rest = [], argument.strip()
    while found := _LIKE_A_KEY.match(rest):
        keys.append(found[1].lower())
        rest = rest[found.end() :]
    return keys, " ".join(rest.split())
