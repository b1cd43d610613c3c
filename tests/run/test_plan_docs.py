import re

import pytest

from bot.run.drivers.mapping import MAX_UNITS
from bot.run.plan import MAX_CHUNKS, MAX_PLAN_BYTES, PlanError, parse_plan
from tests.support.docs import Page, text_of
from tests.support.programs import PROJECT

PAGE = Page("plans.md")


@pytest.mark.parametrize("example", PAGE.fences("markdown"), ids=lambda node: f"line {node.map[0]}")
def test_each_example_gives_what_the_line_below_it_says(example):
    claim = text_of(example.next_sibling)
    quoted = re.findall("“(.*?)”", claim)
    if claim.startswith("Refused"):
        with pytest.raises(PlanError, match=re.escape(quoted[0])):
            parse_plan(example.content)
    else:
        chunks = parse_plan(example.content, pull_request_body="in a description" in claim)
        assert claim.startswith("Chunks")
        assert [chunk.title for chunk in chunks] == quoted


def test_the_limits_are_the_real_ones():
    limits = {what: limit for what, limit, _ in PAGE.rows("What")}
    assert limits["A plan or a goal"] == f"{MAX_PLAN_BYTES // 1024} KiB"
    assert limits["Open tasks"] == f"{MAX_CHUNKS:,}"
    assert limits["Files in one `map`"] == f"{MAX_UNITS:,}"


@pytest.mark.parametrize(
    ("what", "template"),
    [("A brief", "parts"), ("A goal", "plan"), ("A `map`'s instruction", "unit")],
)
def test_a_prompt_is_cut_where_the_page_says(what, template):
    source = (PROJECT / f"bot/run/prompts/{template}.md.j2").read_text()
    [cut] = re.findall(r"(?:brief|goal|instruction) \| start\((\d+)\)", source)
    limits = {name: limit for name, limit, _ in PAGE.rows("What")}
    assert limits[f"{what}, in a prompt"] == f"{int(cut):,} characters"
