"""Merges with the base that are judged and not pushed."""

import pytest

from tests.support.project import BRANCH, Project

STORE = "def load():\n    return 1\n"
MAIN = {
    "clean": {"other.md": "Other\n"},
    "conflicts": {"shared.md": "main\n"},
    "fails the gate": {"poison": ""},
    "breaks code": {"store.py": STORE.replace("load", "fetch")},
}


def diverged(tmp_path, fold, main, *commits):
    project = Project(tmp_path, {"shared.md": "base\n", "store.py": STORE})
    project.configure(fold=fold, gate="test ! -e poison -o ! -e app.py")
    project.git("switch", "-q", "-c", BRANCH)
    for number, files in enumerate(commits):
        project.checkout.commit(f"Step {number}", files)
    project.git("switch", "-q", "main")
    project.checkout.commit("Move on", main)
    return project


def with_a_user(tmp_path, fold, case):
    files = {"shared.md": "mine\n", "app.py": "from store import load\n\nload()\n"}
    return diverged(tmp_path, fold, MAIN[case], files)


@pytest.mark.parametrize("case", MAIN)
def test_never_says_what_the_merge_comes_to_and_asks_no_agent(tmp_path, case):
    project = with_a_user(tmp_path, "never", case)
    said = project.run("one", expect=0 if case == "clean" else 1)
    assert ("merges cleanly with main" if case == "clean" else f"with main {case}") in said
    assert project.subjects == ["Step 0", "one"] and project.calls == ["execute one"]
    assert project.manifests == []


@pytest.mark.parametrize("case", MAIN)
def test_when_needed_folds_only_a_merge_that_needs_work(tmp_path, case):
    project = with_a_user(tmp_path, "when-needed", case)
    project.agent(
        resolve="printf 'mine\\nmain\\n' > shared.md",
        fix="rm -f poison; sed -i s/load/fetch/ app.py",
    )
    project.run("one", expect=None)
    assert project.status["state"] == "done"
    assert ("Merge main into work" in project.subjects) == (case != "clean")


def test_the_rebase_stops_where_it_was_said_to_though_the_merge_is_clean(tmp_path):
    steps = ({"a.md": "A\n"}, {"shared.md": "for a while\n"}, {"shared.md": "base\n"})
    project = diverged(tmp_path, "never", MAIN["conflicts"], *steps)
    assert "a rebase will conflict" in project.gantry("fold", "--branch", BRANCH)
    stop = project.status["trial"]["rebase_stop"]
    project.checkout.git("rebase", "main", BRANCH, check=False)
    assert stop["commit"] == project.git("rev-parse", "REBASE_HEAD")
    assert stop["paths"] == project.git("diff", "--name-only", "--diff-filter=U").split()


def test_the_branch_itself_still_passes_the_full_gate(tmp_path):
    project = diverged(tmp_path, "never", MAIN["clean"], {"a.md": "A\n"})
    project.configure(fold="never", quick_gate="'true'")
    project.agent("touch broken kept", fix="rm broken")
    project.run("one")
    assert project.files() >= {"kept"} and "broken" not in project.files()
    assert not project.git("rev-list", "--merges", BRANCH)
