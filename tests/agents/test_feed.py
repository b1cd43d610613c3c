"""Output on its way to the run's page."""

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from bot.agents.log import Feed
from bot.agents.secrets import Secrets
from bot.agents.steps import Step, read_steps
from bot.journal.database import connect, migrate
from bot.journal.logs import LogWriter, read_log
from bot.journal.store import Journal
from tests.support.stories import Story

SECRET = "dummy secret ünïcode 0123456789"
TOKEN = "ghs_" + "a1" * 18


@given(st.lists(st.integers(0, 120)))
def test_a_secret_is_hidden_wherever_the_writes_and_the_looks_fall(cuts):
    output, feed, shown = f"a {SECRET}\nb {TOKEN}\n{SECRET}".encode(), Feed(Secrets([SECRET])), b""
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        feed.add(output[start:end])
        shown += feed.take()

    assert shown == b"a [redacted]\nb [redacted]\n"


@pytest.mark.parametrize("separator", [b"", b"\n"])
@pytest.mark.parametrize("shift", [0, 7, 19])
def test_no_piece_of_a_secret_survives_a_flood(separator, shift):
    feed = Feed(Secrets([SECRET]))
    feed.add((SECRET.encode() + separator) * 50_000 + b"." * shift + b"\nlast\n")

    first, *rest, last = feed.take().decode().splitlines()

    assert first.endswith("bytes left out") and last == "last"
    assert set(rest) <= {"[redacted]", "." * shift}


@pytest.fixture
def stored(database_url):
    """An engine, and a run in it."""
    engine = connect(database_url)
    migrate(engine)
    yield engine, Journal(engine).create(Story().request)
    engine.dispose()


def test_each_byte_is_written_and_read_once_and_a_long_log_keeps_both_its_ends(stored):
    engine, run = stored
    written = []

    @sa.event.listens_for(engine, "before_execute")
    def count(_db, statement, *_):
        written.append(len(statement.compile().params.get("content") or b""))

    LogWriter(engine, run, 10).append(b"Another stage's\n")
    written.clear()
    writer, pieces = LogWriter(engine, run, 1), [b"%099999d\n" % n for n in range(40)]
    after = 0
    for piece in pieces:
        writer.append(piece)
        news = read_log(engine, run, 1, after=after)
        assert news.content == piece
        after = news.last_piece

    assert sum(written) == sum(map(len, pieces))
    start, end = read_log(engine, run, 1).content.split(b"gantry: some output is left out here\n")
    assert (start, end) == (b"".join(pieces[:11]), b"".join(pieces[-11:]))
    assert read_log(engine, run, 1, newest=2).content == b"".join(pieces[-2:])
    writer.discard()
    assert [read_log(engine, run, n).content for n in (1, 10)] == [b"", b"Another stage's\n"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_agents_stream_reads_as_steps(plain, model, monkeypatch, name):
    for variable, value in model.environment(name).items():
        monkeypatch.setenv(variable, value)
    model.command, model.last_message = "echo $((6 * 7))", "It is 42."

    assert plain.agent(name).ending == "ok"

    steps = read_steps(plain.log.read_text())
    story = [step for step in steps if step.label in ("Runs", "Output", "Says")]
    assert [step.label for step in story] == ["Runs", "Output", "Says"]
    assert model.command in story[0].text
    assert (story[1].detail.strip(), story[2].text) == ("42", "It is 42.")
    assert not [step for step in steps if step.text.startswith("{")]


def test_lines_that_are_no_known_event_stay_as_they_are():
    log = 'plain\n{"type": "assistant", "message": 1}\n{"cut\n' + '{"a":' * 5000

    assert read_steps(log) == [Step("text", "", log)]
