"""What an App or an installation lacks of `app.yaml`, and what that costs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from bot.github.manifest import app_manifest

_LEVELS = {"read": 1, "write": 2, "admin": 3}

ISSUES_WRITE = "issues: write"
# What the first release didn't ask for. Gantry works without each, at this cost.
_OPTIONAL = {
    ISSUES_WRITE: "Gantry can't answer on an issue",
    "actions: read": "a fix agent gets a failed job's summary, and not its log",
    "statuses: read": "`checks` can't name a commit status",
    "the status event": "a run learns of a commit status only at the next sweep",
    "the issues event": "the label on an issue starts nothing",
    "the pull_request_review event": "a review starts nothing",
    "the pull_request_review_comment event": "commands in review comments go unheard",
    "the push event": "only a merged pull request shows that a base moved",
}


@dataclass(frozen=True)
class Lack:
    name: str
    cost: str = ""  # Empty where Gantry can't work without it.

    def __str__(self) -> str:
        return f"{self.name}, so {self.cost}" if self.cost else self.name


def lacking(permissions: Mapping[str, str], events: Collection[str] | None) -> list[Lack]:
    """With `events` None, only permissions are compared."""
    manifest = app_manifest()
    names = [
        f"{name}: {level}"
        for name, level in manifest["default_permissions"].items()
        if _LEVELS.get(permissions.get(name, ""), 0) < _LEVELS[level]
    ]
    if "issues" not in permissions:
        names.append("issues: read")
    if events is not None:
        names += [f"the {name} event" for name in manifest["default_events"] if name not in events]
    return [Lack(name, _OPTIONAL.get(name, "")) for name in names]
