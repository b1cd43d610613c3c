"""Create or update one of the App's comments. Safe to repeat, also after a lost response."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial

from bot.github.errors import GitHubError, NoAccess, NotFound, Unavailable
from bot.github.limits import COMMENT_LIMIT, fit
from bot.github.model import Comment, LineComment
from bot.github.repository import RepositoryClient
from bot.github.transport import TransientError, with_retries

_log = logging.getLogger(__name__)

_MARKER = re.compile(r"^<!-- gantry:(\S+) -->", re.MULTILINE)


def key_of(comment: Comment) -> str | None:
    """The key in the last marker of a bot's comment.

    An earlier marker may be quoted text, and a person may have added a note after the last.
    """
    return key_in(comment.body) if comment.user and comment.user.is_bot else None


def key_in(body: str) -> str | None:
    return next(reversed(_MARKER.findall(body)), None)


def own_comments(client: RepositoryClient, number: int) -> dict[str, Comment]:
    """The App's comments on a pull request, by their keys."""
    return {key: copies[0] for key, copies in _own_comments_by_key(client, number).items()}


def set_comment(
    client: RepositoryClient, number: int, key: str, body: str, *, create: bool = True
) -> Comment | None:
    """Leave exactly one comment of ours marked `key`, saying `body`.

    With `create` off, a pull request that has no such comment is left without one.
    """
    marked = _marked(body, key)

    def attempt() -> Comment | None:
        copies = _own_comments_by_key(client, number)[key]
        for duplicate in copies[1:]:
            with suppress(NotFound):
                client.attempt("DELETE", f"/issues/comments/{duplicate.id}")
        if copies:
            return _edit(client, copies[0], marked)
        if not create:
            return None
        made = client.attempt("POST", f"/issues/{number}/comments", {"body": marked})
        return Comment.model_validate(made)

    return with_retries(attempt)


def add_comment(client: RepositoryClient, number: int, key: str, body: str) -> None:
    """For one that people may edit: once it is there, it is left as it is."""

    def attempt() -> None:
        if key not in own_comments(client, number):
            client.attempt("POST", f"/issues/{number}/comments", {"body": _marked(body, key)})

    with_retries(attempt)


def reply_in_threads(
    client: RepositoryClient, number: int, replies: Mapping[str, tuple[int, str]]
) -> None:
    """Post each reply that is not there yet. `replies` has a thread and a body for each key."""

    @cache
    def listed() -> list[LineComment]:
        return list(map(LineComment.model_validate, client.items(f"/pulls/{number}/comments")))

    def attempt(key: str, thread: int, body: str) -> None:
        in_thread = [comment for comment in listed() if comment.thread_id == thread]
        if not in_thread or any(_is_ours(client, c) and key_of(c) == key for c in in_thread):
            return  # The thread is deleted, or has the reply.
        path = f"/pulls/{number}/comments/{thread}/replies"
        try:
            client.attempt("POST", path, {"body": _marked(body, key)})
        except TransientError:
            listed.cache_clear()  # It may have taken effect.
            raise

    for key, (thread, body) in replies.items():
        try:
            with_retries(partial(attempt, key, thread, body))
        except (Unavailable, NoAccess):
            raise
        except GitHubError as error:  # One thread that takes no reply must not silence the rest.
            _log.warning("Could not reply in thread %d: %s", thread, error)


def _marked(body: str, key: str) -> str:
    return f"{fit(body, COMMENT_LIMIT)}\n\n<!-- gantry:{key} -->"


def _is_ours(client: RepositoryClient, comment: Comment) -> bool:
    """Anyone can type a marker, but no person's login ends in `[bot]`."""
    return comment.user is not None and comment.user.login == client.identity.login


def _edit(client: RepositoryClient, comment: Comment, body: str) -> Comment:
    if comment.body == body:
        return comment
    try:
        edited = client.attempt("PATCH", f"/issues/comments/{comment.id}", {"body": body})
    except NotFound as error:
        raise TransientError("the comment was deleted just before its edit") from error
    return Comment.model_validate(edited)


def _own_comments_by_key(client: RepositoryClient, number: int) -> defaultdict[str, list[Comment]]:
    """Oldest first."""
    found = defaultdict(list)
    for comment in client.comments(number):
        if _is_ours(client, comment) and (key := key_of(comment)):
            found[key].append(comment)
    return found
