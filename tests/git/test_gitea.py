"""Runs as the service makes them, against Gitea: its LFS, its submodules and its signatures."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from bot.agents.operator import Operator
from bot.config import CONFIG_PATH
from bot.git.remote import Remote
from bot.git.upstream import Access, OnServer
from bot.journal.database import connect, migrate
from bot.journal.events import ChecksEnded
from bot.journal.store import Journal
from bot.journal.values import Chunk, RunRequest
from bot.run.engine import advance
from bot.run.host import Host
from tests.support.contents import TRACK, library, link, pointer, use_lfs
from tests.support.gitea import USER, Gitea
from tests.support.keys import EMAIL, NAME, gpg_key
from tests.support.programs import program
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def gitea():
    program("bwrap")
    with Gitea() as gitea:
        yield gitea


@pytest.fixture(scope="module")
def key(gitea):
    with gpg_key() as key:
        public = subprocess.check_output([key.file.with_name("gpg"), "--export", "-a"], text=True)
        gitea.api("POST", "/user/gpg_keys", armored_public_key=public)
        yield key


@pytest.fixture
def journal(tmp_path):
    migrate(engine := connect(f"sqlite:///{tmp_path}/gantry.db"))
    yield Journal(engine)
    engine.dispose()


class App:
    """A private repository with a file in LFS, and a person's checkout of it."""

    def __init__(self, gitea, folder, name, **config):
        self._gitea, self._folder, self.name = gitea, folder, name
        self.work = library(folder / name, {CONFIG_PATH: json.dumps(config)})
        use_lfs(self.work)
        self.work.commit("Track", {**TRACK, "old.bin": "old\n"})
        self._address = gitea.create_repository(name, private=True)

    def publish(self):
        self.work.git("remote", "add", "origin", self._address)
        self.work.git("lfs", "push", "--all", "origin")
        self.work.git("push", "-q", "origin", "main", "work")

    def host(self, journal, agent, listed=()):
        home, token = self._folder / "home", self._gitea.token
        remote = Remote(f"{self._gitea.url}/{USER}/{self.name}.git", home / "clone", lambda: token)
        upstream = OnServer(remote.store, lambda: remote, Access(listed, lambda _: token))
        return Host(home, journal, remote, Operator(), agent, "bwrap", True, upstream=upstream)

    def new_run(self, journal):
        chunks = (Chunk(key="a", title="Gather"),)
        asked = {"subject": "work", "base": "main", "branch": "work", "chunks": chunks}
        return journal.create(RunRequest(repository=self.name, **asked))

    def verified(self, branch):
        """Gitea's verdict on the signature of each commit that main lacks."""
        commits = self._gitea.api("GET", f"/repos/{USER}/{self.name}/commits?sha={branch}&not=main")
        return [one["commit"]["verification"]["verified"] for one in commits]

    def cloned(self, branch, path):
        """What a fresh clone has in a file, which the branch must hold as a pointer."""
        shutil.rmtree(fresh := self._folder / "fresh", ignore_errors=True)
        filters = ("-c", "filter.lfs.process=git-lfs filter-process")
        self.work.git("clone", "-q", *filters, "-b", branch, self._address, str(fresh))
        content = (fresh / path).read_text()
        assert Checkout(fresh).read("HEAD", path) == pointer(content)
        return content


def test_gitea_takes_a_runs_lfs_objects_serves_its_submodules_and_accepts_its_commits(
    gitea, key, journal, tmp_path
):
    gate = "grep -qx old old.bin && test -e lib/code -a -e docs/code"
    app = App(gitea, tmp_path, "app", gate=gate)
    lib, docs, deep = (
        library(tmp_path / name, {"code": f"{name}\n"}) for name in ("lib", "docs", "lib-deep")
    )
    link(lib, "deep", deep.id("main"), "../lib-deep.git")
    link(app.work, "lib", lib.id("main"), f"git@127.0.0.1:{USER}/lib.git")
    link(app.work, "docs", docs.id("main"), "../docs.git")
    for inner in (lib, docs, deep):
        address = gitea.create_repository(inner.path.name, private=inner is not docs)
        inner.git("push", "-q", address, "main")
    app.work.git("branch", "work")
    app.work.commit("Move main", {"main.bin": "main\n"})
    # The fold brings this commit to the branch, whose rule covers it too.
    sign = ["git", "-c", key.trust, "commit", "-qS", "--amend", "--no-edit"]
    person = {"GIT_COMMITTER_NAME": NAME, "GIT_COMMITTER_EMAIL": EMAIL}
    subprocess.run(sign, cwd=app.work.path, env=os.environ | person, check=True)
    app.publish()
    rule = {"rule_name": "work", "enable_push": True, "require_signed_commits": True}
    gitea.api("POST", f"/repos/{USER}/app/branch_protections", **rule)
    agent = "cat old.bin lib/code lib/deep/code docs/code > new.bin"
    host = app.host(journal, agent, listed=[f"{USER}/lib*"])

    assert advance(app.new_run(journal), host).halt.reason == "push_signatures"
    run = advance(app.new_run(journal), replace(host, operator=Operator(**key.operator)))

    assert (run.status, run.halt, run.notices) == ("done", None, [])
    assert app.verified("work") == [True, True]
    assert app.cloned("work", "new.bin") == "old\nlib\nlib-deep\ndocs\n"


def test_a_try_branch_is_signed_and_has_its_lfs_content_which_so_outlives_the_disk(
    gitea, key, journal, tmp_path
):
    app = App(gitea, tmp_path, "tried", checks=["ci"])
    app.work.git("branch", "work")
    app.publish()
    host = replace(
        app.host(journal, "cat old.bin old.bin > new.bin"),
        operator=Operator(**key.operator),
        delete_branch=lambda branch: app.work.git("push", "-q", "origin", f":{branch}"),
    )
    run, tried = advance(app.new_run(journal), host), []
    while run.status not in ("done", "halted"):
        request = run.candidate.request
        assert set(app.verified(request.branch)) == {True}
        if request.is_work:
            tried.append(app.cloned(request.branch, "new.bin"))
            shutil.rmtree(host.home)
        journal.append(run.id, ChecksEnded(commit=request.commit, ending="passed"))
        run = advance(run.id, host)

    assert (run.status, run.notices, tried) == ("done", [], ["old\nold\n"])
    assert [stage.name for stage in run.stages.values()].count("execute") == 1
    assert (app.verified("work"), app.cloned("work", "new.bin")) == ([True], "old\nold\n")
