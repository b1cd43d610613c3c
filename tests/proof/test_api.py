"""docs/python.md describes all that `bot.proof` exports, and its example runs."""

import re
import subprocess
import sys

import bot.proof
from tests.guard.histories import bad_merge
from tests.support.docs import Page

PAGE = Page("python.md")


def test_the_example_prints_what_the_page_shows(checkout):
    bad_merge(checkout)
    program = [sys.executable, "-W", "error", "-c", PAGE.example("python")]
    assert subprocess.check_output(program, cwd=checkout.path, text=True) == PAGE.example("text")


def test_every_exported_name_is_described():
    rows = PAGE.rows("Function") + PAGE.rows("Class")
    assert {re.match(r"`(\w+)", row[0])[1] for row in rows} == set(bot.proof.__all__)
