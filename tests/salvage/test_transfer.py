import os

import pytest

from bot.git.snapshots import bundle_paths
from bot.salvage.manifests import SalvageError, dismiss, load, mark_rebuilt, read_all
from bot.salvage.transfer import pack, unpack
from tests.salvage.support import edited
from tests.support.repos import Checkout


@pytest.fixture
def elsewhere(project, tmp_path):
    project.git("clone", "-q", "--bare", "--no-local", ".", str(tmp_path / "elsewhere.git"))
    return Checkout(tmp_path / "elsewhere.git")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_released_patch_function_still_gives_one_that_applies(run, project):
    from bot.salvage.transfer import patch

    assert patch(run.store, "0123456789ab") is None
    run.tree.write({"app.py": edited(1), "image": b"\0\xff", "docs/guide.md": None})
    manifest = run.save()
    project.git("apply", "--index", stdin=patch(run.store, manifest.id))
    assert project.git("write-tree") == project.id(f"{manifest.snapshot}^{{tree}}")


def test_a_store_that_lacks_the_manifest_has_nothing_to_mark(run):
    mark_rebuilt(run.store, "0123456789ab", run.base)
    assert read_all(run.store) == ([], [])


def test_a_package_brings_an_unpushed_base_and_an_agents_commits(run, elsewhere):
    run.base = run.tree.commit("Verified, not pushed", {"merged": "yes"})
    own = run.tree.commit("Unverified", {"app.py": edited(1)})
    run.tree.write({"bad\udcff": "name"})
    manifest = run.save()
    unpack(elsewhere.repo, pack(run.store, manifest.id))
    assert read_all(elsewhere.repo) == ([manifest], [])
    assert elsewhere.read(manifest.snapshot, "merged") == "yes"
    assert elsewhere.read(own, "app.py") == edited(1)
    elsewhere.git("fsck", "--connectivity-only")


def test_a_packages_paths_are_those_of_each_unpushed_commit_but_not_of_main(run, project):
    main = project.commit("Main moves on", {"from-main": "theirs"})
    run.tree.commit("Verified, not pushed", {"repaired": "plain text"})
    run.tree.git("merge", "-q", "--no-commit", main)
    run.base = run.tree.commit("Merge", {"resolved": "plain text"})
    run.tree.commit("Unverified", {"dir/gone": "plain text"})
    run.tree.commit("Unverified too", {"dir/gone": None})
    run.tree.write({"left": "x"})
    manifest = run.save()
    written = bundle_paths(run.store, manifest.id, manifest.base)
    assert written == {"repaired", "resolved", "dir/gone", "left"}


def test_a_package_leaves_out_what_the_server_has(run, project):
    run.base = project.commit("Large", {"large": os.urandom(200_000)})
    run.reset()
    run.tree.write({"small": "x"})
    assert len(pack(run.store, run.save().id)) < 5000


def test_dismissals_from_two_machines_add_up_in_any_order(run, elsewhere):
    run.tree.write({"a": "1", "b": "2"})
    name = run.save().id
    stale = pack(run.store, name)
    unpack(elsewhere.repo, stale)
    dismiss(elsewhere.repo, name, by="writer", paths=["a"])
    dismiss(run.store, name, by="admin", paths=["b"])
    mark_rebuilt(run.store, name, run.base)
    unpack(elsewhere.repo, pack(run.store, name))
    unpack(elsewhere.repo, stale)
    merged = load(elsewhere.repo, name)
    assert [entry.dismissed.by for entry in merged.entries] == ["writer", "admin"]
    assert merged.rebuilt == run.base


@pytest.mark.parametrize("length", [10, -10])
def test_a_package_that_was_cut_short_leaves_nothing_behind(run, elsewhere, length):
    run.tree.write({"a": "1"})
    with pytest.raises(SalvageError, match="another machine"):
        unpack(elsewhere.repo, pack(run.store, run.save().id)[:length])
    assert read_all(elsewhere.repo) == ([], [])
