"""What holds for every merge, on generated ones. The seed is fixed, so a failure repeats."""

from dataclasses import dataclass, replace
from itertools import accumulate

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from bot.proof.merge import prove, restore
from bot.proof.text.compare import compare
from bot.proof.text.hunks import Hunk
from bot.proof.text.reapply import apply_edits
from tests.support.merges import Merge, store
from tests.support.repos import Checkout

pytestmark = pytest.mark.slow

SIDES = ("main", "branch")
NOTE = "the resolver's note\n"
# Lines that repeat, so that no hunk can be told by its text alone.
COMMON = st.sampled_from(["\n", "}\n", "    pass\n", "end\r\n", "caf\udce9\n"])
SOME_LINES = st.lists(COMMON, max_size=2)


def generated(examples):
    return lambda test: seed(1)(settings(max_examples=examples, deadline=None, database=None)(test))


@dataclass(frozen=True)
class Block:
    """Lines that nobody changes, and then one change."""

    path: str
    lead: list[str]
    old: list[str]
    new: list[str]
    side: str
    is_dropped: bool
    has_note: bool


@st.composite
def blocks(draw):
    found = []
    for n in range(draw(st.integers(1, 7))):
        old, new = draw(st.sampled_from([(0, 1), (1, 0), (1, 1)]))
        found.append(
            Block(
                path=draw(st.sampled_from(["one", "deep/two"])),
                lead=[f"head {n}\n", f"middle {n}\n", *draw(SOME_LINES), f"tail {n}\n"],
                old=[f"was {n}\n", *draw(SOME_LINES), f"and was {n}\n"] * old,
                new=[draw(st.sampled_from([f"is {n}\n", f"\twas {n}\n"]))] * new,
                side=draw(st.sampled_from(SIDES)),
                is_dropped=draw(st.booleans()),
                has_note=draw(st.booleans()),
            )
        )
    return found


def files(blocks, has_change, notes=False):
    texts = {}
    for block in blocks:
        lead = [*block.lead[:1], *[NOTE] * (notes and block.has_note), *block.lead[1:]]
        body = block.new if has_change(block) else block.old
        texts[block.path] = texts.get(block.path, "") + "".join(lead + body)
    return texts


def faithful(blocks):
    return files(blocks, lambda _: True, notes=True)


def damaged(blocks):
    return files(blocks, lambda block: not block.is_dropped, notes=True)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return Checkout.init(tmp_path_factory.mktemp("properties") / "checkout")


@pytest.fixture(scope="module")
def build(checkout):
    def build(blocks, result):
        branch = files(blocks, lambda block: block.side == "branch")
        main = files(blocks, lambda block: block.side == "main")
        return Merge.build(checkout, files(blocks, lambda _: False), branch, main, result)

    return build


@generated(20)
@given(blocks())
def test_a_faithful_merge_has_no_findings_but_the_resolver_s_own_lines(build, blocks):
    merged = build(blocks, faithful(blocks))
    assert merged.verdicts == ["foreign"] * sum(block.has_note for block in blocks)
    assert sum(counts.present for counts in merged.proof.counts.values()) >= len(blocks)


@generated(20)
@given(blocks())
def test_any_planted_set_of_drops_is_found(build, blocks):
    failures = build(blocks, damaged(blocks)).proof.failures
    planted = [(block.path, block.side, "dropped") for block in blocks if block.is_dropped]
    assert sorted((one.path, one.side, one.verdict) for one in failures) == sorted(planted)


@generated(15)
@given(blocks())
def test_repair_gives_the_faithful_tree_and_is_idempotent(build, blocks):
    merged = build(blocks, damaged(blocks))
    tree = merged.restore().tree
    assert tree == merged.checkout.id(f"{store(merged.checkout, faithful(blocks))}^{{tree}}")
    again = restore(merged.repo, merged.branch, merged.main, tree)
    assert (again.tree, again.restored) == (tree, ())


ANY_TEXT = st.lists(COMMON | st.sampled_from([f"word {n}\n" for n in range(6)]), max_size=10)


@generated(30)
@given(st.tuples(*[ANY_TEXT] * 4))
def test_swapping_the_parents_swaps_the_sides(checkout, versions):
    merged = Merge.build(checkout, *({"file": "".join(lines)} for lines in versions))
    swapped = prove(merged.repo, merged.main, merged.branch, merged.commit)
    other = {"main": "branch", "branch": "main", None: None}
    assert {other[side]: counts for side, counts in swapped.counts.items()} == merged.proof.counts
    assert {replace(f, key="", side=other[f.side]) for f in swapped.findings} == {
        replace(finding, key="") for finding in merged.proof.findings
    }


@generated(300)
@given(blocks())
def test_the_pure_steps_find_and_undo_any_planted_drops(blocks):
    def encoded(lines):
        return tuple(line.encode(errors="surrogateescape") for line in lines)

    blocks = [replace(block, path="file") for block in blocks]
    ends = accumulate(len(block.lead + block.old) for block in blocks)
    hunks = {
        Hunk(block.side, end - len(block.old), 0, encoded(block.old), encoded(block.new)): block
        for block, end in zip(blocks, ends, strict=True)
    }
    base, result, right = (
        encoded(texts["file"].splitlines(keepends=True))
        for texts in (files(blocks, lambda _: False), damaged(blocks), faithful(blocks))
    )
    absent = compare(base, list(hunks), result).absent
    assert absent.keys() == {hunk for hunk, block in hunks.items() if block.is_dropped}
    assert apply_edits(result, [one.edit for one in absent.values()]) == b"".join(right)
