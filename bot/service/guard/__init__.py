"""The `Gantry merge proof` check. It reads a pull request's commits and runs none of its code."""

from bot.service.guard.jobs import JOBS
from bot.service.guard.routing import command, handle

__all__ = ["JOBS", "command", "handle"]
