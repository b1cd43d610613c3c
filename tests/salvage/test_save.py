import os
import shutil

import pytest

from bot.git.uncommitted import MAX_NEW_FILE_BYTES
from bot.salvage.manifests import load, read_all
from tests.salvage.support import LINES, ODD_NAMES, edited, everything_in, save_here
from tests.support.repos import Checkout


def test_a_clean_tree_with_ignored_files_saves_nothing(run):
    run.tree.write({"debug.log": "noise", "app.py": LINES})
    assert run.save() is None
    assert read_all(run.store) == ([], [])


def test_every_kind_of_change_is_in_the_snapshot(run, project):
    run.tree.write({"app.py": edited(3), "docs/guide.md": None, "new/data": b"\0\1", "a.log": "x"})
    (run.tree.path / "app.py").chmod(0o755)
    (run.tree.path / "link").symlink_to("nowhere")
    manifest = run.save()
    assert [(entry.path, entry.change) for entry in manifest.entries] == [
        ("app.py", "modified"),
        ("docs/guide.md", "deleted"),
        ("link", "added"),
        ("new/data", "added"),
    ]
    run.tree.git("add", "-A")
    assert project.id(f"refs/gantry/salvage/{manifest.id}^{{tree}}") == run.tree.git("write-tree")
    assert load(run.store, manifest.id) == manifest


def test_saving_touches_neither_files_nor_index_even_under_a_stale_lock(project):
    project.write({"app.py": edited(1), "staged": "one"})
    project.git("add", "staged")
    project.write({".git/index.lock": ""})
    before = everything_in(project.path)
    assert save_here(project).paths == ("app.py", "staged")
    assert before.items() <= everything_in(project.path).items()


def test_content_that_is_only_staged_is_kept(run, project):
    run.tree.write({"app.py": edited(1), "gone": "staged", "both": "staged", "forced.log": "log"})
    run.tree.git("add", "-f", ".")
    run.tree.write({"app.py": LINES, "gone": None, "both": "newer", "forced.log": "newer log"})
    manifest = run.save()
    assert {path: project.read(manifest.snapshot, path) for path in manifest.paths} == {
        "app.py": edited(1),
        "gone": "staged",
        "both": "newer",
        "forced.log": "newer log",
    }
    assert [entry.path for entry in manifest.entries if entry.also_staged] == ["both", "forced.log"]
    assert project.read(manifest.staged, "both") == "staged"


@pytest.mark.parametrize(
    ("rules", "hidden"),
    [
        ({".gitignore": "*.log\nsecret/\n"}, "secret/deep/work.py"),
        ({".gitignore": "*\n"}, ":odd"),
        ({"docs/.gitignore": "draft.md\n"}, "docs/draft.md"),
        ({".gitignore": "*.log\ngen/\n", "gen/.gitignore": "x\n"}, "gen/x"),
    ],
)
def test_files_hidden_by_edited_ignore_rules_are_kept(run, project, rules, hidden):
    ignored = {"a.log": "", ".venv/.gitignore": "*\n", ".venv/lib.py": ""}
    run.tree.write({**rules, **ignored, hidden: "work"})
    manifest = run.save()
    assert set(manifest.paths) == {*rules, hidden}
    assert project.read(manifest.snapshot, hidden) == "work"


def test_ignored_files_that_the_reset_would_overwrite_are_kept(run, project):
    run.tree.write({"app.py": None, "app.py/trace.log": "in the way"})
    assert project.read(run.save().snapshot, "app.py/trace.log") == "in the way"


def test_a_folder_replaced_by_a_link_is_not_followed(run, project, tmp_path):
    shutil.move(run.tree.path / "docs", tmp_path / "elsewhere")
    (run.tree.path / "docs").symlink_to(tmp_path / "elsewhere")
    changes = {entry.path: entry.change for entry in run.save().entries}
    assert changes == {"docs": "added", "docs/guide.md": "deleted"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_the_index_was_told_to_overlook_is_kept(run, project, flag):
    run.tree.git("update-index", flag, "app.py")
    run.tree.write({"app.py": edited(2)})
    assert project.read(run.save().snapshot, "app.py") == edited(2)


@pytest.mark.parametrize(
    "command",
    ["sparse-checkout set --sparse-index src", "update-index --split-index", "add -N new"],
)
def test_other_forms_of_index_change_nothing(project, command):
    project.write({"new": "text"})
    project.git(*command.split())
    manifest = save_here(project)
    assert (manifest.paths, manifest.staged) == (("new",), None)


@pytest.mark.parametrize("index", [None, "rubbish"])
def test_files_are_saved_although_the_index_is_lost(run, index):
    run.tree.write({"app.py": edited(2), ".git/index": index})
    assert run.save().paths == ("app.py",)


def test_an_agents_own_commits_are_kept(run, project):
    first = run.tree.commit("Try", {"idea": "first"})
    run.tree.commit("Done\n\nGantry-Run: r1", {"idea": None, "app.py": edited(5)})
    manifest = run.save()
    assert (manifest.paths, manifest.commits) == (("app.py",), (run.tree.id("HEAD"),))
    shutil.rmtree(run.tree.path)
    project.git("gc", "-q", "--prune=now")
    assert project.read(first, "idea") == "first"


def test_a_half_done_merge_is_kept_with_its_other_side(run, project):
    theirs = run.tree.commit("Theirs", {"app.py": "theirs\n", "extra": "x"})
    run.tree.git("checkout", "-q", run.base)
    run.base = run.tree.commit("Verified, not pushed", {"app.py": "ours\n"})
    run.tree.git("merge", theirs, check=False)
    manifest = run.save()
    assert (manifest.paths, manifest.commits) == (("app.py", "extra"), (theirs,))
    assert "<<<<<<<" in project.read(manifest.snapshot, "app.py")
    project.git("fsck", "--connectivity-only")


def test_a_half_done_merge_that_changes_no_file_still_counts(run):
    theirs = run.tree.commit("Empty")
    run.tree.git("checkout", "-q", run.base)
    run.tree.git("merge", "--no-ff", "--no-commit", theirs)
    assert run.save().commits == (theirs,)


def test_odd_file_names_survive(run, project):
    run.tree.write(dict.fromkeys(ODD_NAMES, "content"))
    manifest = load(run.store, run.save().id)
    assert set(manifest.paths) == set(ODD_NAMES)
    assert all(project.read(manifest.snapshot, f"./{name}") == "content" for name in ODD_NAMES)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_work_on_an_unborn_branch_is_saved(tmp_path, object_format):
    fresh = Checkout(tmp_path)
    fresh.git("init", "-q", f"--object-format={object_format}")
    assert save_here(fresh) is None
    fresh.write({"first": "words"})
    manifest = save_here(fresh)
    assert fresh.read(manifest.snapshot, "first") == "words"
    assert save_here(fresh) == manifest


def test_what_a_commit_cannot_hold_is_moved_aside_and_listed(run):
    Checkout.init(run.tree.path / "vendor/lib").commit("Own", {"code": "nested"})
    Checkout.init(run.tree.path / "unborn").write({"code": "never committed"})
    run.tree.write({".GIT/x": "refused", "fixture/.git": "broken", "fixture/f": "", "app.py": None})
    os.mkfifo(run.tree.path / "app.py")
    with (run.tree.path / "huge").open("wb") as file:
        file.truncate(MAX_NEW_FILE_BYTES + 1)
    manifest = run.save()
    run.reset()
    moved = {entry.path for entry in manifest.entries if entry.moved_to}
    assert moved == {"vendor/lib", "unborn", ".GIT/x", "fixture/.git", "app.py", "huge"}
    aside = run.aside / manifest.id
    assert Checkout(aside / "vendor/lib").read("HEAD", "code") == "nested"
    assert (aside / "unborn/code").read_text() == "never committed"


def test_a_second_nested_repository_at_one_path_does_not_replace_the_first(run):
    manifests = []
    for words in ("first", "second"):
        Checkout.init(run.tree.path / "lib").write({"code": words})
        manifests.append(run.save())
    kept = [(run.aside / manifest.id / "lib/code").read_text() for manifest in manifests]
    assert kept == ["first", "second"]


def test_without_a_place_aside_a_nested_repository_is_listed_and_left(project):
    Checkout.init(project.path / "lib").write({"code": "x"})
    (entry,) = save_here(project).entries
    assert (entry.path, entry.unfit, entry.moved_to) == ("lib", "nested repository", None)
    assert (project.path / "lib/code").exists()


def test_a_submodule_is_moved_aside_only_when_dirty(run):
    module = Checkout.init(run.tree.path / "module")
    module.commit("Own", {"code": "one"})
    run.base = run.tree.commit("Add a submodule")
    assert run.save() is None
    module.write({"code": "two"})
    manifest = run.save()
    assert [(entry.path, entry.unfit) for entry in manifest.entries] == [
        ("module", "dirty submodule")
    ]
    assert (run.aside / manifest.id / "module/code").read_text() == "two"
    assert run.save() is None


def test_no_hook_filter_or_driver_runs_not_even_in_a_nested_repository(project, tmp_path):
    module = Checkout.init(project.path / "module")
    module.commit("Own", {"code": "one"})
    project.commit("Add a submodule")
    nested = Checkout.init(project.path / "nested")
    nested.commit("Own", {"code": "one"})
    witness = tmp_path / "ran"
    for repository in (project, module, nested):
        repository.write({".gitattributes": "* filter=x diff=x merge=x\n", "code": "two"})
        for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "core.fsmonitor"):
            repository.git("config", key, f"touch {witness}; cat")
        for hook in ("reference-transaction", "post-index-change"):
            repository.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {witness}\n"})
            (repository.path / ".git/hooks" / hook).chmod(0o755)
    assert save_here(project).paths == (".gitattributes", "code", "module", "nested")
    assert not witness.exists()
    module.git("hash-object", "code")
    assert witness.exists(), "plain git should have run the filter"


def test_attributes_that_git_would_choke_on_lose_nothing(run, project):
    run.tree.git("config", "core.safecrlf", "true")
    rules = "* text\n*.txt working-tree-encoding=UTF-16\n"
    run.tree.write({".gitattributes": rules, "a.txt": "odd", "mixed": "a\r\nb\n"})
    assert project.read(run.save().snapshot, "a.txt") == "odd"


def test_the_same_work_is_saved_once_and_other_work_again(run):
    run.tree.write({"app.py": edited(1)})
    first = run.save()
    assert run.save() == first
    run.tree.write({"app.py": edited(2)})
    assert run.save().id != first.id
    assert len(read_all(run.store)[0]) == 2


def test_a_crash_before_the_manifest_or_inside_the_ref_update_is_made_good(run, project):
    run.tree.write({"app.py": edited(1)})
    first = run.save()
    name = first.id
    project.write(
        {f".git/gantry/salvage/{name}.json": None, f".git/refs/gantry/salvage/{name}.lock": ""}
    )
    manifest = run.save()
    assert (manifest.id, manifest.snapshot) == (name, first.snapshot)
    assert read_all(run.store) == ([manifest], [])


def test_a_crash_halfway_through_the_reset_doubles_nothing(run):
    run.tree.commit("Unverified", {"app.py": edited(1)})
    run.tree.write({"new": "file"})
    Checkout.init(run.tree.path / "lib")
    manifest = run.save()
    assert run.save() == manifest
    run.tree.git("read-tree", "--reset", "-u", run.base)
    assert run.save() == manifest
