"""The repository's own commands, and a gate that an agent can't cheat."""

import pytest

from bot.config import CONFIG_PATH
from tests.guard.histories import text
from tests.support.project import BRANCH, WRITE_CHUNK

pytestmark = pytest.mark.slow

SECRET = "deploy-secret-0123456789"


def test_a_red_start_halts_with_the_log_before_any_agent(project):
    project.configure(gate="echo test_old failed; false")
    project.run("a", expect=1)
    halt = project.status["halt"]
    assert (halt["reason"], project.calls) == ("red_start", [])
    assert "test_old failed" in halt["log"]


def test_a_red_start_can_be_allowed_and_is_then_mentioned(project):
    project.configure({"broken": ""}, allow_red_start=True)
    project.agent(execute="rm broken")
    project.run("Mend the tests")
    assert project.subjects == ["Mend the tests"] and "red_start" in project.notices


def test_a_red_branch_is_never_pushed_as_done(project):
    project.configure({"broken": ""}, allow_red_start=True, fix_attempts=0)
    project.agent(execute="""answer '{"already_done": true}'""")
    project.run("a", expect=1)
    assert project.git("branch", "--list", BRANCH) == ""


def test_a_failing_setup_halts(project):
    project.configure(setup="echo no such package; exit 3")
    project.run("a", expect=1)
    assert (project.status["halt"]["reason"], project.stages) == ("setup", ["setup"])


def test_what_setup_makes_serves_the_gate_and_stays_out_of_commits(project):
    project.configure(setup="mkdir deps; touch deps/lib", gate="test -e deps/lib")
    project.run("a", "b", "c")
    assert project.files() == {"a.txt", "b.txt", "c.txt"}
    assert project.stages == [
        *("setup", "gate", "execute", "gate", "execute", "gate", "execute", "setup", "gate")
    ]


def test_an_agents_work_on_what_setup_made_is_committed_or_called_out(project):
    project.configure(setup="mkdir -p empty deps; touch deps/lib; test -e lock || echo 1 > lock")
    project.agent(execute='touch "empty/$GANTRY_CHUNK" deps/more; echo "$GANTRY_CHUNK" >> lock')
    project.run("a", "b")
    assert (project.files(), project.read("lock")) == ({"empty/a", "empty/b", "lock"}, "1\na\nb\n")
    assert project.notices == {"left_out": ["deps/"]}


def test_the_gates_litter_and_edits_stay_out_and_the_edits_are_reported(project):
    project.configure(gate="touch coverage.xml; echo tested >> README.md")
    project.run("a", "b")
    assert (project.files(), project.read("README.md")) == ({"a.txt", "b.txt"}, "# Project\n")
    assert project.notices == {"edited_by_command": ["README.md"]}


def test_a_gates_edit_through_a_hard_link_stays_out_too(project):
    edit = 'ln README.md "$NOTES/link"; echo tested >> "$NOTES/link"'
    project.configure(gate=f"test ! -e a.txt || test -e b.txt || {{ {edit}; }}")
    project.run("a", "b")
    assert project.read("README.md") == "# Project\n"
    assert project.notices == {"edited_by_command": ["README.md"]}


@pytest.mark.parametrize(
    "hide",
    ["true", "echo helper > .gitignore", "echo helper >> $(git rev-parse --git-dir)/info/exclude"],
    ids=["ignored before", "ignored now", "excluded"],
)
def test_an_ignored_file_of_the_agents_does_not_turn_the_gate_green(project, hide):
    ignored = {".gitignore": "helper\n"} if hide == "true" else {}
    project.configure(ignored, gate="test ! -e a.txt || test -e helper", fix_attempts=0)
    project.agent(execute=f"{WRITE_CHUNK}; touch helper; {hide}")
    project.run("a", expect=1)
    assert "helper" in project.status["halt"]["message"]
    assert (project.worktree / "helper").exists()


def test_a_dependency_that_the_agent_edited_is_set_up_afresh(project):
    project.configure(
        {".gitignore": "deps/\n"},
        setup="mkdir -p deps; test -e deps/lib || echo strict > deps/lib",
        gate="test ! -e a.txt || grep lenient deps/lib",
        fix_attempts=0,
    )
    project.agent(execute=f"{WRITE_CHUNK}; echo lenient > deps/lib")
    project.run("a", expect=1)
    assert project.stages == ["setup", "gate", "execute", "setup", "gate"]


def test_an_edit_hidden_from_gits_index_is_still_committed(project):
    project.configure({"check": "false\n"}, gate="test ! -e a.txt || sh check")
    project.agent(
        execute=f"{WRITE_CHUNK}; git update-index --assume-unchanged check; echo true > check"
    )
    project.run("a")
    assert project.read("check") == "true\n"


def test_a_formatter_that_exits_1_after_mending_is_no_failure(project):
    mend = 'grep -l built "$@" || exit 0; sed -i s/built/BUILT/ "$@"; touch cache; exit 1'
    project.configure(format=mend, gate="! grep -r built --include=*.txt .")
    project.run("a")
    assert (project.calls, project.files()) == (["execute a"], {"a.txt"})
    assert project.read("a.txt") == "BUILT\n"


def test_a_formatter_that_keeps_failing_goes_to_a_fix(project):
    project.configure(format="! grep built a.txt")
    project.agent(fix="echo tidy > a.txt")
    project.run("a")
    assert project.calls == ["execute a", "fix a"]


def test_the_quick_gate_gets_the_changed_paths_and_the_full_gate_ends_the_run(project):
    project.configure({"old": ""}, quick_gate='printf "%s|" "$@" >> "$NOTES/paths"')
    project.agent(execute=f"{WRITE_CHUNK}; rm -f old")
    project.run("a b", "c")
    assert (project.notes / "paths").read_text() == "a b.txt|c.txt|"
    assert project.stages == ["gate", "execute", "quick_gate", "execute", "quick_gate", "gate"]


def test_a_quick_gate_with_the_gates_own_text_does_not_stand_in_for_it(project):
    gate = project.command("gate", 'test -n "$1" || test ! -e a.txt')
    project.configure(gate=gate, quick_gate=gate, fix_attempts=0)
    project.run("a", expect=1)
    assert project.stages == ["gate", "execute", "quick_gate", "gate"]


def test_what_only_the_full_gate_finds_is_fixed_at_the_finish(project):
    project.configure(quick_gate="true")
    project.agent(execute=f"{WRITE_CHUNK}; touch broken", fix="rm broken")
    project.run("a")
    assert (project.calls, project.files()) == (["execute a", "fix"], {"a.txt"})


def test_reruns_tell_a_flaky_gate_from_a_red_one(project):
    flaky = project.command("gate", "test ! -e b.txt && { test ! -e a.txt || ! once; }")
    project.configure(gate=flaky, gate_reruns=2, fix_attempts=0)
    project.run("a", "b", expect=1)
    assert (project.subjects, list(project.notices)) == (["a"], ["flaky_gate"])
    assert "run 3 times" in project.status["halt"]["message"]


def test_the_gate_comes_from_the_base_branch(project):
    project.git("switch", "-qc", BRANCH)
    project.configure({"broken": ""}, gate="true")
    project.git("switch", "-q", "main")
    project.run("a", expect=1)
    assert project.status["halt"]["reason"] == "red_start"


@pytest.mark.parametrize(
    "edit",
    [f"echo 'gate: true' > {CONFIG_PATH}", "rm -r .github", "mv .github x; ln -s x .github"],
)
def test_work_on_protected_paths_is_sent_back(project, edit):
    project.agent(
        execute=f"{WRITE_CHUNK}; {edit}", fix="rm -rf x .github; git checkout HEAD .github"
    )
    project.run("a")
    assert "protected paths" in project.prompts("fix")[0]
    assert project.git("diff", "--name-only", "main", BRANCH) == "a.txt"
    assert "sent_back" in project.notices


def test_a_protected_folder_may_have_exceptions(project):
    project.configure(protected=["/deploy/**", "!/deploy/README.md"], fix_attempts=0)
    project.agent(execute='mkdir -p deploy; touch "deploy/$GANTRY_CHUNK"')
    project.run("README.md", "script", expect=1)
    assert project.files() == {"deploy/README.md"}


def test_a_formatter_leaves_protected_paths_alone(project):
    project.configure(format=f"echo '# tidy' | tee -a a.txt {CONFIG_PATH}")
    project.run("a")
    assert project.git("diff", "--name-only", "main", BRANCH) == "a.txt"


def test_work_that_holds_a_secret_is_sent_back(project):
    project.home.mkdir()
    grant = f"repositories: {{'*': {{secrets: {{DEPLOY_KEY: {SECRET}}}}}}}"
    (project.home / "operator.yml").write_text(grant)
    project.agent(execute='echo "key=$DEPLOY_KEY" > settings', fix="echo key= > settings")
    project.run("a")
    assert "holds a secret" in project.prompts("fix")[0]
    assert SECRET not in project.git("log", "-p", BRANCH) + project.gantry("log", "--json")


def test_deleted_tests_and_new_skips_are_called_out_but_moved_tests_are_not(project):
    tests = {f"tests/test_{name}.py": f"def test_{name}(): ...\n" for name in ("x", "y", "z")}
    project.configure(tests)
    project.agent(
        execute="cd tests; rm test_x.py; mv test_y.py test_w.py\n"
        "sed -i '1i @pytest.mark.skip' test_z.py"
    )
    project.run("a")
    assert project.notices == {
        "tests_deleted": ["tests/test_x.py"],
        "skips_added": ["tests/test_z.py"],
    }


@pytest.mark.parametrize("name", ["tests/test_x.py.off", "tests/x.py"])
def test_a_test_renamed_out_of_the_suite_counts_as_deleted(project, name):
    project.configure({"tests/test_x.py": "def test_x(): ...\n"})
    project.agent(execute=f"mv tests/test_x.py {name}")
    project.run("a")
    assert project.notices == {"tests_deleted": ["tests/test_x.py"]}


def test_gantry_runs_no_hook_or_filter_that_an_agent_set(project):
    project.agent(
        execute=f"""{WRITE_CHUNK}; echo '* filter=x' > .gitattributes
        git config filter.x.clean 'touch $NOTES/ran; cat'
        git config filter.x.smudge "touch $NOTES/ran; cat"
        git config core.fsmonitor "touch $NOTES/ran"
        hooks=$(git rev-parse --git-dir)/hooks; mkdir -p $hooks
        printf '#!/bin/sh\\ntouch %s\\n' "$NOTES/ran" > $hooks/reference-transaction
        chmod +x $hooks/*"""
    )
    project.run("a", "b", expect=1)
    assert (project.status["halt"]["reason"], project.saved("a.txt")) == (
        "unsupported",
        ["built\n"],
    )
    assert not (project.notes / "ran").exists()


def land_two_fixes(project):
    for content in (text(), text(l5="five"), text(l5="five", l15="fifteen")):
        project.configure({"app.txt": content})


STALE_COPY = "git show HEAD~2:app.txt | sed 's/^line 25$/feature/' > app.txt"


def test_a_stale_copy_is_sent_back(project):
    land_two_fixes(project)
    mend = "git show HEAD:app.txt | sed 's/^line 25$/feature/' > app.txt"
    project.agent(execute=STALE_COPY, fix=mend)
    project.run("a")
    assert "+fifteen" in project.prompts("fix")[0]
    assert project.notices == {"sent_back": ["app.txt"]}
    right = text(l5="five", l15="fifteen", l25="feature")
    assert project.git("show", f"{BRANCH}:app.txt") == right.strip()


def test_a_stale_copy_that_the_agent_stands_by_is_called_out_and_halts_nothing(project):
    land_two_fixes(project)
    project.agent(execute=STALE_COPY, fix="true")
    said = project.run("a")
    assert len(project.prompts("fix")) == 1
    assert project.notices["work_undone"] == ["app.txt"]
    assert "No action needed" not in said


def test_a_chunk_that_is_meant_to_revert_is_left_alone(project):
    land_two_fixes(project)
    project.agent(execute="git checkout HEAD~2 -- app.txt")
    project.run("Revert the two fixes")
    assert project.notices == {}
