"""Read the trailers that accept or settle a finding."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bot.git.commits import is_ancestor
from bot.git.history import LogEntry, walk
from bot.git.repo import Repo
from bot.proof.lazy import lazy
from bot.proof.lock_files import group_keys
from bot.proof.model import Finding, MergeAudit
from bot.proof.pull_request.model import ACCEPTABLE, LOSSES, Clearance, Status

# On any line, not only in git's last paragraph: people type it as the whole message of an empty
# commit, and a squash buries it in the middle.
_TRAILER = re.compile(
    r"^Gantry-(Accept|Settled):[ \t]*([0-9a-f]{12})\b:?(.*(?:\n[ \t]+\S.*)*)",
    re.IGNORECASE | re.MULTILINE,
)


def clearances_in(entry: LogEntry) -> Iterator[Clearance]:
    for word, key, reason in _TRAILER.findall(entry.message):
        status: Status = "accepted" if word.lower() == "accept" else "settled"
        yield Clearance(key.lower(), status, " ".join(reason.split()), entry.author, entry.commit)


def clearing(
    findings: Iterable[Finding], clearances: Mapping[str, Clearance]
) -> dict[str, Clearance]:
    """By key, the clearance of each of one merge's findings: its own, or else its lock file's."""
    acceptable = [finding for finding in findings if finding.verdict in ACCEPTABLE]
    groups = group_keys(one for one in acceptable if one.verdict in LOSSES)
    return {
        one.key: replace(found, key=one.key)
        for one in acceptable
        if (found := clearances.get(one.key) or clearances.get(groups.get(one.key, "")))
    }


class Trailers:
    """The trailers of a whole history, read once and only if some merge lost something."""

    def __init__(self, repo: Repo, tips: Sequence[str]) -> None:
        self._repo = repo
        self._tips = tips

    def clearing(self, audit: MergeAudit) -> dict[str, Clearance]:
        """By key, what the merge's own message or a later commit says of its findings."""
        acceptable = [one for one in audit.proof.findings if one.verdict in ACCEPTABLE]
        groups = group_keys(one for one in acceptable if one.verdict in LOSSES)
        later = {
            key: clearance
            for key in {*(one.key for one in acceptable), *groups.values()}
            for clearance in self._by_key.get(key, ())
            if clearance.commit and is_ancestor(self._repo, audit.commit, clearance.commit)
        }
        return clearing(acceptable, later)

    @lazy
    def _by_key(self) -> dict[str, list[Clearance]]:
        found = defaultdict(list)
        for entry in walk(self._repo, self._tips, mentioning="Gantry-"):
            for clearance in clearances_in(entry):
                found[clearance.key].append(clearance)
        return found
