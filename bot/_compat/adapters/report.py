from collections.abc import Callable
from dataclasses import dataclass

from bot.journal.state import RunState
from bot.journal.values import FoldFinding, Reconciliation
from bot.proof.model import SIDES, Finding
from bot.report.finding import FindingView, Names
from bot.report.run.words import Name, side_name

_ANY_NAMES: Names = {side: side for side in SIDES}


@dataclass(frozen=True)
class Change:
    hunk: FoldFinding
    fold: Reconciliation

    @property
    def is_judgement(self) -> bool:
        return FindingView.of(self.hunk, _ANY_NAMES).is_judgement


def changes(state: RunState) -> list[Change]:
    found = (Change(hunk, fold) for fold in state.reconciliations for hunk in fold.hunks)
    return sorted(found, key=lambda change: FindingView.of(change.hunk, _ANY_NAMES).severity)


def other_name(state: RunState, change: Change, name: Name) -> str:
    return side_name(state, change.fold, "branch" if change.hunk.side == "main" else "main", name)


def question(state: RunState, change: Change, name: Name) -> str:
    names = {side: side_name(state, change.fold, side, name) for side in SIDES}
    return FindingView.of(change.hunk.model_copy(update={"outcome": "unresolved"}), names).headline


def answers(change: Change) -> str:
    return FindingView.of(change.hunk, _ANY_NAMES).answers


def severity(finding: Finding) -> int:
    return FindingView.of(finding, _ANY_NAMES).severity


def headline(finding: Finding, names: Names) -> str:
    return FindingView.of(finding, {**_ANY_NAMES, **names}).headline


def explanation(finding: Finding, names: Names, escape: Callable[[str], str]) -> str:
    return FindingView.of(finding, {**_ANY_NAMES, **names}).explanation(escape)
