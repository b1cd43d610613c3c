import pytest

from bot.salvage.manifests import SalvageError
from bot.salvage.restore import WouldOverwrite, restore
from tests.salvage.support import ODD_NAMES, edited, everything_in


def saved(run, files):
    run.tree.write(files)
    return run.save()


def test_every_kind_of_change_comes_back_and_the_index_is_left_alone(run, project):
    run.tree.write({"docs/guide.md": None, "app.py": None, "app.py/inner": b"\0", "tool": "x"})
    (run.tree.path / "docs").rmdir()
    (run.tree.path / "docs").symlink_to("elsewhere")
    (run.tree.path / "tool").chmod(0o755)
    manifest = saved(run, dict.fromkeys(ODD_NAMES, "odd"))
    index = (project.path / ".git/index").read_bytes()
    assert set(restore(project.repo, manifest).written) == set(manifest.paths)
    assert (project.path / ".git/index").read_bytes() == index
    assert restore(project.repo, manifest).present == list(manifest.paths)
    project.git("add", "-A")
    assert project.git("write-tree") == project.id(f"{manifest.snapshot}^{{tree}}")


def test_commits_made_since_are_merged_with_and_not_undone(run, project):
    manifest = saved(run, {"app.py": edited(5)})
    project.commit("Since", {"app.py": edited(30)})
    assert restore(project.repo, manifest).conflicts == []
    assert (project.path / "app.py").read_text() == edited(5, 30)
    assert restore(project.repo, manifest).present == ["app.py"]


def test_a_conflict_with_a_commit_shows_both_versions(run, project):
    manifest = saved(run, {"app.py": "saved\n"})
    project.commit("Since", {"app.py": "committed\n"})
    assert restore(project.repo, manifest).conflicts == ["app.py"]
    expected = "<<<<<<< current\ncommitted\n=======\nsaved\n>>>>>>> saved\n"
    assert (project.path / "app.py").read_text() == expected


def test_what_cannot_be_merged_is_skipped_and_named(run, project):
    manifest = saved(run, {"image": b"\0a", "app.py": None, "new": "x"})
    project.commit("Since", {"image": b"\0b", "app.py": edited(1)})
    done = restore(project.repo, manifest)
    assert (list(done.written), list(done.skipped)) == (["new"], ["app.py", "image"])
    assert project.git("status", "--porcelain") == "?? new"


@pytest.mark.parametrize(
    ("work", "other"),
    [
        ({"app.py": edited(5)}, {"app.py": edited(30)}),
        ({"app.py": edited(5)}, {"app.py": None}),
        ({"app.py": None}, {"app.py": edited(30)}),
        ({"new": "saved"}, {"new": "untracked"}),
        ({"new.log": "saved"}, {"new.log": "ignored"}),
        ({"new": "saved"}, {"new/deep/ignored.log": "below"}),
        ({"new.log/file": "saved"}, {"new.log": "above"}),
    ],
)
def test_other_uncommitted_work_is_never_overwritten(run, project, work, other):
    run.tree.write({**work, "harmless": "x"})
    run.tree.git("add", "-Af")
    manifest = run.save()
    project.write(other)
    before = everything_in(project.path)
    with pytest.raises(WouldOverwrite) as raised:
        restore(project.repo, manifest)
    assert raised.value.paths == list(other)
    assert everything_in(project.path) == before


def test_nothing_is_written_through_a_link(run, project, tmp_path):
    manifest = saved(run, {"out/file": "saved"})
    (tmp_path / "outside").mkdir()
    (project.path / "out").symlink_to(tmp_path / "outside")
    with pytest.raises(WouldOverwrite):
        restore(project.repo, manifest)
    assert list((tmp_path / "outside").iterdir()) == []


def test_named_paths_are_restored_around_other_work(run, project):
    manifest = saved(run, {"app.py": edited(5), "docs/a": "a", "docs2": "b"})
    project.write({"app.py": "mine"})
    assert list(restore(project.repo, manifest, ["docs"]).written) == ["docs/a"]
    assert (project.path / "app.py").read_text() == "mine"
    with pytest.raises(SalvageError, match="holds nothing at doc"):
        restore(project.repo, manifest, ["doc"])


def test_restoring_runs_no_filter(run, project, tmp_path):
    manifest = saved(run, {"new": "saved"})
    project.commit("Attributes", {".gitattributes": "* filter=x\n"})
    project.git("config", "filter.x.smudge", f"touch {tmp_path}/ran")
    restore(project.repo, manifest)
    assert (project.path / "new").read_text() == "saved"
    assert not (tmp_path / "ran").exists()


def test_a_checkout_with_crlf_gets_crlf_back(run, project):
    manifest = saved(run, {"new": "one\n"})
    project.git("config", "core.autocrlf", "true")
    restore(project.repo, manifest)
    assert (project.path / "new").read_bytes() == b"one\r\n"
