import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.report.links import Links, link
from bot.report.text import clip, code, fenced, fit_items, inline, one_line, printable
from tests.support.markdown import HOSTILE, Page, assert_inert, assert_plain

MARKUP = st.lists(
    st.sampled_from(
        [*"\\`*_[]()<>&|~$#@:!-+=. \n\tax1", "www.", "http://", "GH-", "amp;", "<b>", "\udcff"]
    )
).map("".join)
PLACES = {
    "{}": ["p"],
    "### {}": ["h3"],
    "- {}": ["ul", "li"],
    "| {} | b |\n|---|---|": ["table", "thead", "tr", "th", "th"],
}


def own_tags(page):
    return [tag for tag in page.tags if tag != "span"]  # A span keeps `$` from starting maths.


@given(MARKUP.filter(str.strip), st.sampled_from(list(PLACES)))
@settings(max_examples=500, deadline=None)
@example("1. first", "{}")
@example("---", "- {}")
def test_prose_reads_the_same_and_adds_no_markup(text, place):
    page = Page(place.format(inline(text)))
    assert own_tags(page) == PLACES[place]
    assert page.text.strip().split("\n")[0] == one_line(text)


@given(MARKUP.filter(str.strip), st.sampled_from(list(PLACES)))
@settings(max_examples=500, deadline=None)
def test_a_name_is_one_piece_of_code_in_and_out_of_tables(text, place):
    page = Page(place.format(code(text)))
    assert sorted(own_tags(page)) == sorted([*PLACES[place], "code"])
    assert page.text.strip("\n").split("\n")[0] == printable(text)


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
@pytest.mark.parametrize("escape", [inline, code, fenced])
def test_hostile_text_takes_no_effect(escape, text):
    assert_inert(escape(text))
    assert Page(f"{escape(text)}\n\n## after").tags[-1] == "h2"


@pytest.mark.parametrize("text", HOSTILE[:4] + HOSTILE[-2:], ids=range(6))
def test_the_same_text_does_take_effect_unescaped(text):
    with pytest.raises(AssertionError):
        assert_inert(text)


def test_a_block_keeps_its_lines_tabs_and_inner_fences():
    assert Page(fenced("a\r\n\tb\n```\n", "diff")).text == "a\n\tb\n```\n\n"


def test_ordinary_text_is_left_readable():
    assert (
        inline("Rename snake_case: step 2 (café 👩‍💻)") == "Rename snake_case: step 2 (café 👩‍💻)"
    )
    assert code("src/__init__.py") == "`src/__init__.py`"


def test_a_terminal_is_shown_what_it_would_obey():
    assert printable("a\x1b[2J\n\u202e\udcff \ud800") == r"a\x1b[2J\n\u202e\xff \ud800"
    for text in HOSTILE:
        assert_plain(printable(text))


def test_clipping_marks_the_cut():
    assert (clip("abcd", 4), clip("abcde", 4)) == ("abcd", "abc…")


@given(st.lists(st.text("é字x", min_size=1, max_size=30)), st.integers(40, 400))
def test_fitting_keeps_whole_items_and_counts_the_rest(items, limit):
    fitted = fit_items(items, len(items), limit, "item")
    kept = re.findall("[é字x]+", re.sub("_.*", "", fitted))
    note = re.search(r"_(\d+) items? left out", fitted)
    assert len(fitted.encode()) <= limit
    assert kept == items[: len(kept)]
    assert len(kept) + int(note[1] if note else 0) == len(items)


def test_a_link_survives_any_path():
    page = Page(Links("https://host/o/r").line("abc", "a b)/#?[\udcff].py", 3))
    assert page.links == ["https://host/o/r/blob/abc/a%20b%29/%23%3F%5B%FF%5D.py#L3"]


def test_only_web_addresses_become_links():
    assert link("label", "javascript:alert(1)") == "label"
