"""Turn a pull request's unresolved review threads into chunks."""

from collections.abc import Sequence
from functools import cache

from bot.github.model import ReviewComment, ReviewThread
from bot.github.repository import RepositoryClient
from bot.journal.values import Chunk
from bot.report.text import clip, one_line
from bot.run.plan import make_chunks, visible_text


def review_chunks(client: RepositoryClient, number: int) -> tuple[Chunk, ...]:
    """One for each thread that a writer opened. No word of anyone else's reaches an agent."""
    can_write = cache(client.can_write)

    def trusted(comment: ReviewComment) -> bool:
        author = comment.author
        return author is not None and not author.is_bot and can_write(author.login)

    asked = [
        (thread, list(filter(trusted, thread.comments)))
        for thread in client.review_threads(number)
        if not thread.resolved and thread.comments and trusted(thread.comments[0])
    ]
    if not asked:
        return ()
    # Keyed without the line, which moves, so that a second `revise` skips what the first one did.
    keyed = make_chunks((said[0].url, _discussion(said)) for _, said in asked)
    worded = make_chunks(_task(thread, said) for thread, said in asked)
    return tuple(
        chunk.model_copy(update={"key": stable.key, "link": said[0].url})
        for chunk, stable, (_, said) in zip(worded, keyed, asked, strict=True)
    )


def _task(thread: ReviewThread, said: Sequence[ReviewComment]) -> tuple[str, str]:
    line = thread.line or thread.original_line
    place = f"{thread.path}:{line}" if line else thread.path
    gist = visible_text(said[0].body).partition("```")[0].strip() or "Apply the suggestion"
    outdated = " That line has changed since." if line and not thread.line else ""
    brief = f"Address this review thread on {place}.{outdated}\n\n{_discussion(said)}"
    return f"{place}: {clip(one_line(gist), 60)}", brief


def _discussion(said: Sequence[ReviewComment]) -> str:
    return "\n\n".join(
        f"{each.author.login} wrote:\n{visible_text(each.body)}" for each in said if each.author
    )
