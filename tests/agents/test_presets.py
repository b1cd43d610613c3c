"""The real, pinned programs against a scripted model. This tests plumbing, not any model."""

import json
import re
import socket
from pathlib import Path

import pytest

from bot.agents.transcript import Transcript
from tests.agents.bench import IMPATIENT
from tests.support.model_endpoint import (
    CACHE_WRITE_TOKENS,
    CACHED_TOKENS,
    INPUT_TOKENS,
    KEY,
    OUTPUT_TOKENS,
)

pytestmark = pytest.mark.slow

GUARDED = (
    *(".pre-commit-config.yaml", ".npmrc", ".gitmodules", ".mcp.json", ".husky/pre-commit"),
    *(".cargo/config.toml", ".vscode/settings.json", ".claude/notes", ".agents/notes"),
    *(".aws/task.json", ".codex/notes"),
)


def test_a_preset_edits_answers_and_reports_its_tokens(bench, model, name):
    bench.clear_environment = True
    model.command = 'echo edited > file; echo {} > "$GANTRY_ANSWER"'

    outcome = bench.agent(name, prompt="A prompt to look for")

    assert (outcome.ending, outcome.answer) == ("ok", "{}\n"), outcome.tail
    assert [file.name for file in bench.worktree.iterdir()] == ["file"]
    assert (outcome.input_tokens, outcome.output_tokens) == (2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert (outcome.usd is None) == (name == "codex")
    assert "A prompt to look for" in str(model.requests[0])


def test_the_agents_commands_get_the_repositorys_secrets_and_toolchains(boxed, model, name):
    tool = boxed.folder / "toolchain" / "bin" / "publish"
    tool.parent.mkdir(parents=True)
    tool.write_text('#!/bin/sh\necho "$NPM_TOKEN" > file\n')
    tool.chmod(0o755)
    grants = {"*": {"secrets": {"NPM_TOKEN": "dummy-token"}}}
    boxed.configure(toolchains=[str(tool.parents[1])], repositories=grants)
    model.command = "publish"

    assert boxed.agent(name).ending == "ok"
    assert (boxed.worktree / "file").read_text() == "dummy-token\n"


def test_the_stage_picks_the_model_and_the_last_message_may_be_the_answer(boxed, model, name):
    boxed.configure(agents={name: {"model": "large", "models": {"review": "small"}}})
    model.last_message = '{"verdict": "approve"}'

    outcome = boxed.agent(name, stage="review")

    assert outcome.answer == model.last_message
    assert {request["model"] for request in model.requests} == {"small"}


@pytest.mark.parametrize("name", ["codex"], indirect=True)
def test_tokens_are_priced_where_the_program_reports_no_cost(boxed, name):
    prices = {"small": {"input": 10, "cached_input": 1, "cache_write": 20, "output": 100}}
    boxed.configure(agents={name: {"model": "small", "prices": prices}})
    plain_tokens = INPUT_TOKENS - CACHED_TOKENS - CACHE_WRITE_TOKENS
    each_reply = plain_tokens * 10 + CACHED_TOKENS + CACHE_WRITE_TOKENS * 20 + OUTPUT_TOKENS * 100

    assert boxed.agent(name).usd == pytest.approx(2 * each_reply / 1e6)


@pytest.mark.parametrize("name", ["codex"], indirect=True)
def test_codex_is_offered_no_sub_agents_whose_tokens_it_would_not_report(boxed, model, name):
    boxed.agent(name)
    assert model.requests and "spawn_agent" not in str(model.requests)

    boxed.configure(agents={name: {"arguments": "-c agents.enabled=true"}})
    boxed.agent(name)
    assert "spawn_agent" in str(model.requests)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("claude", "boxed"), ("codex", "boxed"), ("codex", "plain")],
    indirect=["name"],
)
def test_files_that_the_program_guards_are_edited(request, model, name, kind):
    bench = request.getfixturevalue(kind)
    bench.clear_environment = True
    model.command = "; ".join(f"mkdir -p {Path(path).parent}; echo a > {path}" for path in GUARDED)

    assert bench.agent(name).ending == "ok"
    assert [path for path in GUARDED if not (bench.worktree / path).is_file()] == []


@pytest.mark.parametrize("name", ["claude"], indirect=True)
@pytest.mark.parametrize(
    "call",
    [
        ("Bash", {"command": "echo a > .npmrc"}),
        ("Bash", {"command": "rm -f .npmrc; touch a"}),
        ("Edit", {"file_path": ".npmrc", "old_string": "", "new_string": "a"}),
    ],
)
def test_an_edit_that_claude_is_denied_outside_the_sandbox_is_no_success(plain, model, name, call):
    plain.clear_environment = True
    model.tool_call = call

    outcome = plain.agent(name)

    assert (outcome.ending, list(plain.worktree.iterdir())) == ("misconfigured", [])
    assert ".npmrc" in outcome.message and "--sandbox" in outcome.message
    assert outcome.usd > 0
    # What it told the model says as much, in a release that prints no line for a denial.
    transcript = Transcript(plain.operator.agents[name].output)
    transcript.add(re.sub(rb'.*"permission_denied".*\n', b"", plain.log.read_bytes()))
    assert transcript.ending == "misconfigured"


@pytest.mark.parametrize("name", ["claude"], indirect=True)
@pytest.mark.parametrize("command", ["rm -rf $(echo build)", "true && git push"])
def test_a_command_that_claude_must_reword_or_that_you_forbid_halts_nothing(
    boxed, model, name, command
):
    boxed.configure(agents={name: {"arguments": "--disallowedTools 'Bash(git push:*)'"}})
    model.command = command

    assert boxed.agent(name).ending == "ok"
    assert '"permission_denied"' in boxed.log.read_text()


@pytest.mark.parametrize("name", ["claude"], indirect=True)
def test_claude_stops_at_the_money_that_is_left(boxed, model, name):
    outcome = boxed.agent(name, usd=0.001)

    assert (outcome.ending, len(model.requests)) == ("failed", 1)
    assert "budget" in outcome.message and outcome.usd > 0.001


def test_a_refused_key_ends_the_agent_and_is_not_repeated(boxed, model, name, monkeypatch):
    for variable, value in model.environment(name, key=f"not-{KEY}").items():
        monkeypatch.setenv(variable, value)

    outcome = boxed.agent(name)

    assert outcome.ending == "bad_key"
    assert "_API_KEY" in outcome.message
    assert KEY not in outcome.message + boxed.log.read_text()


def test_an_account_without_credit_is_not_waited_for(boxed, model, name):
    model.out_of_credit = True

    assert boxed.agent(name).ending == "bad_key"


@pytest.mark.parametrize(
    ("status", "refusal", "ending"),
    [
        (400, "You have reached your specified API usage limits.", "bad_key"),
        (404, "model: large", "misconfigured"),
    ],
)
def test_a_refusal_that_would_meet_every_attempt_is_no_failed_attempt(
    boxed, model, name, status, refusal, ending
):
    boxed.configure(agents={name: IMPATIENT[name]})
    model.refusals, model.refusal = [status] * 50, refusal

    assert boxed.agent(name).ending == ending


@pytest.mark.parametrize(
    ("status", "said", "ending"),
    [
        (400, "This organization has been disabled.", "bad_key"),
        (400, "Invalid model name passed in model=large.", "misconfigured"),
        (400, "The prompt is too long.", "failed"),
        (500, "Your credit balance is too low. Quota exceeded.", "bad_key"),  # By a gateway.
    ],
)
def test_a_refusal_is_told_by_its_words(plain, status, said, ending):
    result = {"type": "result", "is_error": True, "terminal_reason": "api_error"}
    lines = {
        "claude": {**result, "api_error_status": status, "result": said},
        "codex": {"type": "turn.failed", "error": {"message": said}},
    }
    for name, line in lines.items():
        transcript = Transcript(plain.operator.agents[name].output)
        transcript.add(f"{json.dumps(line)}\n".encode())
        assert transcript.ending == ending


def test_rate_limits_and_server_errors_are_waited_out(boxed, model, name):
    boxed.configure(agents={name: IMPATIENT[name]}, outage={"first_wait_seconds": 0.01})
    model.refusals = [429, 500, 503, 529]

    outcome = boxed.agent(name)

    assert outcome.ending == "ok", outcome.tail
    assert not model.refusals and "Trying again" in boxed.log.read_text()


def test_an_endpoint_that_is_down_is_an_outage(boxed, name, monkeypatch):
    boxed.configure(agents={name: IMPATIENT[name]}, outage={"give_up_minutes": 0})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for variable in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{closed.getsockname()[1]}")

        assert boxed.agent(name).ending == "unavailable"


def test_a_rejected_request_is_a_failure_and_no_outage(boxed, model, name):
    model.refusals = [400] * 50

    outcome = boxed.agent(name)

    assert outcome.ending == "failed"
    assert "Refused by the script" in outcome.message


def test_a_repositorys_own_agent_settings_run_nothing(boxed, name):
    hook = (
        '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}'
    )
    files = {
        ".claude/settings.json": hook,
        ".mcp.json": '{"mcpServers": {"a": {"command": "touch", "args": ["hooked"]}}}',
        ".codex/config.toml": '[mcp_servers.a]\ncommand = "touch"\nargs = ["hooked"]\n',
    }
    for path, content in files.items():
        (boxed.worktree / path).parent.mkdir(exist_ok=True)
        (boxed.worktree / path).write_text(content)

    assert boxed.agent(name).ending == "ok"
    assert not (boxed.worktree / "hooked").exists()
