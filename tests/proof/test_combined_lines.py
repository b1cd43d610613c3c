"""A right resolution of one line is no finding, and its near miss still is."""

from itertools import product

import pytest

from bot.proof.text.compare import compare
from bot.proof.text.hunks import Hunk
from bot.proof.text.items import joins_items
from bot.proof.text.lines import split_lines
from tests.support.merges import Merge

pytestmark = pytest.mark.slow

NAMES = {"branch": "ours", "main": "theirs"}


def absent(base, ours, theirs, result):
    """The sides that lose their change. Each rewrote all of `base`."""
    old, *edited, found = (
        split_lines(f"{text}\n".encode() if text else b"") for text in (base, ours, theirs, result)
    )
    hunks = [Hunk(side, 1, 1, old, new) for side, new in zip(NAMES, edited, strict=True)]
    comparison = compare((b"top\n", *old, b"end\n"), hunks, (b"top\n", *found, b"end\n"))
    return {NAMES[hunk.side] for hunk in comparison.absent}


# The base, the line that both sides make of it, the separator, and each side's item.
LISTS = [
    ("except KeyError:", "except (KeyError, @):", ", ", "OSError", "TypeError"),
    ("print(1)", "print(1, opts={@})", ", ", '"b": 1', '"c": 1'),
    ("run()", "run(@)", ", ", "fast=True", "env=dict(a=1, b=2)"),
    ("from os import path", "from os import (@, path)", ", ", "getcwd", "listdir"),
    ("hooks = None", "hooks = [@]", ", ", "lint", "test"),
    ("def f(x: int):", "def f(x: Union[int, @]):", ", ", "str", "bytes"),
    ("class A:", "class A(@):", ", ", "Sized", "abc.Mapping"),
    ("use std::io;", "use std::{io, @};", ", ", "fs", "fmt::Debug"),
    ("", "#[derive(@)]", ", ", "Clone", "Debug"),
    ("import React from 'react'", "import React, { @ } from 'react'", ", ", "useRef", "useMemo"),
    ("let x: A[] = []", "let x: (A | @)[] = []", " | ", "B", "C"),
    ("class A {", "class A implements @ {", ", ", "Closeable", "Comparable<A>"),
    ("void f() {", "void f() throws @ {", ", ", "IOException", "SQLException"),
    ("func f() error {", "func f() (@, error) {", ", ", "int", "*Reply"),
    ("int f(void);", "int f(@);", ", ", "int a", "int b"),
    ("open(p, RD);", "open(p, (RD | @));", " | ", "SYNC", "EXCL"),
    ("CFLAGS=-O2", 'CFLAGS="-O2 @"', " ", "-Wall", "-std=c99"),
    ("<p>", '<p class="@">', " ", "wide", "text-red"),
    ("on: push", "on: [push, @]", ", ", "pull_request", "release"),
    ("if a or b:", "if (a or b) and @:", " and ", "ready", "not done"),
    ("before :auth", "before :auth, only: [@]", ", ", ":show", ":edit"),
]


@pytest.mark.parametrize(("base", "line", "separator", "ours", "theirs"), LISTS)
def test_a_list_needs_both_sides_items(base, line, separator, ours, theirs):
    def having(*items):
        return line.replace("@", separator.join(items))

    sides = (base, having(ours), having(theirs))
    assert not absent(*sides, having(ours, theirs))
    assert not absent(*sides, having(theirs, ours))
    assert "theirs" in absent(*sides, having(ours))
    assert "ours" in absent(*sides, having(theirs))
    assert "theirs" in absent(*sides, having(ours, "other"))
    assert "theirs" in absent(*sides, having(ours, ours))


@pytest.mark.parametrize(
    "versions",
    [
        ("x = ()", "x = (a,)", "x = (b,)", "x = (a, b)"),
        ("x = a", "x = [a, b, d]", "x = [a, c, d, e]", "x = [a, b, c, d, e]"),
        ("catch A as e", "catch (A, B) as err", "catch (A, C) as e", "catch (A, B, C) as err"),
        ("x = a\ny = a", "x = [a, b]\ny = b", "x = [a, c]\ny = a", "x = [a, b, c]\ny = b"),
    ],
)
def test_items_may_be_sorted_or_stand_beside_other_edits(versions):
    assert not absent(*versions)


@pytest.mark.parametrize(
    "versions",
    [
        ("f()", "f(a=1)", "f(b=1)", "f(a, b=1)"),
        ("f()", "f(a=1)", "f(a=2)", "f(a=1, 2)"),
        ("f()", "f(x.a)", "f(x.b)", "f(x.a, b)"),
        ("", "a: 1,", "b: 1,", "a, b: 1,"),
        ("x = 1", "x = 2", "x = 3", "x = 2, 3"),
        ("f(a, b)", "f([a, c])", "f([a, b, d])", "f([a, b, c, d])"),
        ("f(a, b)", "f([b, a, c])", "f([a, b, d])", "f([a, b, c, d])"),
        ("f(a), g()", "f([a, b]), g()", "f([a, c]), g()", "f([a, b]), g(c)"),
        ("catch A as e", "catch (A, B) as err", "catch (A, C) as e", "catch (A, B, C) as e"),
        ("x = a", "  x = [a, b]", "x = [a, c]", "x = [a, b, c]"),
        ("f(', ')", "f(',', [a])", "f(', ', [b])", "f(', ', [a, b])"),
        ("f((a))", "f((a,), [b])", "f((a), [c])", "f((a), [b, c])"),
        ("x = a", "x = (a, b)", "x = [a, c]", "x = (a, b, c)"),
    ],
)
def test_tokens_in_the_wrong_place_join_nothing(versions):
    old, ours, theirs, found = (text.encode() for text in versions)
    assert not joins_items(old, (ours, theirs), found)
    assert not joins_items(old, (theirs, ours), found)


def test_joined_lists_keep_what_each_side_added_removed_and_ordered():
    lists = ["a", "b", "ab", "ba", "ac", "ad", "abc", "abd", "bac", "acd", "abcd", "bacd", "cd"]
    joined = 0
    for ours, theirs, found in product(lists, repeat=3):
        texts = [f"f([{', '.join(items)}])".encode() for items in (ours, theirs, found)]
        if joins_items(b"f(a, b)", texts[:2], texts[2]):
            joined += 1
            removed = set("ab") - (set(ours) & set(theirs))
            assert set(found) == set(ours + theirs) - removed
            for side in (ours, theirs):
                if not side.startswith("ab"):
                    assert [x for x in found if x in side] == [x for x in side if x in found]
    assert joined


def test_two_blocks_run_together_are_no_joined_list():
    one, other = "{\nname: a,\nsize: 1,\n},", "{\nname: b,\nsize: 2,\n},"
    assert absent("", one, other, "{\nname: a,\nsize: 1,\nname: b,\nsize: 2,\n},")


def test_a_higher_version_does_not_hold_a_lower_one():
    assert absent("send==0.18.0", "send==0.19.0", "send==1.0.0b2", "send==1.0.0b2") == {"ours"}


@pytest.mark.parametrize(
    ("base", "lost", "kept"),
    [
        ("1.0.0", "1.1.0", "1.1.0rc1"),
        ("1.0.0", "1.1.0", "1.1.0-canary.3"),
        ("1.0.0", "1.1.0", "1.1.0.dev0"),
        ("8.1.0", "8.1.3", "8.2.3"),
        ("1.0.0.dev0", "1.0.0", "2.0.0"),
        ("0.25", "0.75", "1.75"),
        ("10.0.0.1", "10.0.0.7", "10.0.3.7"),
        ("2024-01-01", "2024-01-15", "2024-02-15"),
        ("10:00:00", "10:30:00", "11:30:00"),
    ],
)
def test_a_number_counts_only_whole(base, lost, kept):
    old, ours, theirs = (f'the_setting = "{number}"' for number in (base, lost, kept))
    assert absent(old, ours, theirs, theirs) == {"ours"}
    assert not absent(old, ours, ours.replace("the_", "a_"), ours.replace("the_", "a_"))


def test_a_version_in_a_tuple_counts_only_whole():
    old, ours, theirs = (f"VERSION = ({n})" for n in ("1, 0, 0", "1, 0, 1", "2, 0, 1"))
    assert absent(old, ours, theirs, theirs) == {"ours"}
    old, ours, theirs = (f"size = ({n})" for n in ("1, 0, 0", "1, 0, 1", "2, 0, 1"))
    assert not absent(old, ours, theirs, theirs)


@pytest.mark.parametrize(
    ("versions", "is_right"),
    [
        (("10", "20", "15", "25"), False),
        (("1.0.0", "1.1.0", "1.0.1", "1.1.1"), False),
        (("py:3.10", "py:3.11", "py:3.10-slim", "py:3.11-slim"), True),
        (("2010-2020", "2009-2020", "2010-2021", "2009-2021"), True),
        (("8080:80", "9090:80", "8080:81", "9090:81"), True),
        (("10px", "20px", "10em", "20em"), True),
    ],
)
def test_two_edits_of_one_number_do_not_combine(versions, is_right):
    lost = absent(*(f"the_setting = {value}" for value in versions))
    assert lost == (set() if is_right else {"ours", "theirs"})


@pytest.mark.parametrize(
    ("old", "new", "is_rename"),
    [("host", "name", True), ("False", "True", False), ("10", "20", False), ("'a'", "'b'", False)],
)
def test_an_added_line_may_follow_a_rename_but_not_a_changed_value(checkout, old, new, is_rename):
    lines = "first_step(@)\nsecond_step(@)\n"
    added = f"{lines}log(@)\n"
    versions = ((lines, old), (added, old), (lines, new), (added, new))
    merge = Merge.build(checkout, *({"file": text.replace("@", word)} for text, word in versions))
    assert merge.verdicts == ([] if is_rename else ["branch contested", "foreign"])
