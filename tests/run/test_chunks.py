"""Each chunk becomes one commit, and only by passing the gate."""

import pytest

from tests.support.project import BRANCH, WRITE_CHUNK


def test_each_chunk_is_one_commit_and_the_checkout_is_untouched(project):
    project.checkout.write({"README.md": "Edited\n", "draft": "Untracked\n"})
    index = (project.checkout.path / ".git/index").read_bytes()
    project.run("a", "b")

    status = project.status
    assert (status["state"], project.subjects) == ("done", ["a", "b"])
    commits = project.git("rev-list", "--reverse", f"main..{BRANCH}").split()
    assert [chunk["commit"] for chunk in status["chunks"]] == commits
    assert project.files(commits[0]) == {"a.txt"}
    trailers = project.git("log", "-1", "--format=%(trailers)", BRANCH)
    assert trailers.startswith(f"Gantry-Run: {status['run']}\nGantry-Chunk: ")
    assert (project.checkout.path / ".git/index").read_bytes() == index
    assert project.git("status", "--short") == " M README.md\n?? draft"


def test_the_commit_holds_the_tree_that_was_journalled_before_the_gate(project):
    project.run("a")
    handed = [event["tree"] for event in project.events("stage_started") if event["tree"]]
    assert handed[-1] == project.checkout.id(f"{BRANCH}^{{tree}}")


def test_no_tree_is_gated_twice(project):
    project.run("a", "b")
    assert project.stages == ["gate", "execute", "gate", "execute", "gate"]


def test_a_red_gate_goes_to_a_fix_with_its_log(project):
    project.configure(gate="! grep -r BUG --include=*.txt .")
    project.agent(execute="echo BUG in the widget > a.txt", fix="echo mended > a.txt")
    project.run("a")

    assert project.calls == ["execute a", "fix a"]
    assert "BUG in the widget" in project.prompts("fix")[0]
    assert (project.subjects, project.read("a.txt")) == (["a"], "mended\n")


def test_a_chunk_that_stays_red_halts_with_its_work_saved_and_unpushed(project):
    project.configure(fix_attempts=2)
    project.agent(
        execute=f'{WRITE_CHUNK}; [ "$GANTRY_CHUNK" = a ] || touch broken',
        fix="echo again >> b.txt",
    )
    said = project.run("a", "b", "c", expect=1)

    assert project.calls == ["execute a", "execute b", "fix b", "fix b"]
    assert [chunk["state"] for chunk in project.status["chunks"]] == ["done", "failed", "pending"]
    assert project.subjects == ["a"]
    assert project.saved("b.txt") == ["built\nagain\nagain\n"]
    assert "gantry resume" in said


def test_a_fix_that_changes_nothing_gets_no_second_try_at_a_lucky_gate(project):
    project.configure(gate=project.command("gate", "test ! -e a.txt || ! once"))
    project.run("a", expect=1)
    assert project.stages.count("gate") == 2


def test_an_agent_that_changes_nothing_has_failed(project):
    project.configure(fix_attempts=1)
    project.agent(execute="echo All done, the tests pass")
    project.run("a", expect=1)

    assert project.calls == ["execute a", "execute a"]
    assert "changed nothing" in project.status["halt"]["message"]


def test_an_agent_may_answer_that_the_chunk_was_done_already(project):
    done = """answer '{"already_done": true, "reason": "The README has it."}'"""
    project.agent(execute=f'if [ "$GANTRY_CHUNK" = a ]; then {done}; else {WRITE_CHUNK}; fi')
    said = project.run("a", "b")

    assert project.subjects == ["b"]
    assert [chunk["state"] for chunk in project.status["chunks"]] == ["done", "done"]
    assert "The README has it." in said


def test_a_later_run_skips_the_chunks_that_the_branch_has(project):
    project.run("a")
    project.run("a", "b")
    assert (project.calls, project.subjects) == (["execute a", "execute b"], ["a", "b"])


def test_commit_subjects_follow_the_template(project):
    project.configure(commit_subject="feat: {title} ({number}/{total})")
    project.run("a", "b")
    assert project.subjects == ["feat: a (1/2)", "feat: b (2/2)"]


def test_a_title_is_text_to_the_shell_and_to_git(project):
    title = "--amend $(touch ran); {number} it's `x`"
    project.agent(execute='printf %s "$GANTRY_CHUNK" > title')
    project.run(title)
    assert (project.subjects, project.files()) == ([title], {"title"})
    assert project.read("title") == title


@pytest.mark.parametrize(
    ("edit", "listing"),
    [
        ("rm old; mkdir old; echo new > old/new", "100644 old/new"),
        ("chmod +x old", "100755 old"),
        ("rm old; ln -s README.md old", "120000 old"),
        ("mv -- old \"$(printf -- '-caf\\351 *')\"", '100644 "-caf\\351 *"'),
        ("git rm -q --cached old; echo new > old", "100644 old"),
    ],
)
def test_any_kind_of_edit_is_committed(project, edit, listing):
    project.configure({"old": "old\n"}, quick_gate='ls -d "$@"')
    project.agent(execute=edit)
    project.run("a")
    tree = project.git("ls-tree", "-r", "--format=%(objectmode) %(path)", BRANCH).splitlines()
    assert [line for line in tree if "README" not in line and ".github" not in line] == [listing]


def test_files_that_become_folders_and_back_are_committed(project):
    project.configure({"thing/part": "part\n"})
    project.agent(execute="rm -r thing; echo whole > thing")
    project.run("a")
    assert project.files() == {"thing"}
