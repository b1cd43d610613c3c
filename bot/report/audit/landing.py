"""What Gantry says of a merged pull request: in its check, its comment and its repair."""

from collections.abc import Iterator
from dataclasses import replace

from bot.report.audit.check import guard_check, page_link, where_diffs_are
from bot.report.audit.findings import Findings
from bot.report.audit.result import GuardResult
from bot.report.audit.sections import (
    LIST_BYTES,
    ROWS,
    config_note,
    not_checked,
    title,
    unchecked_files,
)
from bot.report.audit.words import doubts, standing_in
from bot.report.check_report import CheckReport
from bot.report.text import clip, code, paragraphs


def landing_check(guarded: GuardResult) -> CheckReport:
    """As an open pull request's check, with the advice that holds once it is merged."""
    findings = Findings(guarded.audit, guarded.names, guarded.links)
    summary = paragraphs(
        findings.table(ROWS),
        page_link(guarded),
        not_checked(guarded),
        _next_steps(guarded),
        unchecked_files(guarded.audit),
        findings.cleared(LIST_BYTES),
        *_config_notes(guarded),
        _scope(guarded),
    )
    return replace(guard_check(guarded), summary=summary)


def landing_comment(guarded: GuardResult) -> str:
    commit = guarded.links.commit(guarded.audit.head)
    return paragraphs(
        f"{guarded.mark} **What landed: {title(guarded.audit)}** on {_base(guarded)} at {commit}",
        Findings(guarded.audit, guarded.names, guarded.links).table(ROWS),
        not_checked(guarded),
        _next_steps(guarded),
        where_diffs_are(guarded, "That commit's"),
    )


def repair_description(guarded: GuardResult, number: int) -> str:
    return paragraphs(
        f"When #{number} landed as {guarded.links.commit(guarded.audit.head)}, "
        f"{_base(guarded)} was left without these changes.",
        Findings(guarded.audit, guarded.names, guarded.links).table(ROWS),
        "This puts back those that are `dropped`, mechanically. No gate ran on it.",
    )


def _next_steps(guarded: GuardResult) -> str:
    return "\n".join(f"- {step}" for step in steps_after_landing(guarded))


def steps_after_landing(guarded: GuardResult) -> Iterator[str]:
    if guarded.has("markers"):
        yield "Remove the conflict markers in a new pull request."
    if guarded.has("dropped"):
        yield (
            "`/gantry repair`, as a comment on the merged pull request, opens a new one that "
            "puts the dropped changes back."
        )
    if guarded.has("broken"):
        yield "Mend the broken code in a new pull request. Repair leaves it alone."
    if guarded.has("contested"):
        yield (
            "Contested is a question: the same place was rewritten, which is often right. "
            "If the change is still needed, make it in a new pull request."
        )
    if doubted := doubts(standing_in(guarded.audit)):
        yield f"Take a look: {doubted}. If that needs a change, make it in a new pull request."
    if guarded.acceptable:
        yield (
            "`/gantry accept KEY REASON`, on the merged pull request, records that one is meant; "
            "without a key, all of them."
        )


def _config_notes(guarded: GuardResult) -> Iterator[str]:
    if guarded.mode == "observe" and guarded.conclusion != "success":
        yield "The config sets `proof.mode: observe`, so this check doesn't fail."
    yield config_note(guarded)


def _scope(guarded: GuardResult) -> str:
    commit = guarded.links.commit
    return (
        f"{code(clip(guarded.names['branch'], 100))} was merged, and took {_base(guarded)} from "
        f"{commit(guarded.audit.base)} to {commit(guarded.audit.head)}. That is compared with what "
        "it should have brought. The proof reads the code and runs none of it."
    )


def _base(guarded: GuardResult) -> str:
    return code(clip(guarded.names["main"], 100))
