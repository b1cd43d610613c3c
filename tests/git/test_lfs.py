"""Local runs on repositories with Git LFS, read back with the real git-lfs."""

import json
import os
import shutil

import pytest

from bot.git.commits import GANTRY
from bot.git.diff import diff_trees
from bot.git.size_limits import MAX_NEW_FILE_BYTES, left_out
from bot.git.worktree import Worktree
from tests.support.contents import TRACK, pointer, real_content, use_lfs
from tests.support.programs import program
from tests.support.project import BRANCH

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project):
    use_lfs(project.checkout)
    project.checkout.commit("Track", {**TRACK, "old.bin": "old\n"})
    return project


def test_the_sandbox_has_the_content_and_a_clean_status_and_commits_have_pointers(project):
    program("bwrap")
    shown = "git cat-file --filters :old.bin | grep -x old"
    project.configure(gate=f"grep -qx old old.bin && git diff --quiet && {shown}")
    agent = 'git status --short > "$GANTRY_CHUNK.txt"; echo more >> old.bin; cp old.bin new.bin'
    project.run("a", flags=["--sandbox", "--agent", agent])

    assert project.read("a.txt") == "?? a.txt\n"
    assert project.read("new.bin") == pointer("old\nmore\n")
    assert real_content(project.checkout, BRANCH, "new.bin") == "old\nmore"


def test_files_without_a_pointer_or_without_content_block_nothing_and_stay(project):
    project.checkout.write({"lost.bin": pointer("lost\n")})
    project.git("add", "lost.bin")
    blob = project.checkout.git("hash-object", "-w", "--stdin", stdin=b"raw\n")
    project.git("update-index", "--add", "--cacheinfo", f"100644,{blob},raw.bin")
    project.git("commit", "-qm", "Commit without the filter")
    project.agent(
        execute="touch a.txt raw.bin; echo more >> lost.bin", fix="git checkout HEAD lost.bin"
    )
    project.run("a")

    assert project.git("diff", "--name-only", "main", BRANCH) == "a.txt"
    assert project.notices["left_out"] == ["lost.bin"]
    assert "edited by hand. Put back: lost.bin" in project.prompts("fix")[0]


def test_a_changed_rule_moves_files_into_lfs_and_out_and_an_ignored_rule_does_not(project):
    project.checkout.commit("Draw", {"a.psd": "drawing\n", ".gitignore": "/art/.git*\n"})
    hidden = "mkdir art; echo art > art/b; echo 'b filter=lfs' > art/.gitattributes"
    project.agent(execute=f"echo '*.psd filter=lfs' > .gitattributes; {hidden}", fix="rm -r art")
    project.run("a")
    assert (project.read("a.psd"), project.read("old.bin")) == (pointer("drawing\n"), "old\n")
    assert "under filter=lfs: art/b" in project.prompts("fix")[0]


def test_a_pointer_from_history_brings_that_version_back(project):
    first = project.checkout.id("main")
    project.checkout.commit("Change", {"old.bin": "newer\n"})
    project.configure(gate='cat old.bin >> "$NOTES/tested"')
    project.agent(execute=f"git show {first}:old.bin > old.bin")
    project.run("a")
    assert (project.notes / "tested").read_text() == "newer\nold\n"
    assert project.read("old.bin") == pointer("old\n")


def test_a_secret_in_an_lfs_file_is_sent_back(project):
    project.home.mkdir()
    secrets = {"repositories": {"*": {"secrets": {"TOKEN": "a-dummy-secret"}}}}
    (project.home / "operator.yml").write_text(json.dumps(secrets))
    project.agent(execute="echo $TOKEN > new.bin", fix="echo clean > new.bin")
    project.run("a")
    assert "holds a secret, which must be removed: new.bin" in project.prompts("fix")[0]


def test_a_conflict_of_pointers_is_one_of_whole_files(project):
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Ours", {"old.bin": "our\n"})  # Only the other side changes the size.
    project.git("switch", "-q", "main")
    project.checkout.commit("Theirs", {"old.bin": "theirs\n", "main.bin": "main\n"})
    project.configure(gate="! grep -r 'git-lfs' *.bin")
    project.agent(
        resolve='cat old.bin main.bin > "$NOTES/seen"; git cat-file --filters :3:old.bin >> '
        '"$NOTES/seen"',
        adjudicate="rule superseded 'Ours is newer.'",
    )
    project.gantry("fold", "--branch", BRANCH)

    assert (project.notes / "seen").read_text() == "our\nmain\ntheirs\n"
    assert project.read("old.bin") == pointer("our\n")
    [fold] = project.status["reconciliations"]
    assert [hunk["outcome"] for hunk in fold["hunks"]] == ["superseded"]


def test_an_lfs_change_that_a_fold_dropped_is_back_with_its_content_for_the_gate(project):
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Ours", {"README.md": "ours\n"})
    project.git("switch", "-q", "main")
    project.checkout.commit("Theirs", {"README.md": "main\n", "old.bin": "new\n", "b.bin": "b\n"})
    project.configure(gate='cat *.bin > "$NOTES/tested"')
    both = "printf 'ours\\nmain\\n' > README.md"
    project.agent(resolve=f"{both}; echo old > old.bin; rm b.bin; echo made > made.bin")
    project.gantry("fold", "--branch", BRANCH)

    assert (project.notes / "tested").read_text() == "b\nmade\nnew\n"
    for name, content in {"b.bin": "b", "made.bin": "made", "old.bin": "new"}.items():
        assert real_content(project.checkout, BRANCH, name) == content


def test_saved_work_keeps_each_version_without_lfs_and_is_seen_to_land(project):
    first = "echo one > new.bin; git add .; git commit -qm One; echo two > new.bin; touch old.bin"
    project.agent(execute=f"if once; then {first}; wait_here; else echo two > new.bin; fi")
    process, _ = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    process.kill()
    process.wait()
    project.gantry("resume")

    [manifest] = project.manifests
    assert [(one["path"], one["state"]) for one in manifest["paths"]] == [("new.bin", "landed")]
    assert project.saved("new.bin") == ["two\n"]
    assert "\n+one\n" in project.git("log", "-p", "--text", manifest["snapshot"])


def test_a_persons_own_lfs_work_is_saved_and_restored_after_a_prune(project):
    project.checkout.write({"old.bin": "edited\n"})
    project.git("add", "old.bin")
    project.gantry("salvage", "save")
    project.git("reset", "-q", "--hard")
    shutil.rmtree(project.checkout.path / ".git/lfs")
    project.gantry("salvage", "restore", project.manifests[0]["id"])
    assert (project.checkout.path / "old.bin").read_text() == "edited\n"


def test_a_chunk_whose_content_went_with_the_disk_is_built_again(project):
    project.agent(execute='echo new > new.bin; git -C "$REPO" switch -q work')
    project.git("branch", BRANCH)
    project.run("a", expect=1)  # The push is refused, and the saved work keeps the commit.
    project.git("switch", "-q", "main")
    shutil.rmtree(project.home / "runs")
    (project.notes / "pointer").write_text(pointer("new\n"))  # Which now leads nowhere.
    project.agent(execute='cp "$NOTES/pointer" new.bin', fix="echo anew > new.bin")
    project.gantry("resume")
    assert real_content(project.checkout, BRANCH, "new.bin") == "anew"


def test_a_maps_finished_units_outlive_the_disk(project):
    project.checkout.commit("More", {"other.bin": "other\n"})
    project.configure(map_parallel=1, fix_attempts=0)
    edit = 'echo more >> "$GANTRY_CHUNK"'
    project.agent(execute=f'[ "$GANTRY_CHUNK" = other.bin ] && once && exit 1; {edit}')
    project.gantry("map", "*.bin", "Add a line", "--branch", BRANCH, expect=1)
    shutil.rmtree(project.home / "runs")
    project.gantry("resume")

    assert project.calls.count("execute old.bin") == 1
    assert real_content(project.checkout, BRANCH, "old.bin") == "old\nmore"
    assert real_content(project.checkout, BRANCH, "other.bin") == "other\nmore"


def test_an_lfs_file_may_be_larger_than_git_takes(project, tmp_path):
    worktree = Worktree(tmp_path / "run", project.checkout.repo, GANTRY)
    worktree.reset(head := project.checkout.id("main"))
    for name in ("large.bin", "large.txt"):
        (worktree.path / name).touch()
        os.truncate(worktree.path / name, MAX_NEW_FILE_BYTES + 1)
    assert left_out(diff_trees(worktree.repo, head, worktree.stage_all())) == ["large.txt"]
    shutil.rmtree(tmp_path / "run")


def test_without_git_lfs_only_its_files_block_a_run(project, monkeypatch):
    monkeypatch.setattr(shutil, "which", _without("git-lfs", shutil.which))
    assert "Install git-lfs" in project.run("a", expect=1)
    assert project.calls == []

    project.checkout.commit("Keep only the rule", {"old.bin": None})
    project.gantry("resume")
    assert project.files() == {".gitattributes", "a.txt"}


def _without(name, which):
    return lambda asked, *args, **options: None if asked == name else which(asked, *args, **options)
