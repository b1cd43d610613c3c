"""What a check run says, wherever it is posted."""

from dataclasses import dataclass
from typing import Literal

Conclusion = Literal["success", "failure", "neutral", "cancelled", "action_required"]
Level = Literal["notice", "warning", "failure"]


@dataclass(frozen=True)
class Annotation:
    """A note on a line. GitHub shows its title and message as plain text."""

    path: str
    line: int
    level: Level
    title: str
    message: str


@dataclass(frozen=True)
class Button:
    label: str  # At most 20 characters.
    description: str  # At most 40.
    identifier: str  # At most 20.


@dataclass(frozen=True)
class CheckReport:
    title: str  # Plain text; the summary and the text are Markdown.
    summary: str
    text: str = ""
    conclusion: Conclusion | None = None  # None while in progress.
    annotations: tuple[Annotation, ...] = ()
    buttons: tuple[Button, ...] = ()

    @property
    def status(self) -> Literal["in_progress", "completed"]:
        return "completed" if self.conclusion else "in_progress"
