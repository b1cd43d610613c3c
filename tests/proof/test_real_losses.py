"""Each kind of loss that a real project shipped, and each kind of false drop, in miniature.

The sixth kind, a reverted merge, is in tests/guard/test_pull_request.py.
"""

from bot.proof.model import Location, Rules
from tests.support.merges import Merge, edited, numbered

TEXT = numbered(40)
GREETING = "def test_greeting():\n    client = connect(retries=1)\n    assert client.greets()\n"
MACRO = "\\newcommand\\fit[1]{%\n  \\measure{#1}%\n  \\shrink{#1}{\\heigth}%\n  \\place{#1}}\n"


def one_file(checkout, *versions):
    return Merge.build(checkout, *({"file": text} for text in versions))


def test_the_branch_s_whole_file_was_kept(checkout):
    clear = {f"after{n}": f"language {n}" for n in range(2, 30, 3)}
    branch = edited(TEXT, after35="ours")
    merged = one_file(checkout, TEXT, branch, edited(TEXT, **clear, after35="theirs"), branch)
    assert merged.verdicts == ["main contested", *["main dropped"] * len(clear)]
    assert merged.repairs_to({"file": edited(branch, **clear)})


def test_the_branch_split_a_file_and_an_edit_in_it_vanished(checkout):
    def split(test):
        return {"all/rest.py": TEXT, "all/greeting.py": f"import net\n\n{test}"}

    fixed = GREETING.replace("retries=1", "retries=3")
    base, main = ({"all.py": f"{test}\n{TEXT}"} for test in (GREETING, fixed))
    branch = split(GREETING) | {"all.py": None}
    merged = Merge.build(checkout, base, branch, main, branch)
    assert [(f.verdict, f.moved_to) for f in merged.proof.findings] == [
        ("dropped", Location("all/greeting.py", 4))
    ]
    assert merged.repairs_to(split(fixed))


def test_a_one_word_fix_was_lost_as_its_code_moved_and_a_block_went_too(checkout):
    fixed = MACRO.replace("heigth", "height")
    base = {"style": TEXT + MACRO, "code": TEXT}
    branch = {"style": TEXT, "graphics": MACRO, "code": edited(TEXT, after9="if new:\n  run()")}
    main = {"style": TEXT + fixed, "code": edited(TEXT, at9="rewritten")}
    result = branch | {"code": main["code"]}
    merged = Merge.build(checkout, base, branch, main, result)
    assert merged.verdicts == ["branch contested", "main dropped"]
    assert merged.repairs_to(result | {"graphics": fixed})


def test_old_lines_were_kept_beside_their_replacement(checkout):
    branch, main = edited(TEXT, at6="loop()"), edited(TEXT, at5="parse(blank=True)", at7=None)
    result = edited(TEXT, at6="loop()", after7="parse(blank=True)\nloop()")
    failures = one_file(checkout, TEXT, branch, main, result).proof.failures
    assert [(f.side, f.verdict) for f in failures] == [("main", "contested")] * 2


def test_one_lone_marker_line_was_committed(checkout):
    branch, main = TEXT + "one()\n", TEXT + "two()\n"
    merged = one_file(checkout, TEXT, branch, main, f"{branch}two()\n>>>>>>> 1a2b3c4... Fix\n")
    assert [(f.verdict, f.line) for f in merged.proof.findings] == [("markers", 43)]


def test_a_change_in_place_with_its_old_lines_nearby_is_not_repaired_by_doing_nothing(checkout):
    old, new = (f"Version 2\n\n{date}\n\n" for date in ("Unreleased", "Released today"))
    merged = one_file(checkout, old + TEXT, old + TEXT + "x\n", new + TEXT, f"{old}{new}{TEXT}x\n")
    assert [finding.verdict for finding in merged.proof.failures] == ["contested"]


def test_half_of_a_move_is_not_put_back_to_double_the_code(checkout):
    branch = GREETING.replace("retries=1", "retries=3") + TEXT
    merged = one_file(checkout, GREETING + TEXT, branch, TEXT + GREETING, branch)
    assert merged.verdicts == ["main contested"] * 2


def test_code_that_the_resolver_reworked_elsewhere_is_not_put_back(checkout):
    main = edited(TEXT, after5="def session():\n    state.accessed = True")
    result = edited(TEXT, after30="def current():\n    state.accessed = True")
    assert one_file(checkout, TEXT, TEXT, main, result).verdicts == ["foreign", "main contested"]


def test_a_drop_beside_a_conflict_is_repaired_whatever_the_order_of_its_lines(checkout):
    def table(entries, more=""):
        return f"{TEXT}{entries}}}\n}}\n{more}# The end.\n"

    ours, theirs, shells = '".gs": "gds",\n', '".gd": "gds",\n', '".sh": "gds",\n'
    sides = table(""), table(ours), table(theirs, shells)
    merged = one_file(checkout, *sides, table(ours + theirs))
    assert merged.repairs_to({"file": table(ours + theirs, shells)})


def test_an_edit_that_both_sides_made_and_one_also_moved_is_not_doubled(checkout):
    old, new, others = "mypy==0.8\n  # for types\n", "mypy==0.9\n  # for types\n", numbered(5)
    main = f"{TEXT}# Pins\n{others}{new}"
    sides = f"{TEXT}# Pins\n{others}{old}", f"{TEXT}# Pins\n{new}{others}", main
    merged = one_file(checkout, *sides, main)
    assert "branch contested" in merged.verdicts
    assert merged.restore().restored == ()


def test_a_line_that_both_sides_added_in_different_places_is_owed_to_each(checkout):
    branch, main = edited(TEXT, after5="flush()"), edited(TEXT, after25="flush()")
    merged = one_file(checkout, TEXT, branch, main, branch)
    assert merged.repairs_to({"file": edited(TEXT, after5="flush()", after25="flush()")})


def test_code_that_both_sides_moved_is_not_deleted_from_either_place(checkout):
    base = {"file": f"{GREETING}old()\n{TEXT}"}
    branch, main = {"file": TEXT, "a": GREETING}, {"file": f"old()\n{TEXT}", "b": GREETING}
    merged = Merge.build(checkout, base, branch, main, main | branch)
    assert merged.restore().restored == ()


def test_an_edit_is_not_carried_into_a_generated_file(checkout):
    base, main = {"file": TEXT + MACRO}, {"file": TEXT + MACRO.replace("heigth", "height")}
    branch = {"file": TEXT, "built": MACRO}
    merged = Merge.build(checkout, base, branch, main, branch, Rules(generated=("built",)))
    assert merged.verdicts == ["main contested"]
