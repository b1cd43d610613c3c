"""Where git conflicts and one side's file is kept, the other side has a finding.

The one exception is a file that already holds the other side's change, and `holds` decides that
without diffs or hunks. Every pair of small changes is tried, each as a file of one real merge.
"""

import re
from collections import Counter, defaultdict
from itertools import combinations, permutations

import pytest

from tests.support.merges import Merge

pytestmark = pytest.mark.slow

# A line's first word names it, whatever is done to it. `#` becomes the number of the case, so
# that no code seems to have moved between files.
DISTINCT = ("user# = current_user()", "delete#(order, db)", "check#(permission)", "log#.info(1)")
ALIKE = ("add_a#(app, 1)", "add_b#(app, 1)", "add_c#(app, 1)")
REPEATED = ("lock#()", "write#(journal, entry)", "lock#()", "notify#(watchers)")


def indented(lines):
    return tuple(f"    {line}" for line in lines)


def edit(line):
    return line.replace(")", ", hard)")


def spans(lines):
    for start, end in combinations(range(len(lines) + 1), 2):
        yield lines[:start], lines[start:end], lines[end:]


def reorderings(lines):
    """Every move of a block, which includes rotations, and every swap of two lines."""
    for before, block, after in spans(lines):
        for cut in range(1, len(block)):
            yield before + block[cut:] + block[:cut] + after
        if len(block) > 2:
            yield (*before, block[-1], *block[1:-1], block[0], *after)


def changes(lines):
    yield from reorderings(lines)
    for before, block, after in spans(lines):
        if len(block) <= 2:
            yield before + after
            yield before + indented(block) + after
            yield (*before, "if# ready:", *indented(block), *after)
        if len(block) == 1:
            yield (*before, "try#:", *indented(block), "finally#: close()", *after)
            yield (*before, edit(*block), *after)
            yield (*before, *block, *block, *after)
            yield (*lines, *block)
    for at in range(len(lines) + 1):
        yield (*lines[:at], "sleep#(seconds)", *lines[at:])


def name(line):
    return re.search(r"\w+", line)[0]


def facts(lines):
    """What a file says, as counted facts. Each begins with the lines without which it is moot."""
    found = Counter()
    for line in lines:
        found[(), "has", name(line)] += 1
        found[(), "has edited", name(line)] += "hard" in line
        found[(name(line),), "depth", len(line) - len(line.lstrip())] += 1
    for pair in {(name(one), name(other)) for one, other in combinations(lines, 2)}:
        found[pair, "in this order"] = 1
    return found


def holds(kept, base, other):
    """Whether `kept` has all that `other` did to `base`.

    Each fact that `other` made more or less frequent must have gone at least as far that way in
    `kept`: how often a line stands, whether it is edited, its depth, and which of two lines comes
    first. Only the depth and order of a line that `kept` deleted are moot.
    """
    was, wanted, has = facts(base), facts(other), facts(kept)
    deleted = Counter(map(name, base)) - Counter(map(name, kept))
    return all(
        has[fact] >= wanted[fact] if wanted[fact] > was[fact] else has[fact] <= wanted[fact]
        for fact in {*was, *wanted}
        if wanted[fact] != was[fact] and deleted.keys().isdisjoint(fact[0])
    )


def path(number):
    return f"{number // 50}/{number}"  # One big folder is slow to import.


def files(versions):
    return {
        path(number): "".join(
            f"{line}\n" for line in ("def run#():", *indented(lines), "done#()")
        ).replace("#", f"{number:05}")
        for number, lines in enumerate(versions)
    }


def conflicts(checkout, cases, side):
    """Each (base, one, other, result) on which git conflicts, and the failures of `other`.

    `side` says which parent has `other`.
    """
    base, one, other, result = map(files, zip(*cases, strict=True))
    merged = Merge.build(
        checkout, base, *((one, other) if side == "main" else (other, one)), result
    )
    options = ("--write-tree", "--name-only", "--no-messages")
    listing = merged.repo.run("merge-tree", *options, merged.branch, merged.main, ok=(1,)).stdout
    conflicted = set(listing.decode().split()[1:])
    failures = defaultdict(list)
    for finding in merged.proof.failures:
        if finding.side == side:
            failures[finding.path].append(finding)
    return [(case, failures[path(n)]) for n, case in enumerate(cases) if path(n) in conflicted]


@pytest.mark.parametrize(
    ("base", "side"),
    [(DISTINCT, "main"), (REPEATED, "branch"), (ALIKE, "main"), (ALIKE, "branch")],
    ids=["distinct-main", "repeated-branch", "alike-main", "alike-branch"],
)
def test_the_side_that_was_not_kept_has_a_finding(checkout, base, side):
    versions = [one for one in dict.fromkeys(changes(base)) if one != base]
    cases = [(base, kept, other, kept) for kept, other in permutations(versions, 2)]
    lost = [
        (kept, other, failures)
        for (_, kept, other, _), failures in conflicts(checkout, cases, side)
        if not holds(kept, base, other)
    ]
    assert len(lost) > len(cases) / 2
    assert [(kept, other) for kept, other, failures in lost if not failures] == []


@pytest.mark.parametrize("base", [DISTINCT, ALIKE], ids=["distinct", "alike"])
def test_a_reordering_that_was_kept_with_the_edit_is_not_questioned(checkout, base):
    def with_edit(lines, line):
        return tuple(edit(one) if one == line else one for one in lines)

    cases = [
        (base, with_edit(base, line), reordered, with_edit(reordered, line))
        for reordered in reorderings(base)
        for line in base
    ]
    judged = conflicts(checkout, cases, "main")
    assert len(judged) > len(cases) / 2
    for (_, edited, _, _), failures in judged:
        # A move of the edited line itself can be too small to follow, and is then a question.
        [line] = set(base) - set(edited)
        assert all(f"+    {line.split('#')[0]}" in one.patch for one in failures)
        assert not any("order" in one.reason for one in failures)
