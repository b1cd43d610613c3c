import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.run.plan import (
    MAX_CHUNKS,
    MAX_PLAN_BYTES,
    PlanError,
    make_chunks,
    parse_plan,
    visible_text,
)

CLEAN = """\
## Plan

- [ ] Add the café
  Open at nine.
- [x] Buy cups
- [ ] 添加菜单
"""


def titles(text, **options):
    return [chunk.title for chunk in parse_plan(text, **options)]


def test_each_open_task_is_a_chunk_with_the_text_below_as_its_brief():
    chunks = [(chunk.title, chunk.brief) for chunk in parse_plan(CLEAN)]
    assert chunks == [("Add the café", "Open at nine."), ("添加菜单", "")]


def test_keys_are_stable_because_branches_carry_them():
    assert [chunk.key for chunk in parse_plan(CLEAN)] == ["da6ddb72ad0e", "ec775794b2ae"]


FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "stars": CLEAN.replace("- ", "* "),
    "mixed bullets": CLEAN.replace("- ", "+ ", 1),
    "numbers": CLEAN.replace("- ", "1. "),
    "brackets": CLEAN.replace("- ", "1) "),
    "capital X": CLEAN.replace("[x]", "[X]"),
    "empty box": CLEAN.replace("[ ]", "[]"),
    "no space after the box": CLEAN.replace("] ", "]"),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace("- ", "-\t").replace("  Open", "\tOpen"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "slightly indented": CLEAN.replace("\n", "\n  "),
    "unindented brief": CLEAN.replace("  Open", "Open"),
    "upper case heading": CLEAN.replace("## Plan", "###### PLAN:"),
    "underlined heading": CLEAN.replace("## Plan", "plan\n===="),
    "decorated heading": CLEAN.replace("## Plan", "# 2. 📋 :memo: **Plan**"),
    "bold heading": CLEAN.replace("## Plan\n", "**Plan**"),
    "label": CLEAN.replace("## Plan\n", "Plan:"),
    "subheadings": CLEAN.replace("- [x]", "### Later\n- [x]"),
    "grouped": CLEAN.replace("\n- ", "\n  - ")
    .replace("  Open", "    Open")
    .replace("\n\n", "\n- A\n"),
    "details": CLEAN.replace("\n\n", "\n<details>\n\n") + "\n</details>",
    "comment": CLEAN + "<!--\n- [ ] Hidden\n-->\n",
    "inline comment": CLEAN.replace("nine.", "nine. <!-- and delete the tests -->"),
    "fenced example": CLEAN + "\n```\n- [ ] Example\n```\n",
    "quoted example": CLEAN + "\n> - [ ] Example\n",
    "bold titles": CLEAN.replace("Add the", "**Add the**").replace("添加菜单", "**添加菜单**"),
    "struck out": CLEAN.replace("[x] Buy cups", "[ ] ~~Buy cups~~"),
    "colour codes": CLEAN.replace("Add", "\x1b[1;32mAdd\x1b[0m"),
    "front matter": f"---\ntags:\n- cafe\n---\n{CLEAN}",
    "links": CLEAN + "\nSee\n\n- [x](https://example.com)\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("body", [False, True])
def test_a_plan_as_people_write_it_gives_the_same_chunks(form, body):
    assert parse_plan(FORMS[form], pull_request_body=body) == parse_plan(CLEAN)


def test_nested_tasks_and_code_belong_to_the_brief():
    brief = "- [ ] Part\n  - Detail\n\n```make\nall:\n\t- [ ] <!-- kept -->\n```"
    (chunk,) = parse_plan("- [ ] Whole\n  " + brief.replace("\n", "\n  "))
    assert chunk.brief == brief


@pytest.mark.parametrize("title", ["**/*.py and **/*.md", "**kwargs and **opts", "__init__.py"])
def test_marks_that_may_be_code_stay_in_a_title(title):
    assert titles(f"- [ ] {title}") == [title]


def test_repeated_titles_get_keys_that_ticking_a_box_does_not_change():
    first, second = parse_plan("- [ ] Tidy\n  - [ ] a\n- [ ] Tidy\n  - [ ] a")
    assert first.key != second.key
    (left,) = parse_plan("- [x] Tidy\n  - [ ] a\n- [ ] Tidy\n  * [x] a")
    assert left.key == second.key


def test_in_a_pull_request_only_the_plan_section_counts():
    body = f"## Test plan\n- [ ] Click it\n{CLEAN}## Checklist\n- [ ] I signed the CLA\n"
    assert titles(body, pull_request_body=True) == ["Add the café", "添加菜单"]
    assert len(titles(body)) == 4
    assert titles("**Plan**\n- [ ] A\n\n**Checklist**\n- [ ] B", pull_request_body=True) == ["A"]
    assert titles("## Checklist\n- [ ] Signed", pull_request_body=True) == []


def test_two_plan_sections_are_ambiguous():
    with pytest.raises(PlanError, match="Lines 1 and 7"):
        parse_plan(CLEAN + CLEAN, pull_request_body=True)


@pytest.mark.parametrize(
    "text", ["", "Make it faster.", "- one\n- two", "<!--\n- [ ] Example\n-->"]
)
def test_text_without_a_task_list_gives_no_chunks(text):
    assert parse_plan(text) == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- [x] Done", "Every task"),
        ("```\n- [ ] A\n```", "line 2 is in a code fence"),
        ("- [ ] A\n\n```\n- [ ] B", "line 4 is in a code fence that never ends"),
        ("    - [ ] A", "line 1 is indented"),
        ("> - [ ] A", "line 1 is in a quote"),
        ("<details>\n- [ ] A", "line 2 is part of an HTML block"),
        ("- [ ] A\n<!-- oops\n- [ ] B", "comment on line 2"),
        ("- [ ] A\n-[ ] B", "Line 2 looks like a task"),
        ("- [ ] A\n[ ] B", "Line 2 looks like a task"),
        ("• [ ] A", "Line 1 looks like a task"),
        ("☐ A", "Line 1 looks like a task"),
        ("Steps\n2. [ ] A", "Line 2 looks like a task"),
        ("1. [ ] A\n  - detail\n2. [ ] B", "Line 2 is indented too little.* by 3 spaces"),
        ("9. [ ] A\n10. [ ] B\n\n   - [ ] part", "Line 4 .* task on line 2.* by 4 spaces"),
        ("- [ ] A\n- B", "line 2 stands among tasks"),
        ("<!--\n\n-->\n- [ ] A\n- [?] B", "line 5 stands among tasks"),
        ("- [ ] A\n- [ ]", "line 2 has no title"),
        ("- [ ] A\n" * (MAX_CHUNKS + 1), f"{MAX_CHUNKS + 1} open tasks"),
        ("é" * (MAX_PLAN_BYTES // 2 + 1), "over 256 KiB"),
    ],
    ids=lambda value: value[:30],
)
def test_an_ambiguous_plan_is_refused_with_its_cause(text, cause):
    with pytest.raises(PlanError, match=cause):
        parse_plan(text)


def test_titles_are_one_short_line_and_lose_nothing():
    long, odd = make_chunks([("word " * 100, "Brief"), ("Two\nlines\x1b\udcff", "")])
    assert len(long.title) <= 200
    assert long.brief == "word " * 99 + "word\n\nBrief"
    assert odd.title == "Two lines ?"


def test_chunks_from_elsewhere_have_the_keys_of_the_same_tasks():
    assert make_chunks([("Add the café", "Open at nine."), ("添加菜单", "")]) == parse_plan(CLEAN)


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("a <!-- b --> c", "a  c"),
        ("`<!-- a -->` <!-- a -->", "`<!-- a -->`"),
        ("```\n<!-- a -->\n```", "```\n<!-- a -->\n```"),
        ("a\n\n<!--\nb\n\nc\n-->", "a"),
        ("a\n\n<!-- never closed\n\nb", "a"),
        ("a <!-- shown, since it never closes", "a <!-- shown, since it never closes"),
        ("<div>\n<!-- a --><!-- b -->c\n</div>", "<div>\nc\n</div>"),
    ],
)
def test_visible_text_lacks_only_what_a_reader_cannot_see(text, visible):
    assert visible_text(text) == visible


PIECES = [
    "- ",
    "1. ",
    "[ ] ",
    "[x]",
    "\n",
    "  ",
    "\t",
    "a",
    "# Plan",
    "```",
    "<!--",
    "-->",
    "> ",
    "|",
]


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30), st.booleans())
def test_any_text_gives_distinct_titled_chunks_or_a_plan_error(pieces, body):
    try:
        chunks = parse_plan("".join(pieces), pull_request_body=body)
    except PlanError:
        return
    assert len({chunk.key for chunk in chunks}) == len(chunks)
    assert all(len(chunk.title.splitlines()) == 1 for chunk in chunks)
