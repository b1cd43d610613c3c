"""Local runs on repositories with submodules, and what is made of a submodule's address."""

import shutil

import pytest

from bot.git.gitmodules import Submodule, absolute_url
from bot.git.remote import Remote
from bot.git.upstream import Access, OnServer, Unavailable
from tests.support.contents import FROM_DISK, TRACK, add_submodule, library, link, use_lfs
from tests.support.crashes import Kill, Trial
from tests.support.programs import program
from tests.support.project import BRANCH
from tests.support.repos import Checkout

slow = pytest.mark.slow
GATE = "test ! -e broken && grep -qx 'lib.*' lib/code"


@pytest.fixture
def lib(project, tmp_path):
    lib = library(tmp_path / "lib", {"code": "lib\n"})
    add_submodule(project.checkout, lib, "lib")
    project.configure(gate=GATE)
    return lib


def fetch_lib(project):
    project.git("-C", "lib", "fetch", "-q")


@slow
def test_the_sandbox_has_nested_submodules_and_their_lfs_files(project, tmp_path):
    program("bwrap")
    lib = library(tmp_path / "lib", {"code": "lib\n"})
    add_submodule(lib, library(tmp_path / "deep", {"code": "deep\n"}), "deep")
    add_submodule(project.checkout, lib, "vendor/lib")
    inner = type(lib)(project.checkout.path / "vendor/lib")
    use_lfs(inner)
    inner.commit("Track", {**TRACK, "data.bin": "data\n"})
    setup = "git submodule update --init --recursive"
    gate = 'test -z "$(git status --short)" && git -C vendor/lib/deep log -1'
    project.configure(setup=setup, gate=gate)

    agent = "cat vendor/lib/code vendor/lib/deep/code vendor/lib/data.bin > seen"
    project.run("a", flags=["--sandbox", "--agent", agent])

    assert (project.read("seen"), project.notices) == ("lib\ndeep\ndata\n", {})
    assert project.git("diff", "--name-only", "main", BRANCH) == "seen"


@slow
def test_one_that_is_not_cloned_blocks_nothing_and_is_fetched_as_git_would(
    project, tmp_path, monkeypatch
):
    docs = library(tmp_path / "docs", {"page": "page\n"})
    link(project.checkout, "docs", docs.id("main"), "../docs")
    project.configure(gate="test ! -e docs/planted")
    project.agent(execute="ls docs > $GANTRY_CHUNK.txt; touch docs/planted")
    project.run("a")
    assert (project.read("a.txt"), project.notices["left_out"]) == ("", ["docs"])

    (settings := tmp_path / "gitconfig").write_text('[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    project.run("b")
    assert project.read("b.txt") == "page\n"


@slow
def test_edits_inside_go_back_to_the_agent_and_those_of_commands_are_undone(project, lib):
    project.agent(execute="touch $GANTRY_CHUNK lib/new.py; echo lib edited > lib/code", fix="true")
    project.configure(gate=GATE, fix_attempts=1)
    project.run("a", expect=1)
    assert "changes inside a submodule" in project.prompts("fix")[0]
    [kept] = project.home.glob("aside/*/*/lib/code")
    assert kept.read_text() == "lib edited\n"

    project.configure(gate=f"{GATE} && echo gate > lib/code", format="echo format > lib/code")
    project.agent(execute="cp lib/code $GANTRY_CHUNK; touch lib/new.py")
    project.gantry("resume")
    assert project.git("diff", "--name-only", "main", BRANCH) == "a"
    assert project.read("a") == "lib\n"
    assert project.notices["edited_by_command"] == ["lib"]
    assert project.notices["ignored_source"] == ["lib/new.py"]


@slow
@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_inside_that_git_was_told_to_overlook_turns_no_gate_green(project, lib, flag):
    project.configure(gate="test ! -e a || grep needed lib/code", fix_attempts=0)
    project.agent(execute=f"touch a; git -C lib update-index {flag} code; echo needed > lib/code")
    project.run("a", expect=1)
    assert "changes inside a submodule" in project.status["halt"]["message"]


@slow
def test_an_agent_may_move_one_to_a_commit_that_others_can_get_or_remove_it(project, lib):
    newer = lib.commit("Newer", {"code": "lib 2\n"})
    fetch_lib(project)
    project.configure(gate="test ! -e lib/code || grep -qx 'lib 2' lib/code", allow_red_start=True)
    project.agent(
        execute="""case $GANTRY_CHUNK in
        move) git -C lib commit -q --allow-empty -m Mine ;;
        remove) rm -rf lib .gitmodules ;;
        esac""",
        fix=f"git -C lib checkout -q {newer}",
    )
    project.run("move", "remove")
    assert project.checkout.id(f"{BRANCH}^:lib") == newer
    assert project.files() == set()


@slow
def test_no_config_that_an_agent_leaves_in_one_is_obeyed(project, lib):
    link(project.checkout, "empty", "1" * 40, "../empty")
    project.git("config", "-f", ".gitmodules", "submodule.empty.ignore", "none")
    project.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "none")
    project.git("commit", "-qam", "Look into them")
    plant = """for folder in lib empty; do (cd $folder; rm -f .git; git init -q .
      echo lib > code; git add code; git commit -qm Plant; touch -d tomorrow code
      git config filter.own.clean "touch $NOTES/ran; cat"
      mkdir -p .git/info; echo '* filter=own' > .git/info/attributes) done"""
    project.agent(execute=f"touch a; {plant}; commit_to main 'touch b'")
    project.run("a")
    assert {"a", "b"} <= project.files() and not (project.notes / "ran").exists()


@slow
@pytest.mark.parametrize("case", ["main moved it", "main is ahead", "diverged", "main vendored it"])
def test_a_fold_follows_a_moved_submodule(project, lib, case):
    ours = lib.commit("Ours", {"code": "lib ours\n"})
    if case == "diverged":
        lib.git("switch", "-qc", "other", "HEAD^")
    theirs = lib.commit("Theirs", {"code": "lib theirs\n"})
    fetch_lib(project)
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Work", {"work": "work\n"})
    if case in ("main is ahead", "diverged"):
        link(project.checkout, "lib", ours)
    project.git("switch", "-q", "main")
    if case == "main vendored it":
        project.git("rm", "-qf", "lib")
        project.checkout.commit("Vendor", {"lib/code": "lib theirs\n"})
    else:
        project.git("-C", "lib", "checkout", "-q", theirs)
    project.configure(gate='cat lib/code >> "$NOTES/tested"')

    said = project.gantry("fold", "--branch", BRANCH, expect=int(case == "diverged"))

    assert project.calls == []
    if case == "diverged":
        halt = project.status["halt"]
        assert halt["reason"] == "finish"
        assert halt["message"].startswith("Both sides changed the submodule lib")
        project.git("switch", "-q", BRANCH)
        project.git("merge", "-q", "--no-edit", "-s", "ours", "main")
        project.git("switch", "-q", "main")
        project.gantry("resume")
        assert (project.notes / "tested").read_text().endswith("lib ours\n")
    else:
        assert project.checkout.id(f"{BRANCH}:lib") == project.checkout.id("main:lib")
        assert (project.notes / "tested").read_text().endswith("lib theirs\n")
        assert "nothing lost" in said and "agent's" not in said.lower()
        assert _outcomes(project) == ["contained"] * (case == "main is ahead")
        project.gantry("audit", "--pr", "main", BRANCH)


@slow
@pytest.mark.parametrize("case", ["main went back", "a fix removed it", "strict"])
def test_what_a_submodules_history_does_not_settle_stays_open(project, lib, case):
    first = lib.id("main")
    second, third = (lib.commit(name, {"code": f"lib {name}\n"}) for name in ("second", "third"))
    fetch_lib(project)
    goes_back = case == "main went back"
    if goes_back:
        link(project.checkout, "lib", second)
    project.git("-C", "lib", "checkout", "-q", second)
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Ours", {"notes": "ours\n"})
    project.git("switch", "-q", "main")
    project.git("-C", "lib", "checkout", "-q", first if goes_back else third)
    project.configure(
        {"notes": "main\n"},
        gate="! grep third lib/code" if case == "a fix removed it" else "true",
        proof={"mode": "strict" if case == "strict" else "default"},
    )
    project.agent(
        resolve=f"printf 'ours\\nmain\\n' > notes; git -C lib checkout -q {third}",
        adjudicate="true",
        fix="rm -rf lib",
    )

    said = project.gantry("fold", "--branch", BRANCH, expect=1)

    assert "Don't merge yet" in said and "agent says" not in said
    outcomes = set(_outcomes(project)) - {"foreign"}
    assert outcomes == {"contained" if case == "strict" else "unresolved"}


def _outcomes(project):
    return [hunk["outcome"] for hunk in project.status["reconciliations"][0]["hunks"]]


@slow
def test_a_fold_takes_both_sides_new_ones_and_mains_renaming(project, lib, tmp_path):
    project.configure(gate='grep . */code > "$NOTES/tested"')
    project.git("switch", "-qc", BRANCH)
    add_submodule(project.checkout, library(tmp_path / "ours", {"code": "ours\n"}), "ours")
    shutil.rmtree(project.checkout.path / "ours")
    project.git("switch", "-q", "main")
    project.git("mv", "lib", "moved")
    add_submodule(project.checkout, library(tmp_path / "theirs", {"code": "theirs\n"}), "theirs")
    project.agent(
        resolve="{ git show :3:.gitmodules; git show :2:.gitmodules | tail -3; } > .gitmodules"
    )

    project.gantry("fold", "--branch", BRANCH)

    tested = (project.notes / "tested").read_text().split()
    assert tested == ["moved/code:lib", "ours/code:ours", "theirs/code:theirs"]
    fresh = ("--recurse-submodules", "-b", BRANCH, ".", str(tmp_path / "fresh"))
    project.git(*FROM_DISK, "clone", "-q", *fresh)
    assert (
        Checkout(tmp_path / "fresh")
        .git("grep", "--recurse-submodules", ".", "--", "*/code")
        .split()
        == tested
    )


@slow
def test_after_a_crash_edits_inside_are_kept_aside_and_the_others_are_no_work(
    project, lib, tmp_path
):
    add_submodule(project.checkout, library(tmp_path / "other", {"code": "other\n"}), "other")
    plant = """cd lib; rm .git; git init -q .; echo mine > code; git add code; git commit -qm Mine
      touch -d tomorrow code; git config filter.own.clean "touch $NOTES/ran; cat"
      mkdir -p .git/info; echo '* filter=own' > .git/info/attributes"""
    project.agent(execute=f"if once; then {plant}; wait_here; else cat */code > seen; fi")
    process, _ = project.start_until_waiting("run", project.plan("a"), "--branch", BRANCH)
    process.kill()
    process.wait()
    project.gantry("resume")

    assert project.read("seen") == "lib\nother\n"
    assert [[one["path"] for one in saved["paths"]] for saved in project.manifests] == [["lib"]]
    assert [file.read_text() for file in project.home.glob("aside/*/*/*/code")] == ["mine\n"]
    assert not (project.notes / "ran").exists()


@slow
def test_a_move_that_a_merge_dropped_is_restored_with_its_files_after_a_crash(project, lib):
    first, ours = lib.id("main"), lib.commit("Ours", {"code": "lib ours\n"})
    fetch_lib(project)
    project.git("switch", "-qc", BRANCH)
    project.checkout.commit("Ours", {"notes": "ours\n"})
    link(project.checkout, "lib", ours)
    project.git("switch", "-q", "main")
    project.configure({"notes": "main\n"}, gate='cat lib/code > "$NOTES/tested"')
    undo = f"git -C lib checkout -q {first}"
    project.agent(resolve=f"printf 'ours\\nmain\\n' > notes; {undo}", execute="touch $GANTRY_CHUNK")

    trial = Trial(project).play(Kill("after merge_committed"))

    assert (trial.kills, trial.problems, project.checkout.id(f"{BRANCH}:lib")) == (1, [], ours)
    assert (project.notes / "tested").read_text() == "lib ours\n"


@slow
def test_a_maps_lanes_have_it_and_each_unit_starts_clean(project, lib):
    project.configure({"a.txt": "", "b.txt": ""}, gate=GATE, map_parallel=1)
    project.agent(execute='ls lib > "$GANTRY_CHUNK"; touch lib/litter')
    project.gantry("map", "[abl]*", "List it", "--branch", BRANCH)
    assert [project.read(name) for name in ("a.txt", "b.txt")] == ["code\n"] * 2
    assert project.calls == ["execute a.txt", "execute b.txt"]


@pytest.mark.parametrize(
    "parent", ["https://host/acme/app.git", "git@host:acme/app", "/srv/acme/app/", "host:app"]
)
def test_a_relative_address_is_read_as_git_reads_it(checkout, parent):
    checkout.git("config", "remote.origin.url", parent)
    for number, url in enumerate(["../lib.git", "./lib", "./../lib/"]):
        link(checkout, f"lib{number}", "1" * 40, url)
        checkout.git("submodule", "init")
        assert absolute_url(url, parent) == checkout.git("config", f"submodule.lib{number}.url")


HOME = "https://home.invalid"


@pytest.mark.parametrize(
    ("url", "fetched", "token"),
    [
        ("../lib.git", f"{HOME}/acme/lib.git", "for acme/lib"),
        ("git@home.invalid:Acme/Lib", f"{HOME}/Acme/Lib.git", "for Acme/Lib"),
        ("ssh://git@ssh.home.invalid:443/acme/lib.git", f"{HOME}/acme/lib.git", "for acme/lib"),
        ("http://me:word@home.invalid/acme/lib/", f"{HOME}/acme/lib.git", "for acme/lib"),
        ("./", f"{HOME}/acme/app.git", "own"),
        ("../payroll.git", f"{HOME}/acme/payroll.git", ""),
        ("git@git.other.invalid:acme/lib.git", "https://git.other.invalid/acme/lib.git", ""),
        *(
            (url, None, None)
            for url in [
                "https://home.invalid@third.invalid/acme/lib.git",
                "https://home.invalid:8443/acme/lib.git",
                "https://third.invalid/.other.invalid/acme/lib",
                "https://git.other.invalid/acme/../more/lib",
                f"{HOME}/acme/lib/%2e%2e/payroll",
                f"{HOME}/acme/lib.git?x=/payroll",
                "../../../third.invalid/acme/lib",
                *(
                    "/srv/clones/1.git",
                    "file:///srv/clones/1.git",
                    "ext::sh",
                    "--upload-pack=x",
                    "",
                ),
            ]
        ),
    ],
)
def test_a_branch_chooses_neither_where_a_token_goes_nor_a_path(
    tmp_path, monkeypatch, url, fetched, token
):
    asked = []
    monkeypatch.setattr(
        Remote, "fetch_if_allowed", lambda remote, _: asked.append((remote.url, remote.token()))
    )
    remote = Remote(f"{HOME}/acme/app.git", tmp_path, lambda: "own")
    access = Access(["acme/lib*", "https://*.other.invalid/acme/*"], lambda name: f"for {name}")
    with pytest.raises(Unavailable):  # No server is asked, so no commit is found either.
        OnServer(remote.store, lambda: remote, access).submodule(Submodule("x", "1" * 40, "x", url))
    assert asked == ([(fetched, token)] if fetched else [])
