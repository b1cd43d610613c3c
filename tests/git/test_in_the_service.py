"""Submodules, LFS and signatures in the real service, against the stand-in for GitHub."""

import json

import pytest

from bot.config import CONFIG_PATH
from tests.guard.histories import bad_merge, diverge
from tests.guard.pulls import open_pull
from tests.pulls.reading import report
from tests.support.contents import TRACK, link, pointer, use_lfs
from tests.support.github import GitHub
from tests.support.keys import ssh_key
from tests.support.programs import program
from tests.support.service import Gantry

pytestmark = pytest.mark.slow

AGENT = """case $GANTRY_STAGE in
plan) echo '{"chunks": [{"title": "Look"}]}' > "$GANTRY_ANSWER" ;;
*) cat old.bin old.bin */code > new.bin; env | cat - "$(git rev-parse --git-dir)/config" > seen ;;
esac"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return ssh_key(tmp_path_factory.mktemp("key"))


@pytest.fixture(scope="module")
def gantry(tmp_path_factory, key):
    program("bwrap")
    with (
        GitHub(tmp_path_factory.mktemp("github")) as github,
        Gantry(tmp_path_factory.mktemp("service"), github) as gantry,
    ):
        key.give_to(gantry.home, repositories={"acme/app": {"submodules": ["*/listed"]}})
        gantry.start(GANTRY_SANDBOX="bwrap", GANTRY_AGENT=AGENT)
        yield gantry
        assert github.violations == []


def with_lfs(github, name):
    repo = github.create_repository(name, {CONFIG_PATH: json.dumps({"gate": "grep old old.bin"})})
    use_lfs(repo.work)
    repo.work.git("config", "lfs.storage", str(repo.path / "lfs"))  # In place of an upload.
    repo.commit("main", "Track", {**TRACK, "old.bin": "old\n"})
    return repo


def plan_on(repo):
    repo.push("feature")
    pull = repo.open_pull("feature", body="## Plan\n- [ ] Look")
    pull.label()
    return pull


def test_a_branch_gets_the_listed_submodule_alone_and_cannot_send_lfs_elsewhere(gantry, key):
    github = gantry.github
    repo = with_lfs(github, "acme/app")
    work = repo.switch("feature")
    listed, other = (
        github.create_repository(name, {"code": f"{name}\n"})
        for name in ("partner/listed", "acme/payroll")
    )
    link(work, "listed", listed.tip("main"), "git@127.0.0.1:partner/listed.git")
    link(work, "payroll", other.tip("main"), "../payroll.git")
    link(work, "on-disk", other.tip("main"), str(other.path))
    elsewhere = f"[lfs]\nurl = {other.clone_url}/info/lfs\n"
    start = work.commit("Redirect", {".lfsconfig": elsewhere})
    pull = plan_on(repo)
    gantry.settle()

    run = gantry.run_of(pull)
    assert (run.status, key.signed(repo, f"{start}..feature")) == ("done", [True])
    assert repo.read("feature", "new.bin") == pointer("old\nold\npartner/listed\n")
    stored = {file.read_text() for file in repo.path.glob("lfs/objects/*/*/*")}
    assert stored == {"old\n", "old\nold\npartner/listed\n"}
    assert sorted(path for notice in run.notices for path in notice.paths) == ["on-disk", "payroll"]
    assert "operator.yml" in report(pull)
    assert "ghs_" not in repo.read("feature", "seen")
    token = github.tokens[repo.client().submodule_token("partner/listed")]
    assert token.repositories == [listed]
    assert token.permissions == {"contents": "read", "metadata": "read"}


@pytest.mark.parametrize(("fault", "said"), [("quota", "LFS budget"), ("server", ".lfsconfig")])
def test_the_branch_stays_where_the_content_cannot_be_uploaded(gantry, fault, said):
    repo = with_lfs(gantry.github, f"acme/{fault}")
    if fault == "quota":
        repo.protect("*", "lfs_quota")
    else:
        repo.commit("main", "Move", {".lfsconfig": f"[lfs]\nurl = {gantry.github.web_url}/lfs\n"})
    start = repo.switch("feature").commit("Begin")
    pull = plan_on(repo)
    gantry.settle(180)

    assert (gantry.run_of(pull).status, repo.tip("feature")) == ("halted", start)
    assert said in report(pull)


def test_repairs_and_an_issues_first_commit_are_signed(gantry, key):
    github = gantry.github
    repo, landed = (github.create_repository(f"acme/{name}") for name in ("open", "landed"))
    for each in (repo, landed):
        each.switch("main")
    pull, merged = open_pull(repo, bad_merge), open_pull(landed, diverge)
    broken = pull.head
    merged.merge(method="squash", tree=f"{merged.head}^{{tree}}")
    fresh = github.create_repository("acme/fresh", {CONFIG_PATH: "gate: exit 0"})
    fresh.open_issue().label()
    gantry.settle()
    for each in (pull, merged):
        each.comment("/gantry repair")
    gantry.settle()

    assert key.signed(repo, f"{broken}..{pull.head}") == [True]
    assert key.signed(landed, "main..gantry/repair-1-1") == [True]
    assert key.signed(fresh, "main..gantry/issue-1") == [True, True]
