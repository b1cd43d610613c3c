"""A run's report and the merge proof say the same, and what they tell people to do works."""

import re
from urllib.parse import unquote

import pytest

from tests.guard.histories import RENAMED, STORE, SUMMARY
from tests.guard.pulls import NAME
from tests.pulls.reading import built, replies, report, verdict

pytestmark = pytest.mark.slow

CONFIG = ".github/gantry.yml"
LINES = "".join(f"line {n}\n" for n in range(1, 41))
KEEP_OURS = "git checkout HEAD -- app"
SUPERSEDE = """printf '{"hunks": [{"key": "%s", "verdict": "superseded", "reason": "Covered."}]}' \\
  "$(sed -n 's/^## Hunk //p')" > "$GANTRY_ANSWER"
"""


@pytest.fixture
def diverged(github, owner):
    """Opens a pull request whose sides have each changed `start`, with an agent for each stage."""

    def open_pull(start, ours, theirs, config="gate: 'true'", **stages):
        cases = "".join(f"{stage}) {code}\n;;\n" for stage, code in stages.items())
        files = {
            CONFIG: f"{config}\nfix_attempts: 1\n",
            "scripts/agent.sh": f"case $GANTRY_STAGE in\n{cases}esac\n",
        }
        repo = github.create_repository(f"{owner}/shop", files | start)
        repo.commit("feature", "Ours", ours)
        repo.commit("main", "Theirs", theirs)
        return repo.open_pull("feature")

    return open_pull


def say(gantry, pull, command):
    """The conclusions of the run's check and of the merge proof, after a comment."""
    pull.comment(command)
    return conclusions(gantry, pull)


def conclusions(gantry, pull):
    gantry.github.flush()
    gantry.settle()
    return pull.repo.checks(name="Gantry")[-1].conclusion, pull.check(NAME).conclusion


def printed_accepts(gantry, pull):
    """Those of the comment. The check and the page must give the same."""
    check = pull.repo.checks(name="Gantry")[-1]
    page = gantry.get(check.details_url.removeprefix(gantry.url)).text
    first, *rest = (
        re.findall(r"/gantry accept \w+ REASON", text)
        for text in (report(pull), check.summary, page)
    )
    assert rest == [first, first]
    return first


def test_a_line_that_only_the_fix_lost_can_be_accepted_as_printed(gantry, diverged):
    pull = diverged(
        {"app": LINES},
        {"ours": "Ours\n"},
        {"app": LINES.replace("line 30", "thirty")},
        config="gate: '! { test -e ours && grep thirty app; }'",
        fix="sed -i 's/thirty/line 30/' app",
    )
    assert say(gantry, pull, "/gantry fold") == ("action_required", "failure")
    [accept] = printed_accepts(gantry, pull)
    assert accept.split()[2] in pull.check(NAME).summary

    assert say(gantry, pull, accept) == ("success", "success")
    assert "1 question answered" in verdict(pull)
    assert printed_accepts(gantry, pull) == []


def test_under_strict_no_check_is_green_on_an_agents_word(gantry, diverged):
    pull = diverged(
        *({"app": f"{words}\n"} for words in ("First", "The branch's", "Main's")),
        config="gate: 'true'\nproof: {mode: strict}",
        resolve=KEEP_OURS,
        adjudicate=SUPERSEDE,
    )
    assert say(gantry, pull, "/gantry fold") == ("action_required", "failure")
    assert all("Covered." in text for text in (report(pull), pull.check(NAME).summary))
    queued = pull.enqueue()
    conclusions(gantry, pull)
    assert pull.repo.checks(queued, NAME)[-1].conclusion == "failure"

    [accept] = printed_accepts(gantry, pull)
    assert say(gantry, pull, accept) == ("success", "success")


def test_a_push_that_mends_broken_code_answers_the_run_too(gantry, diverged):
    pull = diverged({"store.py": STORE}, {"summary.py": SUMMARY}, RENAMED)
    assert say(gantry, pull, "/gantry fold") == ("action_required", "failure")
    assert "Mend it and push" in report(pull)

    pull.repo.commit("feature", "Mend", {"summary.py": SUMMARY.replace("fetch_", "load_")})
    assert conclusions(gantry, pull) == ("neutral", "success")
    assert "Don't merge" not in report(pull)


def test_a_run_leaves_alone_what_was_accepted_before_it(gantry, diverged):
    pull = diverged({"store.py": STORE}, {"summary.py": SUMMARY}, RENAMED, fix="rm summary.py")
    pull.comment("/gantry accept It is loaded at run time")
    gantry.settle()
    assert say(gantry, pull, "/gantry fold") == ("success", "success")
    assert gantry.run_of(pull).agent_calls == 0
    assert "It is loaded at run time" in report(pull)


def test_a_run_tells_of_an_earlier_merges_loss_until_it_is_repaired(gantry, diverged):
    pull = diverged({"app": LINES}, {"ours": "Ours\n"}, {"app": LINES.replace("line 30", "thirty")})
    pull.repo.switch("feature")
    pull.repo.work.git("merge", "-q", "-s", "ours", "main")
    pull.repo.push("feature")
    assert say(gantry, pull, "/gantry fold") == ("action_required", "failure")
    assert "1 finding open elsewhere on the branch" in report(pull)

    [repair] = re.findall(r"`(/gantry repair)`", pull.check(NAME).summary)
    assert say(gantry, pull, repair)[1] == "success"
    assert "Don't merge" not in report(pull)


def test_a_change_that_failed_the_gate_is_not_offered_for_a_repair(gantry, diverged):
    pull = diverged(
        {"app": LINES},
        {"app": LINES.replace("line 1\n", "one\n")},
        {"app": LINES.replace("line 1\n", "one\nmore\n").replace("line 30", "thirty")},
        config="gate: '! grep thirty app'",
        resolve="git show :3:app | sed 's/thirty/line 30/' > app",
    )
    assert say(gantry, pull, "/gantry fold") == ("action_required", "failure")
    head, check = pull.head, pull.check(NAME)
    assert "/gantry repair" not in check.summary
    for text in (report(pull), check.summary):
        assert "the gate stayed red" in text
        assert "in a form that passes the gate" in text
    say(gantry, pull, "/gantry repair")
    assert (pull.head, "Repair leaves that one alone" in replies(pull)[-1]) == (head, True)


def test_each_link_leads_to_a_line_that_holds_its_change(gantry, diverged):
    edited = LINES.replace("line 5\n", "five\nand\na half\n").replace("line 20\n", "")
    theirs = {
        "app": edited.replace("line 30", "thirty").replace("line 38", "call(38, main)"),
        "added": "A new file\n",
        "deleted": None,
        "edited": "Main's edit\n",
    }
    pull = diverged(
        {"app": LINES.replace("line 38", "call(38)"), "deleted": "Old\n", "edited": "First\n"},
        {"app": LINES.replace("line 38", "call(ours, 38)"), "edited": None},
        theirs,
        resolve="git checkout HEAD -- app deleted; rm -f added edited",
        adjudicate="sed -i 's/call(ours, 38)/call(ours, 38, main)/; 1i A heading' app",
    )
    say(gantry, pull, "/gantry fold")

    links = re.findall(r"/blob/(\w+)/(\S+?)#L(\d+)", report(pull))
    shown = [pull.repo.read(c, unquote(path)).splitlines()[int(n) - 1] for c, path, n in links]
    in_app = ["A heading", "five", "line 20", "thirty", "call(ours, 38, main)"]
    assert sorted(shown) == sorted([*in_app, "A new file", "Old", "Main's edit"])
    for note in pull.check("Gantry").annotations:
        assert pull.repo.read(pull.head, note["path"]).splitlines()[note["start_line"] - 1] in shown


def test_each_command_that_a_halt_prints_is_obeyed(gantry, planned):
    pull = planned("Break one", "Write two")
    say(gantry, pull, "/gantry run")
    resume, skip, salvage = re.findall(r"`(/gantry \w+)`", report(pull))

    say(gantry, pull, salvage)
    assert "one.txt" in replies(pull)[-1]
    assert say(gantry, pull, resume)[0] == "failure"
    assert gantry.run_of(pull).agent_calls == 2
    assert (say(gantry, pull, skip)[0], built(pull)) == ("success", ["two"])
