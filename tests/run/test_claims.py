"""An adjudicator's claim is judged by its own hunk, and holds only while its edit lasts."""

import json
import re

import pytest

from bot.proof.merge import open_prover, prove
from bot.proof.model import Rules
from bot.run.finish.claims import words_by_hunk
from tests.guard.shell import follow, shell
from tests.run.test_broken_folds import diverged
from tests.support.project import BRANCH, Project

FILE = "x = f(1%s)\n\nallowed = %s.active%s\n" + "".join(f"line {n}\n" for n in range(9))
START, OURS = FILE % ("", "user", ""), FILE % (", b=1", "account", "")
THEIRS = FILE % (", c=2", "user", " and not banned")
KEEP_OURS = "git show :2:app > app"
ADAPT = "sed -i 's/account.active/account.is_welcome/' app"


@pytest.fixture
def project(tmp_path):
    return diverged(tmp_path, {"app": START}, {"app": OURS}, {"app": THEIRS})


def test_an_edit_counts_only_for_the_hunk_that_it_is_about(project):
    edits = [
        ({"app": OURS.replace("b=1", "b=1, d=3")}, {1}),
        ({"app": OURS.replace("b=1)\n", "b=1)\nx.c = 3\n")}, {1}),
        ({"app": OURS.replace(".active", ".is_welcome")}, {3}),
        ({"app": OURS.replace(" = ", "  =  ")}, set()),
        ({"app": OURS.replace("line 5", "not this")}, set()),
        ({"other": "Something else\n"}, set()),
        ({"other": "assert not banned\n"}, {3}),
        ({"app": OURS.replace("b=1)\n\nallowed", "b=1, c=3)\n# Both\nmay")}, {1}),
    ]
    repo = project.checkout.repo
    hunks = prove(repo, BRANCH, "main", BRANCH).failures
    lines = {hunk.key: hunk.line for hunk in hunks}
    assert sorted(lines.values()) == [1, 3]
    for files, expected in edits:
        project.git("switch", "-q", "--detach", BRANCH)
        commits = (project.checkout.id(BRANCH), project.checkout.commit("Edit", files))
        with open_prover(repo, Rules()) as prover:
            differ = prover.differ
            changes = differ.with_patches(differ.changed_files(*map(prover.tree_of, commits)))
        assert {lines[key] for key in words_by_hunk(changes, hunks)} == expected, files


def said(project):
    return project.gantry("status", expect=None)


def fold(project, expect):
    """The outcomes by line. The audit of the pull request must hold the same keys open."""
    project.gantry("fold", "--branch", BRANCH, expect=expect)
    [folded] = project.events("merge_reconciled")  # Before any audit had its say.
    hunks = [hunk for hunk in folded["hunks"] if hunk["side"]]
    audit = json.loads(project.gantry("audit", "--json", "--pr", "main", BRANCH, expect=expect))
    standing = {f["key"] for one in audit["merges"] for f in one["findings"] if f["side"]}
    assert standing == {
        hunk["key"] for hunk in hunks if hunk["outcome"] == "unresolved" or hunk["needs_acceptance"]
    }
    return {hunk["line"]: hunk["outcome"] for hunk in hunks}


@pytest.mark.slow
def test_one_mended_hunk_does_not_vouch_for_its_neighbour(project):
    mend = "sed -i 's/b=1/b=1, c=2/' app"
    project.agent(resolve=KEEP_OURS, adjudicate=f"{mend}; rule reapplied 'Put back.'")
    assert fold(project, expect=1) == {1: "reapplied", 3: "unresolved"}
    assert "Gantry-Settled" not in project.git("log", BRANCH)


@pytest.mark.slow
def test_what_a_later_fix_undoes_is_open_again_for_the_run_and_the_audit(project):
    project.configure(gate="! grep -e is_welcome -e 'b=1, c=2' app")
    project.agent(
        resolve=KEEP_OURS,
        adjudicate=f"{ADAPT}; sed -i 's/b=1/b=1, c=2/' app; rule reapplied 'Put back.'",
        fix=f"git show {project.checkout.id(BRANCH)}:app > app",
    )
    assert fold(project, expect=1) == {1: "unresolved", 3: "unresolved"}
    assert "a later repair took it out again" in said(project)


@pytest.mark.slow
def test_under_strict_an_agents_word_needs_a_persons_accept(project):
    project.configure(proof={"mode": "strict"})
    mend = "sed -i 's/b=1/b=1, c=2/' app"
    project.agent(resolve=KEEP_OURS, adjudicate=f"{ADAPT}; {mend}; rule reapplied 'Reworded.'")
    assert fold(project, expect=1) == {1: "reapplied", 3: "adapted"}

    printed = re.findall(r"^  (git switch \S+|gantry audit \S+ \S+ \S+)", said(project), re.M)
    status, audit = shell(project.checkout, "\n".join(printed))
    assert (status, "An agent's word doesn't settle" in audit) == (1, True)
    project.git("switch", "-q", "main")
    assert "Don't merge yet" in project.gantry("fold", "--branch", BRANCH, expect=1)

    project.git("switch", "-q", BRANCH)
    follow(project.checkout, audit, "If it is meant")
    project.gantry("audit", "--pr", "main", BRANCH, expect=0)


@pytest.mark.slow
def test_an_audit_that_is_told_to_fail_on_contested_takes_no_agents_word(project):
    project.agent(resolve=KEEP_OURS, adjudicate="rule superseded 'Covered.'")
    assert set(fold(project, expect=0).values()) == {"superseded"}
    for arguments in (["--pr", "main", BRANCH], [f"main..{BRANCH}"]):
        project.gantry("audit", *arguments, expect=0)
        project.gantry("audit", *arguments, "--fail-on", "contested", expect=1)


@pytest.mark.slow
def test_a_fold_of_someones_push_has_the_same_keys_as_the_audit(tmp_path):
    project = Project(tmp_path, {"app": START})
    project.configure(proof={"mode": "strict"}, gate="! { test -e a && grep eight app; }")
    (project.notes / "ours").write_text(OURS)
    (project.notes / "theirs").write_text(THEIRS.replace("line 8", "eight"))
    project.git("branch", BRANCH)
    project.agent(
        execute=f"""touch a; cp "$NOTES/ours" app; commit_to {BRANCH} 'cp "$NOTES/theirs" app'""",
        resolve="git show :3:app | tail -n +4 > rest; head -n 3 $NOTES/ours | cat - rest > app"
        "; rm rest",
        adjudicate="sed -i 's/b=1/b=1, c=2/' app; once && rule superseded 'Covered.'; true",
        fix="sed -i 's/eight/line 8/' app",
    )
    project.run("a", expect=1)
    pushed, _ = project.status["reconciliations"]
    still_open = {hunk["key"]: hunk["outcome"] for hunk in pushed["hunks"] if hunk["open"]}
    assert sorted(still_open.values()) == ["superseded", "unresolved"]
    audit = json.loads(project.gantry("audit", "--json", "--pr", "main", BRANCH, expect=1))
    standing = {f["key"] for one in audit["merges"] for f in one["findings"] if f["side"]}
    assert (standing, project.status["open_elsewhere"]) == (set(still_open), 0)


@pytest.mark.slow
def test_a_withdrawn_repair_is_told_only_of_the_hunks_that_had_one(tmp_path):
    theirs = THEIRS.replace("line 8", "the gate hates this")
    project = diverged(tmp_path, {"app": START}, {"app": OURS}, {"app": theirs})
    project.configure(gate="! grep hates app", fix_attempts=0)
    project.agent(resolve=KEEP_OURS, adjudicate="once && sed -i 's/b=1/b=1, c=2/' app; true")
    assert set(fold(project, expect=1).values()) == {"unresolved"}
    hunks = project.status["reconciliations"][0]["hunks"]
    assert {h["line"] for h in hunks if "the gate stayed red" in h["reason"]} == {1, 12}


@pytest.mark.slow
def test_a_local_run_tells_of_what_an_earlier_merge_lost(project):
    project.git("switch", "-q", BRANCH)
    project.git("merge", "-s", "ours", "main")
    project.git("switch", "-q", "main")
    printed = project.gantry("fold", "--branch", BRANCH)
    assert "2 findings open elsewhere on the branch" in printed
    assert f"gantry audit --pr main {BRANCH}" in printed
