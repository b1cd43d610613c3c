"""Hunks in one text file: what is lost, what only looks lost, and what a repair gives."""

import pytest

from tests.support.merges import Merge, edited, numbered

BASE = numbered(30)
FAR = {"at28": "the other side's own work"}


@pytest.fixture
def merge(checkout):
    def build(base, branch, main, result):
        versions = ({"file": text} for text in (base, branch, main, result))
        return Merge.build(checkout, *versions)

    return build


CHANGES = {
    "insertion": {"after5": "something new"},
    "deletion": {"at5": None},
    "rewrite": {"at5": "rewritten"},
    "copy of a line that stands elsewhere": {"after5": "line number 20"},
    "copy of its neighbour": {"after5": "line number 5"},
    "blank line": {"after5": ""},
    "indentation": {"at5": "    line number 5"},
    "trailing space": {"at5": "line number 5 "},
    "line ending": {"at5": "line number 5\r"},
    "bytes that are not UTF-8": {"at5": "caf\udce9 \udcff"},
    "lone carriage return and form feed": {"at5": "one\rtwo\x0cthree"},
    "text like a diff": {"after5": "diff --git a/x b/x\nindex 1..2\n@@ -1 +1 @@"},
    "reordering": {"at5": "line number 6", "at6": "line number 5"},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("loser", ["main", "branch"])
def test_a_lost_change_is_dropped_and_repaired_exactly(merge, change, loser):
    lost, kept = edited(BASE, **change), edited(BASE, **FAR)
    merged = merge(BASE, *((kept, lost) if loser == "main" else (lost, kept)), kept)
    assert set(merged.verdicts) == {f"{loser} dropped"}
    assert merged.repairs_to({"file": edited(BASE, **change, **FAR)})


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_kept_change_is_present_though_the_resolver_edited_the_file(merge, change):
    result = edited(BASE, **change, **FAR, after15="a note")
    assert merge(BASE, edited(BASE, **FAR), edited(BASE, **change), result).verdicts == ["foreign"]


def test_a_finding_shows_the_change_its_line_and_the_counts(merge):
    main = edited(BASE, at5="rewritten", at15="kept")
    merged = merge(BASE, edited(BASE, after1="x"), main, edited(BASE, after1="x", at15="kept"))
    [finding] = merged.proof.findings
    assert (finding.path, finding.line, finding.commits) == ("file", 6, (merged.main,))
    assert finding.patch.splitlines()[3:7] == [
        " line number 4",
        "-line number 5",
        "+rewritten",
        " line number 6",
    ]
    counts = merged.proof.counts
    assert (counts["main"].present, counts["main"].dropped, counts["branch"].present) == (1, 1, 1)


@pytest.mark.parametrize(("old", "new"), [("\n", ""), ("", "\n"), ("", "\nmore")])
def test_a_change_of_the_final_newline_is_repaired(merge, old, new):
    base, branch = BASE + "end", edited(BASE, at1="top") + "end"
    merged = merge(base + old, branch + old, base + new, branch + old)
    assert merged.repairs_to({"file": branch + new})


def test_a_repair_never_joins_two_lines(merge):
    merged = merge(BASE + "end\n", "top\n" + BASE + "end\n", BASE + "end", BASE + "end\nnote\n")
    assert "main contested" in merged.verdicts


def test_a_file_with_crlf_is_repaired_with_its_endings(merge):
    texts = (BASE, edited(BASE, **FAR), edited(BASE, at5="new"), edited(BASE, **FAR, at5="new"))
    base, branch, main, right = (text.replace("\n", "\r\n") for text in texts)
    assert merge(base, branch, main, branch).repairs_to({"file": right})


def test_old_lines_kept_beside_their_replacement_are_removed(merge):
    main = edited(BASE, at5="rewritten")
    merged = merge(BASE, edited(BASE, **FAR), main, edited(BASE, after5="rewritten", **FAR))
    assert merged.verdicts == ["main dropped"]
    assert merged.repairs_to({"file": edited(main, **FAR)})


def test_old_lines_kept_beside_their_replacement_in_a_conflict_are_contested(merge):
    branch, main = edited(BASE, at6="six, by branch"), edited(BASE, at5="five, by main")
    result = edited(BASE, at6="six, by branch\nfive, by main\nsix, by branch")
    assert "main contested" in merge(BASE, branch, main, result).verdicts


def test_half_of_an_insertion_is_put_back_once(merge):
    main = edited(BASE, after5="first\n\nsecond\nthird")
    merged = merge(BASE, edited(BASE, **FAR), main, edited(BASE, after5="first\n\nsecond", **FAR))
    assert merged.repairs_to({"file": edited(BASE, after5="first\n\nsecond\nthird", **FAR)})


def test_of_two_equal_hunks_only_the_lost_one_is_reported(merge):
    main = edited(BASE, after5="check()", after15="check()")
    first, second = (
        merge(BASE, edited(BASE, **FAR), main, edited(BASE, **{kept: "check()"}, **FAR))
        for kept in ("after15", "after5")
    )
    [one], [other] = first.proof.findings, second.proof.findings
    assert (one.line, other.line) == (6, 17)
    assert one.key != other.key


def test_a_repair_keeps_foreign_lines_even_beside_the_hunk(merge):
    main = edited(BASE, at5="rewritten")
    merged = merge(BASE, edited(BASE, **FAR), main, edited(BASE, after5="a note", **FAR))
    assert merged.verdicts == ["foreign", "main dropped"]
    assert merged.repairs_to({"file": edited(BASE, at5="rewritten", after5="a note", **FAR)})


def test_foreign_lines_and_deletions_are_shown_and_fail_nothing(merge):
    result = edited(BASE, at5="new", at12=None, after18="smuggled()", **FAR)
    merged = merge(BASE, edited(BASE, **FAR), edited(BASE, at5="new"), result)
    assert [f.patch.splitlines()[1:] for f in merged.proof.findings] == [
        ["-line number 12"],
        ["+smuggled()"],
    ]
    assert not merged.proof.failures


def test_a_second_copy_of_a_hunk_is_foreign(merge):
    both = edited(BASE, after5="shared()")
    assert merge(BASE, both, both, edited(BASE, after5="shared()\nshared()")).verdicts == [
        "foreign"
    ]


@pytest.mark.parametrize(
    "resolution",
    [
        {"after5": "# check_access(user)"},
        {"after5": "check_access(None)"},
        {"after15": "check_access(user)"},
    ],
    ids=["commented out", "rewritten", "put elsewhere"],
)
def test_a_hunk_that_the_resolver_altered_is_contested_and_not_doubled(merge, resolution):
    main, result = edited(BASE, after5="check_access(user)"), edited(BASE, **resolution, **FAR)
    merged = merge(BASE, edited(BASE, **FAR), main, result)
    assert merged.verdicts == ["foreign", "main contested"]
    assert merged.repairs_to({"file": result})


def test_the_same_change_lost_from_both_sides_is_put_back_once(merge):
    both = edited(BASE, after5="shared()")
    merged = merge(BASE, both, both, BASE)
    assert merged.verdicts == ["branch dropped", "main dropped"]
    assert merged.repairs_to({"file": both})


def test_keeping_one_side_s_file_drops_what_was_clear_and_contests_the_rest(merge):
    branch = edited(BASE, at15="the branch's way")
    main = edited(BASE, at3="early", at15="main's way", after25="late")
    merged = merge(BASE, branch, main, branch)
    assert merged.verdicts == ["main contested", "main dropped", "main dropped"]
    assert merged.repairs_to({"file": edited(branch, at3="early", after25="late")})
    [contested] = [f for f in merged.proof.findings if f.verdict == "contested"]
    assert "+the branch's way" in contested.other_patch
    assert contested.other_commits == (merged.branch,)


CALL = "result = compute(alpha, beta)"
CODE = edited(BASE, at10=CALL)
LOSSES = {
    "both rewrote": ("result = 1", "result = 2"),
    "both edited one word": (CALL.replace("beta", "gamma"), CALL.replace("beta", "delta")),
    "separate words": (CALL.replace("result", "total"), CALL.replace("beta", "delta")),
    "a word removed": (CALL.replace("result", "total"), "result = compute(alpha)"),
    "deleted against edited": (CALL.replace("beta", "gamma"), None),
    "deleted against replaced": ("pass", None),
    "deleted against re-indented": (f"    {CALL}", None),
    "edited against deleted": (None, CALL.replace("beta", "gamma")),
    "edited against re-indented": (f"    {CALL}", CALL.replace("beta", "gamma")),
    "re-indented against edited": (CALL.replace("beta", "gamma"), f"    {CALL}"),
    "re-indented against replaced": ("pass", f"    {CALL}"),
    "re-indented against deleted": (None, f"    {CALL}\n    more()"),
    "both inserted": (f"{CALL}\nbranch()", f"{CALL}\nmain()"),
    "words that the other has too": (f"{CALL}\nlog(x, gamma)", CALL.replace("beta", "beta, gamma")),
    "the same word, negated": (CALL.replace("beta", "not gamma"), CALL.replace("beta", "gamma")),
    "the same number, multiplied": (CALL.replace("beta", "60 * 60"), CALL.replace("beta", "60")),
}


@pytest.mark.parametrize(("branch", "main"), LOSSES.values(), ids=LOSSES)
def test_the_side_that_lost_a_conflict_is_contested(merge, branch, main):
    kept = edited(CODE, at10=branch)
    merged = merge(CODE, kept, edited(CODE, at10=main), kept)
    assert merged.verdicts == ["main contested"]
    assert merged.repairs_to({"file": kept})


def test_a_conflict_resolved_to_the_base_contests_both_sides(merge):
    merged = merge(CODE, edited(CODE, at10="one"), edited(CODE, at10="two"), CODE)
    assert merged.verdicts == ["branch contested", "main contested"]


def test_two_versions_of_one_line_kept_side_by_side_are_contested(merge):
    one, two = CALL.replace("result", "total"), CALL.replace("beta", "delta")
    merged = merge(CODE, *(edited(CODE, at10=text) for text in (one, two, f"{one}\n{two}")))
    assert merged.verdicts == ["branch contested", "main contested"]


@pytest.mark.parametrize(
    ("head", "tail", "robbed"),
    [("@login_required\n", "", "main"), ("", "\n    break", "branch")],
)
def test_a_line_that_two_insertions_share_must_be_kept_for_each(merge, head, tail, robbed):
    one, two = "case one:\n    first()", "case two:\n    second()"
    sides = [edited(BASE, after5=f"{head}{own}{tail}") for own in (one, two)]
    hoisted = edited(BASE, after5=f"{head}{one}\n{two}{tail}")
    assert merge(BASE, *sides, hoisted).verdicts == [f"{robbed} contested"]
    whole = edited(BASE, after5=f"{head}{one}{tail}\n{head}{two}{tail}")
    assert merge(BASE, *sides, whole).verdicts == []


SOUND = {
    "insertions, branch first": (f"{CALL}\none()", f"{CALL}\ntwo()", f"{CALL}\none()\ntwo()"),
    "insertions, main first": (f"{CALL}\none()", f"{CALL}\ntwo()", f"{CALL}\ntwo()\none()"),
    "insertions, spaced out": (f"{CALL}\none()", f"{CALL}\ntwo()", f"{CALL}\none()\n\ntwo()"),
    "insertions under one heading": ("Next:\n- one", "Next:\n- two", "Next:\n- two\n- one"),
    "one insertion holds the other": (f"{CALL}\na()\nb()", f"{CALL}\na()", f"{CALL}\na()\nb()"),
    "two edits of a line": (
        "total = compute(alpha, beta)",
        "result = compute(alpha, delta)",
        "total = compute(alpha, delta)",
    ),
    "two additions at one spot": (
        "result = compute(alpha, beta, one)",
        "result = compute(alpha, beta, two)",
        "result = compute(alpha, beta, two, one)",
    ),
    "an addition and a removal": (
        "result = compute(alpha)",
        "result = await compute(alpha, beta)",
        "result = await compute(alpha)",
    ),
    "one edit holds the other": (
        "total = compute(alpha, delta)",
        "result = compute(alpha, delta)",
        "total = compute(alpha, delta)",
    ),
    "an edit in re-indented code": (
        f"if ready:\n    {CALL}",
        "result = compute(alpha, delta)\nlog(result)",
        "if ready:\n    result = compute(alpha, delta)\n    log(result)",
    ),
    "a replacement in re-indented code": (f"if ready:\n    {CALL}", "pass", "if ready:\n    pass"),
    "a deletion in re-indented code": (f"if ready:\n    {CALL}", None, "if ready:"),
    "an edit in re-wrapped code": (
        "result = compute(\n    alpha,\n    beta\n)",
        "result = compute(alpha, beta + offset)",
        "result = compute(\n    alpha,\n    beta + offset\n)",
    ),
}


@pytest.mark.parametrize(("branch", "main", "result"), SOUND.values(), ids=SOUND)
def test_a_sound_resolution_raises_no_alarm(merge, branch, main, result):
    assert merge(CODE, *(edited(CODE, at10=text) for text in (branch, main, result))).verdicts == []


def test_edits_of_neighbouring_lines_both_kept_raise_no_alarm(merge):
    sides = edited(BASE, at5="five"), edited(BASE, at6="six", at7=None)
    assert merge(BASE, *sides, edited(BASE, at5="five", at6="six", at7=None)).verdicts == []


def test_edits_survive_the_other_side_s_change_of_line_endings(merge):
    main = edited(BASE, at5="five", at9=None, after20="more")
    crlf, result = (text.replace("\n", "\r\n") for text in (BASE, main))
    assert merge(BASE, crlf, main, result).verdicts == []
    assert merge(BASE, crlf, main, crlf).verdicts == ["main contested"] * 3
    assert merge(BASE, crlf, main, main).verdicts == ["branch contested"]


def test_a_drop_is_found_in_a_file_where_no_line_is_unique(merge):
    base = "a\nb\nc\n" * 40
    main, branch = edited(base, at91="changed"), edited(base, at61="other")
    right = "note\n" + edited(branch, at91="changed") + "note\n"
    assert merge(base, branch, main, f"note\n{branch}note\n").repairs_to({"file": right})


def test_a_loss_is_reported_where_git_s_diff_slides_a_hunk_across_the_other_side_s(merge):
    base = "a\nb\nc\n" * 40
    main, branch = edited(base, at31="changed", at91="changed"), edited(base, at61="other")
    assert "main contested" in merge(base, branch, main, edited(branch, at31="changed")).verdicts


@pytest.mark.parametrize(
    "marker", ["<<<<<<< HEAD", "=======", ">>>>>>> main", "||||||| base", ">>>>>>>>>> wide\r"]
)
def test_one_lone_marker_is_a_failure(merge, marker):
    sides = edited(BASE, after5="one()"), edited(BASE, after5="two()")
    merged = merge(BASE, *sides, edited(BASE, after5=f"one()\n{marker}\ntwo()"))
    assert [(f.verdict, f.line) for f in merged.proof.findings] == [("markers", 7)]


def test_a_whole_committed_conflict_is_one_finding(merge):
    block = "<<<<<<< HEAD\none()\n=======\ntwo()\n>>>>>>> main"
    sides = edited(BASE, after5="one()"), edited(BASE, after5="two()")
    assert merge(BASE, *sides, edited(BASE, after5=block)).verdicts == ["markers"]


def test_markers_that_a_parent_has_and_underlined_titles_are_not_failures(merge):
    example = "<<<<<<< ours\n=======\n>>>>>>> theirs"
    branch, main = edited(BASE, after2=example), edited(BASE, after20=example)
    result = edited(BASE, after2=example, after10="Licence\n=======", after20=example)
    assert merge(BASE, branch, main, result).verdicts == ["foreign"]
