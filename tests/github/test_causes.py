import json
import socket

import pytest

from bot.github.causes import why_refused
from bot.github.errors import Unavailable
from bot.github.transport import Transport
from tests.support.postgres import free_port


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"message": "Not Found", "documentation_url": "https://docs.example"}, "Not Found"),
        ({"message": "Invalid", "errors": ["One", {"message": "Two"}]}, "Invalid: One; Two"),
        ({"errors": [{"resource": "Pull", "field": "base", "code": "invalid"}]}, "base invalid"),
        ({"message": "Invalid", "errors": "One"}, "Invalid: One"),
        ({"message": "x" * 1000}, "x" * 300),
        ([1], ""),
    ],
)
def test_a_refusal_is_told_by_its_messages(body, said):
    assert why_refused(json.dumps(body)) == said


def test_a_proxys_error_page_is_left_out():
    assert why_refused("<html><h1>502 Bad Gateway</h1></html>") == ""


def failure(url):
    with pytest.raises(Unavailable) as raised:
        Transport(url, timeout=1).send("GET", "/app", bearer=None)
    return str(raised.value).removeprefix("GET /app got no answer ")


def test_silence_is_told_by_its_cause(github, monkeypatch, tmp_path):
    assert failure(f"http://127.0.0.1:{free_port()}") == "(connection refused)"
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert failure(f"http://127.0.0.1:{mute.getsockname()[1]}") == "(it timed out)"
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "missing.pem"))
    assert "missing.pem" in failure(github.api_url.replace("http:", "https:"))
