"""Read the trailers that accept, settle or reopen a finding."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bot.git.commits import is_ancestor
from bot.git.history import LogEntry, walk
from bot.git.repo import Repo
from bot.proof.lazy import lazy
from bot.proof.lock_files import group_keys
from bot.proof.model import Finding, MergeAudit
from bot.proof.pull_request.forward_merges import superseded_in
from bot.proof.pull_request.model import ACCEPTABLE, LOSSES, Clearance, Status

# On any line, not only in git's last paragraph: people type it as the whole message of an empty
# commit, and a squash buries it in the middle.
_TRAILER = re.compile(
    r"^Gantry-(Accept|Settled):[ \t]*([0-9a-f]{12})\b:?(.*(?:\n[ \t]+\S.*)*)",
    re.IGNORECASE | re.MULTILINE,
)
_UNRESOLVED = re.compile(r"^Gantry-Unresolved: ([0-9a-f]{12})\b", re.MULTILINE)


def clearances_in(entry: LogEntry) -> Iterator[Clearance]:
    for word, key, reason in _TRAILER.findall(entry.message):
        status: Status = "accepted" if word.lower() == "accept" else "settled"
        yield Clearance(key.lower(), status, " ".join(reason.split()), entry.author, entry.commit)


def clearances_among(repo: Repo, entries: Iterable[LogEntry]) -> list[Clearance]:
    """Those of all these commits, less what a run settled and then left unresolved after all."""
    found: list[Clearance] = []
    reopened = defaultdict(list)
    for entry in entries:
        found += clearances_in(entry)
        for key in _UNRESOLVED.findall(entry.message):
            reopened[key].append(entry.commit)
    return [
        one
        for one in found
        if one.status != "settled"
        or not any(one.commit and is_ancestor(repo, one.commit, c) for c in reopened[one.key])
    ]


def lacked_by(entry: LogEntry) -> list[str]:
    """The keys of the changes that, by a run's own account, this commit lacks."""
    settled = [one.key for one in clearances_in(entry) if one.status == "settled"]
    return [*settled, *_UNRESOLVED.findall(entry.message)]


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

    def __init__(
        self, repo: Repo, tips: Sequence[str], trusts: Callable[[Clearance], bool] = lambda _: True
    ) -> None:
        self._repo = repo
        self._trusts = trusts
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
        return superseded_in(audit) | clearing(acceptable, later)

    @lazy
    def _by_key(self) -> dict[str, list[Clearance]]:
        found = defaultdict(list)
        entries = walk(self._repo, self._tips, mentioning="Gantry-")
        for clearance in filter(self._trusts, clearances_among(self._repo, entries)):
            found[clearance.key].append(clearance)
        return found
