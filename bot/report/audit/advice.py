"""What to do about findings with nothing but git and `gantry audit`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.proof.pull_request.model import ACCEPTABLE, JudgedMerge
from bot.report.audit.words import lock_file_keys
from bot.report.finding import removes_untouched

# `--only` keeps whatever is staged out of the commit.
ACCEPT_BY_COMMIT = 'git commit --allow-empty --only -m "Gantry-Accept: {key} REASON"'
_MOST_PICKED = 10


@dataclass(frozen=True)
class Commands:
    """Shell commands made of Gantry's own words and of ids, so they need no escaping."""

    repair: str | None  # None once the repair is written.
    accept: str | None  # With `{key}` in it. None where trailers are ignored.
    is_committed: bool = True  # Git starts no cherry-pick amid another operation.


class Step(NamedTuple):
    words: str
    command: str = ""


def steps(
    judged: Sequence[JudgedMerge], commands: Commands, unchecked: Sequence[str] = ()
) -> Iterator[Step]:
    """`unchecked` are the keys of skipped commits that can be accepted."""
    standing = [finding for one in judged for finding in one.standing]
    verdicts = {finding.verdict for finding in standing}
    if "markers" in verdicts:
        yield Step("Remove the conflict markers; they can't be accepted.")
    if "dropped" in verdicts and commands.repair:
        yield Step("To put back what was dropped:", commands.repair)
    if any(one.kind == "upcoming" and one.failures for one in judged):
        yield Step("Merge the base into the branch, and mend the broken code by hand.")
    elif "broken" in verdicts:
        yield Step("Mend the broken code by hand; a repair only puts dropped changes back.")
    if "contested" in verdicts:
        undone = dict.fromkeys(commit for one in judged for commit in _to_pick(one))
        if commands.is_committed and 0 < len(undone) <= _MOST_PICKED:
            ids = " ".join(commit[:12] for commit in undone)
            yield Step("To bring back all of a questioned commit:", f"git cherry-pick {ids}")
        else:
            yield Step("If a contested change is still needed, edit it back in.")
    if "generated" in verdicts:
        yield Step("Generate the generated files again.")
    if removal := next((one for one in judged if any(map(removes_untouched, one.standing))), None):
        command = f"git show {removal.audit.branch[:12]}:PATH"
        yield Step("If a removal is not meant, this has the file as it was:", command)
    keys = {
        groups.get(finding.key, finding.key)
        for one in judged
        for groups in [lock_file_keys(one)]
        for finding in one.standing
        if finding.verdict in ACCEPTABLE
    }.union(unchecked)
    if keys:
        if commands.accept:
            key = keys.pop() if len(keys) == 1 else "KEY"
            yield Step("If it is meant:", commands.accept.format(key=key))
        else:
            yield Step("Trailers are ignored here, as for a fork, so none can accept a finding.")


def _to_pick(judged: JudgedMerge) -> list[str]:
    """The commits behind the questions, oldest first. A merge's would only conflict again."""
    if judged.kind not in ("commit", "rebase"):
        return []
    questions = (finding for finding in judged.standing if finding.verdict == "contested")
    cited = dict.fromkeys(commit for one in questions for commit in reversed(one.commits))
    cited.pop(judged.audit.commit, None)
    position = {one.commit: index for index, one in enumerate(judged.audit.folded)}
    return sorted(cited, key=lambda commit: position.get(commit, -1))
