"""Put back every drop that still stands, in one commit."""

from collections.abc import Iterable

from bot.git.commits import GANTRY, Identity, write_commit
from bot.git.repo import Repo
from bot.proof.merge import restore
from bot.proof.model import Rules
from bot.proof.pull_request.model import Judged

REPAIR_SUBJECT = "Restore dropped changes"


def write_repair(
    repo: Repo, parent: str, judged: Iterable[Judged], rules: Rules, author: Identity = GANTRY
) -> str | None:
    """A commit on top of `parent`, or None with nothing to put back. No ref moves."""
    tree, sources = parent, []
    for one in judged:
        keys = {finding.key for finding in one.standing if finding.verdict == "dropped"}
        if not keys:
            continue
        restoration = restore(repo, one.audit.branch, one.audit.main, tree, rules, only=keys)
        if restoration.restored:
            tree = restoration.tree
            sources.append(f"- {len(restoration.restored)} from {one.kind} {one.audit.commit}\n")
    if not sources:
        return None
    # Ids only: a path or a subject could close an issue, mention someone or skip CI.
    message = f"{REPAIR_SUBJECT}\n\n{''.join(sources)}\nNo gate ran on this commit.\n"
    return write_commit(repo, tree, [parent], message, author)
