"""Tell whether a writer's reply agrees with the comment above it. In doubt, it doesn't."""

import re
from collections.abc import Iterable

from bot.github.commands import Command, parse_commands
from bot.github.model import ReviewComment
from bot.run.plan import visible_text

_YES = re.compile(
    r"\+1|👍|:thumbsup:|\b(agreed?|yes|yep|yeah|indeed|sgtm|go ahead"
    r"|makes sense|sounds (good|right)|(good|great|nice|fair|valid) (catch|point|call|idea|find)"
    r"|(you're|you are|that's|that is|this is) (right|correct|true)|(do|fix|apply|address) "
    r"(it|this|that)|please (do|fix|apply|address|change))\b|^(ok(ay)?|sure|right|true|correct)$"
)
_NO = re.compile(
    r"\?|n't\b|^-1|👎|\b(no|not|nope|nah|never|dont|wont|wontfix|disagree|ignore|skip|leave|wrong"
    r"|false|later|maybe|unsure|intentional|intended|follow-?up)\b"
)
# These take a yes back, wherever they stand.
_NOT_NOW = re.compile(
    r"\b(later|myself|intentional|on purpose|by design|follow-?up|out of scope|won'?t ?(fix|do)"
    r"|leave (it|this|that)|(another|separate|next) (pr|pull request)|not (now|here|in this))\b"
    r"|, (no|nope|nah)[.!]*$"
)
_CLAUSE = re.compile(r"[^.,;!?\n]+\??")
_RESERVATION = re.compile(r"\b(?:but|though|however)\b([^.!\n]*)")


def last_agreement(replies: Iterable[ReviewComment]) -> ReviewComment | None:
    """The latest reply that agrees, unless a later one objects."""
    agreed = None
    for reply in replies:
        if (stance := agrees(reply.body)) is not None:
            agreed = reply if stance else None
    return agreed


def agrees(reply: str) -> bool | None:
    """Mostly by its first words. "Agreed, don't hide it" does; "Yes, but not now" doesn't."""
    if any(isinstance(one, Command) and one.name == "revise" for one in parse_commands(reply)):
        return True
    own = (line for line in visible_text(reply).splitlines() if not line.lstrip().startswith(">"))
    text = re.sub(r"@\S+", "", "\n".join(own).lower().replace("’", "'")).strip()
    if _NOT_NOW.search(text) or any(map(_NO.search, _RESERVATION.findall(text))):
        return False
    for clause in _CLAUSE.findall(text)[:2]:
        if _NO.search(clause):
            return False
        if _YES.search(clause.strip()):
            return True
    return None
