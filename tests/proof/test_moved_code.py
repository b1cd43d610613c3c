"""One side moves code, and the other edits it where it stood."""

from functools import partial
from textwrap import indent

import pytest

from bot.proof.model import Location
from tests.support.merges import Merge, numbered

FUNCTION = """\
def total(order):
    prices = [item.price for item in order.items]
    subtotal = sum(prices)
    audit.record(order, subtotal)
    return subtotal + shipping(order)
"""
TOP, BOTTOM = numbered(12, "top"), numbered(12, "bottom")
EDITS = {
    "rewrite": FUNCTION.replace("sum(prices)", "fsum(prices)"),
    "insertion": FUNCTION.replace("    audit", "    validate(subtotal)\n    audit"),
    "deletion": FUNCTION.replace("    audit.record(order, subtotal)\n", ""),
    "first line": FUNCTION.replace("total(order)", "total(order, tax)"),
    "indentation": FUNCTION.replace("    audit", "        audit"),
    "appended line": FUNCTION + "    # Never reached.\n",
    "two edits": FUNCTION.replace("item.price", "item.net").replace("shipping", "postage"),
}


def in_place(code):
    return {"shop.py": f"{TOP}\n{code}\n{BOTTOM}"}


MOVES = {
    "within the file": lambda code: {"shop.py": f"{TOP}\n{BOTTOM}\n{code}"},
    "to a new file": lambda code: {"shop.py": f"{TOP}\n{BOTTOM}", "sums.py": f"import x\n\n{code}"},
    "into a class": lambda code: {
        "shop.py": f"{TOP}\n{BOTTOM}",
        "sums.py": f"class Sums:\n{indent(code, '    ')}",
    },
    "to a file with CRLF": lambda code: {
        "shop.py": f"{TOP}\n{BOTTOM}",
        "sums.py": code.replace("\n", "\r\n"),
    },
    "by splitting the file": lambda code: {
        "shop.py": None,
        "shop/top.py": TOP + numbered(30, "new top"),
        "shop/sums.py": code,
        "shop/bottom.py": BOTTOM + numbered(30, "new bottom"),
    },
}


@pytest.fixture
def merge(checkout):
    return partial(Merge.build, checkout, in_place(FUNCTION))


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_an_edit_that_stayed_behind_is_carried_over_and_then_present(merge, move, edit):
    merged = merge(move(FUNCTION), in_place(edit), move(FUNCTION))
    assert set(merged.verdicts) == {"main dropped"}
    assert merged.repairs_to({path: text for path, text in move(edit).items() if text})
    assert merged.prove(merged.restore().tree).findings == ()


def test_the_branch_s_edit_follows_main_s_move(merge):
    move = MOVES["to a new file"]
    merged = merge(in_place(EDITS["rewrite"]), move(FUNCTION), move(FUNCTION))
    [finding] = merged.proof.findings
    assert (finding.side, finding.path) == ("branch", "shop.py")
    assert finding.moved_to == Location("sums.py", 5)
    assert finding.commits == (merged.branch,)


@pytest.mark.parametrize("edit", [EDITS["rewrite"], EDITS["deletion"]], ids=["rewrite", "deletion"])
def test_two_places_for_an_edit_make_it_contested(merge, edit):
    branch = MOVES["to a new file"](FUNCTION) | {"copy.py": FUNCTION}
    merged = merge(branch, in_place(edit), branch)
    assert merged.verdicts == ["main contested"]
    assert merged.repairs_to(branch)


@pytest.mark.parametrize("edit", ["rewrite", "deletion"])
def test_an_edit_of_a_line_that_changed_as_it_moved_is_contested(merge, edit):
    changed = FUNCTION.replace("subtotal = ", "amount = ").replace("order, subtotal", "order, 0")
    branch = MOVES["to a new file"](changed)
    assert merge(branch, in_place(EDITS[edit]), branch).verdicts == ["main contested"]


def test_two_edits_of_a_moved_line_combined_are_present(merge):
    move, changed = MOVES["to a new file"], FUNCTION.replace("subtotal = ", "amount = ")
    result = move(changed.replace("sum(", "fsum("))
    assert merge(move(changed), in_place(EDITS["rewrite"]), result).verdicts == []


def test_a_lone_equal_line_elsewhere_is_not_a_move(merge):
    branch = {"shop.py": f"{TOP}\n{BOTTOM}", "other.py": "def f():\n    subtotal = sum(prices)\n"}
    assert merge(branch, in_place(EDITS["rewrite"]), branch).verdicts == ["main contested"]


def test_boilerplate_in_an_unrelated_function_gets_no_edit(merge):
    body = FUNCTION.splitlines(keepends=True)[1:3]
    other = "".join(["def mean(order):\n", *body, "    return subtotal / len(prices)\n"])
    branch = MOVES["to a new file"](other)
    assert merge(branch, in_place(EDITS["rewrite"]), branch).verdicts == ["main contested"]


def test_an_import_is_not_removed_from_another_file_with_the_same_imports(checkout):
    imports = "import os\nimport subprocess\nimport sys\n\n"
    base, main = {"old.py": imports + TOP}, {"old.py": f"import os\nimport sys\n\n{TOP}"}
    branch = {"old.py": None, "new.py": imports + numbered(40, "subprocess")}
    assert Merge.build(checkout, base, branch, main, branch).restore().restored == ()


def test_a_new_function_beside_moved_code_is_not_carried_off(merge):
    branch = MOVES["to a new file"](FUNCTION)
    main = in_place(f"{FUNCTION}\ndef refund(order):\n    pass\n")
    assert merge(branch, main, branch).verdicts == ["main contested"]


def test_edited_code_kept_in_place_beside_its_stale_copy_is_reported(merge):
    branch, main = MOVES["to a new file"](FUNCTION), in_place(EDITS["rewrite"])
    assert "branch contested" in merge(branch, main, branch | main).verdicts


def test_a_tidied_blank_line_beside_moved_code_is_present_where_it_stayed(checkout):
    def shop(code, blank):
        return {"shop.py": f"{TOP}{code}{blank}\n{BOTTOM}"}

    branch = shop("call()\n", "") | {"sums.py": f"{FUNCTION}  \n"}
    merged = Merge.build(checkout, shop(FUNCTION, "  "), branch, shop(FUNCTION, ""), branch)
    assert merged.verdicts == []


@pytest.mark.parametrize("haven", ["old.py", "new.txt"])
def test_moved_code_is_found_among_many_changed_files(checkout, haven):
    base = in_place(FUNCTION) | {f"{n}.po": "old\n" for n in range(50)} | {"old.py": ""}
    branch = {f"{n}.po": "new\n" for n in range(50)} | {"shop.py": TOP + BOTTOM, haven: FUNCTION}
    merged = Merge.build(checkout, base, branch, in_place(EDITS["rewrite"]), branch)
    assert merged.repairs_to(base | branch | {haven: EDITS["rewrite"]})


def test_code_that_the_resolver_moved_keeps_its_edit(merge):
    edit = EDITS["insertion"]
    merged = merge(
        {"own": "work\n"}, in_place(edit), MOVES["to a new file"](edit) | {"own": "work\n"}
    )
    assert set(merged.verdicts) == {"foreign"}


def test_a_deletion_undone_in_code_that_the_resolver_moved_is_reported(merge):
    result = MOVES["within the file"](FUNCTION) | {"own": "work\n"}
    assert (
        "main contested" in merge({"own": "work\n"}, in_place(EDITS["deletion"]), result).verdicts
    )
