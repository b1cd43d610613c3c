"""Take examples and tables out of the manual, so that tests use the very words that people read."""

import re

from markdown_it import MarkdownIt

from tests.support.programs import PROJECT


def example(page, language):
    """The page's one code block in that language."""
    tokens = MarkdownIt().parse(_text(page))
    [block] = (each.content for each in tokens if each.type == "fence" and each.info == language)
    return block


def table(page, first_heading):
    """The rows of a table, each as its cells without backticks."""
    [rows] = re.findall(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", _text(page), re.M)
    return [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in rows.splitlines()]


def _text(page):
    return (PROJECT / "docs" / f"{page}.md").read_text("utf-8")
