"""Gather what tells a run's agents why they work: the issue, the pull request, the thread."""

from collections.abc import Iterator

from bot.github.model import Comment
from bot.github.rendered import rendered_text, visible_characters
from bot.journal.values import Background
from bot.report.run.words import plan_markdown
from bot.report.text import paragraphs
from bot.run.plan import visible_text
from bot.service.pulls.context import CommandContext
from bot.service.pulls.review import without_commands

_MOST_COMMENTS = 30
_LASTING = ("issue", "pull_request")


def background_of(context: CommandContext) -> tuple[Background, ...]:
    """What the request doesn't hold is as the last run had it, since a writer vouched for that."""
    request, last = context.request, context.latest_run
    kept = [part for part in last.request.background if part.kind in _LASTING] if last else []
    if request.author is None:
        return tuple(kept)
    kind = "issue" if request.issue else "pull_request"
    name = f"Issue #{request.issue}" if request.issue else "The pull request"
    title = visible_characters(request.title)  # It is plain text, in which `<b>` hides nothing.
    read = rendered_text if context.is_untrusted else visible_text
    text = paragraphs(title, read(request.description))
    fresh = [Background(kind=kind, name=name, text=text, is_untrusted=context.is_untrusted)]
    if request.issue:
        fresh += list(_comments_on_issue(context, request.issue))[-_MOST_COMMENTS:]
    parts = (*fresh, *(part for part in kept if part.kind != kind))
    return tuple(sorted(parts, key=lambda part: part.kind))  # The issue first.


def rejected_plan(context: CommandContext) -> tuple[Background, ...]:
    """Whoever asks for another plan speaks of the one before it."""
    if not (last := context.latest_run) or not last.awaits_approval:
        return ()
    goal = f"Its goal was: {last.request.goal}" if last.request.goal else ""
    return (
        Background(
            kind="plan",
            name="An earlier plan, which was not approved",
            text=paragraphs(goal, plan_markdown(last)),
            is_untrusted=any(each.chunk.is_untrusted for each in last.chunks.values()),
        ),
    )


def _comments_on_issue(context: CommandContext, number: int) -> Iterator[Background]:
    """Those of writers and of the issue's author, as far as the sender can have seen them."""
    request = context.request
    for comment in context.client.comments(number):
        user = comment.user
        if not user or user.is_bot or comment.id == request.comment_id:
            continue
        is_trusted = context.can_write(user.login)
        if is_trusted:
            text = without_commands(visible_text(comment.body))
        elif user.login == request.author and _stood_at(comment, request.at):
            text = rendered_text(comment.body)
        else:
            continue
        if text:
            name = f"A comment on the issue by {user.login}"
            yield Background(kind="issue", name=name, text=text, is_untrusted=not is_trusted)


def _stood_at(comment: Comment, moment: float | None) -> bool:
    """GitHub counts whole seconds, so an edit in the very same one may have come later."""
    return bool(moment and comment.updated_at and comment.updated_at.timestamp() < moment)
