"""A secret is found in a file of any size, and no large file is held in memory."""

import tracemalloc

import pytest

from bot.agents.secrets import Secrets
from bot.git.diff import diff_trees
from bot.git.objects import ObjectReader
from bot.git.patches import LARGE_BYTES, edited_lines, readable_diff
from bot.run.leaks import adds_secret

SECRET, TOKEN, MIB = "deploy-secret-0123456789", "ghp_" + "a" * 36, 2**20


def leaking(checkout, before, after):
    checkout.git("config", "core.compression", "0")
    old, new = checkout.commit("Before", before), checkout.commit("After", after)
    secrets = Secrets([SECRET])
    with ObjectReader(checkout.repo) as objects:
        changes = diff_trees(checkout.repo, old, new)
        return {change.path for change in changes if adds_secret(objects, secrets, change)}


@pytest.mark.parametrize("filler", ["-", "-" * 63 + "\n"], ids=["one line", "many"])
def test_a_secret_is_found_wherever_the_pieces_meet(checkout, filler):
    text = filler * (4 * MIB // len(filler))
    places = (0, MIB - 9, 2 * MIB - 9, 3 * MIB - 9, len(text))
    files = {str(at): text[:at] + SECRET + text[at:] for at in places}
    assert leaking(checkout, {}, {**files, "clean": text}) == set(files)


def test_only_a_line_that_is_new_counts(checkout):
    rows = ("-" * 99 + "\n") * 21_000
    before = dict.fromkeys(["kept", "added"], f"{rows}fixture = {TOKEN}\n{rows}")
    after = {"kept": "row\n" + before["kept"], "added": before["added"] + TOKEN, TOKEN: ""}
    assert leaking(checkout, before, after) == {"added", TOKEN}


def test_a_large_file_is_never_held_whole(checkout):
    checkout.git("config", "core.compression", "0")
    old = checkout.commit("Before")
    new = checkout.commit("After", {"big": "1\n" * 12 * LARGE_BYTES, "small": "a\n"})
    repo = checkout.repo
    tracemalloc.start()
    try:
        with ObjectReader(repo) as objects:
            assert not adds_secret(objects, Secrets([SECRET]), diff_trees(repo, old, new)[0])
        assert list(edited_lines(repo, old, new)) == [("small", [], [b"a"])]
        assert "b/big differ" in readable_diff(repo, old, new)
        assert tracemalloc.get_traced_memory()[1] < 8 * LARGE_BYTES
    finally:
        tracemalloc.stop()
