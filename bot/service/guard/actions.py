"""Repair and Accept. Each returns its reply, and may be repeated after a crash."""

import os
import re

from bot.git.commits import Identity
from bot.git.lineage import look_up
from bot.git.remote import PushRefused
from bot.git.snapshots import binary_diff
from bot.proof.pull_request.repair import REPAIR_SUBJECT, write_repair
from bot.report import guard_replies as replies
from bot.report.guard import Guarded
from bot.service.guard.inspection import Inspection
from bot.service.guard.request import Request

_BUTTON_REASON = "Pressed Accept on the check."
# A mistyped key must be refused, not read as the start of a reason to accept everything.
_LIKE_A_KEY = re.compile(
    r"[^\w\s]?([0-9a-f]{12}|(?=[a-z]*\d)[0-9a-z]{7,})[^\w\s]*?(?:[,:\s]+|$)", re.IGNORECASE
)
_HEX_WORD = re.compile(r"\b[0-9a-f]{4,}\b")


def repair(inspection: Inspection, guarded: Guarded, request: Request) -> str:
    remote, head = inspection.remote(write=True), guarded.audit.head
    author = Identity(*inspection.client.committer())
    commit = write_repair(remote.store, head, guarded.audit.judged, inspection.rules, author)
    if commit is None:
        tip = look_up(remote.store, [head])[head]
        is_ours = (tip.author, tip.subject) == (author.name, REPAIR_SUBJECT)
        return replies.repaired(guarded, head) if is_ours else replies.NOTHING_TO_REPAIR
    if request.commit not in (None, head):
        return replies.STALE
    refusal = None
    if guarded.can_push:
        try:
            remote.push(remote.store, commit, inspection.pull.head.ref, head)
            return replies.repaired(guarded, commit)
        except PushRefused as refused:
            refusal = refused.cause
    if refusal == "moved":
        return replies.MOVED
    patch = os.fsdecode(binary_diff(remote.store, head, commit))
    return replies.patch_instead(guarded, patch, refusal)


def accept(inspection: Inspection, guarded: Guarded, request: Request) -> str:
    if earlier := inspection.memory.acceptances(request.id):
        return replies.accepted(earlier)
    if request.commit not in (None, guarded.audit.head):
        return replies.STALE
    keys, reason = (
        _keys_and_reason(request.argument) if request.commit is None else ([], _BUTTON_REASON)
    )
    acceptable = set(guarded.acceptable)
    if not acceptable:
        return replies.NOTHING_TO_ACCEPT
    if unknown := [key for key in keys if key not in acceptable]:
        return replies.unknown_keys(unknown)
    words = tuple(_HEX_WORD.findall(reason.lower()))
    if not keys and (meant := sorted(key for key in acceptable if key.startswith(words))):
        return replies.misplaced_key(meant[0])
    if not reason:
        return replies.NEEDS_A_REASON
    inspection.memory.accept(keys or acceptable, request.by, reason, request.id)
    return replies.accepted(inspection.memory.acceptances(request.id))


def _keys_and_reason(argument: str) -> tuple[list[str], str]:
    keys, rest = [], argument.strip()
    while found := _LIKE_A_KEY.match(rest):
        keys.append(found[1].lower())
        rest = rest[found.end() :]
    return keys, " ".join(rest.split())
