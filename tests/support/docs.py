"""The examples and tables of a page under docs/."""

from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode


class Page:
    def __init__(self, name):
        self.text = (Path(__file__).parents[2] / "docs" / name).read_text()
        self._blocks = list(SyntaxTreeNode(MarkdownIt().enable("table").parse(self.text)).walk())

    def fences(self, language):
        found = [node for node in self._blocks if node.type == "fence" and node.info == language]
        assert found
        return found

    def example(self, language):
        [only] = self.fences(language)
        return only.content

    def rows(self, first_heading):
        """The cells, as written, of the one table whose first column has this heading."""
        tables = (
            [[text_of(cell) for cell in row.children] for row in table.walk() if row.type == "tr"]
            for table in self._blocks
            if table.type == "table"
        )
        (rows,) = (rows for headings, *rows in tables if headings[0] == first_heading)
        return rows


def text_of(block):
    return block.children[0].content
