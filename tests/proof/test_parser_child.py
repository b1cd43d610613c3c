"""A parser that crashes or hangs costs one file's answer, and nothing else."""

import ctypes
import os
import re
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest

from bot.proof.broken import child
from bot.proof.broken.child import in_child
from bot.proof.broken.facts import Unreadable
from bot.proof.broken.languages import language_of
from tests.support.broken import merged, search


@pytest.mark.parametrize(
    ("call", "limit", "reason"),
    [
        ((ctypes.string_at, 0), None, "crashed"),
        ((os.abort,), None, "crashed"),
        ((re.match, "(a+)+b", "a" * 99), "MAX_SECONDS", "seconds to parse"),
        ((signal.pause,), "MAX_WAIT_SECONDS", "stopped answering"),
        ((bytearray, 2 * child.MAX_MEMORY), None, "MemoryError"),
        ((int, "x"), None, "ValueError"),
    ],
    ids=["segfault", "abort", "busy", "blocked", "greedy", "faulty"],
)
def test_a_failure_is_unreadable_and_the_next_call_works(monkeypatch, call, limit, reason):
    with monkeypatch.context() as patch:
        if limit:
            patch.setattr(child, limit, 0.1)
        with pytest.raises(Unreadable, match=reason):
            in_child(*call)
    assert in_child(len, "abc") == 3


def test_a_child_is_used_again_and_replaced_once_it_is_killed():
    first = in_child(os.getpid)
    assert in_child(os.getpid) == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    assert in_child(os.getpid) != first


def test_a_child_gets_no_secret_and_what_it_prints_is_no_answer(monkeypatch):
    monkeypatch.setenv("GITHUB_WEBHOOK_SECRET", "hush")
    child._close_idle()
    assert in_child(os.getenv, "GITHUB_WEBHOOK_SECRET") is None
    assert in_child(os.write, 1, b"noise") == 5


def test_the_user_s_warning_filter_makes_no_syntax_error(monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    child._close_idle()
    assert not in_child(language_of("a.py").read, rb'digit = "\d"').syntax_errors


def test_a_child_imports_nothing_from_the_working_folder(monkeypatch, tmp_path):
    for name in ("sitecustomize", "pickle", "pyflakes", "bot"):
        (tmp_path / f"{name}.py").write_text("import os\nos._exit(1)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    child._close_idle()
    assert in_child(language_of("a.py").read, b"total").undefined == {"total": [1]}


def test_a_fork_has_children_of_its_own():
    ours = in_child(os.getpid)
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        assert pool.submit(in_child, os.getpid).result() != ours
    assert in_child(os.getpid) == ours


def test_threads_get_their_own_answers_beside_a_crash():
    def ask(number):
        try:
            return in_child(os.abort) if number == 5 else in_child(str, number)
        except Unreadable:
            return "crashed"

    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(ask, range(30)))
    assert answers == ["crashed" if number == 5 else str(number) for number in range(30)]


@pytest.mark.slow
def test_a_heredoc_that_overruns_the_ruby_parser_hides_no_other_file(checkout):
    def files(top, bottom):
        return {
            "a.rb": f"{top}\n\n\n\n{bottom}\na = <<{'A' * 1019}\n",
            "b.rb": f"{top}\n\n\n\n{bottom}\n",
        }

    proof = search(merged(checkout, files("", ""), files("A = 1", ""), files("", "A = 2")))
    assert [file.path for file in proof.unchecked] == ["a.rb"]
    assert "b.rb" in [finding.path for finding in proof.findings]


def test_facts_come_back_whole():
    read, content = language_of("a.py").read, b"import os\nimport os\nprint(x.y)\n"
    assert in_child(read, content) == read(content)
