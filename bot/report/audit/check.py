"""The `Gantry merge proof` check, and the comment that goes with a failing one."""

from collections.abc import Iterator
from dataclasses import replace

from bot.proof.pull_request.model import key_of_skipped
from bot.report.audit.advice import steps
from bot.report.audit.findings import Findings, who_and_why
from bot.report.audit.mode import Mode
from bot.report.audit.replies import WITHDRAWN
from bot.report.audit.result import GuardResult
from bot.report.audit.sections import (
    LIST_BYTES,
    ROWS,
    config_note,
    headed_list,
    not_checked,
    title,
    unchecked_files,
)
from bot.report.audit.words import examined, standing_in
from bot.report.check_report import Button, CheckReport, Conclusion
from bot.report.finding import removes_untouched
from bot.report.links import link
from bot.report.text import clip, code, fenced, paragraphs

_TEXT_BYTES = 64_000
_ANNOTATIONS = 250  # Five requests. The text and `gantry audit` have the rest.

_REPAIR = Button("Repair", "Put the dropped changes back", "repair")
_ACCEPT = Button("Accept", "Record that all of these are meant", "accept")
_RERUN = Button("Re-run", "Examine the pull request again", "rerun")

RUNNING = CheckReport("Examining the merges", "Gantry runs none of this pull request's code.")


def guard_check(guarded: GuardResult) -> CheckReport:
    findings = Findings(guarded.audit, guarded.names, guarded.links)
    offered = {_REPAIR: guarded.repairable, _ACCEPT: guarded.acceptable, _RERUN: True}
    return CheckReport(
        title=title(guarded.audit),
        summary=paragraphs(*_summary(guarded, findings)),
        text=findings.details(_TEXT_BYTES),
        conclusion=guarded.conclusion,
        annotations=findings.annotations(guarded.blocks, _ANNOTATIONS),
        buttons=tuple(button for button, applies in offered.items() if applies),
    )


def queue_check(guarded: GuardResult, number: int) -> CheckReport:
    """For a merge queue's commit, where lines differ and there is no branch to repair."""
    url = f"{guarded.links.repository_url}/pull/{number}/checks"
    summary = paragraphs(
        f"The verdict on [pull request {number}]({url}), which has the details.",
        _in_the_queue(guarded),
        _scope(guarded),
    )
    return CheckReport(title(guarded.audit), summary, "", guarded.conclusion, (), (_RERUN,))


def _in_the_queue(guarded: GuardResult) -> str:
    """The pull request's own check can't show a clash with one that is ahead in the queue."""
    if not (upcoming := guarded.audit.upcoming) or not upcoming.failures:
        return ""
    findings = Findings(replace(guarded.audit, judged=(upcoming,)), guarded.names, guarded.links)
    lead = "Merged with the base and all that is ahead in the queue, it breaks this:"
    return paragraphs(lead, findings.table(ROWS))


def unchecked(cause: str, mode: Mode) -> CheckReport:
    """The audit itself failed. A neutral check would let the pull request through."""
    summary = paragraphs("Nothing here is proved. The cause:", fenced(clip(cause, 2_000)))
    conclusion: Conclusion = "neutral" if mode == "observe" else "action_required"
    return CheckReport("Not checked", summary, "", conclusion, (), (_RERUN,))


def guard_comment(guarded: GuardResult) -> str:
    findings = Findings(guarded.audit, guarded.names, guarded.links)
    return paragraphs(
        f"{guarded.mark} **Merge proof: {title(guarded.audit)}** at "
        f"{guarded.links.commit(guarded.audit.head)}",
        findings.table(ROWS),
        not_checked(guarded),
        _next_steps(guarded),
        where_diffs_are(guarded, "The"),
    )


def where_diffs_are(guarded: GuardResult, whose: str) -> str:
    if not guarded.audit.failures:
        return ""
    return page_link(guarded) or f"{whose} **Gantry merge proof** check has the diffs."


def page_link(guarded: GuardResult) -> str:
    if not (guarded.links.proof_page and standing_in(guarded.audit)):
        return ""
    return link(
        "See each finding in the base, both sides and the result.", guarded.links.proof_page
    )


def _summary(guarded: GuardResult, findings: Findings) -> Iterator[str]:
    yield findings.table(ROWS)
    yield page_link(guarded)
    yield not_checked(guarded)
    yield _next_steps(guarded)
    if guarded.mode == "observe" and guarded.conclusion != "success":
        yield (
            "This job is set to fail on nothing."
            if guarded.commands
            else "The config sets `proof.mode: observe`, so this check blocks nothing."
        )
    if not guarded.commands and findings.failing > _ANNOTATIONS:
        yield f"Only the first {_ANNOTATIONS} are annotated; `gantry audit --pr` lists them all."
    yield unchecked_files(guarded.audit)
    yield _distrusted(guarded)
    yield findings.cleared(LIST_BYTES)
    yield headed_list(
        "Not checked, and accepted",
        [
            f"- {guarded.links.commit(skipped.commit)} {who_and_why(clearance)}"
            for skipped, clearance in guarded.audit.waived
        ],
    )
    yield config_note(guarded)
    yield _scope(guarded)


def _scope(guarded: GuardResult) -> str:
    audit, links = guarded.audit, guarded.links
    return (
        f"{examined(audit).capitalize()}, up to {links.commit(audit.head)}, against "
        f"{code(guarded.names['main'])} at {links.commit(audit.base)}. "
        "The proof reads the code and runs none of it."
    )


def _next_steps(guarded: GuardResult) -> str:
    if guarded.commands:
        unchecked = list(map(key_of_skipped, guarded.audit.skipped))
        local = steps(guarded.audit.judged, guarded.commands, unchecked)
        items = "\n".join(
            f"- {words} {command and code(command)}".rstrip() for words, command in local
        )
        return items and f"In a clone, on the branch:\n\n{items}"
    return "\n".join(f"- {step}" for step in steps_with_the_app(guarded))


def steps_with_the_app(guarded: GuardResult) -> Iterator[str]:
    if guarded.has("markers"):
        yield "Remove the conflict markers and push."
    if guarded.repairable:
        does = "pushes a commit" if guarded.can_push else "shows a patch"
        yield f"`/gantry repair` {does} that puts the dropped changes back."
    if guarded.has_withdrawn:
        yield WITHDRAWN
    if (upcoming := guarded.audit.upcoming) and upcoming.failures:
        yield (
            "Each side is sound alone, and merging this pull request would break the code. "
            "Merge the base into the branch, mend it there, and push."
        )
    elif guarded.has("broken"):
        yield "Mend the broken code and push. Repair leaves it alone."
    questioned = {
        judged.kind
        for judged in guarded.audit.judged
        if any(finding.verdict == "contested" for finding in judged.failures)
    }
    if questioned - {"commit", "rebase"}:
        yield (
            "Contested is a question: the other side rewrote the same place, and keeping one "
            "side is often right. If the change is still needed, push it."
        )
    if questioned & {"commit", "rebase"}:
        yield (
            "Contested in a commit or a rebase is a question: earlier work is gone, which may be "
            "meant. Repair leaves it alone. If it is still needed, `git cherry-pick` the commit "
            "that made it, and push."
        )
    standing = standing_in(guarded.audit)
    if any(finding.verdict == "generated" for finding in standing):
        yield "Generate the generated files again, and push if they change. This blocks nothing."
    if any(map(removes_untouched, standing)):
        yield (
            "Foreign means that the merge removed what neither side had touched. If that is not "
            "meant, put it back and push. This blocks nothing."
        )
    if guarded.acceptable:
        yield "`/gantry accept KEY REASON` records that one is meant; without a key, all of them."


def _distrusted(guarded: GuardResult) -> str:
    judged: list[str] = []
    foreign: list[str] = []
    for trailer in guarded.audit.distrusted:
        items = judged if trailer.status == "settled" else foreign
        items.append(f"- {code(trailer.key)} {who_and_why(trailer)}")
    return paragraphs(
        headed_list("An agent's word, which counts only if a writer accepts too", judged),
        headed_list(
            "Trailers from a fork or a bot, which count only if a writer accepts too", foreign
        ),
    )
