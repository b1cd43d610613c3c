"""The parts that the checks of an open and of a merged pull request share."""

from bot.proof.pull_request.model import PullRequestAudit, key_of_skipped
from bot.report.audit.result import GuardResult
from bot.report.audit.words import all_clear, doubts, examined, standing_in, tally
from bot.report.text import clip, code, counted, fenced, fit_items, inline, paragraphs

ROWS = 10  # Of the table in a summary or a comment.
LIST_BYTES = 9_500  # A summary has five lists.
_UNCHECKED_BYTES = 1_500


def title(audit: PullRequestAudit) -> str:
    skipped = f"{counted(len(audit.skipped), 'commit')} not checked" if audit.skipped else ""
    if problems := ", ".join(filter(None, (tally(audit.failures), skipped))):
        return problems
    said = all_clear(audit).capitalize()
    return said if doubts(standing_in(audit)) else f"{said}: {examined(audit)}"


def not_checked(guarded: GuardResult) -> str:
    items = [
        f"- {code(key_of_skipped(skipped))} {inline(clip(skipped.reason, 300))}"
        for skipped in guarded.audit.skipped
    ]
    return headed_list("Not checked", items)


def unchecked_files(audit: PullRequestAudit) -> str:
    items = (f"- {code(clip(f.path, 200))} {inline(clip(f.reason, 200))}" for f in audit.unchecked)
    listing = fit_items(items, len(audit.unchecked), _UNCHECKED_BYTES, "file")
    return listing and f"**Not checked for broken code**\n\n{listing}"


def config_note(guarded: GuardResult) -> str:
    if not guarded.config_error:
        return ""
    lead = "**The config on the base branch can't be used**, so the defaults applied:"
    return paragraphs(lead, fenced(clip(guarded.config_error, 1_000)))


def headed_list(heading: str, items: list[str]) -> str:
    if not items:
        return ""
    return f"**{heading}**\n\n{fit_items(items, len(items), LIST_BYTES, 'item')}"
