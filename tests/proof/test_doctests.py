"""The examples in the proof's docstrings are true: its doctests, and its tables of merges.

The docstring of `bot.proof.merge` explains the tables. Each is run as a real merge.
"""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module

import pytest

import bot.proof
from tests.support.merges import Merge

MODULES = {
    found.name.removeprefix("bot.proof."): import_module(found.name)
    for found in pkgutil.walk_packages(bot.proof.__path__, "bot.proof.")
}
WITH_DOCTESTS = {
    "text.hunks",
    "text.markers",
    "text.moved_code",
    "text.reapply",
    "text.windows",
    "text.words",
}
WITH_TABLES = {
    "classify.hunks",
    "merge",
    "moves",
    "pull_request.audit",
    "text.compare",
    "text.reapply",
    "text.survival",
    "text.windows",
}
TABLE = re.compile(r" +base  +(.+)\n +ours  +(.+)\n +theirs  +(.+)\n((?: +result  .+\n)+)")
RESULT = re.compile(r" +result  +(.+?) +-> ([^(\n]+)")  # A remark in brackets may follow.


def source(name):
    return inspect.getsource(MODULES[name])


def examples(name):
    """For each result row: the four versions, and the findings that it promises."""
    return [
        ((base, ours, theirs, result), findings.strip())
        for base, ours, theirs, rows in TABLE.findall(source(name))
        for result, findings in RESULT.findall(rows)
    ]


@pytest.mark.parametrize("name", sorted({*MODULES, *WITH_DOCTESTS}))
def test_doctests_pass(name):
    failed, attempted = doctest.testmod(MODULES[name], verbose=False)
    assert not failed
    assert attempted or name not in WITH_DOCTESTS
    assert attempted == len(re.findall(r"^ *>>> ", source(name), re.MULTILINE))


@pytest.mark.parametrize("name", sorted({*MODULES, *WITH_TABLES}))
def test_no_table_goes_unchecked(name):
    assert examples(name) or name not in WITH_TABLES
    assert len(examples(name)) == len(re.findall(r"^ +result  ", source(name), re.MULTILINE))


@pytest.mark.parametrize(
    ("versions", "findings"),
    [pytest.param(*one, id=f"{name}: {one[0][-1]}") for name in MODULES for one in examples(name)],
)
def test_a_table_gives_the_findings_of_a_real_merge(checkout, versions, findings):
    trees = ({"file": row.replace(" / ", "\n").replace("·", " ") + "\n"} for row in versions)
    promised = findings.replace("ours", "branch").replace("theirs", "main").split(", ")
    assert (Merge.build(checkout, *trees).verdicts or ["no findings"]) == sorted(promised)
