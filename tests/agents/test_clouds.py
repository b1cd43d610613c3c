"""Models on Amazon Bedrock and Google Vertex AI. All credentials here are dummies."""

import json
import os

import pytest

from bot.agents.transcript import Transcript
from tests.agents.bench import IMPATIENT
from tests.agents.test_environment import seen_by

AWS = {
    "AWS_ACCESS_KEY_ID": "DUMMYACCESSKEYID",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret-access-key",
    "AWS_SESSION_TOKEN": "dummy-session-token",
}
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}
VERTEX = {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "europe-west1"}
SECRET = "ZHVtbXkgcHJpdmF0ZSBrZXksIGxvbmcgZW5vdWdoIHRvIGNvdW50"
GOOGLE_FILE = json.dumps({"type": "service_account", "private_key": f"---\n{SECRET}\n---\n"})
AWS_FILE = f"[default]\nregion = eu-west-1\naws_secret_access_key = {SECRET}\n"


@pytest.fixture(autouse=True)
def export(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_")):
            monkeypatch.delenv(name)

    def export(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return export


def as_preset(bench, preset):
    """Starts a command in place of the preset's program, with the preset's variables."""

    def start(command):
        bench.configure(agents={preset: {"command": command, "program": "sh", "output": []}})
        return bench.agent(preset)

    return start


def test_credentials_reach_claude_and_neither_a_gate_nor_codex_nor_a_log(bench, export):
    export(**AWS, **BEDROCK, COPY=AWS["AWS_SECRET_ACCESS_KEY"], OPENAI_API_KEY="dummy-key")

    for start in (as_preset(bench, "claude"), bench.agent):
        assert (AWS | BEDROCK).items() <= seen_by(start, bench).items()
    for start in (as_preset(bench, "codex"), bench.command):
        assert not set(AWS.values()) & set(seen_by(start, bench).values())
    assert bench.agent(f"printenv {' '.join(AWS)}").tail == "[redacted]\n" * 3


def test_while_no_cloud_is_switched_on_a_test_suite_keeps_its_credentials(plain, export):
    export(**AWS, CLAUDE_CODE_USE_BEDROCK="0")

    assert AWS.items() <= seen_by(plain.command, plain).items()
    assert "has no model key" in as_preset(plain, "claude")("true").message


def test_a_repositorys_own_credentials_replace_all_of_gantrys(plain, export):
    export(**AWS)
    own = {"AWS_ACCESS_KEY_ID": "THETEAMSKEYID", "AWS_SECRET_ACCESS_KEY": "the-teams-secret"}
    plain.configure(repositories={"acme/*": {"variables": BEDROCK, "secrets": own}})

    seen = seen_by(plain.agent, plain)

    assert {name: seen[name] for name in AWS if name in seen} == own
    assert not AWS.keys() & seen_by(plain.command, plain).keys()


def test_one_repositorys_cloud_takes_nothing_from_anothers_test_suite(plain, export):
    export(**AWS)
    suite = {"AWS_ACCESS_KEY_ID": "minioadmin", "AWS_SECRET_ACCESS_KEY": "minioadmin"}
    theirs = {"AWS_ACCESS_KEY_ID": "THETEAMSKEYID"}
    plain.configure(
        repositories={
            "acme/widgets": {"variables": suite},
            "other/*": {"variables": BEDROCK},
            "other/api": {"variables": theirs},
        }
    )

    seen, secrets = seen_by(plain.command, plain), plain.runner().secrets

    assert {name: seen[name] for name in AWS if name in seen} == suite
    assert not secrets.found_in(b"minioadmin") and secrets.found_in(b"THETEAMSKEYID")


def test_an_agent_that_has_credentials_gets_no_others_of_gantrys(plain, export):
    plain.clear_environment = True
    export(**AWS, **BEDROCK)
    own = {"AWS_ACCESS_KEY_ID": "THEPRESETSKEYID", "AWS_SECRET_ACCESS_KEY": "the-presets-secret"}

    def with_its_own(command):
        plain.configure(agents={"mine": {"command": command, "variables": BEDROCK | own}})
        return plain.agent("mine")

    seen = seen_by(with_its_own, plain)
    assert {name: seen[name] for name in AWS if name in seen} == own

    export(AWS_BEARER_TOKEN_BEDROCK="dummy-bearer-token")
    seen = seen_by(as_preset(plain, "claude"), plain)
    assert "AWS_BEARER_TOKEN_BEDROCK" in seen and not AWS.keys() & seen.keys()


@pytest.mark.parametrize(
    ("cloud", "variable", "content"),
    [
        (VERTEX, "GOOGLE_APPLICATION_CREDENTIALS", GOOGLE_FILE),
        (BEDROCK, "AWS_SHARED_CREDENTIALS_FILE", AWS_FILE),
        (BEDROCK, "AWS_WEB_IDENTITY_TOKEN_FILE", f"{SECRET}\n"),
    ],
    ids=["json", "ini", "token"],
)
def test_a_file_of_credentials_is_for_the_agent_alone(boxed, export, cloud, variable, content):
    file = boxed.folder / "toolchain" / "credentials"
    file.parent.mkdir()
    boxed.configure(toolchains=[str(file.parent)])
    export(**cloud, **{variable: str(file)})
    assert boxed.agent("true").message == f"{variable} names no readable file: {file}."
    file.write_text(content)

    outcome = boxed.agent(f'tee copy < "${variable}"; echo region = eu-west-1 service_account')

    assert (boxed.worktree / "copy").read_text() == content
    assert SECRET not in outcome.tail and "region = eu-west-1 service_account" in outcome.tail
    assert boxed.runner().secrets.found_in(SECRET.encode())
    assert boxed.command(f'printf %s "${variable}"; cat {file} 2>/dev/null').tail == ""
    assert not list((boxed.folder / "scratch").rglob(variable))


@pytest.mark.parametrize(
    "said",
    ["Could not load credentials from any providers", "Could not load the default credentials"],
)
def test_credentials_that_the_program_cannot_find_are_no_failed_attempt(plain, said):
    transcript = Transcript(plain.operator.agents["claude"].output)
    line = {"type": "result", "is_error": True, "terminal_reason": "api_error", "result": said}

    transcript.add(f"{json.dumps(line)}\n".encode())

    assert transcript.ending == "bad_key"


@pytest.mark.slow
@pytest.mark.parametrize("cloud", ["Amazon Bedrock", "Google Vertex AI"])
def test_the_real_claude_works_there_without_an_anthropic_key(boxed, model, export, cloud):
    export(PATH=model.environment("claude")["PATH"])
    # With static or skipped credentials, and these two switches, no SDK looks for a cloud's role.
    export(AWS_EC2_METADATA_DISABLED="true", METADATA_SERVER_DETECTION="none")
    if cloud == "Amazon Bedrock":
        export(**BEDROCK, **AWS, ANTHROPIC_BEDROCK_BASE_URL=model.url, AWS_ENDPOINT_URL=model.url)
    else:
        export(**VERTEX, CLAUDE_CODE_SKIP_VERTEX_AUTH="1", ANTHROPIC_VERTEX_BASE_URL=model.url)
        export(ANTHROPIC_VERTEX_PROJECT_ID="dummy-project")
    boxed.configure(agents={"claude": {"model": "large", **IMPATIENT["claude"]}})
    model.command = "echo edited > file"

    outcome = boxed.agent("claude")

    assert outcome.ending == "ok", outcome.tail
    assert (boxed.worktree / "file").exists() and model.requests[-1]["model"] == "large"
    is_signed = f"Credential={AWS['AWS_ACCESS_KEY_ID']}/" in model.authorizations[-1]
    assert is_signed == (cloud == "Amazon Bedrock")

    model.refusals = [403] * 50
    refused = boxed.agent("claude")
    assert (refused.ending, cloud in refused.message) == ("bad_key", True)
