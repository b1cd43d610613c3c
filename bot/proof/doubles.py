"""Absent hunks whose repair would put the same lines in a file twice."""

from collections import Counter

from bot.proof.hunks import Hunk
from bot.proof.lazy import lazy
from bot.proof.lines import bare
from bot.proof.model import SIDES, Side
from bot.proof.tracks import Track


class Doubles:
    """Both sides can make one edit, and the diff cut it apart differently for each.

    A piece of one side's may then lie clear of the dispute, while the result has its lines in the
    other side's version of that dispute.
    """

    def __init__(self, track: Track) -> None:
        self._track = track

    def has(self, hunk: Hunk) -> bool:
        texts = set(bare(hunk.new))
        if not self._track.rivals or texts.isdisjoint(self._supplied[hunk.side]):
            return False
        return 2 * sum(text in self._standing for text in texts) >= len(texts)

    @lazy
    def _supplied(self) -> dict[Side, set[bytes]]:
        """A side's lines, new to the file, of which its rivals gave the result enough copies."""
        track, known = self._track, set(bare(self._track.base_lines))
        supplied = {}
        for side in SIDES:
            written = {text for one in track.rivals if one.side != side for text in bare(one.new)}
            lacking = Counter(bare(track.trees.text(track.entry(side)) or ())) - self._standing
            supplied[side] = written - known - set(lacking)
        return supplied

    @lazy
    def _standing(self) -> Counter[bytes]:
        return Counter(bare(self._track.result_lines or ()))
