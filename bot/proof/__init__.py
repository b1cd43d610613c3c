"""The merge proof: find the changes that a merge lost, and put them back.

docs/python.md describes these names. To read the code, start at `bot.proof.merge`.
"""

from bot.git.repo import GitError, Repo
from bot.proof.audit import audit_merges
from bot.proof.merge import prove, restore
from bot.proof.model import (
    Base,
    CommitSummary,
    Counts,
    Finding,
    Location,
    MergeAudit,
    Proof,
    Restoration,
    Rules,
    Skipped,
)

__all__ = [
    "Base",
    "CommitSummary",
    "Counts",
    "Finding",
    "GitError",
    "Location",
    "MergeAudit",
    "Proof",
    "Repo",
    "Restoration",
    "Rules",
    "Skipped",
    "audit_merges",
    "prove",
    "restore",
]
