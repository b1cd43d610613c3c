"""A finding's place in each version of its file."""

import random

import pytest

from bot.proof.model import Rules
from bot.proof.pull_request.audit import audit_pull_request
from bot.proof.pull_request.passages import read_passages
from tests.support.merges import Merge, edited, numbered


def passages_of(merge):
    plainly = {"pushes": (), "is_landed": lambda _: False, "trusts": lambda _: True}
    audit = audit_pull_request(merge.repo, merge.main, merge.commit, Rules(), **plainly)
    found = dict(read_passages(merge.repo, audit))
    return [(one, found[one.key]) for judged in audit.judged for one in judged.standing]


def lines_with(sign, patch):
    return {line[1:] for line in patch.split("\n") if line.startswith(sign)}


@pytest.mark.parametrize("seed", range(4))
def test_passages_are_true_to_their_files_and_hold_the_whole_change(checkout, seed):
    chance = random.Random(seed)

    def some_lines(word):
        return [
            chance.choice(["", "}", f"{word} {chance.random()}"])
            for _ in range(chance.randrange(4))
        ]

    def changed(lines, word):
        parts = (some_lines(word) if chance.random() < 0.15 else [line] for line in lines)
        return [line for part in parts for line in part]

    bases = {f"{n}.txt": [line for _ in range(30) for line in some_lines("old")] for n in range(6)}
    texts = {"base": bases}
    for side in "main", "branch":
        texts[side] = {path: changed(lines, side) for path, lines in bases.items()}
    texts["result"] = {path: changed(lines, "new") for path, lines in texts["branch"].items()}
    files = (
        {path: "".join(f"{line}\n" for line in lines) for path, lines in texts[version].items()}
        for version in ("base", "branch", "main", "result")
    )

    found = passages_of(Merge.build(checkout, *files))

    assert len(found) > 10
    for finding, passages in found:
        for version, passage in passages.items():
            from_start = texts[version][finding.path][passage.start - 1 :]
            assert list(passage.lines) == from_start[: len(passage.lines)]
        if finding.moved_to or "moved" in finding.reason:
            continue  # Its lines may be in another file.
        assert lines_with("+", finding.patch) <= set(passages[finding.side or "result"].lines)
        if finding.side:
            assert lines_with("-", finding.patch) <= set(passages["base"].lines)


def test_a_file_is_followed_across_a_rename(checkout):
    text = numbered(30)
    renamed = {"old.txt": None, "new.txt": text}
    merge = Merge.build(
        checkout, {"old.txt": text}, renamed, {"old.txt": edited(text, at9="fix")}, renamed
    )

    [(_, passages)] = passages_of(merge)

    assert {version: one.lines[9 - one.start] for version, one in passages.items()} == {
        "base": "line number 9",
        "main": "fix",
        "branch": "line number 9",
        "result": "line number 9",
    }
