from collections.abc import Callable, Iterator

from bot.git.history import LogEntry
from bot.proof.merge import open_prover
from bot.proof.model import Rules, Skipped
from bot.proof.pull_request.history import PullRequestHistory
from bot.proof.pull_request.losses import find_losses
from bot.proof.pull_request.model import JudgedMerge
from bot.proof.pull_request.recheck import recheck_at_head


def suspects(history: PullRequestHistory, rules: Rules) -> Iterator[JudgedMerge | Skipped]:
    with open_prover(history.repo, rules) as prover:
        yield from find_losses(history, prover, "all")


def with_hindsight(
    history: PullRequestHistory,
    suspect: JudgedMerge,
    rules: Rules,
    is_landed: Callable[[str], bool],
) -> JudgedMerge:
    with open_prover(history.repo, rules) as prover:
        return recheck_at_head(history, suspect, prover, is_landed)


def ordinary_commits_after(self: PullRequestHistory, commit: str) -> list[LogEntry]:
    reached, found = {commit}, []
    for entry in self.entries.values():
        if not reached.isdisjoint(entry.parents):
            reached.add(entry.commit)
            if len(entry.parents) == 1:
                found.append(entry)
    return found
