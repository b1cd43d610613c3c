import json
import shutil

import pytest

from bot.report.salvage import salvage_json, salvage_lines, salvage_markdown
from bot.salvage.manifests import SalvageError, dismiss, load, mark_rebuilt
from bot.salvage.states import look
from tests.salvage.support import LINES, edited, everything_in, save_here
from tests.support.repos import Checkout

NEW = "".join(f"new {number}\n" for number in range(20))


def only(project):
    (work,) = look(project.repo).manifests
    return work


def states(project):
    return {path.path: path.state for path in only(project).paths}


def discard(project):
    project.git("reset", "-q", "--hard")
    project.git("clean", "-fdq")


@pytest.fixture
def saved(project):
    project.write({"app.py": edited(5), "new": NEW})
    return save_here(project)


def test_uncommitted_work_is_dirty_whether_staged_or_not(project, saved):
    project.git("add", "new")
    assert states(project) == {"app.py": "dirty", "new": "dirty"}
    assert not only(project).resolved


def test_a_clean_subset_resolves_nothing(project, saved):
    project.git("checkout", "app.py")
    assert states(project) == {"app.py": "unproven", "new": "dirty"}
    assert not only(project).resolved


def test_a_landed_subset_resolves_nothing(project, saved):
    project.commit("Half of it", {"new": None})
    assert states(project) == {"app.py": "landed", "new": "unproven"}
    assert not only(project).resolved


def test_a_wholly_clean_tree_resolves_nothing(project, saved):
    discard(project)
    assert states(project) == {"app.py": "unproven", "new": "unproven"}
    assert not only(project).resolved


def test_rendering_changes_nothing(project, saved):
    project.commit("Part of it, and more", {"app.py": edited(5, 30), "new": None})
    project.write({"new": "other", ".git/gantry/salvage/broken.json": "{"})
    before = everything_in(project.path)
    salvage = look(project.repo)
    assert salvage_json(salvage) and salvage_markdown(salvage) and list(salvage_lines(salvage))
    assert look(project.repo) == salvage
    assert everything_in(project.path) == before


def test_work_that_was_committed_and_then_reverted_has_not_landed(project, saved):
    project.commit("All of it")
    assert only(project).resolved
    project.git("revert", "--no-edit", "HEAD")
    assert states(project) == {"app.py": "unproven", "new": "unproven"}


def inserted(line, before, text=LINES):
    return text.replace(f"line {before}\n", f"{line}\nline {before}\n")


def app(text):
    return {"app.py": text}


CASES = {
    "other parts changed": (app(edited(5)), app(edited(5, 30)), "landed"),
    "the next line changed": (app(edited(5)), app(edited(5, 6)), "landed"),
    "lines were put above": (app(edited(5)), app("top\n" * 50 + edited(5)), "landed"),
    "renamed since": (app(edited(5)), {"app.py": None, "main.py": edited(5, 30)}, "landed"),
    "a new file grew": ({"new": NEW}, {"new": f"top\n{NEW}end\n"}, "landed"),
    "a new file was renamed": ({"new": NEW}, {"newer": NEW}, "landed"),
    "a deletion": (app(None), app(None), "landed"),
    "only other parts changed": (app(edited(5)), app(edited(30)), "unproven"),
    "one hunk of two": (app(edited(5, 20)), app(edited(5, 30)), "unproven"),
    "half a hunk": (app(edited(5, 6)), app(edited(5)), "unproven"),
    "rewritten": (app(edited(5)), app(LINES.replace("line 5\n", "other\n")), "unproven"),
    "the line stands elsewhere": (app(inserted("line 30", 5)), app(edited(20)), "unproven"),
    "the old line stayed": (app(edited(5)), app(inserted("edited 5", 5)), "unproven"),
    "a removed line stayed": (app(LINES.replace("line 5\n", "")), app(edited(30)), "unproven"),
    "only the indent was saved": (
        app(LINES.replace("line 5", " line 5")),
        app(edited(30)),
        "unproven",
    ),
    "the file is gone": (app(edited(5)), app(None), "unproven"),
    "renamed without it": (app(edited(5)), {"app.py": None, "main.py": LINES}, "unproven"),
    "renamed, not deleted": (app(None), {"app.py": None, "main.py": LINES}, "unproven"),
    "edited, not deleted": (app(None), app(edited(5)), "unproven"),
    "another file of that name": ({"new": NEW}, {"new": "unrelated\n"}, "unproven"),
    "half of a new file": ({"new": NEW}, {"new": NEW[:60]}, "unproven"),
    "another empty file": ({"new": ""}, {"other": ""}, "unproven"),
    "a move that was not made": ({"app.py": None, "main.py": LINES}, {"x": "x"}, "unproven"),
    "other binary content": ({"new": b"\0a"}, {"new": b"\0b"}, "unproven"),
}


@pytest.mark.parametrize("case", CASES)
def test_landed_needs_the_saved_change_itself_in_the_tip(project, case):
    work, later, expected = CASES[case]
    project.write(work)
    save_here(project)
    discard(project)
    project.commit("Later", later)
    assert set(states(project).values()) == {expected}


def test_a_lost_mode_has_not_landed(project):
    project.write(app(edited(5)))
    (project.path / "app.py").chmod(0o755)
    save_here(project)
    discard(project)
    project.commit("The text alone", app(edited(5)))
    assert states(project) == {"app.py": "unproven"}


def test_files_are_judged_one_by_one(project):
    project.commit("More", {"b.py": LINES, "c.py": LINES})
    project.write({"app.py": edited(5), "b.py": edited(5), "c.py": edited(5)})
    save_here(project)
    project.commit("Later", {"app.py": edited(5, 30), "b.py": edited(30)})
    assert states(project) == {"app.py": "landed", "b.py": "unproven", "c.py": "landed"}


def test_work_on_an_unborn_branch_lands_with_the_first_commit(checkout):
    checkout.write({"new": NEW})
    save_here(checkout)
    assert states(checkout) == {"new": "dirty"}
    checkout.commit("First", {"new": NEW + "more\n"})
    assert states(checkout) == {"new": "landed"}


def test_a_runs_work_is_judged_by_its_worktree_and_its_branch(run, project):
    run.tree.write(app(edited(5)))
    run.save()
    assert states(project) == {"app.py": "dirty"}
    run.reset()
    project.write(app(edited(5)))
    assert states(project) == {"app.py": "unproven"}
    shutil.rmtree(run.tree.path)
    on_main = project.commit("On another branch")
    assert states(project) == {"app.py": "unproven"}
    assert look(project.repo, ["r1"], on_main).manifests[0].resolved
    assert look(project.repo, ["r2"], on_main).manifests == ()
    project.git("branch", "-f", "work")
    assert states(project) == {"app.py": "landed"}
    project.git("branch", "-d", "work")
    assert states(project) == {"app.py": "landed"}


def test_a_rebuilt_chunk_keeps_its_manifest_open(run, project):
    run.tree.write(app(edited(5)))
    mark_rebuilt(run.store, run.save().id, run.base)
    assert (only(project).rebuilt, only(project).resolved) == (run.base, False)


def test_a_moved_repository_is_judged_where_it_now_is(project, saved, tmp_path):
    moved = Checkout(project.path.rename(tmp_path / "moved"))
    assert set(states(moved).values()) == {"dirty"}


def test_a_linked_worktrees_work_is_seen_from_the_main_one(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Checkout(tmp_path / "linked")
    linked.write({"new": NEW})
    save_here(linked)
    assert states(project) == {"new": "dirty"}


def test_snapshots_outlive_garbage_collection(project, saved):
    discard(project)
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--aggressive", "--prune=now")
    assert project.read(only(project).snapshot, "new") == NEW


def test_a_dismissal_names_a_person_and_resolves_only_its_paths(project, saved):
    with pytest.raises(SalvageError, match="name of the person"):
        dismiss(project.repo, saved.id, by=" ")
    assert dismiss(project.repo, saved.id[:5], by="writer", paths=["new"]) == ["new"]
    assert not only(project).resolved
    assert dismiss(project.repo, saved.id, by="admin") == ["app.py"]
    assert [path.dismissed_by for path in only(project).paths] == ["admin", "writer"]
    assert only(project).resolved


def test_fields_of_a_later_release_survive_a_dismissal(project, saved):
    file = project.path / f".git/gantry/salvage/{saved.id}.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "later": [1]}))
    dismiss(project.repo, saved.id, by="writer")
    assert json.loads(file.read_text())["later"] == [1]


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda text: text[:40], "not JSON"),
        (lambda text: "[]", "top level"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Gantry"),
        (lambda text: text.replace('"entries"', '"other"'), "entries: Field required"),
        (lambda text: text.replace('"snapshot": "', '"snapshot": "--output='), "snapshot"),
    ],
)
def test_an_unreadable_manifest_is_reported_and_kept(project, saved, damage, problem):
    file = project.path / f".git/gantry/salvage/{saved.id}.json"
    file.write_text(damaged := damage(file.read_text()))
    (broken,) = look(project.repo).unreadable
    assert (broken.id, broken.snapshot) == (saved.id, saved.snapshot)
    assert problem in broken.problem
    with pytest.raises(SalvageError, match="can't be read"):
        dismiss(project.repo, saved.id, by="writer")
    mark_rebuilt(project.repo, saved.id, saved.base)
    assert file.read_text() == damaged

    again = save_here(project)
    assert load(project.repo, again.id) == again
    assert damaged in [kept.read_text() for kept in file.parent.glob("*.json")]
    assert project.git("for-each-ref", "--contains", saved.snapshot)


def test_a_snapshot_without_a_manifest_is_reported(project, saved):
    project.write({f".git/gantry/salvage/{saved.id}.json": None})
    (broken,) = look(project.repo).unreadable
    assert (broken.snapshot, "missing" in broken.problem) == (saved.snapshot, True)


def test_a_manifest_without_its_snapshot_is_reported(project, saved):
    project.git("update-ref", "-d", f"refs/gantry/salvage/{saved.id}")
    project.git("gc", "-q", "--prune=now")
    salvage = look(project.repo)
    assert salvage.manifests == ()
    assert "snapshot can't be read" in salvage.unreadable[0].problem
