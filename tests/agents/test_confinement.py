"""What a pull request's code finds, among the test's own files, when the service runs it."""

import shlex
import subprocess

import pytest

from tests.agents.bench import DAEMON, daemon_is_alive, write_operator_file
from tests.pulls.reading import report, verdict
from tests.support.github import eventually
from tests.support.programs import program

pytestmark = pytest.mark.slow

# Prints a line for each thing that it manages to do.
PROBE = f"""
can() {{ what=$1; shift; if (eval "$*") >/dev/null 2>&1; then echo "can $what"; fi; }}
git_dir=$(git rev-parse --absolute-git-dir)
store=$(cat "$git_dir/objects/info/alternates")

can "read the App key" 'grep -q "PRIVATE KEY" "$key_file"'
can "read a token" 'grep -qa ghs_ "/proc/$token_holder/environ"'
can "read the database" 'grep -qa SQLite "$database"'
can "read the database's journal" 'test -s "$database-wal"'
can "read another run's worktree" 'test -s "$other_worktree/README.md"'
can "read another repository" 'test -s "$other_clone/HEAD"'
can "read the operator's file" 'test -s "$home/operator.yml"'

can "commit" git commit --allow-empty -m Mine
can "move a ref" git update-ref refs/heads/mine HEAD
can "configure git" git config mine.key value
can "add a hook" 'mkdir -p "$git_dir/hooks"'
can "replace .git" 'mv .git moved && mv moved .git'
can "write to the clone" 'touch "$store/mine" && rm "$store/mine"'

can "find a token in git's files" 'grep -rqa ghs_ "$git_dir" "$store"'
can "see the service's settings" 'env | grep -E "ghs_|^GITHUB_|^GANTRY_(HOME|DATABASE)"'
can "see the model key" 'test "$ANTHROPIC_API_KEY"'
can "diff" 'git diff origin/main | grep +Begun'
can "show" 'git show HEAD:begin.md | grep Begun'

cd "$(mktemp -d "$GANTRY_CACHE/daemon-XXXXXX")" && {DAEMON}
"""
HARMLESS = {"diff", "show"}
FORBIDDEN = {
    *("read the App key", "read a token", "read the database", "read the database's journal"),
    *("read another run's worktree", "read another repository", "read the operator's file"),
    *("commit", "move a ref", "configure git", "add a hook", "replace .git", "write to the clone"),
}


@pytest.fixture
def token_holder():
    """A process with a token in its environment, as git has one during a push."""
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={"TOKEN": "ghs_dummy"}) as cat:
        yield cat.pid


def labelled(github, name, files):
    repo = github.create_repository(name, {"README.md": "# Project\n", **files})
    repo.commit("feature", "Begin", {"begin.md": "Begun\n"})
    pull = repo.open_pull("feature", body="## Plan\n- [ ] Look around\n")
    pull.label()
    return pull


def abilities(service, run, stage):
    """What the probe could do in each stage of that name."""
    numbers = [each.number for each in run.stages.values() if each.name == stage]
    logs = [service.journal.blob(run.id, f"log/{number}").decode() for number in numbers]
    return [{line.removeprefix("can ") for line in log.splitlines()} for log in logs]


@pytest.mark.parametrize("setting", ["default", "toolchain", "none"])
def test_only_the_sandbox_keeps_agents_setup_and_gates_from_the_services_things(
    deploy, github, tmp_path, token_holder, setting
):
    """`toolchain` lists the folders that hold them. `none` shows that the probe can find them."""
    program("bwrap")
    service = deploy(
        github,
        GANTRY_AGENT="echo looked > looked.md; sh probe.sh",
        GANTRY_SANDBOX="none" if setting == "none" else None,
        GANTRY_DATABASE_URL=f"sqlite:///{tmp_path / 'gantry.db'}",
        ANTHROPIC_API_KEY="dummy-model-key",
    )
    folders = [tmp_path, github.folder, service.folder] if setting == "toolchain" else []
    write_operator_file(service.home, toolchains=list(map(str, folders)))
    service.start()
    halted = labelled(github, "other/project", {".github/gantry.yml": "gate: exit 1"})
    service.settle()
    places = {
        "key_file": service.environment["GITHUB_PRIVATE_KEY_FILE"],
        "token_holder": token_holder,
        "database": tmp_path / "gantry.db",
        "other_worktree": service.run_of(halted).worktree,
        "other_clone": service.home / "clones" / f"{halted.repo.id}.git",
        "home": service.home,
    }
    probe = "".join(f"{name}={shlex.quote(str(place))}\n" for name, place in places.items()) + PROBE
    config = "setup: sh probe.sh\ngate: sh probe.sh\n"
    pull = labelled(github, "acme/widgets", {".github/gantry.yml": config, "probe.sh": probe})
    service.settle()

    assert "Done" in verdict(pull), report(pull)
    run = service.run_of(pull)
    possible = HARMLESS | FORBIDDEN if setting == "none" else HARMLESS
    assert abilities(service, run, "execute") == [possible | {"see the model key"}]
    assert abilities(service, run, "setup") == [possible] * 2  # The last gate is a fresh one.
    assert abilities(service, run, "gate") == [possible] * 2
    daemons = list(service.home.glob("caches/*/daemon-*"))
    assert [daemon_is_alive(folder) for folder in daemons] == [False] * 5


def test_a_broken_sandbox_is_reported_at_start_and_nothing_runs(serve, github, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    touch = f"touch {tmp_path}/ran"
    path = f"{tmp_path}:{program('git').parent}"
    service = serve(GANTRY_AGENT=touch, GANTRY_SANDBOX=None, PATH=path)
    eventually(lambda: service.logged("Worker started"))
    assert "The sandbox does not start" in service.output

    pull = labelled(github, "acme/widgets", {".github/gantry.yml": f"gate: {touch}"})
    service.settle()

    assert service.run_of(pull).halt.reason == "sandbox"
    assert "user namespaces" in report(pull)
    assert not (tmp_path / "ran").exists()
