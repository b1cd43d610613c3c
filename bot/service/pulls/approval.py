"""Post a plan that awaits approval, and read it back as a writer has left it."""

from markdown_it import MarkdownIt

from bot.github.comments import add_comment, own_comments
from bot.github.model import Comment
from bot.github.repository import RepositoryClient
from bot.journal.state import RunState
from bot.report.links import Links
from bot.report.run.replies import plan_block, plan_comment
from bot.run.plan import Plan, PlanError, read_plan


def post_plan(client: RepositoryClient, number: int, state: RunState, links: Links) -> None:
    add_comment(client, number, _key(state), plan_comment(state, links))


def posted_plan(client: RepositoryClient, number: int, state: RunState) -> Comment | None:
    return own_comments(client, number).get(_key(state))


def edited_plan(comment: Comment | None, state: RunState) -> Plan | None:
    """None if the plan stands as it was posted. Only writers can edit the App's comments."""
    if not comment or not (posted := plan_block(state)):
        return None
    blocks = _code_blocks(comment.body)
    if blocks == _code_blocks(posted):
        return None
    if len(blocks) != 1:
        raise PlanError("Its comment must hold the tasks in one code block.")
    if not (plan := read_plan(blocks[0])).chunks:
        raise PlanError("Its comment has no task left. Start each with “- [ ]”.")
    return plan


def _key(state: RunState) -> str:
    return f"plan-{state.id}"


def _code_blocks(markdown: str) -> list[str]:
    return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]
