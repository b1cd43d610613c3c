"""The relay by itself, between a client and a listener on loopback."""

import base64
import errno
import json
import socket
import ssl
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlsplit

import pytest

from bot.agents.custody import why_not_relayed
from bot.agents.meter import Meter
from bot.agents.operator import Operator
from bot.agents.preset import Tokens
from bot.agents.relay import Relay
from tests.agents.bench import wait_until
from tests.agents.listeners import listening
from tests.support.model_endpoint import KEY

PRICED = {
    "prices": {"small-*": {"input": 1e5, "output": 0}, "default": {"input": 1e6, "output": 0}}
}
STREAM = {"Content_Type": "text/event-stream"}


def preset(name, **settings):
    return Operator(agents={name: settings}).agent(name, allow_command=False)


class Client:
    def __init__(self, relay, port):
        self.meter, self.port = relay.meter, port
        self.variables = relay.variables_at("127.0.0.1", port)
        self.token = next(iter(relay.tokens.values()))

    def send(self, path="/v1/messages", body=None, method="POST", headers=None):
        connection = HTTPConnection("127.0.0.1", self.port)
        body = body if isinstance(body, bytes) else json.dumps(body or {"model": "any"})
        connection.request(method, path, body, headers or {"x-api-key": self.token})
        return connection.getresponse()

    def status(self, *args, **options):
        with closing(self.send(*args, **options)) as response:
            response.read()
            return response.status


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def provider(stack):
    return stack.enter_context(listening())


@pytest.fixture
def relayed(stack, provider):
    def start(name="claude", usd=None, **variables):
        agent, prefix = preset(name, **PRICED), "ANTHROPIC" if name == "claude" else "OPENAI"
        own = {f"{prefix}_BASE_URL": provider.url, f"{prefix}_API_KEY": KEY}
        relay = Relay(agent, own | variables, Meter(agent, "execute", usd))
        return Client(relay, stack.enter_context(relay.listening()))

    return start


def test_a_token_serves_its_own_relay_and_no_other(relayed, provider):
    one, other = relayed(), relayed()

    for wrong in (other.token, KEY, "", "ü"):
        assert one.status(headers={"x-api-key": wrong}) == 401
    assert not provider.connections
    assert one.status(headers={"x-api-key": one.token, "anthropic-beta": one.token}) == 200
    [request] = provider.requests
    assert (request.headers["x-api-key"], request.headers["anthropic-beta"]) == (KEY, one.token)


@pytest.mark.parametrize(
    ("name", "method", "path", "body", "status"),
    [
        ("claude", "POST", "/v1/messages/batches", None, 404),
        ("claude", "GET", "/v1/files", b"", 404),
        ("claude", "POST", "/v1/messages/../files", None, 404),
        ("claude", "POST", "http://127.0.0.1:1/v1/messages", None, 404),
        ("claude", "POST", "/v1/messages", b"[" * 5000, 400),
        ("codex", "POST", "/responses", {"background": True}, 400),
    ],
    ids=range(6),
)
def test_only_calls_that_can_be_counted_pass(relayed, provider, name, method, path, body, status):
    assert relayed(name).status(path, body, method) == status
    assert not provider.connections


def test_a_body_that_is_too_long_is_refused_unread(relayed):
    client = relayed()
    headers = {"x-api-key": client.token, "Content-Length": str(1 << 40)}

    assert client.status(body=b"", headers=headers) == 400


def test_a_key_that_the_provider_quotes_does_not_come_back(relayed, provider):
    provider.answer = lambda request: request.send(401, f"Bad: {KEY}".encode(), X_Key=KEY)
    client = relayed()

    response = client.send()

    assert (response.status, response.read()) == (401, f"Bad: {client.token}".encode())
    assert response.headers["X-Key"] == client.token


def test_a_key_that_is_no_header_is_not_quoted_either(relayed):
    response = relayed(ANTHROPIC_API_KEY="dummy-first-line\nsecond").send()

    assert response.status == 400 and b"dummy" not in response.read()


def test_a_word_that_stands_in_for_a_key_is_left_in_the_models_text(relayed, provider):
    provider.answer = lambda request: request.send(body=b"data: anything\n\n", **STREAM)

    assert relayed(ANTHROPIC_API_KEY="anything").send().read() == b"data: anything\n\n"


def test_a_gateway_gets_its_path_and_passwords_and_the_agent_none(relayed, provider):
    client = relayed(
        ANTHROPIC_BASE_URL=f"{provider.url}/gateway/",
        ANTHROPIC_AUTH_TOKEN="dummy-bearer",
        ANTHROPIC_CUSTOM_HEADERS="X-Team: a\nX-Password: dummy-password",
        COPY=f"key={KEY}",
    )
    bearer = {"Authorization": f"Bearer {client.variables['ANTHROPIC_AUTH_TOKEN']}"}

    assert client.status("/v1/messages?beta=true", headers=bearer) == 200
    [request] = provider.requests
    assert request.path == "/gateway/v1/messages?beta=true"
    assert request.headers["Authorization"] == "Bearer dummy-bearer"
    assert request.headers["X-Password"] == "dummy-password"
    assert "dummy" not in str(client.variables)


def test_a_gateways_redirect_is_followed(relayed, provider):
    provider.answer = lambda request: (
        request.send() if request.path == "/moved" else request.send(307, Location="/moved")
    )

    assert relayed().status() == 200
    assert provider.requests[1].headers["x-api-key"] == KEY and provider.requests[1].body


def test_the_key_follows_no_redirect_to_another_server(relayed, provider, stack):
    other = stack.enter_context(listening())
    provider.answer = lambda request: request.send(307, Location=other.url)

    relayed().status()

    [arrived] = other.requests
    assert KEY not in str(arrived.headers)


def test_a_private_authority_is_trusted_only_where_it_is_named(relayed, stack, tmp_path):
    gateway = stack.enter_context(listening(certificate=tmp_path / "ca.pem"))

    refused = relayed(ANTHROPIC_BASE_URL=gateway.url).send()
    trusting = relayed(ANTHROPIC_BASE_URL=gateway.url, NODE_EXTRA_CA_CERTS=f"{tmp_path}/ca.pem")

    assert refused.status == 502 and b"certificate verify failed" in refused.read()
    assert (trusting.status(), len(gateway.requests)) == (200, 1)


def test_an_authority_that_only_a_newer_python_would_refuse_is_trusted(
    relayed, stack, tmp_path, monkeypatch
):
    strict = ssl.create_default_context()
    strict.verify_flags |= ssl.VERIFY_X509_STRICT  # The default since Python 3.13.
    monkeypatch.setattr(ssl, "create_default_context", lambda: strict)
    gateway = stack.enter_context(listening(certificate=tmp_path / "ca.pem"))

    client = relayed(ANTHROPIC_BASE_URL=gateway.url, NODE_EXTRA_CA_CERTS=f"{tmp_path}/ca.pem")

    assert client.status() == 200


def test_the_operators_proxy_is_used_but_for_its_exceptions(relayed, provider, stack):
    proxy = stack.enter_context(listening(answer=lambda request: request.send(403)))
    own = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), proxy.url.replace("//", "//me:p%40ss@"))
    client = relayed(**own, NO_PROXY="other.localhost")

    assert client.status() == 403
    assert relayed(**own, ANTHROPIC_BASE_URL="https://127.0.0.2:1").status() == 502
    assert [each.path for each in proxy.requests] == [f"{provider.url}/v1/messages", "127.0.0.2:1"]
    passwords = {each.headers["Proxy-Authorization"] for each in proxy.requests}
    assert passwords == {f"Basic {base64.b64encode(b'me:p@ss').decode()}"}
    assert client.variables["NO_PROXY"] == "other.localhost,127.0.0.1", "it is the agent's way here"
    for exception in ("127.0.0.1", "a, 127.0.0.0/8", "*", urlsplit(provider.url).netloc):
        assert relayed(**own, no_proxy=exception).status() == 200


@pytest.mark.parametrize(
    ("name", "path", "usage"),
    [
        (
            "claude",
            "/v1/messages",
            {"input_tokens": 5, "cache_read_input_tokens": 3, "cache_creation_input_tokens": 2},
        ),
        (
            "codex",
            "/chat/completions",
            {
                "prompt_tokens": 10,
                "prompt_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 2},
            },
        ),
    ],
)
def test_a_reply_in_one_piece_is_counted(relayed, provider, name, path, usage):
    usage = usage | {"output_tokens" if name == "claude" else "completion_tokens": 7}
    provider.answer = lambda request: request.send(body=json.dumps({"usage": usage}).encode())
    client = relayed(name)

    assert client.status(path, {"stream": True}) == 200
    assert client.meter.tokens == Tokens(input=10, cached=3, cache_write=2, output=7)
    assert (b'"include_usage": true' in provider.requests[0].body) == (name == "codex")


def test_a_stream_arrives_as_it_comes_and_is_counted_though_the_client_hangs_up(relayed, provider):
    first = b'data: {"message": {"usage": {"input_tokens": 9, "output_tokens": 1}}}\r\n'
    hung_up = threading.Event()

    def answer(request):
        request.send(body=first + b'\r\ndata: {"usa', **STREAM)
        hung_up.wait()
        request.wfile.write(b'ge": {"output_tokens": 2}}\n\n' + b": ping\n" * 200_000)
        request.wfile.write(b'data: {"usage": {"input_tokens": null, "output_tokens": 40}}')

    provider.answer, client = answer, relayed()
    with closing(client.send()) as response:
        assert response.readline() == first
    hung_up.set()

    wait_until(lambda: client.meter.tokens == Tokens(input=9, output=40))


def test_a_stream_that_breaks_off_does_not_look_whole(relayed, provider):
    provider.answer = lambda request: request.send(body=b"data\n", Content_Length=99, **STREAM)

    with pytest.raises(IncompleteRead):
        relayed().send().read()


def test_replies_are_priced_by_their_model_until_the_budget_is_spent(relayed, provider):
    provider.answer = lambda request: request.send(body=request.body)
    client = relayed(usd=1.15)

    def call(model):
        return client.status(body={"model": model, "usage": {"input_tokens": 1}})

    assert [call("small-1"), call("unknown"), call("small-2")] == [200] * 3
    assert not client.meter.has_refused, "that reply may have been the last"
    assert (call("small-1"), len(provider.requests)) == (402, 3)
    assert client.meter.usd == pytest.approx(1.2) and client.meter.has_refused


def test_a_connection_that_outlives_the_stage_is_served_no_longer(provider):
    agent, variables = preset("claude"), {"ANTHROPIC_BASE_URL": provider.url}
    relay = Relay(agent, variables | {"ANTHROPIC_API_KEY": KEY}, Meter(agent, "fix", None))
    with relay.listening() as port:
        client, kept = Client(relay, port), socket.create_connection(("127.0.0.1", port))
        assert client.status() == 200  # So the earlier connection has been accepted.

    with kept:
        kept.sendall(f"GET /v1/models HTTP/1.1\r\nx-api-key: {client.token}\r\n\r\n".encode())
        assert kept.recv(12) == b"HTTP/1.1 401"


def test_it_ends_where_a_listening_socket_cannot_be_shut_down(relayed, stack, monkeypatch):
    def shutdown(*_):  # As on macOS.
        raise OSError(errno.ENOTCONN, "Socket is not connected")

    client = relayed()
    assert client.status() == 200
    monkeypatch.setattr(socket.socket, "shutdown", shutdown)

    stack.close()

    with pytest.raises(ConnectionRefusedError):
        client.status()


@pytest.mark.parametrize(
    ("name", "settings", "variables", "reason"),
    [
        ("claude", {"arguments": "--max-turns 4"}, {"CLAUDE_CODE_USE_BEDROCK": "0"}, None),
        ("codex", {}, {"CLAUDE_CODE_USE_BEDROCK": "1"}, None),
        ("own", {"command": "own", "relay": "openai"}, {}, None),
        ("claude", {"command": "my-wrapper"}, {}, "`relay` is none"),
        ("claude", {}, {"CLAUDE_CODE_USE_VERTEX": "1"}, "Google Vertex AI"),
        ("claude", {}, {"CLAUDE_CODE_CLIENT_CERT": "a.pem"}, "CLAUDE_CODE_CLIENT_CERT"),
        ("claude", {}, {"NODE_TLS_REJECT_UNAUTHORIZED": "0"}, "NODE_TLS"),
        ("codex", {"arguments": "-c model_providers.gantry.base_url=x"}, {}, "`arguments`"),
        ("codex", {}, {"ALL_PROXY": "socks5://127.0.0.1:1"}, "not an HTTP proxy"),
        ("codex", {}, {"OPENAI_BASE_URL": "http://["}, "no URL"),
        ("codex", {"keys": ["OTHER"]}, {"OPENAI_API_KEY": ""}, "not in OPENAI_API_KEY"),
    ],
)
def test_an_agent_that_the_relay_could_break_keeps_its_key(name, settings, variables, reason):
    keys = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}

    found = why_not_relayed(preset(name, **settings), keys | variables)

    assert reason in found if reason else found is None


def test_a_users_own_endpoint_matters_only_where_claude_would_read_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    claude, variables = preset("claude"), {"ANTHROPIC_API_KEY": KEY}
    assert not why_not_relayed(claude, variables, has_users_home=True)
    (tmp_path / "settings.json").write_text('{"env": {"ANTHROPIC_BASE_URL": "http://localhost"}}')

    assert why_not_relayed(claude, variables, has_users_home=True)
    assert not why_not_relayed(claude, variables)
