"""What people ask of Gantry on a pull request, and what it says back."""

from bot.service.conversation.answering import answer
from bot.service.conversation.host import host_for
from bot.service.conversation.publisher import publish, sweep
from bot.service.conversation.routing import handle

JOBS = {"answer": answer, "publish": publish}

__all__ = ["JOBS", "handle", "host_for", "sweep"]
