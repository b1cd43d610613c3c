"""Join a task that only adds a failing test to the task that makes it pass.

Alone, it could never pass the gate. Where the titles leave a doubt about which task that is, all
those that it might be are joined: a larger commit is better than a red one.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from bot.run.plan.outline import Section, inline
from bot.run.plan.tasks import Task

_LOOK_AHEAD = 60  # Tasks.
_MOST_JOINED = 10  # Of more, the last ones. A test that comes late passes all the same.
_LONGEST_TITLE = 1000

# "T012 [P] [US1] ", "2.1 " or "Task 3: ".
_LABELS = re.compile(
    r"(?:(?:task|step) |\S{0,9}\d\S{0,9} |\[[^\]]{1,20}\]:? |[^\w\s\[]+ ?){0,8}", re.I
)
_QUALIFIERS = r"(?:(?!(?:for|to|in|of|with|on|that|when|from|the \w+ (?:and|with))\b)[^\s:]+ )"
_WRITES_TESTS = re.compile(
    rf"(?:red\W+)?(?:(?:write|add|create|extend) {_QUALIFIERS}{{0,5}}?(?:tests?|failing cases?)"
    r"|(?:write|add|create|extend) \S{0,200}(?:[._](?:test|spec)|\btest_\w+)\.\w+"
    r"|(?:failing|contract|integration|unit|e2e|component|property|performance|smoke) tests?"
    r"|tests?(?=:| for))\b"
    r"(?![/.-]\w| (?:helper|util|fixture|data|director|infra|config|setup|runner|script|project))",
    re.IGNORECASE,
)
_DOES_MORE = re.compile(r"(?:\band|\bthen|[,;+]) (?:then )?(?:implement|fix|make)\b", re.I)
_SAYS_RED = re.compile(
    r"\b(?:(?:an?|write|add|create) failing|^failing)\b|\b(?-i:RED)\b|\(red\)"
    r"|\b(?:must|should|will|to) fail(?: (?:first|initially|before|until|at)\b|\W*$|\))"
    r"|\b(?:it|they|tests?) fails?(?: (?:first|initially|before)\b|\W*$|\))",
    re.IGNORECASE,
)
_SAYS_TEST_FIRST = re.compile(
    r"\btests?[ -]first\b|\bTDD\b|\bfail(?:ing)?\W+(?:before|first)\b|\b(?:must|they) fail\b", re.I
)
_ONLY_CHECKS = re.compile(r"(?:re-?)?(?:run|verify|confirm|watch|see|ensure|manual\w*)\b", re.I)
_ONLY_DOCUMENTS = re.compile(r"document\b|commit\b|\w+ (?:the )?(?:readme|docs?|changelog)\b", re.I)
_SPANS_TASKS = re.compile(r"\b(?:integration|e2e|end-to-end) test", re.IGNORECASE)
_COMMON_WORDS = frozenset(
    "add and creat error fail failing for from implement not task test that the with writ".split()  # noqa: SIM905
)


def writes_tests(title: str) -> bool:
    action = _action(title)
    return bool(_WRITES_TESTS.match(action)) and not _DOES_MORE.search(action)


def joins(tasks: Sequence[Task], context: str) -> Iterator[tuple[int, list[int]]]:
    """Each open task that leaves a test failing, with the tasks that make it pass, by index.

    The list is empty where the plan says that a test fails, and no later task could mend it.
    """
    is_test_first = bool(_SAYS_TEST_FIRST.search(context))
    asks_for_red = cache(_asks_for_failing_tests)
    for run in _runs_of_tests(tasks):
        tests = [index for index in run if tasks[index].is_open]
        if not tests:
            continue
        is_watched = any(_watches_failure(tasks[index].title) for index in run)
        is_red = is_watched or any(asks_for_red(tasks[index].section) for index in run)
        red = [index for index in tests if is_red or _SAYS_RED.search(_action(tasks[index].title))]
        later = _candidates(tasks, run[-1], may_leave_phase=bool(red))
        if later and _leads_its_phase(tasks, run, later[0]):
            red = tests
        elif later and is_test_first and not _is_polish(tasks[run[0]]):
            nearby = {i: _words(tasks[i].title) for i in [*_earlier(tasks, run[0]), *later]}
            red = [i for i in tests if i in red or _best(_words(tasks[i].title), nearby) in later]
        if red:
            yield from _match(tasks, red, later) if later else [(test, []) for test in red]


def _match(
    tasks: Sequence[Task], tests: Sequence[int], later: Sequence[int]
) -> Iterator[tuple[int, list[int]]]:
    words = {index: _words(tasks[index].title) for index in later}
    files = {index: _file_stems(tasks[index].title) for index in later}
    passing: dict[int, list[int]] = {}
    for test in tests:
        if _watches_failure(tasks[test].title) and test - 1 in passing:
            passing[test] = passing[test - 1]
        else:
            tested = _file_stems(tasks[test].title)
            owners = [index for index in later if tested & files[index]]
            passing[test] = _may_make_pass(tasks[test].title, words, owners)
    doubtful = [index for each in passing.values() if len(each) > 1 for index in each]
    together = range(min(doubtful), max(doubtful) + 1)[-_MOST_JOINED:] if doubtful else range(0)
    for test, each in passing.items():
        is_together = len(each) > 1 or each[0] in together
        yield test, list(together) if is_together else each


def _may_make_pass(title: str, words: dict[int, set[str]], owners: list[int]) -> list[int]:
    """One task if it stands out by the words that it shares with the test, or else several.

    `owners` are the tasks that name the tested file.
    """
    scores = _scores(_words(title), words)
    if not scores or _SPANS_TASKS.search(title):
        return list(words)
    best = max(scores, key=scores.__getitem__)
    if owners == [best]:
        return owners
    subject = _words(re.split(r" [—–-] | \(", title[:_LONGEST_TITLE])[0])
    is_named = 2 * len(subject & words[best]) > len(subject)
    least = scores[best] / (2 if is_named else 4)
    likely = [index for index, score in scores.items() if score > least]
    return likely if best in owners else sorted({*likely, *owners})


def _file_stems(title: str) -> set[str]:
    """ "cart" for cart.py, test_cart.py, cart_test.go and Cart.spec.tsx alike."""
    paths = (word.strip("`*.,:;()") for word in title[:_LONGEST_TITLE].lower().split())
    names = (path.rpartition("/")[2] for path in paths if re.search(r"\w\.[a-z]{1,5}$", path))
    return {re.sub(r"^test_|_?(?:test|spec)s?$", "", name.partition(".")[0]) for name in names}


def _action(title: str) -> str:
    title = title[:_LONGEST_TITLE].replace("**", "")
    return _LABELS.sub("", title, count=1)


def _watches_failure(title: str) -> bool:
    """As "Run it and see it fail"."""
    action = _action(title)
    is_red = _SAYS_RED.search(action) or re.search(r"\bfail(?:s|ure)?\W*$", action)
    return bool(_ONLY_CHECKS.match(action) and is_red and "pass" not in action)


def _watches_pass(title: str) -> bool:
    action = _action(title)
    return bool(_ONLY_CHECKS.match(action) and re.search(r"\b(?:pass|green)", action, re.I))


def _runs_of_tests(tasks: Sequence[Task]) -> Iterator[list[int]]:
    def kind(index: int) -> tuple[bool, Section | None]:
        title = tasks[index].title
        return writes_tests(title) or _watches_failure(title), _phase(tasks[index])

    for (is_test, _), run in groupby((i for i, t in enumerate(tasks) if not t.is_group), kind):
        tests = list(run)
        if is_test and writes_tests(tasks[tests[0]].title):
            yield tests


def _asks_for_failing_tests(section: Section | None) -> bool:
    """As spec-kit's "Tests First", or "Tests for User Story 1" with its "ensure they FAIL"."""
    headed = [each for each in section.lineage() if each.level > 1] if section else []
    return any(
        re.search(r"\btest", each.title, re.IGNORECASE)
        and any(map(_SAYS_TEST_FIRST.search, [each.title, *_paragraphs(each)]))
        for each in headed
    )


def _paragraphs(section: Section) -> Iterator[str]:
    for block in section.blocks[:3]:
        if block.type in ("paragraph", "blockquote"):
            yield from (inline(node) for node in block.walk() if node.type == "paragraph")


def _leads_its_phase(tasks: Sequence[Task], tests: Sequence[int], following: int) -> bool:
    """Whether "### Tests" comes before "### Implementation", under one heading."""
    own, other = tasks[tests[0]].section, tasks[following].section
    if not own or not other or own is other or own.level < 3:
        return False
    is_first = tests[0] == 0 or _phase(tasks[tests[0] - 1]) is not _phase(tasks[tests[0]])
    return "test" in own.title.lower() and (is_first or "implement" in other.title.lower())


def _is_polish(task: Task) -> bool:
    """Even a test-first plan ends with tests of code that is there already."""
    return bool(task.section and re.search("polish|final", task.section.title, re.IGNORECASE))


def _phase(task: Task) -> Section | None:
    """The outermost heading over a task, but for the plan's title."""
    above = [each for each in task.section.lineage() if each.level > 1] if task.section else []
    return above[-1] if above else None


def _candidates(tasks: Sequence[Task], last_test: int, *, may_leave_phase: bool) -> list[int]:
    """The tasks that change code, from the tests down to the next tests, run of tests or phase."""
    found: list[int] = []
    phase = _phase(tasks[last_test])
    for index in range(last_test + 1, min(len(tasks), last_test + 1 + _LOOK_AHEAD)):
        task = tasks[index]
        if _phase(task) is not phase:
            if found or not may_leave_phase:
                break
            phase = _phase(task)
        if found and (writes_tests(task.title) or _watches_pass(task.title)):
            break
        if _changes_code(task):
            found.append(index)
    return found


def _earlier(tasks: Sequence[Task], first_test: int) -> list[int]:
    """The tasks that a test may be about, if it was written after its code."""
    nearby = range(max(0, first_test - 5), first_test)
    return [index for index in nearby if _changes_code(tasks[index])]


def _changes_code(task: Task) -> bool:
    action = _action(task.title)
    is_other = _ONLY_CHECKS.match(action) or _ONLY_DOCUMENTS.match(action)
    return not (task.is_group or is_other or writes_tests(task.title))


def _words(title: str) -> set[str]:
    """Stems, with names taken apart: "ListGoals" and "goal_list.go" share two."""
    words = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\dA-Z_]{2,}", _action(title))
    return {re.sub(r"(?:es|e|s)$", "", word.lower()) for word in words} - _COMMON_WORDS


def _scores(test: set[str], words: dict[int, set[str]]) -> dict[int, float]:
    """For the tasks that share words with a test. A word counts less the more tasks have it."""
    shared = {index: test & own for index, own in sorted(words.items())}
    spread = Counter(word for each in shared.values() for word in each)
    return {i: sum(1 / spread[word] for word in sorted(each)) for i, each in shared.items() if each}


def _best(test: set[str], words: dict[int, set[str]]) -> int | None:
    scores = _scores(test, words)
    return max(scores, key=scores.__getitem__, default=None)
