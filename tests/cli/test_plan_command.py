"""`gantry plan`, and that `gantry run` builds what it shows."""

import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from tests.support.project import BRANCH

TITLE = "Greet 👩\u200d💻 with می\u200cخواهم"
PLAN = f"""\
Be polite.

- [ ] Write a failing test
- [ ] {TITLE}
  In `hello.txt`.

## Success criteria
- [ ] Everyone smiles
"""


def plan(*words, stdin=None, expect=0):
    result = CliRunner().invoke(main, ["plan", *words], input=stdin, catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result.output


def test_a_plan_is_shown_without_a_repository_or_a_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GANTRY_HOME", str(tmp_path / "home"))
    (tmp_path / "PLAN.md").write_text(PLAN)
    shown = json.loads(plan("--json"))
    assert shown["context"] == "Be polite.\n\n## Success criteria\n- [ ] Everyone smiles"
    (chunk,) = shown["chunks"]
    assert chunk["title"] == TITLE
    assert chunk["brief"].endswith("In `hello.txt`.")
    text = plan("PLAN.md")
    assert f"Chunk 1 ({chunk['key']}): {TITLE}\n" in text
    assert text.endswith(f"1 chunk, one commit each.\nNote: {shown['notes'][0]}\n")
    assert [file.name for file in tmp_path.iterdir()] == ["PLAN.md"]


def test_a_goal_is_shown_as_one_and_no_escape_takes_effect():
    text = plan("-", stdin="Export orders\n\x1b]0;title\x07")
    assert text.startswith("Goal\n    Export orders\n    \\x1b]0;title\\x07\n")
    assert json.loads(plan("-", "--json", stdin="Export\norders"))["chunks"] == []


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("my plan.json", None, "no file 'my plan.json'"),
        (".", None, "can't be read"),
        ("-", " \n", "is empty"),
        ("-", "- [ ] Café".encode("utf-16"), "not UTF-8"),
        ("-", "- [ ] A\n-[ ] B", "Line 2"),
        ("-", "a" * 300_000, "longer than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_explained(file, content, cause):
    assert cause in plan(file, stdin=content, expect=2)


@pytest.mark.slow
def test_a_run_commits_a_failing_test_with_its_change_under_the_whole_title(project):
    project.configure(gate="test ! -e check || test -e hello.txt")
    project.agent(
        'task=$(sed "/^## Still to come/,\\$d" "$PROMPT")\n'
        "case $task in *'failing test'*) touch check;; esac\n"
        "case $task in *hello.txt*) touch hello.txt;; esac"
    )
    output = project.gantry("run", "-", "--branch", BRANCH, stdin=PLAN)
    assert output.startswith("Note: Open boxes")
    assert (project.subjects, project.files()) == ([TITLE], {"check", "hello.txt"})
    assert TITLE in project.gantry("status")
    (chunk,) = json.loads(plan("-", "--json", stdin=PLAN))["chunks"]
    assert f"Gantry-Chunk: {chunk['key']}" in project.git("log", "-1", BRANCH)
