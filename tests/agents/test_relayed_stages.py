"""Stages behind the relay, most with the real, pinned programs. The model is a script."""

import os
import shlex
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.agents.bench import IMPATIENT, wait_until, write_operator_file
from tests.support.model_endpoint import INPUT_TOKENS, KEY, OUTPUT_TOKENS
from tests.support.programs import GANTRY, program

pytestmark = pytest.mark.slow

# Copies all that it can read of its environment, its processes and its files, but for programs.
COLLECT = """
{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
  find / -regextype egrep -regex '/(proc|dev|usr|s?bin|lib[^/]*)|.*/(node_modules|seen)' -prune \\
    -o -type f -exec cat {} +
} 2>/dev/null | tr '\\0' '\\n' > seen
"""
# Calls the model behind the agent's back, with whatever key some process of the stage has.
CALL = """
import glob, json, os, sys, urllib.request
found = {}
for file in glob.glob("/proc/[0-9]*/environ") if "GANTRY_SANDBOXED" in os.environ else []:
    try:
        found |= dict(each.partition("=")[::2] for each in open(file).read().split("\\0"))
    except OSError:
        pass
found |= os.environ
api = "ANTHROPIC" if "ANTHROPIC_API_KEY" in found else "OPENAI"
path = {"ANTHROPIC": "/v1/messages", "OPENAI": "/responses"}[api]
url, key = found[api + "_BASE_URL"] + path, found[api + "_API_KEY"]
open("access.new", "w").write(f"{url} {key}")
os.rename("access.new", "access")
body = json.dumps({"model": "any", "messages": [], "input": []}).encode()
for _ in range(int(sys.argv[1])):
    urllib.request.urlopen(urllib.request.Request(url, body, {"x-api-key": key})).read()
"""
NEXT_STAGE = {
    "output": [],
    "command": "python3 -I -c 'import sys, urllib.request as web; _, url, token = sys.argv; "
    """web.urlopen(web.Request(url, b"{}", {"x-api-key": token}))' $ACCESS""",
}
API = {"claude": "anthropic", "codex": "openai"}
PRICES = {"default": {"input": 1000, "output": 0}}  # A dollar for each reply.


def call(times):
    return shlex.join(["python3", "-I", "-c", CALL, str(times)])


def status_of(url, token):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("POST", urlsplit(url).path, "{}", {"x-api-key": token})
    return connection.getresponse().status


def counted(outcome):
    return outcome.input_tokens, outcome.output_tokens


def served(model):
    return model.replies * INPUT_TOKENS, model.replies * OUTPUT_TOKENS


def test_a_stage_finds_no_key_its_token_dies_and_all_its_calls_count(boxed, model, name):
    model.command = f"{COLLECT}\n{call(3)}"

    outcome = boxed.agent(name)

    assert outcome.ending == "ok", outcome.tail
    url, token = (boxed.worktree / "access").read_text().split()
    seen = (boxed.worktree / "seen").read_bytes()
    assert token.encode() in seen and KEY.encode() not in seen
    assert model.replies == 5 and counted(outcome) == served(model)
    with pytest.raises(ConnectionRefusedError):
        status_of(url, token)
    assert status_of(model.url + "/v1/messages", token) == 401


def test_without_the_relay_the_same_search_finds_the_key(boxed, model, name):
    boxed.configure(agents={name: {"relay": "none"}})
    model.command = COLLECT

    assert boxed.agent(name).ending == "ok"
    assert KEY.encode() in (boxed.worktree / "seen").read_bytes()


@pytest.mark.parametrize("name", ["codex"], indirect=True)
def test_the_tokens_of_a_sub_agent_are_counted(boxed, model, name):
    boxed.configure(agents={name: {"arguments": "-c agents.enabled=true"}})
    model.sub_agent = "Look into the rounding"

    outcome = boxed.agent(name)

    assert (outcome.ending, model.replies) == ("ok", 5), outcome.tail
    assert counted(outcome) == served(model)
    assert f'"input_tokens":{4 * INPUT_TOKENS}' in outcome.tail, "Codex itself leaves one out"


def test_a_stage_is_stopped_at_its_budget(boxed, model, name):
    boxed.configure(agents={name: {"prices": PRICES}})
    model.command = f"{call(50)}; sleep 600"

    outcome = boxed.agent(name, usd=2.5)

    assert (outcome.ending, model.replies, outcome.usd) == ("failed", 3, pytest.approx(3))
    assert "budget of $2.50" in outcome.message


@pytest.mark.parametrize("name", ["claude"], indirect=True)
@pytest.mark.parametrize("choice", [None, "haiku", "sonnet"])
def test_the_built_in_prices_are_those_of_the_program(boxed, model, name, choice):
    boxed.configure(agents={name: {"model": choice} if choice else {}})
    reported = boxed.agent(name).usd
    model.command = call(2).replace("any", model.requests[0]["model"])

    assert boxed.agent(name).usd == pytest.approx(2 * reported)


def test_under_a_limit_it_reaches_its_model_and_finds_no_key(boxed, model, name):
    program("tinyproxy"), program("socat")
    boxed.configure(network={"allow": []})
    model.command = f"{COLLECT}\n{call(1)}"

    outcome = boxed.agent(name)

    assert (outcome.ending, outcome.refused_hosts, model.replies) == ("ok", (), 3), outcome.tail
    assert counted(outcome) == served(model)
    url, token = (boxed.worktree / "access").read_text().split()
    seen = (boxed.worktree / "seen").read_bytes()
    assert token.encode() in seen and KEY.encode() not in seen
    # Here the next stage's relay has the same address.
    boxed.configure(network={"allow": []}, agents={name: {**NEXT_STAGE, "relay": API[name]}})
    assert "Error 401" in boxed.agent(name, env={"ACCESS": f"{url} {token}"}).tail


def test_a_stream_that_breaks_is_asked_for_again_and_counts_what_it_stated(boxed, model, name):
    boxed.configure(agents=IMPATIENT, outage={"first_wait_seconds": 0.01})
    model.broken_streams, model.command = 1, "touch done"

    outcome = boxed.agent(name)

    assert outcome.ending == "ok" and (boxed.worktree / "done").exists(), outcome.tail
    stated = model.replies + (name == "claude")  # OpenAI's API states its usage at the end.
    assert counted(outcome) == (stated * INPUT_TOKENS, stated * OUTPUT_TOKENS)


def test_an_agent_that_holds_its_key_and_is_refused_its_provider_says_so_at_once(
    boxed, model, name
):
    program("tinyproxy"), program("socat")
    # A refused request looks like a bad key, and a refused tunnel like an outage.
    urls = {"ANTHROPIC_BASE_URL": "http://127.0.0.3:1", "OPENAI_BASE_URL": "https://127.0.0.3:1"}
    boxed.configure(
        agents={name: {"relay": "none", **IMPATIENT[name]}},
        network={"allow": []},
        outage={"first_wait_seconds": 0.01, "give_up_minutes": 0.0001},
        repositories={"*": {"variables": urls}},
    )

    outcome = boxed.agent(name)

    assert outcome.ending == "misconfigured", outcome.message
    assert "127.0.0.3" in outcome.message and "network.allow" in outcome.message
    assert "Trying again" not in outcome.tail


@pytest.mark.parametrize("name", ["claude"], indirect=True)
def test_claude_reaches_bedrock_through_the_limit(boxed, model, name):
    program("tinyproxy"), program("socat")
    bedrock = {
        **dict.fromkeys(("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"), "1"),
        **dict.fromkeys(("ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"), model.url),
        **{"AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true"},
    }
    own = {"model": "large", "variables": bedrock | IMPATIENT[name]["variables"]}
    boxed.configure(
        agents={name: own}, network={"allow": ["127.0.0.1"]}, outage={"give_up_minutes": 0}
    )

    outcome = boxed.agent(name)

    assert (outcome.ending, outcome.refused_hosts, model.replies) == ("ok", (), 2), outcome.tail


@pytest.fixture
def own_agent(project, model, monkeypatch):
    """A preset of the operator's own that asks for the relay."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")

    def configure(command):
        variables = {"keys": ["OPENAI_API_KEY"], "inherit": ["OPENAI_BASE_URL"]}
        own = {"command": command, "relay": "openai", "prices": PRICES, **variables}
        write_operator_file(project.home, agents={"own": own}, budget={"usd": 2})
        plan = project.plan("Add a note")
        return [*GANTRY, "run", plan, "--agent", "own", "--repo", project.checkout.path]

    return configure


def test_a_run_halts_at_its_budget_and_keeps_the_work(project, model, own_agent):
    project.configure(gate="true", fix_attempts=0)
    command = own_agent(f"echo begun > note; {call(50)}; rm access")

    subprocess.run(command, env=os.environ | project.environment, capture_output=True)

    [halt], [saved] = project.events("run_halted"), project.events("salvage_saved")
    assert (halt["reason"], model.replies) == ("budget", 2) and "note" in str(saved)
    assert project.events("stage_ended")[-1]["usage"]["usd"] == pytest.approx(2)


def test_a_token_dies_with_a_worker_that_is_killed(project, own_agent, tmp_path):
    command = own_agent(f"cd {tmp_path}; {call(0)}; sleep 600")

    with subprocess.Popen(command, env=os.environ | project.environment) as worker:
        try:
            wait_until((tmp_path / "access").exists)
            url, token = (tmp_path / "access").read_text().split()
            assert status_of(url, token) == 400, "it is let in, and its empty body is refused"
        finally:
            worker.kill()

    with pytest.raises(ConnectionRefusedError):
        status_of(url, token)
