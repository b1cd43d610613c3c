"""Find the tests that a change deleted, and the checks that it changed or removed.

Each test is first paired with what became of it, in any file. So to add, move, rename, split or
reformat tests shows nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import islice
from pathlib import PurePosixPath

from bot.git.diff import renames_between
from bot.run.call_outs.changes import Changes, Sign
from bot.run.call_outs.checks import Check
from bot.run.call_outs.suites import Test, is_named_as_test, is_test_file, may_hold_tests, tests_in

_SNAPSHOT = re.compile(r"\.(snap|ambr|golden)$|\.(approved|verified)\.\w+$|(^|/)__snapshots__/")
_EXPECTED_OUTPUT = re.compile(r"expect|golden|snapshot|\.(out|stdout|stderr)$", re.IGNORECASE)
_CASES = re.compile(r"(cases|vectors)[^/]*\.(json|jsonl|ya?ml|toml|csv|tsv|txt)$")
_SNAPSHOT_NAME = re.compile(r"^exports\[`(.*)`\] =|^# name: (.*)", re.MULTILINE)
_DELETED = "Deleted or rewritten"
_MOST_CANDIDATES = 100  # For one check, so that the work stays linear.

# From the surest way to tell that two tests are the same, to the least sure.
_PAIRINGS: tuple[Callable[[Test], Hashable], ...] = (
    lambda test: (test.path, test.name, test.body),
    lambda test: (test.name, test.body),
    lambda test: (test.path, test.name, test.checks),
    lambda test: (test.path, test.name),
    lambda test: test.body,
    lambda test: test.name,
)


def weakened_tests(changes: Changes) -> Iterator[Sign]:
    deleted = _deleted_files(changes)
    old, new, too_large = _read_tests(changes)
    for sign in _Comparison(old, new).signs():
        if sign.path not in deleted:
            yield sign
        elif sign.heading == _DELETED:
            yield sign._replace(kind="tests_deleted")
    # A file whose tests are all found elsewhere was only split up.
    for path in sorted(deleted - {test.path for test in old if test.name}):
        yield Sign("tests_deleted", path, "", "", path)
    for path in sorted(too_large - deleted):
        yield Sign("tests_weakened", path, "Too large to compare", path, path)


def _is_still_a_test(old_path: str, new_path: str) -> bool:
    """A file that was a test by its name must still be: tests/test_a.py -> tests/a.py is a loss."""
    if is_named_as_test(old_path) and not new_path.endswith(".rs"):
        return is_named_as_test(new_path)
    return True


def _deleted_files(changes: Changes) -> set[str]:
    gone = {file.path for file in changes.files if not file.new and is_test_file(file.path)}
    renames = (
        renames_between(changes.repo, changes.old, changes.new, empty_too=True) if gone else {}
    )
    return gone - {
        old
        for old, new in renames.items()
        if is_test_file(new) and _is_still_a_test(old, new)
        if PurePosixPath(old).suffix == PurePosixPath(new).suffix
    }


def _read_tests(changes: Changes) -> tuple[list[Test], list[Test], set[str]]:
    """Those of the changed files before and after, and the files that are too large to read."""
    readers = {file: read for file in changes.files if (read := _reader(file.path))}
    if not any(file.old for file in readers):
        return [], [], set()
    old, new, too_large = [], [], set()
    moved = {file.new for file in readers if not file.old}
    for file, read in readers.items():
        before, after = changes.text(file.old), changes.text(file.new)
        if before is not None and after is not None:
            old += read(file.path, before)
            new += read(file.path, after)
        elif file.old and file.old not in moved and not file.path.endswith(".rs"):
            too_large.add(file.path)
    return old, new, too_large


def _reader(path: str) -> Callable[[str, str], list[Test]] | None:
    if _SNAPSHOT.search(path):
        return _snapshots_in
    if may_hold_tests(path):
        return tests_in
    if not is_test_file(path) and "testdata" not in PurePosixPath(path).parts:
        return None
    if _CASES.search(path):
        return _rows_in
    return _snapshots_in if _EXPECTED_OUTPUT.search(path) else None


def _snapshots_in(path: str, text: str) -> list[Test]:
    """Jest and Syrupy keep many to a file, each under its test's name. Other files are one."""
    head, *rest = _SNAPSHOT_NAME.split(text)
    if not rest:
        value = re.sub(r"\A---\n.*?\n---\n", "", head, flags=re.DOTALL)  # Insta notes the source.
        return [Test(path, "", (Check((value.strip(),), False),) if value else ())]
    values = (value.strip() for value in rest[2::3])
    return [
        Test(path, jest or syrupy or "", (Check((value,), False),), body=value)
        for jest, syrupy, value in zip(rest[::3], rest[1::3], values, strict=True)
    ]


def _rows_in(path: str, text: str) -> list[Test]:
    lines = (line.strip(" \t,[]{}") for line in text.splitlines())
    return [Test(path, "", tuple(Check((line,), False) for line in lines if line))]


class _Comparison:
    def __init__(self, old: list[Test], new: list[Test]) -> None:
        self._old = old
        self._are_kin = cache(_are_kin)
        self._became = _pair(old, new)
        origins = {after: before for before, after in self._became.items()}
        # By a check's words, the tests that have gained it.
        self._gained: dict[tuple[str, ...], list[tuple[Test, Check]]] = defaultdict(list)
        for test in new:
            for check in _lacking(test, origins.get(test)):
                self._gained[check.words].append((test, check))

    def signs(self) -> Iterator[Sign]:
        for test in self._old:
            after = self._became.get(test)
            lost = [one for one in _lacking(test, after) if not self._has_moved(one, test)]
            if test.name and not after and (lost or not test.checks):
                yield Sign("tests_weakened", test.path, _DELETED, test.name, test.name)
                continue
            name = test.name or PurePosixPath(test.path).name
            heading = "An assertion or expected value changed or is gone in"
            yield from (Sign("tests_weakened", test.path, heading, name, c.words) for c in lost)

    def _has_moved(self, check: Check, test: Test) -> bool:
        """To a helper, or to a test that was split from this one or has taken it in.

        A new test that merely makes the same assertion about something else doesn't count.
        """
        candidates = self._gained.get(check.words, [])
        for at in islice(reversed(range(len(candidates))), _MOST_CANDIDATES):
            other, gained = candidates[at]
            if other.name:
                fits = self._are_kin(test, other)
            else:
                fits = not test.name or test in self._became
            if fits and gained.is_conditional <= check.is_conditional:
                if other.name:  # One helper may serve many tests.
                    del candidates[at]
                return True
        return False


def _are_kin(old: Test, new: Test) -> bool:
    is_part = new.words <= old.words or old.words <= new.words
    return is_part and _is_still_a_test(old.path, new.path)


def _pair(old: list[Test], new: list[Test]) -> dict[Test, Test]:
    shared = {test.path: test for test in new if not test.name}
    became = {test: shared[test.path] for test in old if not test.name and test.path in shared}
    for key in _PAIRINGS:
        taken, waiting = set(became.values()), defaultdict(list)
        for test in reversed([one for one in new if one.name and one not in taken]):
            waiting[key(test)].append(test)
        for test in old:
            found = waiting.get(key(test)) if test.name and test not in became else None
            if found and _is_still_a_test(test.path, found[-1].path):
                became[test] = found.pop()
    return became


def _lacking(test: Test, other: Test | None) -> list[Check]:
    """The checks of `test` that `other` doesn't make, or makes only under a condition."""
    if other and test.name and test.body == other.body and _conditions(test) == _conditions(other):
        return []
    spare = Counter(other.checks + other.constants if other else ())
    lacking = []
    for check in sorted(test.checks, key=lambda one: one.is_conditional):
        found = next((one for one in (check, Check(check.words, False)) if spare[one]), None)
        if found:
            spare[found] -= 1
        else:
            lacking.append(check)
    return lacking


def _conditions(test: Test) -> list[bool]:
    """In Python, indentation alone can put a check under a condition."""
    return [check.is_conditional for check in test.checks]
