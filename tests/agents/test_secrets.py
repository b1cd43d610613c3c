import base64
import io
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.agents.log import Log
from bot.agents.secrets import Secrets

SECRET = 'p@ss "wörd"/0123456789'
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
KEY_FILE = f"-----BEGIN KEY-----\n{KEY_LINE}\nAoIBAQC7==\n-----END KEY-----\n"


def logged(pieces, secrets):
    file = io.BytesIO()
    log = Log(file, secrets)
    for piece in pieces:
        log.add(piece)
    log.finish("")
    return file.getvalue().decode()


@pytest.mark.parametrize(
    "text",
    [
        SECRET,
        json.dumps(SECRET),
        json.dumps(SECRET, ensure_ascii=False),
        quote(SECRET, safe=""),
        *(base64.b64encode(f"{user}:{SECRET}".encode()).decode() for user in ("a", "ab", "abc")),
        "ghs_" + "a1" * 18,
        "ghs_4242_" + ".".join(["a-_1" * 9] * 3),
        "github_pat_" + "a1_" * 27,
    ],
)
def test_a_secret_is_recognised_in_its_common_forms(text):
    secrets = Secrets([SECRET])

    assert secrets.found_in(f"<{text}>".encode())
    assert "[redacted]" in secrets.redact(text)
    assert not secrets.found_in(secrets.redact(text).encode())


def test_ordinary_text_and_short_values_are_left_alone():
    secrets = Secrets(["", "test", SECRET])
    text = "test ghs_short github_pat_ p@ss"

    assert secrets.redact(text) == text
    assert not secrets.found_in(text.encode())


def test_a_secret_that_contains_another_is_hidden_whole():
    assert Secrets(["abcdefgh", "abcdefgh-more"]).redact("abcdefgh-more") == "[redacted]"


def test_each_line_of_a_key_is_hidden_but_its_header_is_no_leak():
    secrets = Secrets([KEY_FILE])

    assert secrets.redact(f"> {KEY_LINE}\r\n> AoIBAQC7==") == "> [redacted]\r\n> [redacted]"
    assert secrets.found_in(KEY_LINE.encode())
    assert not secrets.found_in(b"-----BEGIN KEY-----")


@given(st.integers(1, 40))
def test_a_secret_is_hidden_however_the_output_arrives(size):
    output = f"a {SECRET}\n{KEY_LINE} b {SECRET}".encode()
    pieces = [output[start : start + size] for start in range(0, len(output), size)]

    assert logged(pieces, Secrets([SECRET, KEY_FILE])) == "a [redacted]\n[redacted] b [redacted]"


@pytest.mark.parametrize("separator", [b"", b"\n"])
@pytest.mark.parametrize("shift", [0, 7, 19])
def test_no_piece_of_a_secret_survives_where_a_log_is_cut(separator, shift):
    output = (KEY_LINE.encode() + separator) * 50_000 + b"." * shift

    log = logged([output], Secrets([KEY_FILE]))

    assert "left out" in log
    assert not any(KEY_LINE[start : start + 4] in log for start in range(len(KEY_LINE) - 3))


def test_no_secret_leaves_an_agent_by_its_log_or_answer_or_reaches_it_by_prompt(plain):
    plain.secrets = ("app-secret-value",)
    plain.configure(repositories={"*": {"secrets": {"TOKEN": "granted-value"}}})

    outcome = plain.agent(
        'cat > prompt; echo "$TOKEN" | tee "$GANTRY_ANSWER"', prompt="a app-secret-value"
    )

    assert outcome.tail == outcome.answer == plain.log.read_text() == "[redacted]\n"
    assert (plain.worktree / "prompt").read_text() == "a [redacted]"
