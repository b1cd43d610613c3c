"""What real git prints when a transfer fails, and what Gantry makes of it."""

import ssl
import subprocess
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from tenacity import wait_none

from bot.git.remote import PushRefused, Remote, Unreachable
from bot.git.repo import GitError
from tests.support.programs import program

pytestmark = pytest.mark.slow

# Names that also stand in git's messages for a failure.
MISLEADING = "GH006/commit_refs/non-fast-forward"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    for method in (Remote.fetch, Remote.push):
        monkeypatch.setattr(method.retry, "wait", wait_none())


@pytest.fixture
def repo(github):
    return github.create_repository("acme/certificates")


@pytest.fixture
def remote(repo, tmp_path):
    return Remote(repo.clone_url, tmp_path / "cache", partial(repo.client().git_token, write=True))


def push(repo, remote, branch):
    work, before = repo.switch(branch), repo.tip(branch)
    commit = work.commit("More")
    remote.push(work.repo, commit, branch, before)
    return commit


def test_a_refusal_is_told_by_githubs_words_and_never_by_a_name(repo, remote):
    for rule, cause in [
        ("secret", "secret"),
        ("protected", "protected"),
        ("declined", "refused"),
        ("slow", "workflows"),
    ]:
        repo.rules.clear()
        repo.protect(MISLEADING, rule)
        with pytest.raises(PushRefused) as raised:
            push(repo, remote, MISLEADING)
        assert raised.value.cause == cause


def test_a_push_is_repeated_after_githubs_look_at_the_workflows_timed_out(repo, remote):
    repo.protect("feature", "slow_once")

    assert push(repo, remote, "feature") == repo.tip("feature")


def test_a_502_is_an_outage_and_a_lasting_403_is_not(github, remote):
    for status, kind in [(502, Unreachable), (403, GitError)]:
        github.faults.fail_git(status=status, times=6)
        with pytest.raises(GitError, match=str(status)) as raised:
            remote.tip("main")
        assert raised.type is kind


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("server verification failed: certificate signer not trusted.", GitError),
        ("server verification failed: certificate has expired.", GitError),
        ("SSL certificate problem: unable to get local issuer certificate", GitError),
        ("Could not resolve host: certificate.example.com", Unreachable),
    ],
)
def test_a_bad_certificate_is_known_in_each_curls_words(tmp_path, monkeypatch, said, kind):
    output = f"fatal: unable to access 'https://127.0.0.1/acme/certificate/': {said}"
    monkeypatch.setattr(Remote, "_transfer", lambda *_: (128, output))

    with pytest.raises(GitError) as raised:
        Remote("https://127.0.0.1/acme/certificate", tmp_path / "cache", str).tip("main")

    assert raised.type is kind


def test_a_certificate_that_is_not_trusted_is_no_outage(tmp_path):
    pem = tmp_path / "server.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    openssl = [program("openssl"), *request.split(), "-keyout", pem, "-out", pem]
    subprocess.run(openssl, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/acme/widgets.git"
        with pytest.raises(GitError, match="certificate") as raised:
            Remote(url, tmp_path / "cache", lambda: "dummy").tip("main")
        server.shutdown()
    assert raised.type is GitError
