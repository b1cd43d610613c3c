import json
import re
from typing import get_args

import pytest
from rich.console import Console

from bot.journal import events as ev
from bot.journal.values import Chunk, HaltReason, HunkOutcome, NoticeKind, Usage
from bot.proof.model import UncheckedFile
from bot.proof.pull_request.model import PullRequestAudit
from bot.report.links import Links
from bot.report.run.comment import run_check, run_comment
from bot.report.run.progress import describe
from bot.report.run.status import status_json, status_text
from bot.report.run.words import MERGED, NOTICES, cost, duration
from bot.run.finish.branch_audit import compare
from tests.support import stories
from tests.support.markdown import HOSTILE, Page, assert_inert, assert_plain
from tests.support.stories import LINKS, RUN, SUBJECTS, Story, hunk, sha


def comment(story):
    return run_comment(story.state, LINKS)


def terminal(*renderables, width=120):
    console = Console(width=width, color_system=None)
    with console.capture() as captured:
        console.print(*renderables, sep="\n")
    return captured.get()


def log(story):
    state = story.state
    return terminal(*filter(None, (describe(state, entry) for entry in story.entries)))


def planning():
    return Story(titles=(), goal="Add currencies").then(ev.RunStarted(worktree="/w"))


def cancelled():
    asked = ev.CancelRequested(by="writer", reason="The label was removed.")
    return stories.running().then(asked, ev.RunCancelled())


@pytest.mark.parametrize(
    ("story", "verdict", "conclusion"),
    [
        (stories.clean, "Done: 3 chunks built, main folded in, nothing lost", "success"),
        (
            stories.repaired,
            "Done: 3 chunks built, main folded in, 2 lost changes put back",
            "success",
        ),
        (
            stories.judged,
            "Done, but take a look: 3 chunks built, main folded in, 1 lost change put back",
            "success",
        ),
        (stories.questioned, "Done, with 1 question for you", "action_required"),
        (stories.halted, "Halted: chunk 2 of 3 could not be finished", "failure"),
        (cancelled, "Cancelled by writer with 1 of 3 chunks built", "cancelled"),
        (stories.running, "Running: building chunk 2 of 3", None),
        (planning, "Running: checking the gate, then planning", None),
        (Story, "Queued: waiting for a worker", None),
    ],
)
def test_comment_check_and_terminal_open_with_the_same_verdict(story, verdict, conclusion):
    check = run_check(story().state, LINKS)
    assert (check.title, check.conclusion) == (verdict, conclusion)
    assert Page(comment(story())).text.split("\n")[0].endswith(verdict)
    assert terminal(status_text(story().state)).split("\n")[0].endswith(verdict)


def test_chunks_link_to_their_commits_and_threads_and_show_their_cost():
    thread = f"{LINKS.repository_url}/pull/7#discussion_r1"
    page = Page(comment(Story(chunks=[Chunk(key="c0", title="Rename", link=thread)]).build()))
    assert page.links[:2] == [thread, LINKS.commit_url(sha("c0"))]
    assert "$0.31" in page.text


def test_a_repair_names_its_file_and_its_commit_on_main_beside_the_counts():
    text = comment(stories.repaired())
    row = next(line for line in text.splitlines() if "ui/layout.css:13" in line)
    assert LINKS.commit_url(sha(SUBJECTS[0])) in row
    assert "restored" in row
    assert "| From `main` | 11 | 1 | 1 |" in text
    assert all(subject in text for subject in SUBJECTS)


@pytest.mark.parametrize("outcome", ["adapted", "superseded"])
def test_an_agents_judgement_never_reads_as_proof(outcome):
    text = comment(Story().start().build().fold(hunk(outcome, reason="It moved.")).finish())
    assert "Agent's judgement, not proved" in text
    assert text.index("It moved.") < text.index(stories.TITLES[0])
    assert "nothing lost" not in text
    assert "No action needed" not in text


@pytest.mark.parametrize("outcome", get_args(HunkOutcome))
def test_every_outcome_is_shown_with_its_place(outcome):
    story = Story().start().build().fold(hunk(outcome)).finish()
    assert "shop/checkout.py:41" in comment(story)
    assert "shop/checkout.py:41" in terminal(status_text(story.state))


@pytest.mark.parametrize(
    ("outcome", "patch"), [("foreign", "deleted file mode 100644\n"), ("generated", "@@\n+a\n")]
)
def test_a_removal_by_neither_side_or_a_generated_file_asks_for_a_look(outcome, patch):
    story = Story().start().build().fold(hunk(outcome, side=None, patch=patch)).finish()
    for text in (comment(story), terminal(status_text(story.state)), log(story)):
        assert "take a look" in text
        assert "nothing lost" not in text
        assert "No action needed" not in text


@pytest.mark.parametrize("outcome", ["restored", "superseded", "unresolved"])
def test_a_lock_file_takes_one_entry_but_in_json(outcome):
    hunks = [hunk(outcome, "Cargo.lock", line=line, key=f"{line:012}") for line in range(1, 31)]
    story = Story().start().build().fold(*hunks).finish()
    for text in (Page(comment(story)).text, terminal(status_text(story.state))):
        assert text.count("Cargo.lock") == 1
        assert "Lock file, 30 changes" in text
        assert "quantize" not in text
    assert len(run_check(story.state, LINKS).annotations) == 1
    assert json.dumps(status_json(story.state)).count("Cargo.lock") >= 30


def test_an_unresolved_hunk_is_a_question_with_both_sides_and_a_warning_on_its_line():
    text = Page(comment(stories.questioned())).text
    assert "Is this change from main still needed?" in text
    assert stories.ROUNDING in text
    assert stories.CONVERTING in text
    first = run_check(stories.questioned().state, LINKS).annotations[0]
    assert (first.path, first.line, first.level) == ("shop/checkout.py", 41, "warning")


def test_the_terminal_shows_the_change_that_a_question_is_about():
    assert "+    tax = (net * RATE).quantize" in terminal(status_text(stories.questioned().state))


@pytest.mark.parametrize(("side", "answer"), [("main", "If not"), (None, "If so")])
def test_accepting_is_offered_for_the_answer_that_keeps_the_merge(side, answer):
    open_hunk = hunk("unresolved", side=side)
    text = comment(Story().start().fold(open_hunk).finish())
    assert f"{answer}, comment `/gantry accept {open_hunk.key} REASON`" in text


@pytest.mark.parametrize("width", [40, 60, 80])
def test_a_long_title_wraps_and_no_commit_or_cost_is_cut(width):
    story = Story(titles=["word " * 40, "x" * 150]).start().build()
    shown = terminal(status_text(story.state), width=width)
    assert re.findall(r"([0-9a-f]{7}) +(\$\S+)", shown) == [
        (sha("c0")[:7], "$0.31"),
        (sha("c1")[:7], "$0.43"),
    ]
    assert (shown.count("word"), shown.count("x")) == (40, 150)
    assert " \n" not in shown.partition("Chunks")[2]


def test_the_reset_after_a_halt_is_not_called_an_interruption():
    story = stories.halted().then(ev.ResumeRequested(), ev.WorktreeReset(commit=sha("c0")))
    assert f"Resumed. Reset to {sha('c0')[:7]}." in terminal(status_text(story.state))


def test_commits_pushed_during_a_run_are_not_called_main():
    text = comment(Story().start().fold(hunk("unresolved"), source="branch"))
    assert "4 commits pushed during the run" in text
    assert "change from the pushed commits" in text


@pytest.mark.parametrize("reason", get_args(HaltReason))
def test_a_halt_says_what_happened_and_what_continues(reason):
    story = stories.running().halt(reason, "First line.\nSecond line.", "the log")
    commands = ["resume", "skip"] if reason in ("chunk", "question") else ["resume"]
    text, local = comment(story), terminal(status_text(story.state))
    assert "First line.<br>Second line." in text
    assert "the log" in text
    typed = {
        "red_start": ["resume", "fix", "fold"],
        "question": ["resume ANSWER", "resume", "skip"],
        "approval": ["approve", "plan WISHES"],
    }
    assert re.findall(r"`/gantry ([\w ]+)`", text) == typed.get(reason, commands)
    assert re.findall(rf"gantry (\w+) {RUN}(?! --hint)", local) == commands
    buttons = run_check(story.state, LINKS).buttons
    assert [button.identifier for button in buttons] == commands
    assert all(len(button.description) <= 40 for button in buttons)


def test_a_resumed_run_no_longer_reads_as_halted():
    story = stories.halted().then(ev.ResumeRequested())
    assert "still red" not in comment(story)
    assert status_json(story.state)["halt"] is None


def test_a_halt_says_when_commits_are_not_pushed():
    story = stories.running().then(ev.ChunkCommitted(chunk="c1", commit=sha("c1")))
    assert "later commits are not pushed" in comment(story.halt("push_protected", "Refused."))
    assert "not pushed" not in comment(stories.halted())


@pytest.mark.parametrize("kind", get_args(NoticeKind))
def test_a_call_out_is_worth_a_look(kind):
    story = stories.clean().then(ev.Noticed(kind=kind, message="Mind this."))
    headline, advice, call_out, *_ = filter(None, Page(comment(story)).text.splitlines())
    assert "take a look" in headline
    assert advice == f"Check: {NOTICES[kind].lower()}."
    assert call_out == f"{NOTICES[kind]}: Mind this."
    assert call_out in log(story)
    assert call_out in terminal(status_text(story.state))


def test_a_recovery_tells_what_was_saved_and_where_the_tree_went():
    told = f"Saved 2 files as {sha('interrupted')[:12]}. Reset to {sha('c0')[:7]}."
    assert told in Page(comment(stories.judged())).text
    assert told in terminal(status_text(stories.judged().state))


def test_the_comment_stands_still_while_a_chunk_goes_through_its_stages():
    story = stories.running()
    before = comment(story)
    assert comment(story.stage("fix", "c1", usd=0.2).stage("gate", "c1")) == before


def test_5000_folded_commits_and_2000_findings_fit_and_say_what_was_left_out():
    outcomes = ["restored"] * 1500 + ["unresolved"] * 500
    hunks = [hunk(outcome, f"模块/{n}.py") for n, outcome in enumerate(outcomes)]
    story = Story().start().build().fold(*hunks, subjects=[f"提交 {n}" for n in range(5000)])
    text, check = comment(story.finish()), run_check(story.state, LINKS)

    assert 60_000 < len(text.encode()) <= 64_500
    assert len(check.summary.encode()) <= 65_535
    assert (len(check.annotations), check.text) == (50, "1,950 annotations left out for space.")
    left_out = {
        noun: int(count.replace(",", ""))
        for count, noun in re.findall(r"_([\d,]+) (\w+) left out", text)
    }
    assert left_out == {
        "questions": 500 - text.count("still needed?"),
        "changes": 1500 - text.count("then restored"),
        "commits": 5000 - text.count("提交"),
    }
    assert text.count("<details") == text.count("</details>")
    assert all(title in text for title in stories.TITLES)
    assert LINKS.run_page in Page(text).links


@pytest.mark.parametrize("filler", ["$", "\U000e0041", "`", "$\n", "字" * 150 + "\n"], ids=ascii)
def test_huge_values_still_fit(filler):
    text = filler * (20_000 // len(filler))
    for story in stories.hostile(text).finish(), stories.hostile(text).halt("chunk", text, text):
        assert len(comment(story).encode()) <= 64_500


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
@pytest.mark.parametrize("ending", ["done", "halted", "cancelled"])
def test_hostile_text_changes_nothing_but_the_words(text, ending):
    def story(words):
        last = {
            "done": [ev.RunFinished()],
            "halted": [ev.RunHalted(reason="branch_deleted", message=words, log=words)],
            "cancelled": [ev.CancelRequested(by=words, reason=words), ev.RunCancelled()],
        }
        return stories.hostile(words).then(*last[ending])

    def structure(words):
        tags = Page(run_comment(story(words).state, Links())).tags
        return [tag for tag in tags if tag not in ("span", "br")]

    state = story(text).state
    check = run_check(state, LINKS)
    assert structure(text) == structure("harmless")
    assert_inert(run_comment(state, LINKS))
    assert_inert(check.summary)
    assert_plain(check.title + "".join(each.title + each.message for each in check.annotations))
    assert_plain(terminal(status_text(state)) + log(story(text)))
    assert json.loads(json.dumps(status_json(state)))["chunks"][0]["title"] == text


def test_status_json_has_the_fixed_fields_and_the_reconciliation():
    status = json.loads(json.dumps(status_json(stories.judged().state)))
    assert (status["run"], status["state"], status["worktree"]) == (RUN, "done", "/w")
    assert [(c["title"], c["state"], c["commit"]) for c in status["chunks"]] == [
        (title, "done", sha(f"c{n}")) for n, title in enumerate(stories.TITLES)
    ]
    (fold,) = status["reconciliations"]
    assert fold["counts"]["main"] == {"present": 11, "dropped": 1, "contested": 1}
    assert fold["folded"][0] == {"commit": sha(SUBJECTS[0]), "subject": SUBJECTS[0]}
    assert [each["outcome"] for each in fold["hunks"]] == ["restored", "superseded"]


def test_progress_tells_the_story_in_order():
    lines = log(stories.judged()).splitlines()
    told = [
        f"Committed {sha('c0')[:7]}: Add a currency to Price",
        f"Reset the worktree to {sha('c0')[:7]}",
        "Reconciled 4 commits: 1 restored, 1 superseded",
        "Done",
    ]
    assert [line for line in lines if line in told] == told


def test_an_unknown_cost_is_not_shown_as_free():
    usages = Usage(), Usage(input_tokens=1200), Usage(usd=0.001), Usage(usd=1234.5)
    assert [*map(cost, usages)] == ["", "1,200 tokens", "under $0.01", "$1,234.50"]
    assert "cost unknown" in comment(Story().stage("execute", "c0").finish())
    assert "at least $1.05" in comment(stories.judged())


def test_durations_round_up_into_the_next_unit():
    assert [*map(duration, (0.04, 9.96, 59.6, 3600))] == ["0.0 s", "10 s", "1 min 0 s", "1 h 0 min"]


def test_the_likely_accident_is_the_first_question():
    hunks = [hunk("unresolved", f"rank{rank}.py", rank=rank) for rank in (4, 1, 3)]
    story = Story().start().fold(*hunks).finish()
    for text in (Page(comment(story)).text, terminal(status_text(story.state))):
        assert re.findall(r"rank(\d)", text) == ["1", "3", "4"]


def test_a_file_that_was_not_searched_is_named():
    unchecked = (UncheckedFile("big.py", "It is too large to parse."),)
    folded = ev.MergeReconciled(source="main", theirs=sha(1), merge=sha(2), unchecked=unchecked)
    story = Story().start().build().then(folded).finish()
    for text in (Page(comment(story)).text, terminal(status_text(story.state))):
        assert re.search(r"big\.py +It is too large to parse", text)
        assert "No action needed" not in text
    assert status_json(story.state)["reconciliations"][0]["unchecked"][0]["path"] == "big.py"


def test_a_lock_file_is_accepted_by_the_guards_key():
    hunks = [hunk("unresolved", "Cargo.lock", key=key) for key in "ab"]
    audited = ev.BranchAudited(head=sha("merge"), open=dict.fromkeys("ab", "0123456789ab"))
    text = comment(Story().start().fold(*hunks).finish().then(audited))
    assert re.findall(r"/gantry accept (\w+)", text) == ["0123456789ab"]


def test_a_push_answers_no_question_of_the_first_release_that_the_guard_never_saw():
    old, new = hunk("unresolved", "old.py"), hunk("unresolved", "new.py", seen_at=sha("merge"))
    story = Story().start().fold(old, new).finish()
    audited = compare(story.state, PullRequestAudit(sha("main"), sha("a later push"), commits=1))
    assert story.then(audited).state.unresolved == [old]


def test_the_terminal_sends_a_services_run_to_its_pull_request():
    story = Story(context={"installation": 1}).start().halt("finish", "It stayed red.")
    assert re.findall(r"\S*gantry resume", terminal(status_text(story.state))) == ["/gantry resume"]


def test_nothing_is_offered_once_the_pull_request_is_merged():
    story = stories.running().then(ev.CancelRequested(reason=MERGED), ev.RunCancelled())
    assert "`/gantry" not in comment(story)
    assert run_check(story.state, LINKS).buttons == ()
