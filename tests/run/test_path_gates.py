"""In a monorepo, gates are chosen by the paths that changed."""

import pytest

from tests.support.project import Project


def monorepo(tmp_path, **config):
    project = Project(tmp_path, {"web/a": "", "web/kept": "", "api/a": ""})
    parts = [
        {
            "paths": [f"{part}/"],
            "gate": f'cd {part}\necho {part} >> "$NOTES/ran"\ntest ! -e bad\ntrue',
        }
        for part in ("web", "api")
    ]
    project.configure(**{"gate": None, "path_gates": parts, "fix_attempts": 0, **config})
    return project


@pytest.mark.parametrize(
    ("work", "gate", "ran"),
    [
        ("touch web/b", None, {"web"}),
        ("mv web/a api/b", None, {"web", "api"}),
        ("touch unknown", None, {"web", "api"}),
        ("touch unknown api/b", 'echo all >> "$NOTES/ran"', {"all", "api"}),
    ],
)
def test_only_the_parts_that_changed_are_tested(tmp_path, work, gate, ran):
    project = monorepo(tmp_path, gate=gate)
    project.agent(work)
    project.run("one")
    assert set((project.notes / "ran").read_text().split()) == ran


def test_a_failure_in_one_part_is_not_hidden_by_the_next(tmp_path):
    project = monorepo(tmp_path)
    project.agent("touch web/bad api/b")
    project.run("one", expect=1)
    assert project.subjects == []


def test_a_fold_tests_the_branchs_parts_again_and_not_mains(tmp_path):
    project = monorepo(tmp_path)
    project.agent("touch web/b; commit_to main 'touch api/b'")
    project.run("one")
    assert (project.notes / "ran").read_text().split() == ["web", "web"]


def test_a_local_run_says_that_it_could_not_ask_ci(tmp_path):
    project = Project(tmp_path)
    project.configure(gate=None, checks=["test"])
    assert "--gate" in project.run("one", expect=1)
    project.gantry("resume", "--gate", "true")
    assert list(project.notices) == ["checks_not_run"]
