"""The ways in which `advance` ends before a run is done."""

from bot.journal.values import HaltReason


class Halt(Exception):
    """The run needs a person. The message says what happened and what to mend."""

    def __init__(self, reason: HaltReason, message: str, log: str = "") -> None:
        super().__init__(message)
        self.reason, self.message, self.log = reason, message, log


class Question(Exception):
    """An agent can't go on without an answer. No `Halt`, so that no step makes do without one."""


class Cancelled(Exception):
    pass


class Restart(Exception):
    """The run goes on from its journal, as after a cancel that has since been taken back."""


class Waiting(Exception):
    """A candidate is with the repository's CI. The run needs no owner until its checks end."""


class HandedOver(Exception):
    """This process is leaving. The work is saved, and the run waits for its next owner."""


class RunBusy(Exception):
    """A live process on this machine owns the run."""
