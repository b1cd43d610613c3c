"""The network limit, with the real Tinyproxy. Every host here is on loopback."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from bot.agents import network
from bot.agents.operator import Operator, OperatorError
from bot.agents.sandbox import SandboxError
from tests.agents.bench import wait_until, write_operator_file
from tests.agents.listeners import fetch, listening
from tests.pulls.reading import report, verdict
from tests.support.docs import Page
from tests.support.programs import GANTRY, gantry, program

ALLOWED, OTHER = "127.0.0.2", "127.0.0.3"


@pytest.fixture
def limited(boxed):
    program("tinyproxy"), program("socat")
    boxed.configure(network={"allow": [ALLOWED]})
    return boxed


@pytest.fixture
def allowed():
    with listening(ALLOWED) as server:
        yield server


@pytest.fixture
def other():
    with listening(OTHER) as server:
        yield server


def through_the_proxy(request):
    """A command that prints the first line of the proxy's answer to these bytes."""
    proxy = f"TCP:{network.ADDRESS}:{network.PORTS['proxy']}"
    return f"printf %s {shlex.quote(request)} | socat -t 30 - {proxy},shut-none | sed -n 1p"


def processes():
    """The name and the parent of each one that is alive."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, name, state, parent = re.match(
                r"(?s)(\d+) \((.*)\) (.) (\d+)", file.read_text()
            ).groups()
            if state != "Z":
                found[int(pid)] = name, int(parent)
    return found


def descendants(pid):
    found, alive = {}, processes()
    while more := {p: n for p, (n, up) in alive.items() if up in (pid, *found) and p not in found}:
        found |= more
    return found


def test_a_stage_reaches_the_allowed_host_and_the_others_are_named(limited, allowed, other):
    ca = limited.worktree / "ca.pem"
    with listening(ALLOWED, certificate=ca) as secure:
        urls = (allowed.url, secure.url, other.url, other.url.replace("http", "https"))
        command = f"SSL_CERT_FILE={ca} {fetch(*urls)}"
        outcomes = [limited.command(command, network=True), limited.agent(command)]

    for outcome in outcomes:
        assert outcome.tail.splitlines() == [
            *("200", "200", "403", "Tunnel connection failed: 403 Filtered"),
            f"gantry: The network limit refused {OTHER}.",
        ]
        assert outcome.refused_hosts == (OTHER,)
    assert (allowed.connections, other.connections) == (2, 0)


def test_the_sandbox_has_no_route_of_its_own(limited, allowed):
    command = f"no_proxy='*' {fetch(allowed.url)}; tail -n +3 /proc/net/dev | cut -d: -f1"
    routes = "tail -n +2 /proc/net/route"

    refused, *devices = limited.command(f"{command}; {routes}", network=True).tail.splitlines()

    assert "Connection refused" in refused and not allowed.connections
    assert "lo" in map(str.strip, devices) and not any("\t" in line for line in devices)


def test_a_gate_without_the_network_gets_no_proxy_nor_the_operators(limited, allowed):
    own = {"HTTPS_PROXY": "http://me:dummy-password@127.0.0.1:1"}
    limited.configure(network={"allow": [ALLOWED]}, repositories={"*": {"variables": own}})

    tail = limited.command(f"{fetch(allowed.url)}; env", network=False).tail

    assert "Connection refused" in tail and "dummy-password" not in tail


def test_a_gates_services_run_under_the_limit_and_beside_the_gate(limited, other):
    server = "socat TCP-LISTEN:8000,fork SYSTEM:'sed -n /^.$/q; echo HTTP/1.0 204 Empty' &"
    services = f"{server} socat -u /dev/null TCP:127.0.0.1:8000,retry=999,interval=0.1"

    outcome = limited.command(
        fetch("http://localhost:8000"), services=f"{services}; {fetch(other.url)}", network=True
    )

    assert re.findall(r"(?m)^\d+$", outcome.tail) == ["403", "204"], outcome.tail
    assert outcome.refused_hosts == (OTHER,)


def test_a_stages_own_servers_stay_its_own_unless_loopback_is_allowed(limited):
    with listening() as workers:
        assert "Connection refused" in limited.command(fetch(workers.url), network=True).tail
        limited.configure(network={"allow": ["127.0.0.1"]})
        assert limited.command(fetch(workers.url), network=True).tail == "200\n"


def test_names_match_whole_and_go_on_through_the_operators_proxy(limited, allowed):
    """That proxy answers for every name, so none is looked up."""
    good = ["one.localhost", "ONE.localhost", "a.many.localhost", "a.b.many.localhost"]
    bad = [
        "a.one.localhost",
        "one.localhost.localhost",
        "onexlocalhost.localhost",
        "many.localhost",
    ]
    odd = [
        "GET http://localhost#.many.localhost/ HTTP/1.0\r\n\r\n",
        "GET / HTTP/1.0\r\nHost: one.localhost\n .localhost\r\n\r\n",
        f"CONNECT one.localhost@{OTHER}:443 HTTP/1.0\r\n\r\n",
    ]
    with listening() as own:
        url = own.url.replace("//", "//me:dummy-password@")
        grants = {
            "variables": {"HTTPS_PROXY": url, "NO_PROXY": f"{ALLOWED},.other.localhost"},
            "network": {"allow": ["One.localhost", "*.many.localhost"]},
        }
        limited.configure(network={"allow": [ALLOWED]}, repositories={"acme/*": grants})
        commands = [
            "unset no_proxy NO_PROXY",  # These would cover every name under localhost.
            fetch(allowed.url, *(f"http://{host}/" for host in good + bad)),
            *map(through_the_proxy, odd),
            "cat /proc/[0-9]*/environ > seen",
        ]
        outcome = limited.command("\n".join(commands), network=True)

    assert re.findall(r"\b[24]0\d\b", outcome.tail) == ["200"] * 5 + ["403"] * 7, outcome.tail
    assert [urlsplit(request.path).netloc for request in own.requests] == [f"{h}:80" for h in good]
    assert all(request.headers["Proxy-Authorization"] for request in own.requests)
    assert allowed.connections == 1
    assert outcome.refused_hosts == (*bad, "(not a host name)", OTHER)
    seen = (limited.worktree / "seen").read_bytes()
    assert b"HTTPS_PROXY" in seen and b"dummy-password" not in seen


def test_only_a_repository_that_has_a_limit_is_limited(limited, other):
    limited.configure(repositories={"other/*": {"network": {"allow": []}}})
    assert limited.command(fetch(other.url), network=True).tail == "200\n"

    limited.configure(repositories={"acme/*": {"network": {"allow": []}}})
    assert limited.command(fetch(other.url), network=True).refused_hosts == (OTHER,)


def test_an_outage_is_not_blamed_on_the_limit_once_a_request_got_through(limited, allowed, other):
    limited.configure(network={"allow": [ALLOWED]}, outage={"give_up_minutes": 0})

    def ending(*urls):
        return limited.agent(f"{fetch(*urls)}; exit 75").ending

    assert ending(other.url) == "misconfigured"
    assert ending(other.url, allowed.url) == ending() == "unavailable"


def test_the_proxy_ends_with_its_stage(limited):
    runner = limited.runner()
    options = {"log": limited.log, "seconds": 120, "network": True}

    runner.command("touch up; sleep 600", stop=(limited.worktree / "up").exists, **options)

    assert runner.reap() == 0


def test_a_killed_worker_leaves_no_proxy_behind(project, limited):
    write_operator_file(project.home, network={"allow": []})
    project.configure(setup="sleep 600", gate="true")
    options = ["--sandbox", "--agent", "true", "--repo", project.checkout.path]
    command = [*GANTRY, "run", project.plan("Add a note"), *options]

    with subprocess.Popen(command, env=os.environ | project.environment) as worker:
        try:
            wait_until(
                lambda: {"sleep", "socat", "tinyproxy"} <= {*descendants(worker.pid).values()}
            )
            started = descendants(worker.pid)
        finally:
            worker.kill()

    wait_until(lambda: not started.keys() & processes().keys())


def test_a_proxy_that_does_not_start_fails_the_stage(limited):
    broken = limited.folder / "toolchain" / "tinyproxy"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho Syntax error; exit 1")
    broken.chmod(0o755)
    limited.configure(network={"allow": []}, toolchains=[str(broken.parent)])

    outcome = limited.command("touch ran", network=True)

    assert outcome.ending == "failed" and "Syntax error" in outcome.tail
    assert not (limited.worktree / "ran").exists()


def test_a_limit_that_cannot_be_kept_says_why(limited, monkeypatch):
    grants = {"*": {"variables": {"HTTPS_PROXY": "http://me:a%0AListen@127.0.0.1:1"}}}
    limited.configure(network={"allow": []}, repositories=grants)
    with pytest.raises(SandboxError, match="can't go through the proxy"):
        limited.command("true")

    runner = limited.runner()
    monkeypatch.setenv("PATH", str(limited.folder))
    with pytest.raises(SandboxError, match="install tinyproxy-bin socat"):
        assert runner.network_limit


def test_a_run_without_the_sandbox_does_not_pass_the_limit_by(project):
    write_operator_file(project.home, network={"allow": []})

    project.run("Add a note", expect=1)

    [halt] = project.events("run_halted")
    assert (halt["reason"], project.stages) == ("sandbox", []) and "--sandbox" in halt["message"]


def test_a_run_that_halts_in_its_setup_names_the_refused_host(project, limited, other):
    write_operator_file(project.home, network={"allow": []})
    project.configure(setup=f"{fetch(other.url)}; exit 1", gate="true")
    options = ["--sandbox", "--agent", "true", "--repo", project.checkout.path]

    done = gantry("run", project.plan("Add a note"), *options, env=os.environ | project.environment)

    said = " ".join((done.stdout + done.stderr).split())
    assert done.returncode == 1 and f"setup stage could not reach {OTHER}." in said, said


def test_the_report_names_the_refused_hosts(deploy, github, limited, allowed, other):
    service = deploy(github, GANTRY_AGENT="echo noted > note", GANTRY_SANDBOX=None)
    write_operator_file(service.home, network={"allow": [ALLOWED]})
    service.start()
    config = {".github/gantry.yml": "setup: sh setup.sh\ngate: exit 0\n"}
    repo = github.create_repository(
        "acme/widgets", config | {"setup.sh": fetch(allowed.url, other.url)}
    )
    repo.commit("feature", "Begin", {"begin.md": "Begun\n"})
    pull = repo.open_pull("feature", body="## Plan\n- [ ] Add a note\n")
    pull.label()
    service.settle()

    assert "Done" in verdict(pull), report(pull)
    assert report(pull).count(f"could not reach {OTHER}.") == 1 and ALLOWED not in report(pull)
    assert (allowed.connections, other.connections) == (2, 0)


@pytest.mark.parametrize("entry", ["http://localhost", "localhost:80", "*", "a.*", "a\n", ""])
def test_an_entry_that_is_no_host_is_an_error(plain, entry):
    plain.configure(network={"allow": [entry]})

    with pytest.raises(OperatorError, match=r"network\.allow\.0: .* is not a host"):
        assert plain.operator


def test_the_manuals_example_means_what_it_says(tmp_path):
    [example] = Page("security.md").fences("yaml")
    (tmp_path / "operator.yml").write_text(example.content)

    operator = Operator.load(tmp_path / "operator.yml")

    assert operator.allowed_for("acme/other") == ["pip", "npm", "git.example.com"]
    assert operator.allowed_for("acme/widgets")[3:] == ["go", "*.cdn.example.com"]
