"""What a pull request's base requires, and going on after GitHub has restacked a branch."""

from contextlib import suppress

from bot.git.history import commits_by_trailer
from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.run.commit_messages import CHUNK_TRAILER
from bot.run.control import Refused, request_resume
from bot.run.host import BaseRules
from bot.service.context import Service
from bot.service.pulls.clone import GitHubOrigin, halting_without_access
from bot.service.pulls.ref import PullRequestRef, RunContext

_RESTACK_HALTS = ("branch_rewritten", "retargeted", "base_deleted")


def needs_key(service: Service, rules: set[str]) -> bool:
    return "required_signatures" in rules and not service.operator.signing


def rules_for(service: Service, ref: PullRequestRef, state: RunState) -> BaseRules:
    client = ref.client(service)
    with halting_without_access():
        stack = client.pull_request(ref.number).stack
        rules = client.branch_rules(state.base)
        if stack and stack.base != state.base:  # That is where its commits will land.
            rules |= client.branch_rules(stack.base)
    return BaseRules(needs_key(service, rules), "required_linear_history" in rules, bool(stack))


def resume_if_restacked(service: Service, ref: PullRequestRef, state: RunState) -> None:
    """When a lower pull request lands, GitHub rebases and retargets the ones above it."""
    if state.halted_for not in _RESTACK_HALTS:
        return
    client = ref.client(service)
    pull = client.pull_request(ref.number)
    if not (pull.is_open and (pull.stack or RunContext.of(state).is_stacked)):
        return
    if state.halted_for == "branch_rewritten":
        is_restacked = _has_every_chunk(service, client, state, pull.base.ref)
    else:
        is_restacked = pull.base.ref != state.base
    if is_restacked:
        with suppress(Refused):
            request_resume(service.journal, state.id, base=pull.base.ref)


def _has_every_chunk(
    service: Service, client: RepositoryClient, state: RunState, base: str
) -> bool:
    """A restack keeps them. Whoever drops one means that, and it is not built again unasked."""
    remote = GitHubOrigin(client, service.settings.home).remote(write=False)
    tip, main = remote.tip(state.request.branch), remote.tip(base)
    if not (tip and main):
        return False
    pushed = {key for key, chunk in state.chunks.items() if chunk.is_pushed}
    return pushed <= commits_by_trailer(remote.store, CHUNK_TRAILER, tip, main).keys()
