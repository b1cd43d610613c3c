"""Fold main in and push, and again if main comes to conflict meanwhile."""

from bot.git.survey import would_conflict
from bot.run.branch import contains
from bot.run.context import Run
from bot.run.finish.fold import fold
from bot.run.gate import has_passed
from bot.run.publish import publish

_MOST_FOLDS = 3


def finish(run: Run) -> None:
    while True:
        main = run.fetch_main()
        folds = [r for r in run.state.reconciliations if r.source == "main"]
        # A retargeted or rewritten base makes earlier folds beside the point.
        is_folded = bool(folds) and contains(run, main, folds[-1].theirs)
        if is_folded and has_passed(run, run.head_tree):
            if not would_conflict(run.worktree.repo, run.head, main):
                return
            if len(folds) >= _MOST_FOLDS:
                message = f"{run.state.base} kept moving, and conflicts with the branch again."
                run.notice("main_moved", message, None)
                return
        fold(run, "main", main)
        publish(run)
