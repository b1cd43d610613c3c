"""Tell whether a delivery is GitHub's, and what it says."""

import hmac
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from bot.github import events
from bot.github.commands import parse_commands
from bot.github.errors import PayloadError
from bot.journal.values import TRY_BRANCHES

_HANDLED: Mapping[str, tuple[type[events.Event], tuple[str, ...]]] = {
    "pull_request": (
        events.PullRequestEvent,
        ("opened", "reopened", "synchronize", "edited", "labeled", "unlabeled", "closed"),
    ),
    "issue_comment": (events.CommentEvent, ("created", "deleted")),
    "issues": (events.IssueEvent, ("labeled", "unlabeled")),
    "pull_request_review": (events.ReviewEvent, ("submitted",)),
    "pull_request_review_comment": (events.LineCommentEvent, ("created",)),
    "check_run": (events.CheckRunEvent, ("rerequested", "requested_action")),
    "check_suite": (events.CheckSuiteEvent, ("rerequested",)),
    "merge_group": (events.MergeGroupEvent, ("checks_requested",)),
    "push": (events.PushEvent, ()),  # It has no actions.
    "installation": (events.InstallationEvent, ("created", "unsuspend")),
    "installation_repositories": (events.InstallationEvent, ("added",)),
}


def signature_matches(secret: str, body: bytes, header: str | None) -> bool:
    """Check `X-Hub-Signature-256` against the raw body."""
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), (header or "").encode(errors="replace"))


def is_handled(name: str, action: object) -> bool:
    """Whether Gantry may have a use for such an event. `action` is None where it has none."""
    return name in _HANDLED and (action is None or action in _HANDLED[name][1])


def parse_event(name: str, payload: Mapping[str, Any]) -> events.Event | None:
    """The event named by `X-GitHub-Event`, or None where Gantry has no use for it."""
    if branch := _try_branch(name, payload):
        return events.TryBranchEvent(branch=branch)
    if name not in _HANDLED:
        return None
    kind, actions = _HANDLED[name]
    if "action" in payload and (payload["action"] not in actions or "installation" not in payload):
        return None
    if not actions and "installation" not in payload:
        return None
    try:
        event = kind.model_validate(payload)
    except ValidationError as error:
        first = error.errors()[0]
        location = ".".join(map(str, first["loc"]))
        raise PayloadError(f"{name} payload: {location}: {first['msg']}") from None
    if isinstance(event, events.CommentEvent) and "pull_request" not in payload["issue"]:
        # Most of an issue's conversation is none of Gantry's business, and is not stored.
        is_command = event.action == "created" and parse_commands(event.comment.body)
        return events.IssueCommentEvent.model_validate(payload) if is_command else None
    return event


def _try_branch(name: str, payload: Mapping[str, Any]) -> str | None:
    """Every CI job of a repository sends these, so the rest are neither stored nor asked for."""
    match name, payload:
        case "check_run", {"action": "completed", "check_run": {"check_suite": dict(suite)}}:
            branches = [suite.get("head_branch")]
        case "status", {"state": "success" | "failure" | "error", "branches": list(listed)}:
            branches = [one.get("name") for one in listed if isinstance(one, dict)]
        case _:
            return None
    return next((b for b in branches if isinstance(b, str) and b.startswith(TRY_BRANCHES)), None)
