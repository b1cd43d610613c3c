"""What is kept of a long diff or log, and which words are marked."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.report.changed_words import changed_words, pieces
from bot.report.diff_excerpt import excerpt_of
from bot.report.log_excerpt import failure_in

OLD = [f"step_{n}()" for n in range(35)]


def patch(old, new):
    return "\n".join(["@@ -1 +1 @@", *(f"-{one}" for one in old), *(f"+{one}" for one in new), ""])


def test_a_short_diff_stays_whole():
    assert excerpt_of(f"{patch(['a'], ['b'])} c\n") == f"{patch(['a'], ['b'])} c"


@pytest.mark.parametrize(
    "shared",
    [[], [f"other_{n}()" for n in range(200)], [f"    {one}" for one in OLD]],
    ids=["replaced", "rewritten alike", "indented"],
)
def test_the_line_that_tells_two_sides_apart_is_kept(shared):
    ours, theirs = patch(OLD, [*shared, "ours()"]), patch(OLD, [*shared, "theirs()"])

    lines = excerpt_of(ours, theirs).split("\n")

    assert "+ours()" in lines
    gaps = [int(line.split()[1]) for line in lines if line.startswith("…")]
    assert len(lines) - len(gaps) == 30 == ours.count("\n") - sum(gaps)


def test_a_long_line_is_cut_around_its_difference():
    old, new = (f"{'x, ' * 300}{word}{', y' * 300}" for word in ("before", "after"))

    excerpt = excerpt_of(patch([old], [new]))

    assert "before" in excerpt and "after" in excerpt and len(excerpt) < 400


@pytest.mark.parametrize(
    "failure",
    [
        "E       KeyError: 'EUR'",
        "FAIL: test_total (tests.Cart.test_total)",
        "    --- FAIL: TestTotal (0.00s)",
        "thread 'total' panicked at src/lib.rs:4:5:",
        "error[E0308]: mismatched types",
        "  ● Cart › adds up",
        "not ok 3 - adds up",
        "src/cart.c:12:5: error: expected ';'",
        "src/cart.ts(3,1): error TS2304: Cannot find name 'x'.",
        "[ERROR] CartTest.total:12 expected:<1> but was:<2>",
        "  1 failing",
        "ValueError: no such currency",
        "sh: 1: pytest: not found",
    ],
)
def test_a_failure_is_found_far_from_the_end(failure):
    noise = [f"test_error_{n} PASSED, 0 failed" for n in range(500)]

    excerpt = failure_in("\n".join([*noise, failure, *noise, "Exit 1\n"])).split("\n")

    assert excerpt.index(failure) < 5 and excerpt[-1] == "Exit 1" and len(excerpt) < 20


def test_a_reported_failure_comes_before_what_passing_tests_logged():
    lines = ["ValueError: expected", *["."] * 50, "not ok 1", *["."] * 50, "OSError: too", *"....."]

    assert "Error" not in failure_in("\n".join(lines))


def test_the_exception_below_a_deep_traceback_is_kept(tmp_path):
    calls = "".join(f"def f{n}():\n    f{n + 1}()\n" for n in range(20))
    (tmp_path / "test_deep.py").write_text(
        f"import unittest\n{calls}def f20():\n    raise KeyError('E' + 'UR')\n"
        "class Deep(unittest.TestCase):\n    def test_deep(self):\n        f0()\n"
    )
    ran = subprocess.run([sys.executable, "-m", "unittest"], cwd=tmp_path, capture_output=True)

    excerpt = failure_in(ran.stderr.decode() + "cleaning up\n" * 100)

    assert "ERROR: test_deep" in excerpt and "KeyError: 'EUR'" in excerpt
    assert excerpt.count("\n") < 25


@given(*[st.lists(st.text("ab (1", max_size=8), max_size=6)] * 2)
def test_what_is_left_unmarked_is_the_same_on_both_sides(old, new):
    def unmarked(lines, changes):
        runs = [run for n, line in enumerate(lines) for run in pieces(line, changes.get(n, set()))]
        assert "".join(text for text, _ in runs) == "".join(lines)
        return "".join(text for text, differs in runs if not differs).replace(" ", "")

    removed, added = changed_words(old, new)

    assert unmarked(old, removed) == unmarked(new, added)
    assert bool(removed or added) == (old != new)
