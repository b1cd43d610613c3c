"""Answer the review threads that a run was asked to work on."""

from bot.github.comments import reply_in_threads
from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.report.links import Links
from bot.report.run.replies import thread_reply
from bot.service.pulls.ref import RunContext
from bot.service.pulls.review import ANSWER_KEY, GOAL_KEY, thread_id


def answer_threads(client: RepositoryClient, state: RunState) -> None:
    """Each gets one reply, and only once its commit is pushed. Safe to repeat."""
    context, chunks = RunContext.of(state), list(state.chunks.values())
    links, replies = Links(context.html_url), {}
    for each in chunks:
        is_settled = each.status == "done" and (each.is_pushed or not each.commit)
        if is_settled and (thread := thread_id(each.chunk.link)):
            replies[ANSWER_KEY + each.chunk.key] = thread, thread_reply(state, [each], links)
    if context.thread and chunks and state.status == "done":
        replies[GOAL_KEY + state.id] = context.thread, thread_reply(state, chunks, links)
    reply_in_threads(client, context.number, replies)
