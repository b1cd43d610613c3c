"""Folding main in: proved, repaired, gated, and only then pushed."""

import pytest

from bot.config import CONFIG_PATH
from tests.support.project import BRANCH, Project

pytestmark = pytest.mark.slow

KEEP_OURS = "git show :2:app > app"
KEEP_THEIRS = "git show :3:app > app"
COMBINE = "sed -i 's/^ten, rewritten$/ten, rewritten\\nten from main/' app"


@pytest.fixture
def project(tmp_path):
    """The branch rewrites lines 10 and 20 of `app`."""
    project = Project(tmp_path, {"app": "".join(f"line {n}\n" for n in range(1, 41))})
    project.git("switch", "-qc", BRANCH)
    app = project.read("app").replace("line 10\n", "ten, rewritten\n")
    project.checkout.commit("Rewrite", {"app": app.replace("line 20\n", "twenty from work\n")})
    project.git("switch", "-q", "main")
    return project


def change_main(project, old, new, subject="Change main"):
    app = project.read("app", "main")
    return project.checkout.commit(subject, {"app": app.replace(f"{old}\n", f"{new}\n")})


def conflict(project):
    """Main rewrites line 10 too, and line 30, which the branch left alone."""
    contested = change_main(project, "line 10", "ten from main", "Rewrite ten\n\nFor a reason.")
    return contested, change_main(project, "line 30", "thirty from main", "Rewrite thirty")


def fold(project, *flags, expect=0):
    project.gantry("fold", "--branch", BRANCH, *flags, expect=expect)
    return project.status["reconciliations"]


def outcomes(reconciliation):
    return sorted(f"{hunk['side']} {hunk['outcome']}" for hunk in reconciliation["hunks"])


def test_a_clean_fold_needs_no_agent_and_lists_what_it_folded_defused(project):
    commit = change_main(project, "line 30", "thirty", "Fixes #12 for @octocat [skip ci]")
    [folded] = fold(project)

    assert (project.calls, folded["hunks"]) == ([], [])
    assert folded["counts"]["main"] == {"present": 1, "dropped": 0, "contested": 0}
    assert [each["commit"] for each in folded["folded"]] == [commit]
    body = project.git("log", "-1", "--format=%b", BRANCH)
    assert f"- {commit[:12]} Fixes issue #12 for (at)octocat (skip ci)\n" in body


def test_a_finish_with_nothing_to_fold_is_recorded_too(project):
    before = project.checkout.id(BRANCH)
    [folded] = fold(project)
    assert (folded["merge"], folded["folded"], project.checkout.id(BRANCH)) == (None, [], before)


def test_a_drop_is_restored_and_a_contested_hunk_goes_to_a_fresh_agent(project):
    contested, dropped = conflict(project)
    project.agent(resolve=KEEP_OURS, adjudicate=COMBINE)
    [folded] = fold(project)

    assert folded["counts"]["main"] == {"present": 0, "dropped": 1, "contested": 1}
    by_outcome = {hunk["outcome"]: hunk["commits"] for hunk in folded["hunks"]}
    assert by_outcome == {"restored": [dropped], "reapplied": [contested]}
    assert project.subjects[1:] == [
        f"Merge main into {BRANCH}",
        "Restore what the merge dropped",
        "Settle the merge's contested hunks",
    ]
    for line in ("ten, rewritten", "ten from main", "twenty from work", "thirty from main"):
        assert line in project.read("app")
    [prompt] = project.prompts("adjudicate")
    assert all(said in prompt for said in ("+ten from main", "+ten, rewritten", "For a reason."))
    assert len(project.events("pushed")) == 1


def test_the_branchs_own_losses_are_repaired_alike(project):
    conflict(project)
    project.agent(resolve=KEEP_THEIRS, adjudicate="rule superseded 'Main has it.'")
    assert outcomes(fold(project)[0]) == ["branch restored", "branch superseded"]
    assert "twenty from work" in project.read("app")


def test_the_guard_honours_a_hunk_that_was_superseded_for_a_reason(project):
    conflict(project)
    project.agent(resolve=KEEP_OURS, adjudicate="rule superseded 'The rewrite covers it.'")
    assert outcomes(fold(project)[0]) == ["main restored", "main superseded"]
    assert "The rewrite covers it." in project.gantry("audit", "--pr", "main", BRANCH)


@pytest.mark.parametrize(
    "adjudicate",
    [
        "true",
        "answer '[1, 2'",
        "rule superseded ''",
        "rule reapplied 'Trust me.'",
        f"{COMBINE}; exit 1",
    ],
    ids=["silence", "nonsense", "no reason", "a false claim", "a crash"],
)
def test_a_hunk_that_nobody_settled_is_unresolved_and_the_run_still_ends(project, adjudicate):
    conflict(project)
    project.agent(resolve=KEEP_OURS, adjudicate=adjudicate)
    [folded] = fold(project, expect=1)

    assert outcomes(folded) == ["main restored", "main unresolved"]
    assert (project.status["state"], project.calls) == ("done", ["resolve", "adjudicate"])
    assert "thirty from main" in project.read("app")


def test_what_the_proof_cannot_see_is_reported_as_the_agents_judgement(project):
    conflict(project)
    adapt = "sed -i 's/^ten, rewritten$/&\\nsomething else entirely/' app"
    project.agent(resolve=KEEP_OURS, adjudicate=f"{adapt}; rule reapplied 'In other words.'")
    assert "main adapted" in outcomes(fold(project)[0])


def test_a_hunk_is_restored_only_once(project):
    project.configure(gate="! { grep -q 'thirty from main' app && grep -q rewritten app; }")
    conflict(project)
    project.agent(
        resolve=KEEP_OURS,
        adjudicate="rule superseded 'It breaks the tests.'",
        fix="sed -i 's/thirty from main/line 30/' app",
    )
    assert outcomes(fold(project)[0]) == ["main superseded", "main superseded"]
    assert project.subjects.count("Restore what the merge dropped") == 1
    assert project.calls == ["resolve", "adjudicate", "fix", "adjudicate"]


def test_the_final_proof_catches_what_a_fix_dropped(project):
    project.configure(gate="! { test -e new && grep -q rewritten app; } || test -e glue")
    project.checkout.commit("Add a file", {"new": "new\n"})
    change_main(project, "line 30", "thirty from main")
    project.agent(fix="touch glue; sed -i 's/thirty from main/line 30/' app")
    assert outcomes(fold(project)[0]) == ["None foreign", "main restored"]
    assert "thirty from main" in project.read("app")


def test_a_repair_that_stays_red_is_taken_back_and_is_no_reason_to_halt(project):
    both = "grep -q 'thirty from main' app && grep -q rewritten app"
    project.configure(gate=f"! {{ {both}; }}", fix_attempts=1)
    conflict(project)
    project.agent(resolve=KEEP_OURS, adjudicate=f"once && {COMBINE}; true")
    [folded] = fold(project, expect=1)

    assert (project.status["state"], outcomes(folded)) == ("done", ["main unresolved"] * 2)
    assert project.subjects[-1] == f"Merge main into {BRANCH}"


@pytest.mark.parametrize(
    "resolve",
    ["true", "exit 1", "sed -i '/^<<<<<<</d; /^=======/d' app", f"{KEEP_OURS}; touch broken"],
    ids=["markers", "a crash", "one marker", "red"],
)
def test_the_one_halt_is_for_want_of_a_green_tree_without_markers(project, resolve):
    project.configure(fix_attempts=1)
    conflict(project)
    before = project.checkout.id(BRANCH)
    project.agent(resolve=resolve)
    assert fold(project, expect=1) == []
    assert (project.status["halt"]["reason"], project.checkout.id(BRANCH)) == ("finish", before)
    assert project.manifests

    project.agent(resolve=KEEP_OURS, adjudicate=COMBINE)
    project.gantry("resume")
    assert project.files() == {"app"}


def test_main_may_change_protected_paths_but_a_resolver_may_not(project):
    project.configure(fix_attempts=1)
    conflict(project)
    cheat = f"if once; then echo 'protected: []' >> {CONFIG_PATH}"
    project.agent(
        resolve=f"{KEEP_OURS}; {cheat}; else git checkout MERGE_HEAD -- .github; fi",
        adjudicate=COMBINE,
    )
    fold(project)
    assert "protected paths" in project.prompts("resolve")[1]
    assert project.read(CONFIG_PATH) == project.read(CONFIG_PATH, "main")


def test_a_fix_may_not_undo_mains_change_to_a_protected_path(project):
    project.configure(
        {".github/rules": "strict\n"},
        gate="! grep strict .github/rules",
        fix_attempts=1,
    )
    project.agent(fix="rm .github/rules", adjudicate="rule superseded 'Too strict'")
    fold(project, expect=1)
    assert "protected paths" in project.status["halt"]["message"]
    assert project.subjects == ["Rewrite"]


@pytest.mark.parametrize("attribute", ["text", "eol=crlf"])
def test_a_file_stored_against_its_line_ending_attribute_merges_as_it_is(project, attribute):
    project.checkout.commit("Add", {"run it*.bat": "one\r\n"})
    project.git("switch", "-q", BRANCH)
    project.git("merge", "main")
    project.checkout.write({".gitattributes": f"*.bat {attribute}\n"})
    project.git("add", ".gitattributes")
    project.git("commit", "-m", "Normalise, and forget the old file")
    project.git("switch", "-qf", "main")
    project.checkout.commit("Extend", {"run it*.bat": "one\r\ntwo\r\n"})

    [folded] = fold(project)
    assert project.read("run it*.bat") == "one\r\ntwo\r\n"
    assert (folded["hunks"], project.manifests, project.notices) == ([], [], {})


def test_main_is_folded_again_when_it_comes_to_conflict(project):
    conflict(project)
    moves = "commit_to main \"sed -i 's/^line 20$/twenty from main/' app\""
    project.agent(
        resolve=f"if once; then {moves}; fi; sed -i '/^[<=>]\\{{7\\}}/d' app",
    )
    first, second = fold(project)
    assert second["theirs"] == project.checkout.id("main") != first["theirs"]
    assert "twenty from main" in project.read("app")


def test_a_main_that_moves_without_conflict_is_not_chased(project):
    _, folded_tip = conflict(project)
    project.agent(resolve=f"commit_to main 'touch later'; {KEEP_OURS}", adjudicate=COMBINE)
    assert [each["theirs"] for each in fold(project)] == [folded_tip]


def test_a_main_that_keeps_conflicting_is_chased_only_so_far(project):
    conflict(project)
    moves = "commit_to main \"sed -i '10s/.*/ten, take $$/' app\""
    project.agent(resolve=f"{moves}; {KEEP_OURS}", adjudicate="rule superseded 'Ours stands.'")
    assert len(fold(project)) == 3
    assert list(project.notices) == ["main_moved"]


def test_a_change_that_was_carried_to_moved_code_is_shown_at_its_new_place(tmp_path):
    code = "".join(f"    step_{n}(of, the, function)\n" for n in range(8))
    rest = "".join(f"line {n}\n" for n in range(40))
    project = Project(tmp_path, {"app": code + rest})
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Move", {"app": rest, "lib": f"def moved():\n{code}"})
    project.git("switch", "-q", "main")
    project.checkout.commit("Mend", {"app": code.replace("step_4", "mended") + rest})
    project.agent(resolve=KEEP_OURS)

    [hunk] = fold(project)[0]["hunks"]

    assert (hunk["outcome"], hunk["moved_to"]) == ("restored", {"path": "lib", "line": 6})
    assert "mended" in project.read("lib").splitlines()[5]
    assert "lib:6" in project.gantry("status")
