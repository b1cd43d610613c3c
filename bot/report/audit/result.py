"""A pull request's audit, and what its check concludes from it."""

from dataclasses import dataclass

from bot.proof.model import Finding
from bot.proof.pull_request.model import (
    ACCEPTABLE,
    PullRequestAudit,
    key_of_skipped,
)
from bot.report.audit.advice import Commands
from bot.report.audit.mode import BLOCKING, Mode, fails
from bot.report.audit.words import (
    doubts,
    lock_file_keys,
    standing_in,
)
from bot.report.check_report import Conclusion
from bot.report.finding import Names
from bot.report.links import Links


@dataclass(frozen=True)
class GuardResult:
    """A pull request's audit, with all that its report needs."""

    audit: PullRequestAudit
    names: Names
    links: Links
    mode: Mode
    can_push: bool  # False for a fork, and for a head that Gantry never writes to.
    config_error: str | None = None
    commands: Commands | None = None  # What to advise where no App answers to comments.

    @property
    def conclusion(self) -> Conclusion:
        failures = self.audit.failures
        if fails(self.mode, failures, self.audit.skipped):
            return "failure"
        is_open = failures or self.audit.skipped or doubts(standing_in(self.audit))
        return "neutral" if is_open else "success"

    @property
    def mark(self) -> str:
        return {"success": "✅", "failure": "❌"}.get(self.conclusion, "⚠️")

    @property
    def acceptable(self) -> list[str]:
        """The keys that a person may accept."""
        losses = [finding.key for finding in self.audit.failures if finding.verdict in ACCEPTABLE]
        lock_files = dict.fromkeys(
            groups[finding.key]
            for judged in self.audit.judged
            for groups in [lock_file_keys(judged)]
            for finding in judged.failures
            if finding.key in groups
        )
        return [*losses, *lock_files, *map(key_of_skipped, self.audit.skipped)]

    def blocks(self, finding: Finding) -> bool:
        return finding.verdict in BLOCKING[self.mode]

    def has(self, verdict: str) -> bool:
        return any(finding.verdict == verdict for finding in self.audit.failures)
