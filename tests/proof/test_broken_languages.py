"""Real merges that break code in the languages that tree-sitter parses."""

from typing import NamedTuple

import pytest

from bot.proof.merge import prove
from tests.support.merges import Merge

pytestmark = pytest.mark.slow


class Sample(NamedTuple):
    file: str  # With `BODY` where the definitions go.
    function: str  # `NAME` calls `CALLED`.
    comment: str = "//"

    def defines(self, name, called="printAll"):
        return self.function.replace("NAME", name).replace("CALLED", called) + "\n"

    def text(self, top="", bottom=""):
        gap = "".join(f"{self.comment} Note {number}.\n" for number in range(6))
        return self.file.replace("BODY", top + gap + self.defines("stays") + gap + bottom)


SAMPLES = {
    "js": Sample("BODY", "export function NAME() {\n  lib.CALLED();\n}"),
    "ts": Sample("BODY", "export function NAME(): void {\n  lib.CALLED();\n}"),
    "tsx": Sample("BODY", "export function NAME() {\n  return <p>{lib.CALLED()}</p>;\n}"),
    "go": Sample("package shop\nBODY", "func NAME() {\n\tCALLED()\n}"),
    "rs": Sample("BODY", "pub fn NAME() {\n    lib::CALLED();\n}"),
    "java": Sample("class Shop {\nBODY}\n", "void NAME() {\n  lib.CALLED();\n}"),
    "c": Sample("BODY", "void NAME(void) {\n  CALLED();\n}"),
    "cpp": Sample("namespace shop {\nBODY}\n", "void NAME() {\n  lib::CALLED();\n}"),
    "cs": Sample("class Shop {\nBODY}\n", "public void NAME() {\n  lib.CALLED();\n}"),
    "rb": Sample("class Shop\nBODYend\n", "def NAME\n  lib.CALLED\nend", "#"),
}
each_language = pytest.mark.parametrize(("suffix", "sample"), SAMPLES.items(), ids=SAMPLES)


@pytest.fixture
def search(checkout):
    def run(base, branch, main, result=None):
        merge = Merge.build(checkout, base, branch, main, result or branch | main)
        return prove(merge.repo, merge.branch, merge.main, merge.commit, broken=True)

    return run


def reasons(proof):
    return [finding.reason for finding in proof.findings if finding.verdict == "broken"]


def edits(path, sample, top, bottom, result=None):
    """A file's versions when the branch adds at its top, and main at its bottom."""
    texts = sample.text(), sample.text(top), sample.text("", bottom)
    return [{path: text} for text in (*texts, result or sample.text(top, bottom))]


@each_language
def test_both_sides_add_one_function(search, suffix, sample):
    added = sample.defines("total")
    [reason] = reasons(search(*edits(f"shop.{suffix}", sample, added, added)))
    assert "`total` stands twice" in reason


@each_language
def test_both_sides_add_different_functions(search, suffix, sample):
    proof = search(*edits(f"shop.{suffix}", sample, sample.defines("one"), sample.defines("two")))
    assert (proof.findings, proof.unchecked) == ((), ())


@each_language
def test_the_resolver_loses_the_end_of_a_function(search, suffix, sample):
    top, bottom = sample.defines("one"), sample.defines("two")
    result = sample.text("".join(top.splitlines(keepends=True)[:-1]), bottom)
    [reason] = reasons(search(*edits(f"shop.{suffix}", sample, top, bottom, result)))
    assert "no longer parses" in reason


@each_language
def test_one_side_calls_what_the_other_renamed(search, suffix, sample):
    store, report = f"store.{suffix}", f"report.{suffix}"
    proof = search(
        {store: sample.text(sample.defines("fetchTotals")), report: sample.text()},
        {report: sample.text(sample.defines("show", "fetchTotals"))},
        {store: sample.text(sample.defines("loadTotals"))},
    )
    [reason] = reasons(proof)
    assert f"`fetchTotals` is used in `{report}" in reason
    assert "main renamed it to `loadTotals`" in reason


@pytest.mark.parametrize(
    "library", [["vendor/sums/lib.rs"], ["sums/src/lib.rs", "sums/Cargo.toml"]], ids=str
)
def test_a_library_whose_copy_was_removed_still_has_its_names(search, library):
    rust = SAMPLES["rs"]
    base = dict(zip(library, [rust.defines("fetch_totals"), "[package]\n"], strict=False))
    use = {"src/report.rs": rust.defines("show", "fetch_totals")}
    assert reasons(search(base, use, dict.fromkeys(library))) == []


def test_a_file_that_the_build_now_makes_still_has_its_names(search):
    c = SAMPLES["c"]
    base, use = {"gen/sums.h": c.defines("fetch_totals")}, c.defines("show", "fetch_totals")
    for ignored, count in (("/gen/*.h\n", 0), ("*.o\n", 1)):
        main = {"gen/sums.h": None, ".gitignore": ignored}
        assert len(reasons(search(base, {"report.c": use}, main))) == count


def test_a_macro_that_the_parser_cannot_read_leaves_the_file_unchecked(search):
    cpp = SAMPLES["cpp"]
    top, bottom = cpp.defines("one"), cpp.defines("two")
    result = cpp.text(top, bottom + "SHOP_API std::string name(int id);\n")
    proof = search(*edits("shop.cpp", cpp, top, bottom, result))
    assert reasons(proof) == []
    assert [file.path for file in proof.unchecked] == ["shop.cpp"]


def test_a_lone_bracket_is_found_among_macros_that_the_parser_cannot_read(search):
    c = SAMPLES["c"]._replace(file="struct s { LINK(s) next, ; };\nBODY")
    top, bottom = c.defines("one"), c.defines("two")
    [reason] = reasons(search(*edits("shop.c", c, top, bottom, c.text(top + "}\n", bottom))))
    assert "no longer parses at line 5" in reason


@pytest.mark.parametrize(
    ("suffix", "before", "after", "called"),
    [
        ("rs", "use lib::{Kept, Wanted};\n", "use lib::*;\n", "Wanted"),
        ("js", 'import fetch from "node-fetch";\n', "", "fetch"),
        ("go", "func min() {}\n", "", "min"),
    ],
    ids=["wildcard", "global", "builtin"],
)
def test_a_name_that_still_resolves_is_not_missing(search, suffix, before, after, called):
    sample, path = SAMPLES[suffix], f"shop.{suffix}"
    use = sample.defines("fresh", called).replace("lib::", "").replace("lib.", "")
    versions = (sample.text(before), sample.text(before, use), sample.text(after))
    assert not search(*({path: text} for text in (*versions, sample.text(after, use)))).findings
