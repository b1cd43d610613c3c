"""`gantry audit` amid a merge, rebase or cherry-pick, and as the hooks of docs/ci.md."""

import json

import pytest
import yaml

from tests.guard.histories import CONFIG, bad_merge, diverge, on_main, text
from tests.guard.shell import follow, shell
from tests.support.docs import Page
from tests.support.programs import PROJECT
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow

BEFORE_A_COMMIT, BEFORE_A_PUSH = (fence.content for fence in Page("ci.md").fences("sh"))
OURS = text(l5="rewritten")
# How each starts, and how it ends.
OPERATIONS = {
    "merge": ("git merge main", "git merge --continue"),
    "rebase": ("git rebase --merge main", "git rebase --continue"),
    "rebase --apply": ("git rebase --apply main", "git rebase --continue"),
    "cherry-pick": ("git switch main; git cherry-pick topic", "git cherry-pick --continue"),
    "squash": ("git switch main; git merge --squash topic", "git commit"),
}


def conflict(checkout, command="git merge main"):
    """Both sides rewrite line 5. Main also mends line 25, which keeping `OURS` drops."""
    diverge(checkout, {"app.txt": text(l5="fixed", l25="mended")}, {"app.txt": OURS})
    assert "CONFLICT" in shell(checkout, command)[1]


def stage(checkout, files):
    checkout.write(files)
    checkout.git("add", *files)


def report(checkout, *args):
    return json.loads(shell(checkout, " ".join(["gantry audit --json", *args]))[1])


def verdicts(checkout, *args):
    return sorted(one["verdict"] for one in report(checkout, *args)["merges"][0]["findings"])


def install(checkout, script, *hooks):
    for name in hooks or ("pre-commit", "pre-merge-commit"):
        checkout.write({f".git/hooks/{name}": script})
        (checkout.path / ".git/hooks" / name).chmod(0o755)


def all_but_objects(checkout):
    files = (file for file in checkout.path.rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if "objects" not in file.parts}


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_resolution_is_judged_repaired_and_accepted_with_the_printed_commands(checkout, name):
    start, finish = OPERATIONS[name]
    conflict(checkout, start)
    assert "markers" in verdicts(checkout)
    assert report(checkout)["pending"] == {"operation": name.split()[0], "unmerged": ["app.txt"]}

    stage(checkout, {"app.txt": OURS})
    checkout.write({"notes": "untracked\n"})
    before = all_but_objects(checkout)
    status, said = shell(checkout, "gantry audit")
    assert (status, "+mended" in said) == (1, True)
    assert said.startswith(f"✗ 1 change dropped, 1 change contested  the {name.split()[0]} in")
    written = follow(checkout, said, "To put back")
    assert all_but_objects(checkout) == before

    follow(checkout, written, "To take it")
    follow(checkout, shell(checkout, "gantry audit")[1], "If it is meant")
    assert shell(checkout, "gantry audit")[1].startswith("✓ nothing open")
    assert shell(checkout, "gantry audit --ignore-trailers")[0] == 1
    assert shell(checkout, finish)[0] == 0
    assert checkout.read("HEAD", "app.txt") == text(l5="rewritten", l25="mended")
    assert "Gantry-Accept: " in checkout.git("log", "-1")
    assert shell(checkout, "gantry audit")[0] == 0
    assert "pending" not in report(checkout)


def test_the_index_is_judged_and_the_working_tree_only_where_it_is_unmerged(checkout):
    conflict(checkout)
    checkout.write({"app.txt": OURS})
    assert verdicts(checkout) == ["contested", "dropped"]
    stage(checkout, {"app.txt": text(l5="rewritten", l25="mended")})
    checkout.write({"app.txt": OURS})
    assert verdicts(checkout) == ["contested"]
    assert report(checkout)["merges"][0]["findings"][0]["side"] == "main"
    assert report(checkout, "--main topic")["merges"][0]["findings"][0]["side"] == "branch"


def test_an_unmerged_file_that_is_gone_counts_as_deleted(checkout):
    diverge(checkout, on_topic={"app.txt": None})
    checkout.git("merge", "main", check=False)
    checkout.write({"app.txt": None})
    [finding] = report(checkout)["merges"][0]["findings"]
    assert (finding["side"], finding["verdict"]) == ("main", "contested")


def test_no_filter_or_hook_runs_and_a_split_index_and_crlf_are_read(checkout):
    checkout.git("config", "core.splitIndex", "true")
    conflict(checkout)
    checkout.git("config", "core.autocrlf", "true")
    checkout.git("config", "filter.spy.clean", "touch ran; cat")
    install(checkout, "#!/bin/sh\ntouch ran\n", "post-index-change")
    resolved = text(l5="rewritten", l25="mended").replace("\n", "\r\n")
    checkout.write({".gitattributes": "* filter=spy\n", "app.txt": resolved})
    assert verdicts(checkout) == ["contested"]
    assert not (checkout.path / "ran").exists()


def test_a_linked_worktree_has_its_own_operation(checkout, tmp_path):
    conflict(checkout)
    checkout.git("worktree", "add", "--detach", tmp_path / "linked", "main")
    linked = Checkout(tmp_path / "linked")
    assert "pending" not in report(linked)
    linked.git("cherry-pick", "topic", check=False)
    linked.write({"app.txt": OURS})
    install(checkout, BEFORE_A_COMMIT)
    status, said = shell(linked, "git commit -a")
    assert (status, "the cherry-pick in progress" in said) == (1, True)


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_whose_conflict_is_committed_has_nothing_pending(checkout, backend):
    conflict(checkout, f"git rebase {backend} main")
    checkout.commit("By hand", {"app.txt": text(l5="both", l25="mended")})
    assert checkout.id("REBASE_HEAD")
    assert "pending" not in report(checkout)


def test_an_edit_stop_is_no_conflict_but_a_fixup_that_conflicts_is(checkout):
    diverge(checkout)
    shell(checkout, "git rebase -i main", GIT_SEQUENCE_EDITOR="sed -i s/^pick/edit/")
    assert checkout.id("REBASE_HEAD")
    assert "pending" not in report(checkout)
    checkout.git("rebase", "--abort")

    checkout.commit("Rewrite", {"app.txt": text(l5="rewritten", l25="feature")})
    shell(checkout, "git rebase -i main", GIT_SEQUENCE_EDITOR="sed -i 2s/^pick/fixup/")
    assert "markers" in verdicts(checkout)


def test_a_merge_that_a_rebase_makes_again_is_judged_as_a_merge(checkout):
    checkout.commit("Begin", {"notes": "1\n"})
    conflict(checkout)
    checkout.commit("Merge", {"app.txt": text(l5="both", l25="mended")})
    shell(checkout, "git rebase --rebase-merges --force-rebase main~2")
    stage(checkout, {"app.txt": text(l5="rewritten", l25="mended")})
    assert report(checkout)["pending"]["operation"] == "merge"
    follow(checkout, shell(checkout, "gantry audit")[1], "If it is meant")
    assert shell(checkout, "git rebase --continue; gantry audit")[0] == 0


def test_picking_a_root_commit_starts_from_nothing(checkout):
    checkout.commit("Start", {"app.txt": "one\n"})
    checkout.git("switch", "-q", "--orphan", "other")
    checkout.commit("Elsewhere", {"app.txt": "two\n"})
    checkout.git("cherry-pick", "main", check=False)
    stage(checkout, {"app.txt": "two\n"})
    assert verdicts(checkout) == ["contested"]


@pytest.mark.parametrize("option", ["--no-commit", "--squash"])
def test_an_octopus_is_not_checked(checkout, option):
    diverge(checkout)
    checkout.git("switch", "-qc", "third", "main^")
    checkout.commit("Third", {"third": "3\n"})
    checkout.git("merge", option, "main", "topic")
    status, said = shell(checkout, "gantry audit")
    assert (status, said.startswith("! not checked")) == (1, True)
    assert shell(checkout, "gantry audit --staged --fail-on dropped") == (0, said)


def test_a_revert_is_left_alone(checkout):
    diverge(checkout)
    checkout.git("revert", "--no-commit", "HEAD")
    assert shell(checkout, "gantry audit --staged") == (0, "")
    assert report(checkout)["merges"][0]["commit"] == checkout.id("HEAD")


def test_the_hook_is_silent_on_a_first_commit_an_ordinary_one_and_a_sound_merge(checkout):
    install(checkout, BEFORE_A_COMMIT)
    nothing = {"merges": [], "examined": 0, "skipped": [], "pending": None}
    assert report(checkout, "--staged") == nothing
    stage(checkout, {"README": "first\n"})
    assert shell(checkout, "git commit -qm First") == (0, "")
    (checkout.path / ".git/hooks/pre-commit").unlink()
    diverge(checkout)
    install(checkout, BEFORE_A_COMMIT)
    stage(checkout, {"notes": "notes\n"})
    assert shell(checkout, "git commit -qm Notes") == (0, "")
    assert shell(checkout, "git merge -q main >/dev/null") == (0, "")


def test_the_hook_stops_a_merge_that_git_would_finish_by_itself(checkout):
    diverge(checkout)
    install(checkout, BEFORE_A_COMMIT)
    status, said = shell(checkout, "git merge -s ours main")
    assert (status, "+fixed" in said) == (1, True)
    follow(checkout, said, "To take it")
    assert shell(checkout, "git commit")[0] == 0
    assert checkout.read("HEAD", "app.txt") == text(l5="fixed", l25="feature")


def land_two_fixes(checkout):
    checkout.commit("Start", {"app.txt": text()})
    fixes = {}
    for line in (5, 15):
        fixes[f"l{line}"] = f"fixed {line}\nand guarded {line}\nand logged {line}"
        checkout.write({"app.txt": text(**fixes)})
        checkout.git("commit", "-qam", f"Fix {line}", "--author=Other <other@example.com>")
    return fixes


@pytest.mark.parametrize("what", ["-a", "app.txt"])
def test_the_hook_sees_a_stale_copy_in_the_index_that_git_made_for_it(checkout, what):
    fixes = land_two_fixes(checkout)
    install(checkout, BEFORE_A_COMMIT.replace("config", "contested"))
    checkout.write({"app.txt": text(l25="feature")})
    status, said = shell(checkout, f"git commit -m Feature {what}")
    assert (status, "the staged changes" in said, "`git add`" in said) == (1, True, True)
    checkout.git("add", "app.txt")
    follow(checkout, said, "To take it")
    assert shell(checkout, "git commit -qm Feature") == (0, "")
    assert checkout.read("HEAD", "app.txt") == text(**fixes, l25="feature")


def test_the_hook_lets_people_undo_their_own_unlanded_work(checkout):
    checkout.commit("Start", {"app.txt": text()})
    checkout.git("switch", "-qc", "topic")
    checkout.commit("Try", {"app.txt": text(l5="one\ntwo\nthree")})
    checkout.commit("Try more", {"app.txt": text(l5="one\ntwo\nthree", l15="four\nfive\nsix")})
    stage(checkout, {"app.txt": text(l25="better")})
    assert shell(checkout, "gantry audit --staged") == (0, "")


def test_an_amended_merge_is_judged_as_that_merge(checkout):
    diverge(checkout)
    checkout.git("merge", "main")
    install(checkout, BEFORE_A_COMMIT)
    assert shell(checkout, "git commit -q --amend -m Reworded") == (0, "")
    stage(checkout, {"app.txt": text(l25="feature")})
    status, said = shell(checkout, "git commit --amend")
    assert (status, said.startswith("✗ 1 change dropped")) == (1, True)
    follow(checkout, said, "If it is meant")
    assert checkout.id("HEAD^2") == checkout.id("main")
    assert shell(checkout, "gantry audit")[1].startswith("✓ nothing open")


def test_the_hook_passes_the_commit_that_mends_the_config(checkout):
    checkout.commit("Start", {CONFIG: "proof: [\n"})
    install(checkout, BEFORE_A_COMMIT)
    stage(checkout, {CONFIG: "gate: make\n"})
    assert shell(checkout, "git commit -m Mend")[0] == 0


def test_pre_commit_runs_the_same_command_as_the_plain_hook():
    [hook] = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    assert f"exec {' '.join([hook['entry'], *hook['args']])}\n" in BEFORE_A_COMMIT
    config = yaml.safe_load(Page("ci.md").fences("yaml")[0].content)
    assert config["default_install_hook_types"] == hook["stages"]
    assert config["repos"][0]["hooks"] == [{"id": hook["id"]}]


def test_the_push_hook_stops_a_bad_merge_and_a_bad_rebase(checkout, tmp_path):
    bad_merge(checkout)
    checkout.git("init", "--bare", tmp_path / "origin")
    checkout.git("remote", "add", "origin", tmp_path / "origin")
    install(checkout, BEFORE_A_PUSH, "pre-push")
    assert shell(checkout, "git push origin main")[0] == 0
    status, said = shell(checkout, "git push origin topic")
    assert (status, "+fixed" in said) == (1, True)

    checkout.git("reset", "--hard", "HEAD^")
    on_main(checkout, "Add notes", {"notes": "notes\n"})
    assert shell(checkout, "git push origin main topic")[0] == 0
    checkout.git("reset", "--soft", "main")
    checkout.commit("Add the feature")
    status, said = shell(checkout, "git push --force origin topic")
    assert (status, "force-push" in said) == (1, True)
    assert shell(checkout, "git push origin :topic")[0] == 0


@pytest.mark.parametrize("path", ["conf", "conf/inner"])
def test_no_repair_is_offered_over_an_ignored_file(checkout, path):
    diverge(checkout, {path: "main's\n"}, {".gitignore": "conf\n"})
    shell(checkout, "git merge --no-commit -s ours main; echo mine > conf")
    status, said = shell(checkout, "gantry audit --repair")
    assert (status, "read-tree" in said, "Move them aside" in said) == (1, False, True)


def test_amid_a_conflict_that_is_not_judged_the_audit_says_so_first(checkout):
    conflict(checkout, "git cherry-pick -n main")
    assert shell(checkout, "gantry audit")[1].startswith("! not checked")


@pytest.mark.parametrize(
    "commit",
    ["git restore -SW .; echo new >> app.txt; git commit -am Other", "git commit -m Part one"],
    ids=["abandoned", "in parts"],
)
def test_a_squash_that_is_not_being_committed_blocks_nothing(checkout, commit):
    diverge(checkout, on_topic={"one": "first\n", "two": "second\n"})
    install(checkout, BEFORE_A_COMMIT)
    assert shell(checkout, f"git switch main; git merge --squash topic; {commit}")[0] == 0


@pytest.mark.parametrize("files", [{"logo": b""}, {"notes": "\n\n"}], ids=["binary", "blanked"])
def test_a_merge_that_empties_an_untouched_file_needs_a_look(checkout, files):
    checkout.commit("Before", {"logo": b"\0png", "notes": "one\ntwo\n"})
    diverge(checkout)
    checkout.git("merge", "--no-commit", "main")
    stage(checkout, files)
    assert shell(checkout, "gantry audit")[1].startswith("! take a look")
