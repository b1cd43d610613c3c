"""A pull request's audit, and what its check concludes from it."""

from dataclasses import dataclass, replace

from bot.proof.model import Finding
from bot.proof.pull_request.model import ACCEPTABLE, JudgedMerge, PullRequestAudit, key_of_skipped
from bot.report.audit.advice import Commands
from bot.report.audit.mode import BLOCKING, Mode, fails
from bot.report.audit.words import doubts, lock_file_keys, standing_in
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
    withdrawn: frozenset[str] = frozenset()  # Keys of what a run put back, and the gate refused.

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

    @property
    def repairable(self) -> list[JudgedMerge]:
        """Those that a repair has work in, without the changes that are known to fail the gate."""
        found = []
        for one in self.audit.judged:
            proof = one.audit.proof.only(f for f in one.standing if f.key not in self.withdrawn)
            if any(finding.verdict == "dropped" for finding in proof.findings):
                found.append(replace(one, audit=replace(one.audit, proof=proof)))
        return found

    @property
    def has_withdrawn(self) -> bool:
        return any(f.verdict == "dropped" and f.key in self.withdrawn for f in self.audit.failures)

    def blocks(self, finding: Finding) -> bool:
        return finding.verdict in BLOCKING[self.mode]

    def has(self, verdict: str) -> bool:
        return any(finding.verdict == verdict for finding in self.audit.failures)
