from dataclasses import replace
from urllib.parse import unquote

import pytest

from bot.proof.model import Finding, Location, MergeAudit, Proof, Skipped
from bot.proof.pull_request.model import Clearance, JudgedMerge, PullRequestAudit
from bot.report.audit import replies
from bot.report.audit.actions import annotation_commands
from bot.report.audit.check import guard_check, guard_comment, unchecked
from bot.report.audit.result import GuardResult
from bot.report.links import Links
from bot.report.text import printable
from tests.support.markdown import HOSTILE, Page, assert_inert, assert_plain

BASE, HEAD, MERGE = "b" * 40, "c" * 40, "d" * 40
UNCHECKED = Skipped("e" * 40, "It has three parents.")


def finding(verdict, number=1, **fields):
    side = None if verdict in ("markers", "foreign") else "main"
    made = Finding(f"{number:012x}", side, verdict, "app.py", number, "@@\n-old\n+new\n")
    return replace(made, **fields)


def guarded(*findings, mode="default", cleared=(), **fields):
    merge = MergeAudit(MERGE, "Merge", "f" * 40, BASE, Proof(findings=findings))
    judged = JudgedMerge(merge, {clearance.key: clearance for clearance in cleared})
    audit = PullRequestAudit(BASE, HEAD, 3, (judged,), **fields)
    names = {"main": "main", "branch": "topic"}
    return GuardResult(audit, names, Links("https://example.com/acme/widgets"), mode, can_push=True)


@pytest.mark.parametrize(
    ("verdict", "conclusions"),
    [
        ("foreign", ["success", "success", "success"]),
        ("generated", ["neutral", "neutral", "neutral"]),
        ("contested", ["neutral", "neutral", "failure"]),
        ("dropped", ["neutral", "failure", "failure"]),
        ("markers", ["neutral", "failure", "failure"]),
    ],
)
def test_the_mode_decides_what_blocks(verdict, conclusions):
    modes = ("observe", "default", "strict")
    checks = [guard_check(guarded(finding(verdict), mode=mode)) for mode in modes]
    assert [check.conclusion for check in checks] == conclusions
    assert all("app.py:1" in check.text for check in checks)


@pytest.mark.parametrize("patch", ["@@\n-one\n-two\n+new\n", "deleted file mode 100644\n"])
def test_a_removal_by_neither_side_is_neutral_in_every_mode(patch):
    for mode in ("observe", "default", "strict"):
        check = guard_check(guarded(finding("foreign", patch=patch), mode=mode))
        assert check.conclusion == "neutral"
        assert check.title == "Take a look: 1 removal that neither side made"
        assert "app.py:1" in check.summary


@pytest.mark.parametrize(
    ("kinds", "ordinary", "title"),
    [
        ([], 0, "Nothing examined: no merge in 3 commits"),
        ([], 3, "Nothing lost: 3 ordinary commits examined"),
        (["landing"], 0, "Nothing lost: 1 landing examined in 3 commits"),
        (
            ["merge", "commit", "rebase"],
            2,
            "Nothing lost: 1 merge, 2 ordinary commits and 1 force-push examined",
        ),
    ],
)
def test_the_title_claims_only_what_was_examined(kinds, ordinary, title):
    result = guarded()
    judged = tuple(replace(result.audit.judged[0], kind=kind) for kind in kinds)
    audit = replace(result.audit, judged=judged, ordinary=ordinary)
    assert guard_check(replace(result, audit=audit)).title == title


def test_a_lock_file_is_one_row_section_and_annotation_with_a_key_that_can_be_accepted():
    many = [finding("dropped", number, path="web/yarn.lock") for number in range(1, 400)]
    result = guarded(*many, finding("contested", 500, path="web/yarn.lock"))
    check = guard_check(result)
    [note] = check.annotations
    assert (check.summary.count("yarn.lock:"), check.text.count("yarn.lock:")) == (1, 1)
    assert check.title == "399 changes dropped, 1 change contested"
    assert check.title in note.title
    [key] = set(result.acceptable) - {one.key for one in result.audit.failures}
    assert all(key in text for text in (check.summary, check.text, note.message))


@pytest.mark.parametrize("text", [*HOSTILE, "::error::x\n##[error]y 100%0A, a:b"])
def test_nothing_of_a_finding_becomes_a_workflow_command(text):
    lost = finding("dropped", **dict.fromkeys(("path", "patch", "reason"), text))
    check = guard_check(replace(guarded(lost), names={"main": text, "branch": text}))
    [command] = annotation_commands(check)
    properties, _, message = command.removeprefix("::error ").partition("::")
    values = dict(part.split("=", 1) for part in properties.split(","))
    assert command.splitlines() == [command]
    assert list(values) == ["file", "line", "title"]
    assert unquote(values["file"]) == printable(text)
    assert unquote(message) == check.annotations[0].message


def test_what_was_not_checked_is_named_and_never_green():
    check = guard_check(guarded(skipped=(UNCHECKED,)))
    assert (check.conclusion, check.title) == ("neutral", "1 commit not checked")
    assert UNCHECKED.reason in check.summary
    assert guarded(skipped=(UNCHECKED,), mode="strict").conclusion == "failure"
    assert unchecked("The disk is full.", "default").conclusion == "action_required"


@pytest.mark.parametrize(
    ("verdict", "labels"),
    [
        ("dropped", ["Repair", "Accept", "Re-run"]),
        ("contested", ["Accept", "Re-run"]),
        ("markers", ["Re-run"]),
    ],
)
def test_only_buttons_that_can_help_are_offered(verdict, labels):
    assert [button.label for button in guard_check(guarded(finding(verdict))).buttons] == labels


def test_a_change_to_moved_code_is_marked_where_the_code_is_now():
    check = guard_check(guarded(finding("dropped", moved_to=Location("new.py", 7))))
    assert [(note.path, note.line) for note in check.annotations] == [("new.py", 7)]
    assert "new.py#L7" in check.summary


def test_a_settled_hunk_shows_its_reason_under_a_green_check():
    lost = finding("contested")
    settled = Clearance(lost.key, "settled", "The new parser covers it", "gantry[bot]")
    check = guard_check(guarded(lost, cleared=[settled]))
    assert (check.conclusion, check.annotations) == ("success", ())
    assert "app.py:1 settled by gantry[bot]: The new parser covers it" in Page(check.summary).text


def test_thousands_of_large_findings_fit_and_the_worst_come_first():
    large = {"path": "é/" * 400, "patch": ("+" + "語" * 500 + "\n") * 100, "commits": (BASE,) * 50}
    many = [finding("contested", number, other_patch="+x\n", **large) for number in range(1, 4000)]
    cleared = [Clearance(one.key, "accepted", "語" * 900, "writer") for one in many[1999:]]
    report = guarded(
        *many,
        finding("dropped", 5000),
        cleared=cleared,
        skipped=(UNCHECKED,) * 900,
        waived=((UNCHECKED, cleared[0]),) * 900,
        distrusted=tuple(cleared),
    )
    report = replace(report, config_error="語" * 90_000)
    check = guard_check(report)
    for markdown in (check.summary, check.text, guard_comment(report)):
        assert len(markdown.encode()) <= 65_000
        assert "left out for space" in markdown
    assert check.title.startswith("1 change dropped, 1,999 changes contested")
    assert check.text.startswith("### Dropped")
    assert (len(check.annotations), check.annotations[0].line) == (250, 5000)


@pytest.mark.parametrize("text", HOSTILE)
def test_names_paths_patches_and_reasons_stay_text(text):
    fields = dict.fromkeys(("path", "patch", "reason", "other_patch"), text)
    lost, meant = finding("contested", 1, **fields), finding("dropped", 2, **fields)
    said = Clearance(meant.key, "accepted", text, text)
    report = guarded(
        lost, meant, cleared=[said], skipped=(Skipped(MERGE, text),), distrusted=(said,)
    )
    report = replace(report, names={"main": text, "branch": text}, config_error=text)
    check = guard_check(report)
    for markdown in (
        check.summary,
        check.text,
        guard_comment(report),
        unchecked(text, "default").summary,
        replies.accepted([said]),
        replies.unknown_keys([text]),
        replies.patch_instead(report, f"{text}\n"),
    ):
        assert_inert(markdown)
    assert_plain(check.annotations[0].title + check.annotations[0].message)


@pytest.mark.parametrize("patch", ["+windows\r\n", "+latin \udce9\n", "+long\n" * 20_000], ids=len)
def test_a_patch_that_a_comment_would_spoil_gives_way_to_the_command(patch):
    reply = replies.patch_instead(guarded(), patch)
    assert f"gantry audit --pr {BASE} {HEAD} --repair" in reply
    assert "git apply" not in reply
