"""The words by which a heading or a task says what it is."""

import re

_TASK = (
    r"task|iteration(?! \d+\W*$)"  # A bare "Iteration 2" is a sprint, and groups tasks.
    "|tarea|tarefa|tâche|aufgabe|задача|任务|任務|タスク|작업|태스크"
)
_NUMBER = r"(?:[A-Z]{1,4}-?)?\d+(?:[.-][A-Z]?\d+)*[a-zA-Z]?|[A-Z](?:[.+-]\d+)?(?= ?[:：.—–-])"
_DECORATION = r"(?:\[[xX]\]|[\W_]){0,12}"

# "Task 3: Title", "✅ Task 2.1 — Title", "T001: Title" or "US-004: Title".
TASK_HEADING = re.compile(
    rf"{_DECORATION}(?P<label>(?i:{_TASK})[ _-]?#?(?P<number>{_NUMBER})|(?:T-?|US-)\d+(?:\.\d+)*)"
    r"(?![A-Za-z\d])(?P<separator> ?(?:[:：.)—–|(\[-]|$))?"
)
# Not read as a task, though its author may think so.
UNNUMBERED_TASK = re.compile(
    rf"{_DECORATION}(?:(?:final|last|extra|bonus|optional) task\b|task(?: \w+)?: )", re.IGNORECASE
)
# A part of the work that may hold several tasks.
STAGE_HEADING = re.compile(
    rf"{_DECORATION}(?:\d+[.)] )?(?:(?:phase|step|stage|part|chunk|milestone|sprint|wave|fase|paso"
    r"|étape|schritt|этап|шаг) |阶段 ?|步骤 ?|ステップ ?|フェーズ ?)(?:\d|[A-Z]\b)",
    re.IGNORECASE,
)
# What stands over the tasks.
WORK_HEADING = re.compile(
    r"\b(?:tasks?|to-?dos?|steps|implementation|progress|work|action items)\b|^\W*plan\b"
    r"|任务|タスク",
    re.IGNORECASE,
)
_NAMED = rf"{_DECORATION}(?:[\d.]+\)? )?(?:%s) ?(?:$|[^\w\s&/,])"
# Boxes under these say how to judge the work.
CRITERIA_HEADING = re.compile(
    _NAMED
    % (
        r"(?:\w+ )?(?:success|acceptance|exit|completion|validation|done) (?:criteria|metrics)"
        r"|definition of done|(?:\w+ \d+ )?(?:done|complete) when"
        r"|open questions|after (?:complet\w+|merg\w+)"
        r"|(?:pre|post)-\w+ check(?:s|list)"
        r"|(?:[\w-]+ ){0,2}(?:validation|verification|completion|completeness|review|quality)"
        r" checklist"
        r"|(?:验收|成功|完成)标准|(?:驗收|成功|完成)標準"
        r"|完了条件|受け入れ(?:基準|条件)|완료 (?:기준|조건)"
        r"|критерии (?:при[её]мки|готовности)|criterios de (?:aceptación|éxito)"
        r"|critérios de (?:aceit\w+|sucesso)|critères d.acceptation|akzeptanzkriterien"
    ),
    re.IGNORECASE,
)
# Tasks under these are no part of the work.
POSTPONED_HEADING = re.compile(
    _NAMED
    % (
        r"out of scope|non-goals|deferred(?: tasks| work)?|post-completion"
        r"|future (?:work|enhancements|improvements|considerations)"
    ),
    re.IGNORECASE,
)
# These may hold tasks, but not when they close a plan whose work is told in headings.
CHECK_HEADING = re.compile(r"check|verif|validat|\btest|criteria|sign-off|\bQA\b", re.IGNORECASE)
# "T001 Title" or "2.1 Title".
NUMBERED_TASK = re.compile(r"[\\* ]{0,5}(?:[A-Z]{1,4}-?\d+|\d+[a-z]?\.\d+)")
FIRST_STEP = re.compile(r"\W{0,4}(?:step|步骤) ?1\b(?!\.\d)", re.IGNORECASE)


def is_aside(title: str) -> bool:
    return bool(CRITERIA_HEADING.match(title) or POSTPONED_HEADING.match(title))
