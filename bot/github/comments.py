"""Create or update one of the App's comments. Safe to repeat, also after a lost response."""

import re
from collections import defaultdict
from contextlib import suppress

from bot.github.errors import NotFound
from bot.github.limits import COMMENT_LIMIT, fit
from bot.github.model import Comment
from bot.github.repository import RepositoryClient
from bot.github.transport import TransientError, with_retries

_MARKER = re.compile(r"^<!-- gantry:(\S+) -->", re.MULTILINE)


def key_of(comment: Comment) -> str | None:
    """The key in the last marker of a bot's comment.

    An earlier marker may be quoted text, and a person may have added a note after the last.
    """
    keys = _MARKER.findall(comment.body) if comment.user and comment.user.is_bot else []
    return keys[-1] if keys else None


def own_comments(client: RepositoryClient, number: int) -> dict[str, Comment]:
    """The App's comments on a pull request, by their keys."""
    return {key: copies[0] for key, copies in _own_comments_by_key(client, number).items()}


def set_comment(
    client: RepositoryClient, number: int, key: str, body: str, *, create: bool = True
) -> Comment | None:
    """Leave exactly one comment of ours marked `key`, saying `body`.

    With `create` off, a pull request that has no such comment is left without one.
    """
    marked = f"{fit(body, COMMENT_LIMIT)}\n\n<!-- gantry:{key} -->"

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


def _edit(client: RepositoryClient, comment: Comment, body: str) -> Comment:
    if comment.body == body:
        return comment
    try:
        edited = client.attempt("PATCH", f"/issues/comments/{comment.id}", {"body": body})
    except NotFound as error:
        raise TransientError("the comment was deleted just before its edit") from error
    return Comment.model_validate(edited)


def _own_comments_by_key(client: RepositoryClient, number: int) -> defaultdict[str, list[Comment]]:
    """Oldest first. Anyone can type a marker, but no person's login ends in `[bot]`."""
    found = defaultdict(list)
    for comment in map(Comment.model_validate, client.items(f"/issues/{number}/comments")):
        ours = comment.user is not None and comment.user.login == client.identity.login
        if ours and (key := key_of(comment)):
            found[key].append(comment)
    return found
