import os
import re
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.cli.main import main
from bot.config import CONFIG_PATH
from tests.agents.bench import write_operator_file
from tests.agents.listeners import fetch
from tests.support.model_endpoint import KEY
from tests.support.programs import program

pytestmark = pytest.mark.slow


@pytest.fixture
def doctor():
    program("bwrap")

    def doctor(*args, **environment):
        result = CliRunner().invoke(
            main, ["doctor", *args], env=environment, catch_exceptions=False
        )
        assert result.exit_code == ("FAIL" in result.output)
        return result.output

    return doctor


def failure(report, subject):
    """A failed check's line together with its fix, which it must have."""
    lines = report.splitlines()
    (at,) = (n for n, line in enumerate(lines) if line.split()[:2] == ["FAIL", subject])
    assert lines[at + 1].split()[0] == "Fix:"
    return lines[at] + lines[at + 1]


def test_a_complete_installation_passes_every_check(doctor, github, model):
    github.create_repository()
    github.deliveries[0].status = 202
    write_operator_file(Path(os.environ["GANTRY_HOME"]), network={"allow": ["localhost"]})

    report = doctor(GANTRY_AGENT="claude", **github.environment, **model.environment("claude"))

    verdicts = {line.split()[1]: line.split()[0] for line in report.splitlines()}
    subjects = ["git", "home", "sandbox", "agent", "database", "app", "permissions", "installed"]
    assert verdicts == dict.fromkeys([*subjects, "deliveries", "key", "network"], "ok")
    assert "Claude Code" in report and not model.requests and not github.writes


def test_a_machine_for_local_audits_has_notes_and_no_failure(doctor):
    report = doctor(GANTRY_SANDBOX="none")

    assert "FAIL" not in report and report.count("note") == report.count("Fix:") == 3


def test_the_limit_is_recommended_and_each_agent_that_holds_its_key_is_named(doctor):
    grants = {
        "acme/*": {"variables": {"CLAUDE_CODE_USE_BEDROCK": "1"}},
        "acme/widgets": {"network": {"allow": ["localhost"]}},
    }
    write_operator_file(Path(os.environ["GANTRY_HOME"]), repositories=grants)

    report = doctor(GANTRY_AGENT="true", ANTHROPIC_API_KEY=KEY)

    assert re.findall(r"(?m)^(\w+) +(?:key|network) +(.*)", report) == [
        ("note", "The agent holds its key: it is a shell command."),
        ("note", "The agent holds its key in acme/*: it signs in to Amazon Bedrock itself."),
        ("note", "claude holds its key in acme/*: it signs in to Amazon Bedrock itself."),
        ("ok", "The relay holds it for claude"),
        ("ok", "Stages of acme/widgets reach the relay and localhost"),
        ("note", "Other stages reach all that this machine can."),
    ]


def test_a_repositorys_trial_shows_what_the_limit_refused_or_that_it_cannot_hold(doctor, checkout):
    write_operator_file(Path(os.environ["GANTRY_HOME"]), network={"allow": []})
    config = "setup: sh setup.sh\ngate: sh setup.sh; exit 1\ngate_network: true"
    checkout.commit("Begin", {CONFIG_PATH: config, "setup.sh": fetch("http://127.0.0.2:1")})

    report = doctor("--repo", str(checkout.path))
    unboxed = doctor("--repo", str(checkout.path), GANTRY_SANDBOX="none")

    assert re.search("note +setup .*refused 127.0.0.2", report)
    assert re.search("refused 127.0.0.2.*network.allow", failure(report, "gate"))
    assert "only the sandbox" in failure(unboxed, "network") and "was not tried" in unboxed


def test_missing_programs_are_named(doctor, tmp_path):
    report = doctor(PATH=str(tmp_path), GANTRY_AGENT="codex")

    assert "Install git 2.39" in failure(report, "git")
    assert "apt-get install bubblewrap" in failure(report, "sandbox")
    assert "codex was not found" in failure(report, "agent")


def test_an_old_git_fails(doctor, tmp_path):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.34.1")
    (tmp_path / "git").chmod(0o755)

    assert "2.34.1 is too old" in failure(doctor(PATH=f"{tmp_path}:{os.environ['PATH']}"), "git")


def test_a_bad_setting_or_operators_file_is_named(doctor):
    assert "GANTRY_SANDBOX" in failure(doctor(GANTRY_SANDBOX="docker"), "settings")
    Path(os.environ["GANTRY_HOME"], "operator.yml").write_text("toolchain: []")
    assert "toolchain: unknown key" in failure(doctor(), "operator")


def test_a_home_that_cannot_be_made_fails(doctor, tmp_path):
    (tmp_path / "file").touch()

    assert "GANTRY_HOME" in failure(doctor(GANTRY_HOME=str(tmp_path / "file" / "home")), "home")


@pytest.mark.parametrize(
    ("command", "cause"), [("cluade", "cluade was not found"), ("sh -c 'a", "rror")]
)
def test_a_command_that_could_not_start_fails(doctor, command, cause):
    assert cause in failure(doctor(GANTRY_AGENT=command), "agent")


def test_a_command_outside_the_sandboxs_view_fails_and_is_never_run(doctor, tmp_path):
    script = tmp_path / "agent"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran")
    script.chmod(0o755)

    assert "toolchains" in failure(doctor(GANTRY_AGENT=str(script)), "agent")
    assert "FAIL" not in doctor(GANTRY_AGENT=str(script), GANTRY_SANDBOX="none")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_model_key_is_tried_on_request(doctor, model, name):
    def report(key, *args):
        return doctor(*args, GANTRY_AGENT=name, **model.environment(name, key))

    assert "has no model key" in failure(report(""), "agent")
    assert "refused the key" in failure(report("a-wrong-key", "--call-model"), "agent")
    assert "the model answered" in report(KEY, "--call-model")


def test_a_money_budget_that_cannot_bind_is_noted(doctor, model):
    Path(os.environ["GANTRY_HOME"], "operator.yml").write_text("budget: {usd: 5}")

    assert "budget.usd can't stop it" in doctor(GANTRY_AGENT="codex", **model.environment("codex"))


def test_a_database_that_is_down_fails_without_showing_its_password(doctor):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://gantry:the-password@127.0.0.1:{closed.getsockname()[1]}/gantry"
        report = doctor(GANTRY_DATABASE_URL=url)

    assert "GANTRY_DATABASE_URL" in failure(report, "database")
    assert "the-password" not in report


def test_a_file_that_is_no_database_fails(doctor):
    Path(os.environ["GANTRY_HOME"], "gantry.db").write_text("Something else entirely. " * 10)

    assert "not a database" in failure(doctor(), "database")


def test_either_kind_of_database_passes(doctor, database_url):
    assert "ok    database" in doctor(GANTRY_DATABASE_URL=database_url)


def test_incomplete_credentials_name_what_is_unset(doctor, github):
    report = doctor(**github.environment | {"GITHUB_WEBHOOK_SECRET": ""})

    assert "set GITHUB_WEBHOOK_SECRET." in failure(report, "app")


def test_a_key_that_is_broken_or_another_apps_fails(doctor, github):
    environment = github.environment
    key_file = Path(environment["GITHUB_PRIVATE_KEY_FILE"])
    key_file.write_text("not a key")
    assert ".pem file" in failure(doctor(**environment), "app")

    key_file.write_bytes(
        rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
    )
    assert "belongs to GITHUB_APP_ID" in failure(doctor(**environment), "app")


def test_an_app_that_lacks_something_or_is_not_installed_fails(doctor, github):
    github.manifest["default_permissions"]["contents"] = "read"
    github.manifest["default_events"].remove("issue_comment")

    report = doctor(**github.environment)

    assert "lacks contents: write, the issue_comment event." in failure(report, "permissions")
    assert "/installations/new" in failure(report, "installed")


def test_an_app_of_the_first_release_gets_notes_and_no_failure(doctor, github):
    github.manifest["default_permissions"]["issues"] = "read"
    github.manifest["default_events"].remove("issues")
    github.create_repository("acme/widgets")
    github.deliveries[0].status = 202

    report = doctor(**github.environment)

    assert "FAIL" not in report
    assert "lacks issues: write, so" in report and "lacks the issues event, so" in report


def test_an_installation_that_has_not_accepted_a_permission_fails(doctor, github):
    github.create_repository("acme/widgets")
    github.installations["acme"].permissions = github.manifest["default_permissions"] | {
        "checks": "read"
    }

    assert "lacks checks: write" in failure(doctor(**github.environment), "installed")


def test_the_gate_that_init_proposes_finds_what_setup_installed(doctor, checkout):
    program("make")
    checkout.commit("Begin", {"setup.py": "", "Makefile": "test:\n\tpython -m runner\n"})
    CliRunner().invoke(main, ["init", "--repo", str(checkout.path)])
    # In place of pip, which would need a package index.
    setup = "python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && touch runner.py"
    config = checkout.path / CONFIG_PATH
    config.write_text(re.sub(r"(?m)^setup: .*", f"setup: {setup}", config.read_text()))

    report = doctor("--repo", str(checkout.path))

    assert "ok    setup" in report and "ok    gate" in report
    assert checkout.git("status", "--porcelain", "--ignored") == "?? .github/"
    assert not list(Path(os.environ["GANTRY_HOME"]).glob("doctor-*"))

    config.write_text(f"setup: {setup}\ngate: make test\n")
    cause = failure(doctor("--repo", str(checkout.path)), "gate")
    assert re.search("`python` was not found|Python has no module `runner`", cause)
    assert "ok    config" not in doctor()


@pytest.mark.parametrize(
    ("config", "subject", "said"),
    [
        (None, "config", "gantry init"),
        ("gait: make", "config", "Did you mean gate?"),
        ("setup: no-such-tool install\ngate: exit 0", "setup", "`no-such-tool` was not found"),
        ("gate: cat uncommitted", "gate", "not committed"),
        ("gate: sleep 600\ntimeouts: {gate_minutes: 0.001}", "gate", "timeouts.gate_minutes"),
        ("gate: printf 'Network is unreachable\\033[2J'; exit 1", "gate", "gate_network: true"),
    ],
)
def test_a_repositorys_trial_names_the_cause(doctor, checkout, config, subject, said):
    checkout.commit("Begin")
    checkout.write({"uncommitted": "", **({CONFIG_PATH: config} if config else {})})

    report = doctor("--repo", str(checkout.path))

    assert said in failure(report, subject) and "\033" not in report


def test_the_gate_sees_setups_edits_as_it_does_in_a_run(doctor, checkout):
    config = "setup: echo new > stamp\ngate: grep new stamp"
    checkout.commit("Begin", {CONFIG_PATH: config, "stamp": "old\n"})

    assert "ok    gate" in doctor("--repo", str(checkout.path))


def test_a_submodule_that_a_run_would_leave_empty_is_named(doctor, checkout):
    checkout.commit("Begin", {CONFIG_PATH: "gate: exit 0", ".gitattributes": "*.png filter=lfs\n"})
    checkout.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},manual")
    checkout.git("commit", "-qm", "Add a submodule")

    report = doctor("--repo", str(checkout.path))
    assert "manual: A submodule is left empty" in report and "ok    gate" in report


def test_a_repository_is_not_tried_without_the_sandbox_that_was_asked_for(
    doctor, checkout, tmp_path
):
    checkout.commit("Begin", {CONFIG_PATH: f"gate: touch {tmp_path}/ran"})
    (tmp_path / "bwrap").symlink_to("/bin/false")

    report = doctor("--repo", str(checkout.path), PATH=f"{tmp_path}:{os.environ['PATH']}")

    assert "It was not tried" in report and not (tmp_path / "ran").exists()
