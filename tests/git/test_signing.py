"""Signed commits, as `git log` judges them."""

import json
from contextlib import nullcontext

import pytest

from bot.cli.doctor_checks import examine
from bot.git.commits import Identity
from bot.git.signing import KeyFile, SigningError
from tests.guard.histories import bad_merge
from tests.support.crashes import Kill, Trial
from tests.support.keys import EMAIL, NAME, gpg_key, ssh_key
from tests.support.programs import program
from tests.support.project import BRANCH

pytestmark = pytest.mark.slow


def test_every_commit_of_a_run_is_signed_once_though_it_is_killed_after_signing(tmp_path):
    trial, key = Trial.stage(tmp_path / "trial"), ssh_key(tmp_path)
    project = trial.project
    key.file.chmod(0o644)  # As Kubernetes mounts a secret.
    key.give_to(project.home)

    trial.play(Kill("before chunk_committed"), Kill("before merge_committed"))

    assert (trial.kills, trial.problems) == (2, [])
    assert project.calls.count("execute a") == 1
    # Two chunks, the merge, a restore and an adjudication.
    assert key.signed(project, f"main..{BRANCH}") == [True] * 5
    recorded = [chunk["commit"] for chunk in project.status["chunks"]]
    assert recorded == project.git("rev-list", "--reverse", f"main..{BRANCH}").split()[:2]


def test_an_openpgp_key_signs_for_its_account_and_no_sandbox_sees_it(project):
    program("bwrap")
    with gpg_key() as key:
        key.give_to(project.home, toolchains=[str(key.file.parent)])
        project.configure(gate=f"test -e {key.file.parent}/gpg && ! grep -q KEY {key.file}")
        project.run("a", flags=["--sandbox", "--agent", "echo a > a.txt"])
        assert key.signed(project, f"main..{BRANCH}") == [True]
    assert project.git("log", "-1", "--format=%an, %cn %ce", BRANCH) == f"Test, {NAME} {EMAIL}"


def test_without_a_sandbox_the_key_is_still_kept_from_logs_and_commits(project, tmp_path):
    (key := ssh_key(tmp_path)).give_to(project.home)
    (tmp_path / "other").mkdir()
    fixture = ssh_key(tmp_path / "other").file  # Its first two lines are the same.
    project.agent(execute=f"cat {key.file} | tee key", fix=f"cp {fixture} key")

    project.run("a")

    assert "holds a secret, which must be removed: key" in project.prompts("fix")[0]
    assert project.read("key") == fixture.read_text()
    logs = "".join(log.read_text() for log in project.home.glob("runs/*/logs/*"))
    assert "BEGIN OPENSSH" in logs
    assert not any(line in logs for line in key.file.read_text().splitlines()[2:5])


def test_a_local_run_follows_the_users_own_setting_and_keeps_a_chunk_it_cannot_sign(
    project, tmp_path
):
    key = ssh_key(tmp_path)
    project.git("config", "commit.gpgsign", "yes")
    project.git("config", "gpg.format", "ssh")
    project.git("config", "user.signingkey", str(tmp_path / "absent"))
    project.run("a", expect=1)
    assert "commit.gpgsign is set" in project.status["halt"]["message"]

    project.git("config", "user.signingkey", str(key.file))
    project.gantry("resume")
    assert (key.signed(project, f"main..{BRANCH}"), project.calls) == ([True], ["execute a"])


@pytest.mark.parametrize("audited", [["HEAD"], ["--pr", "main", "HEAD"]])
def test_the_repair_of_an_audit_follows_that_setting_too(project, tmp_path, audited):
    key = ssh_key(tmp_path)
    bad_merge(project.checkout)
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.format", "ssh")
    project.git("config", "user.signingkey", str(key.file))
    found = json.loads(project.gantry("audit", *audited, "--repair", "--json", expect=1))
    repair = found.get("repair") or found["merges"][0]["repair"]
    assert key.signed(project, f"HEAD..{repair}") == [True]
    assert project.git("log", "-1", "--format=%cn", repair) == "Test"


def test_a_key_that_cannot_sign_halts_before_any_agent_and_fails_the_doctor(
    project, tmp_path, monkeypatch
):
    ssh_key(tmp_path, passphrase="a passphrase").give_to(project.home)
    project.run("a", expect=1)
    assert (project.status["halt"]["reason"], project.calls) == ("config", [])

    monkeypatch.setenv("GANTRY_HOME", str(project.home))
    found = next(one for one in examine(call_model=False) if one.subject == "signing")
    assert found.verdict == "FAIL" and "passphrase" in found.finding


@pytest.mark.parametrize(
    ("fault", "said"),
    [("public", "neither a private"), ("address", "no user id"), ("passphrase", "failed to sign")],
)
def test_an_unfit_key_is_explained(tmp_path, fault, said):
    faults = {"address": {"email": "other@example.com"}, "passphrase": {"passphrase": "words"}}
    with gpg_key(**faults[fault]) if fault in faults else nullcontext(ssh_key(tmp_path)) as key:
        file = key.file.with_suffix(".pub") if fault == "public" else key.file
        with pytest.raises(SigningError, match=said):
            KeyFile(file, Identity(NAME, EMAIL)).check()
