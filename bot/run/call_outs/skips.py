"""Find new marks that keep a test from running, or from failing."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath

from bot.git.diff import FileChange
from bot.run.call_outs.changes import Changes, Sign
from bot.run.call_outs.suites import is_test_file, may_hold_tests, tests_in
from bot.run.call_outs.tokens import SUFFIXES, Source

_ANYWHERE = re.compile(
    r"pytest\.(mark\.)?(skip|skipif|xfail|importorskip|exit|flaky)\b"
    r"|unittest\.(skip|expectedFailure)|\.skipTest\(|\braise SkipTest\b"
    r"|^(it|test|describe)\.(skip|only)\([\"'`]|^x(it|test|describe)\b|\bt\.Skip(f|Now)?\("
    r"|#\[ignore\b|#\[cfg_attr\(.{1,200}, ignore\b|#\[cfg\(any\(\)\)\]|markTestSkipped|GTEST_SKIP"
)
# Elsewhere these are ordinary code, as a lexer's `this.skip(1)` or a model's `@Ignore` is.
_IN_TESTS = re.compile(
    r"\bSkipTest\b|^@(skip|expectedFailure|flaky|mark\.(skip|xfail|flaky))|__test__ = False"
    r"|\b(it|test|describe|context|suite)(\.\w+)?\.(skip|skipIf|only|todo|fixme|fail(s|ing)?)\b"
    r"|^x(context|specify)\b|^f(it|describe)\(|\b(this|t|ctx)\.skip\("
    r"|^(it|test|describe|context)\b.{1,300}(\b(skip|pending): (true|[\"'])|, :(skip|pending)\b)"
    r"|(\b(b|tb)|\bT\(\))\.Skip(f|Now)?\("
    r"|@([\w.]{1,40}\.)?(Disabled\w*|Ignore)\b|@Test\(.{0,200}enabled ?= ?false"
    r"|\bassume(True|False|That)\(|\[Ignore\b|\bSkip\s*=\s*\"|\bAssert\.(Ignore|Inconclusive)\("
    r"|^(skip|pending)([ (]+[\"']|$| if | unless )|markTestIncomplete"
)
_HAS_CONDITION = re.compile(
    r"(skip[iI]f|skipUnless)\((?![tT]rue\b)|importorskip|@DisabledOn|assume\w+\((?!false\b)"
)
_IF = re.compile(r"if\b(?! \(?[tT]rue\b)")
_MARKS = frozenset(
    {"skip", "skipif", "skipIf", "skipUnless", "skipTest", "importorskip", "Skip", "Skipf"}
    | {"SkipNow", "DisabledOnOs", "assumeTrue", "assumeFalse", "assumeThat", "markTestSkipped"}
)
_BUILD_TAG = re.compile(r"//(go:| \+)build ")
_COMMENT = re.compile(r"//|/?\*|#(?!\[)")


def added_skips(changes: Changes) -> Iterator[Sign]:
    """A file must have more than it had, and the new ones must not have come from another file."""
    added: dict[str, Counter[str]] = {}
    removed: Counter[str] = Counter()
    old_names = cache(lambda: _names_before(changes))
    for file in changes.files:
        if PurePosixPath(file.path).suffix.lower() not in SUFFIXES:
            continue
        old, new = (changes.text(version) for version in (file.old, file.new))
        if old is None or new is None:
            continue
        before, after = Counter(_lines(old)), Counter(_lines(new))
        gained, lost = _skips(file, after - before), _skips(file, before - after)
        if gained.total() <= lost.total():
            removed.update(lost)
            continue
        # A new test may say where it can't run.
        guards = gained.keys() - _unconditional(new)
        if guards and _marks_only_new_tests(file.path, old, new, old_names()):
            gained = Counter({line: gained[line] for line in gained if line not in guards})
        added[file.path] = gained
    for path, gained in added.items():
        for line, count in gained.items():
            moved = min(count, removed[line])
            removed[line] -= moved
            yield from [Sign("skips_added", path, "", "", line)] * (count - moved)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]


def _unconditional(text: str) -> set[str]:
    return {
        line
        for above, line in pairwise(["", *_lines(text)])
        if not (_HAS_CONDITION.search(line) or _IF.match(line) or _IF.match(above))
    }


def _names_before(changes: Changes) -> set[str]:
    files = (file for file in changes.files if may_hold_tests(file.path))
    return {
        test.name for file in files for test in tests_in(file.path, changes.text(file.old) or "")
    }


def _marks_only_new_tests(path: str, old: str, new: str, old_names: Set[str]) -> bool:
    before, after = tests_in(path, old), tests_in(path, new)
    fresh = [test for test in after if test.name and test.name not in old_names]
    if not fresh or len(after) - len(fresh) != len(before):
        return False  # A test may have been renamed, or moved here.
    sources = (Source(text, PurePosixPath(path).suffix.lower()) for text in (old, new))
    had, has = (sum(token.text in _MARKS for token in source.tokens) for source in sources)
    in_fresh = sum(word in _MARKS for test in fresh for word in test.body.split())
    return not old or 0 < has - had == in_fresh


def _skips(file: FileChange, lines: Counter[str]) -> Counter[str]:
    in_tests = is_test_file(file.path)

    def is_skip(line: str) -> bool:
        if _BUILD_TAG.match(line):  # A new file may be for one system, or for integration tests.
            return in_tests and bool(file.old or line.endswith(" ignore"))
        found = _ANYWHERE.search(line) or (in_tests and _IN_TESTS.search(line))
        return bool(found) and not _COMMENT.match(line)

    return Counter({line: count for line, count in lines.items() if is_skip(line)})
