"""Go by what the base branch requires of the commits that are merged into it."""

from bot.journal.values import TrialReason
from bot.run.context import Run
from bot.run.stops import Halt

_UNSIGNED = "{} takes only signed commits, and this run's are not. Sign them before you merge."


def require_key(run: Run) -> None:
    """Before any money is spent. Whoever resumes after this halt has chosen to go on unsigned."""
    state = run.state
    if not run.rules.needs_key or any(notice.kind == "unsigned" for notice in state.notices):
        return
    if state.request.driver == "fold" and why_no_merge(run) and not run.config.allow_red_start:
        return  # It only tries the merge, and so pushes no commit.
    if not (state.halt and state.halt.reason == "unsigned"):
        raise Halt(
            "unsigned",
            f"GitHub would refuse to merge this run's commits into {state.base}, which takes only "
            "signed ones. The operator can give Gantry a key, with `signing` in operator.yml.",
        )
    run.notice("unsigned", _UNSIGNED.format(state.base), None)


def why_no_merge(run: Run) -> TrialReason | None:
    """Why the branch must get no merge commit at all.

    A team that squashes may fold despite a rule of linear history, so there the config decides.
    """
    if run.rules.is_stacked:
        return "stack"
    if run.config.fold == "never":
        return "never"
    return "linear" if run.rules.is_linear and not run.config.fold else None


def why_only_try(run: Run) -> TrialReason | None:
    """Why the merge with the base is judged and not pushed. To ask for a fold is to need one."""
    is_optional = run.config.fold == "when_needed" and run.state.request.driver != "fold"
    return why_no_merge(run) or ("not_needed" if is_optional else None)
