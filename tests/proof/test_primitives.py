"""The four pure steps of the proof, each alone and without git. A letter is a line."""

import pytest

from bot.proof.text.hunks import Hunk, find_counterparts, find_regions, side_hunks
from bot.proof.text.reapply import LineEdit, apply_edits, plan_edits
from bot.proof.text.survival import Absence, find_survivors
from bot.proof.text.windows import Window, find_windows


def lines(letters):
    return tuple(f"{letter}\n".encode() for letter in letters)


BASE = lines("abcdefgh")


def hunk(side, start, end, new):
    return Hunk(side, start, start, BASE[start:end], lines(new))


def window(hunks, found):
    return Window(BASE, 0, len(BASE), find_regions(hunks), 0, lines(found))


class TestHunksOfASide:
    def test_they_hold_the_old_and_the_new_lines(self):
        spans = [(0, 0, 0, 1), (2, 4, 3, 4), (7, 8, 7, 7)]
        found = side_hunks("main", BASE, lines("XabYefg"), spans)
        assert [(h.start, h.end, h.old, h.new) for h in found] == [
            (0, 0, (), lines("X")),
            (2, 4, lines("cd"), lines("Y")),
            (7, 8, lines("h"), ()),
        ]

    def test_applied_from_the_last_they_give_the_side(self):
        text = BASE
        for one in reversed(
            side_hunks("main", BASE, lines("XabYefgh"), [(0, 0, 0, 1), (2, 4, 3, 4)])
        ):
            text = one.applied_to(text)
        assert text == lines("XabYefgh")


class TestOverlap:
    @pytest.mark.parametrize(
        ("span", "are_counterparts", "overlap"),
        [
            ((0, 1), False, False),
            ((1, 2), True, False),
            ((2, 2), True, False),
            ((3, 3), True, False),
            ((3, 6), True, True),
            ((0, 8), True, True),
            ((4, 4), True, False),
            ((5, 5), False, False),
        ],
    )
    def test_hunks_are_counterparts_unless_a_line_separates_them(
        self, span, are_counterparts, overlap
    ):
        main, branch = hunk("main", 2, 4, "X"), hunk("branch", *span, "Y")
        expected = {main: [branch], branch: [main]} if are_counterparts else {}
        assert find_counterparts(find_regions([main, branch])) == expected
        assert main.overlaps(branch) == branch.overlaps(main) == overlap

    def test_the_same_change_on_both_sides_is_no_dispute(self):
        [region] = find_regions([hunk("main", 2, 4, "X"), hunk("branch", 2, 4, "X")])
        assert (region.is_disputed, region.merged(BASE)) == (False, lines("X"))

    def test_a_long_hunk_joins_all_that_it_meets(self):
        long, *short = hunk("main", 1, 7, "X"), hunk("branch", 2, 3, "Y"), hunk("branch", 5, 6, "")
        [region] = find_regions([*short, long])
        assert find_counterparts([region]) == {long: short, short[0]: [long], short[1]: [long]}
        assert region.version(BASE, "branch") == lines("bYdeg")


class TestSurvival:
    @pytest.mark.parametrize(
        ("change", "found", "absence"),
        [
            ((2, 3, "X"), "abXdefgh", None),
            ((2, 3, "X"), "abXNdefgh", None),
            ((2, 3, "X"), "abcdefgh", Absence(lacks_new=True, keeps_old=True)),
            ((2, 3, "X"), "abcXdefgh", Absence(lacks_new=False, keeps_old=True)),
            ((2, 3, "X"), "abdefgh", Absence(lacks_new=True, keeps_old=False)),
            ((2, 3, ""), "abcdefgh", Absence(lacks_new=False, keeps_old=True)),
            ((2, 2, "XY"), "abYXcdefgh", Absence(lacks_new=True, keeps_old=False)),
            ((2, 2, "g"), "abcdefgh", Absence(lacks_new=True, keeps_old=False)),
            ((2, 2, "X"), "abcdefXgh", Absence(lacks_new=True, keeps_old=False)),
        ],
    )
    def test_a_hunk_survives_only_whole_and_in_its_place(self, change, found, absence):
        one = hunk("main", *change)
        assert find_survivors(window([one], found), {}).absent.get(one) == absence

    @pytest.mark.parametrize(
        ("found", "lost"), [("XY", ""), ("YX", ""), ("X", "branch"), ("", "branch main")]
    )
    def test_disputed_insertions_survive_in_either_order(self, found, lost):
        hunks = [hunk("main", 2, 2, "X"), hunk("branch", 2, 2, "Y")]
        survival = find_survivors(
            window(hunks, f"ab{found}cdefgh"), find_counterparts(find_regions(hunks))
        )
        assert sorted(one.side for one in survival.absent) == lost.split()

    def test_windows_hold_only_what_somebody_changed(self):
        windows = find_windows(BASE, find_regions([hunk("main", 1, 2, "X")]), lines("abcdeNfgh"))
        assert [(w.start, w.end, w.found) for w in windows] == [
            (1, 2, lines("b")),
            (5, 5, lines("N")),
        ]


class TestReapplying:
    @pytest.mark.parametrize(
        ("change", "found", "repaired"),
        [
            ((2, 3, "X"), "abcdefgh", "abXdefgh"),
            ((2, 3, "X"), "NabcNdefgh", "NabXNdefgh"),
            ((2, 3, "X"), "abcXdefgh", "abXdefgh"),
            ((2, 2, "XY"), "abXcdefgh", "abXYcdefgh"),
            ((0, 8, ""), "abcdefgh", ""),
            ((8, 8, "X"), "abcdefgh", "abcdefghX"),
        ],
    )
    def test_it_changes_the_hunk_s_place_and_nothing_else(self, change, found, repaired):
        one = hunk("main", *change)
        edit = plan_edits(window([one], found), [one])[one]
        assert apply_edits(lines(found), [edit]) == b"".join(lines(repaired))

    @pytest.mark.parametrize("found", ["abNdefgh", "abdefgh"], ids=["rewritten", "deleted"])
    def test_it_never_overrules_the_resolver(self, found):
        one = hunk("main", 2, 3, "X")
        assert plan_edits(window([one], found), [one]) == {}

    def test_it_leaves_a_disputed_hunk_alone(self):
        main, branch = hunk("main", 2, 3, "X"), hunk("branch", 2, 3, "Y")
        assert plan_edits(window([main, branch], "abcdefgh"), [main]) == {}

    def test_an_edit_that_would_join_two_lines_does_not_fit(self):
        assert not LineEdit(1, 1, lines("X")).fits([b"no newline"])
        assert not LineEdit(0, 1, (b"no newline",)).fits(lines("ab"))
        assert LineEdit(1, 2, (b"no newline",)).fits(lines("ab"))
