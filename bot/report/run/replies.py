"""What a run says outside its report: the plan that awaits approval, and answers to reviewers."""

from collections.abc import Sequence

from bot.journal.state import ChunkState, RunState
from bot.report.links import Links, link
from bot.report.run.words import plan_markdown
from bot.report.text import clip, fenced, inline, paragraphs

_LONGEST_PLAN = 60_000  # Bytes, of a comment's 65,535.
_MOST_CHUNKS = 5
_MOST_CONCERNS = 10


def plan_block(state: RunState) -> str:
    """Empty for a plan that no comment can hold."""
    block = fenced(plan_markdown(state), "markdown")
    return block if len(block.encode()) <= _LONGEST_PLAN else ""


def plan_comment(state: RunState, links: Links) -> str:
    if block := plan_block(state):
        how = "To change it, edit the list in this comment. Then comment `/gantry approve`."
        return paragraphs(f"**The plan.** {how}", block)
    return (
        f"**The plan** is too long for a comment. The {link('page of the run', links.run_page)} "
        "has all of it. `/gantry approve` builds it, or else the task list that you write below "
        "that command."
    )


def thread_reply(state: RunState, chunks: Sequence[ChunkState], links: Links) -> str:
    """What became of the chunks that one thread asked for."""
    keys = {each.chunk.key for each in chunks}
    said = [n for n in state.notices if n.chunk in keys and n.kind in ("concern", "disagreement")]
    declined = {each.note for each in chunks if each.is_declined}
    concerns = [notice.message for notice in said if notice.message not in declined]
    more = len(chunks) > _MOST_CHUNKS or len(concerns) > _MOST_CONCERNS
    return paragraphs(
        *(_outcome(each, links) for each in chunks[:_MOST_CHUNKS]),
        *(f"**Concern:** {inline(clip(one, 1000))}" for one in concerns[:_MOST_CONCERNS]),
        "The report has the rest." if more else "",
    )


def _outcome(chunk: ChunkState, links: Links) -> str:
    if chunk.commit:
        return paragraphs(f"Changed in {links.commit(chunk.commit)}.", _quoted(chunk.summary))
    if chunk.status == "skipped":
        return f"No change. {inline(chunk.note or 'Skipped')}."
    lead = "The agent answers" if chunk.is_declined else "The agent found it done already"
    return paragraphs(f"No change. {lead}:", _quoted(chunk.note))


def _quoted(text: str) -> str:
    lines = filter(str.strip, clip(text, 4000).splitlines())
    return f"> {'<br>'.join(map(inline, lines))}" if text else ""
