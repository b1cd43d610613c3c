"""Tell whether a writer's reply agrees with the comment above it. In doubt, it doesn't."""

import re
from collections.abc import Iterable

from bot.github.model import ReviewComment
from bot.run.plan import visible_text

_YES = re.compile(
    r"/gantry (revise|fix)|\+1|👍|:thumbsup:|\b(agreed?|yes|yep|yeah|indeed|sgtm|go ahead"
    r"|makes sense|sounds (good|right)|(good|great|nice|fair|valid) (catch|point|call|idea|find)"
    r"|(you're|you are|that's|that is|this is) (right|correct|true)|(do|fix|apply|address) "
    r"(it|this|that)|please (do|fix|apply|address|change))\b|^(ok(ay)?|sure|right|true|correct)$"
)
_NO = re.compile(
    r"\?|n't\b|^-1|👎|\b(no|not|nope|nah|never|dont|wont|wontfix|disagree|ignore|skip|leave|wrong"
    r"|false|later|maybe|unsure|intentional|intended|follow-?up)\b"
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
    """By its first words. "Agreed, we shouldn't hide it" does, and "Yes, but not now" doesn't."""
    own = (line for line in visible_text(reply).splitlines() if not line.lstrip().startswith(">"))
    text = re.sub(r"@\S+", "", "\n".join(own).lower().replace("’", "'")).strip()
    if any(map(_NO.search, _RESERVATION.findall(text))):
        return False
    for clause in _CLAUSE.findall(text)[:2]:
        if _NO.search(clause):
            return False
        if _YES.search(clause.strip()):
            return True
    return None
