"""Changes to files as wholes: names, modes, kinds, and content that has no lines."""

from functools import partial

import pytest

from bot.git.diff import MOST_HUNKS
from bot.git.temp_repo import TEXT_LIMIT
from bot.proof.model import Rules
from tests.support.merges import (
    Merge,
    edited,
    executable,
    numbered,
    overlay,
    store,
    submodule,
    symlink,
)

pytestmark = pytest.mark.slow

TEXT = numbered(30)
BASE = {
    "text": TEXT,
    "image": "\0old",
    "link": symlink("text"),
    "module": submodule("1"),
    "folder/only": numbered(9, "inner"),
}
OWN = {"own": "the branch's own work\n"}


@pytest.fixture
def merge(checkout):
    return partial(Merge.build, checkout, BASE)


CHANGES = {
    "new file": {"deep/er/new": "new\n"},
    "new empty file": {"empty": ""},
    "new program": {"run": executable("#!/bin/sh\n")},
    "new binary": {"new": "\0new"},
    "new link": {"new": symlink("image")},
    "new submodule": {"new": submodule("3")},
    "deleted file": {"text": None},
    "deleted folder": {"folder/only": None},
    "deleted submodule": {"module": None},
    "emptied file": {"text": ""},
    "mode": {"text": executable(TEXT)},
    "mode and text": {"text": executable(edited(TEXT, at3="new"))},
    "mode and binary": {"image": executable("\0new")},
    "binary": {"image": "\0new"},
    "text to binary": {"text": "\0"},
    "binary to text": {"image": "text\n"},
    "link": {"link": symlink("image")},
    "link to file": {"link": "text"},
    "file to link": {"text": symlink("image")},
    "submodule": {"module": submodule("2")},
    "submodule to folder": {"module": None, "module/file": "vendored\n"},
    "rename": {"text": None, "moved/text": TEXT},
    "rename with edits": {"text": None, "moved": executable(edited(TEXT, at3="a", at20="b"))},
    "file to folder": {"text": None, "text/inside": "other\n"},
    "file into its own folder": {"text": None, "text/inside": TEXT},
    "folder to file": {"folder/only": None, "folder": "other\n"},
    "two files swapped": {"text": BASE["folder/only"], "folder/only": TEXT},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_lost_change_is_dropped_and_repaired_exactly(merge, change):
    merged = merge(OWN, change, OWN)
    assert set(merged.verdicts) == {"main dropped"}
    assert all(finding.commits == (merged.main,) for finding in merged.proof.findings)
    assert merged.proof.counts["main"].present == 0
    assert merged.repairs_to(overlay(BASE, OWN | change))


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_kept_change_is_counted_as_present(merge, change):
    merged = merge(OWN, change, OWN | change)
    assert merged.verdicts == []
    assert merged.proof.counts["main"].present > 0


NAMES = [
    "a b",
    'quo"te',
    "tab\there",
    "line\nbreak",
    "-rf",
    ":(top)x",
    "*",
    "caf\udce9",
    "é",
    "a\\b",
]


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_any_file_name_is_judged_and_repaired(checkout, name):
    main = {f"{name}/{name}": edited(TEXT, at3="new"), f"{name}2": "added\n"}
    merged = Merge.build(checkout, {f"{name}/{name}": TEXT}, OWN, main, OWN)
    assert {(f.path, f.commits) for f in merged.proof.findings} == {
        (path, (merged.main,)) for path in main
    }
    assert merged.repairs_to(main | OWN)


RENAMED = {"text": None, "moved": TEXT}
EDITED = edited(TEXT, at3="new")


def test_an_edit_is_restored_in_the_file_that_the_other_side_renamed(merge):
    merged = merge(RENAMED, {"text": EDITED}, RENAMED)
    assert [(f.verdict, f.path) for f in merged.proof.findings] == [("dropped", "moved")]
    assert merged.repairs_to(overlay(BASE, RENAMED | {"moved": EDITED}))


def test_a_restored_rename_takes_the_other_side_s_edit_along(merge):
    merged = merge({"text": EDITED}, RENAMED, {"text": EDITED})
    assert merged.repairs_to(overlay(BASE, RENAMED | {"moved": EDITED}))


def test_a_lost_file_is_not_read_as_renamed_into_a_twin_that_kept_its_old_name(merge):
    ours = edited(TEXT, at20="one", at21="two", at22="three")
    main = {"text": None, "moved": edited(TEXT, at1="theirs"), "twin": ours}
    merged = merge({"text": ours}, main, {"text": ours})
    assert merged.repairs_to(overlay(BASE, main | {"moved": edited(ours, at1="theirs")}))


def test_a_file_left_under_its_old_name_too_is_removed_only_if_untouched(merge):
    assert merge(OWN, RENAMED, OWN | {"moved": TEXT}).repairs_to(overlay(BASE, OWN | RENAMED))
    both = merge({"text": EDITED}, RENAMED, {"text": EDITED, "moved": TEXT})
    assert "main contested" in both.verdicts


def test_edits_are_followed_into_a_file_that_the_resolver_renamed(merge):
    merged = merge(OWN, {"text": EDITED}, OWN | {"text": None, "moved": EDITED})
    assert merged.verdicts == ["foreign"]


@pytest.mark.parametrize("place", ["folder/new", "renamed/new"])
def test_a_file_added_to_a_renamed_folder_is_present_in_either(merge, place):
    branch = {"folder/only": None, "renamed/only": BASE["folder/only"]}
    assert merge(branch, {"folder/new": "new\n"}, branch | {place: "new\n"}).verdicts == []


CONFLICTS = {
    "add against add": ({"new": "one\n"}, {"new": "two\n"}),
    "empty file against add": ({"new": ""}, {"new": "two\n"}),
    "binary add against add": ({"new": "\0one"}, {"new": "two\n"}),
    "edit against delete": ({"text": EDITED}, {"text": None}),
    "delete against edit": ({"text": None}, {"text": EDITED}),
    "delete against mode": ({"text": None}, {"text": executable(TEXT)}),
    "delete against binary": ({"image": None}, {"image": "\0two"}),
    "delete against rename": ({"text": None}, RENAMED),
    "rename against delete": (RENAMED, {"text": None}),
    "rename against rename": ({"text": None, "elsewhere": TEXT}, RENAMED),
    "rename against add": (RENAMED, {"moved": "other\n"}),
    "add against rename": ({"moved": "other\n", "text": None}, RENAMED),
    "binary against binary": ({"image": "\0one"}, {"image": "\0two"}),
    "binary against edit": ({"text": "\0one"}, {"text": EDITED}),
    "link against link": ({"link": symlink("one")}, {"link": symlink("two")}),
    "link against edit": ({"text": symlink("one")}, {"text": EDITED}),
    "edit against link": ({"text": EDITED}, {"text": symlink("one")}),
    "submodule against submodule": ({"module": submodule("2")}, {"module": submodule("3")}),
    "folder against file": ({"new/inside": "one\n"}, {"new": "two\n"}),
    "file against folder": ({"new": "one\n"}, {"new/inside": "two\n"}),
    "folder rename against add": (
        {"folder/only": None, "renamed/only": BASE["folder/only"]},
        {"folder/new": "new\n"},
    ),
}


@pytest.mark.parametrize(("branch", "main"), CONFLICTS.values(), ids=CONFLICTS)
def test_the_side_that_lost_a_conflict_over_a_file_is_contested(merge, branch, main):
    merged = merge(branch, main, branch)
    assert merged.verdicts == ["main contested"]
    assert merged.repairs_to(overlay(BASE, branch))


def test_a_new_file_s_lost_executable_bit_is_dropped_or_contested(merge):
    main = {"new": executable("run\n")}
    merged = merge(OWN, main, OWN | {"new": "run\n"})
    assert (merged.verdicts, merged.proof.counts["main"].present) == (["main dropped"], 1)
    assert merged.repairs_to(BASE | OWN | main)
    assert merge({"new": "run\n"}, main, {"new": "run\n"}).verdicts == ["main contested"]


def test_a_file_that_both_sides_added_may_hold_both(merge):
    sides = {"new": "head\none\n"}, {"new": "head\ntwo\n"}
    assert merge(*sides, {"new": "head\ntwo\none\n"}).verdicts == []


def test_a_file_that_the_resolver_deleted_takes_its_edits_with_it(merge):
    merged = merge(OWN, {"text": EDITED}, OWN | {"text": None})
    assert merged.verdicts == ["foreign", "main contested"]


@pytest.mark.parametrize(
    "edit",
    [{"new": "new\n"}, {"text": None}, {"image": "\0"}, {"text": executable(TEXT)}, {"text": "\0"}],
    ids=["added", "deleted", "binary", "mode", "made binary"],
)
def test_what_the_resolver_did_to_an_untouched_file_is_foreign(merge, edit):
    assert merge(OWN, {}, OWN | edit).verdicts == ["foreign"]


def test_a_file_past_the_size_limit_is_judged_whole(checkout):
    filler = "x" * TEXT_LIMIT + "\n"
    base, main = {"big": TEXT + filler}, {"big": edited(TEXT, at3="a", at20="b") + filler}
    lost = Merge.build(checkout, base, OWN, main, OWN)
    assert lost.verdicts == ["main dropped"]
    assert lost.repairs_to(main | OWN)
    half = store(checkout, OWN | {"big": edited(TEXT, at3="a") + filler})
    assert [finding.verdict for finding in lost.prove(half).failures] == ["contested"]


def test_a_file_with_too_many_hunks_is_judged_whole(checkout):
    lines = numbered(4 * MOST_HUNKS + 4).splitlines(keepends=True)
    changed = "".join(f"new {line}" if n % 4 == 3 else line for n, line in enumerate(lines))
    base, main = {"big": "".join(lines)}, {"big": changed}
    lost = Merge.build(checkout, base, OWN, main, OWN)
    assert lost.verdicts == ["main dropped"]
    assert lost.repairs_to(main | OWN)


def test_a_large_file_with_few_hunks_is_judged_by_hunk(checkout):
    text = numbered(4 * MOST_HUNKS)
    branch, main = {"big": edited(text, at9="c")}, {"big": edited(text, at3="a", at20="b")}
    lost = Merge.build(checkout, {"big": text}, branch, main, branch)
    assert lost.verdicts == ["main dropped"] * 2
    assert lost.repairs_to({"big": edited(text, at3="a", at9="c", at20="b")})


def test_a_generated_file_is_reported_apart_and_never_patched(merge):
    main = {"text": edited(TEXT, at3="a", at20="b"), "image": "\0new"}
    merged = merge(OWN, main, OWN, Rules(generated=("te*",)))
    assert merged.verdicts == ["main dropped", "main generated"]
    assert [finding.path for finding in merged.proof.failures] == ["image"]
    assert merged.repairs_to(overlay(BASE, OWN | {"image": "\0new"}))


def test_markers_fail_a_generated_file_too(merge):
    merged = merge(OWN, {}, OWN | {"text": "<<<<<<< HEAD\n" + TEXT}, Rules(generated=("text",)))
    assert merged.verdicts == ["markers"]


def test_an_ignored_path_is_left_out(merge):
    merged = merge(OWN, {"folder/only": "new\n"}, OWN, Rules(ignore=("folder/",)))
    assert merged.verdicts == []
    assert merged.proof.counts["main"].present == 0


def test_only_the_named_findings_are_restored(merge):
    merged = merge(OWN, {"text": edited(TEXT, at3="a", at20="b")}, OWN)
    first, second = merged.proof.findings
    restoration = merged.restore(only={second.key})
    assert restoration.restored == (second,)
    assert merged.checkout.read(restoration.tree, "text") == edited(TEXT, at20="b")
    assert [finding.key for finding in merged.prove(restoration.tree).findings] == [first.key]


def test_a_restore_that_needs_another_left_out_is_not_made(merge):
    merged = merge(OWN, CHANGES["file to folder"], OWN)
    keys = {finding.key for finding in merged.proof.findings if finding.path == "text/inside"}
    restoration = merged.restore(only=keys)
    assert (restoration.tree, restoration.restored) == (
        merged.checkout.id(f"{merged.commit}^{{tree}}"),
        (),
    )
