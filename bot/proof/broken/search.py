"""Find the defects that a merge's result has and neither parent has."""

from bot.proof.merge import MergeAnalysis
from bot.proof.model import Proof


def find_broken(analysis: MergeAnalysis) -> Proof:
    """A proof that holds only the `broken` findings and the files that could not be checked."""
    return Proof()
