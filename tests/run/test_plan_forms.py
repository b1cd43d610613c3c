"""Plans as tools and their users write them: headings, numbered groups, records, tests first."""

import json
import re

import pytest

from bot.run.plan import MAX_CHUNKS, PlanError, parse_plan, read_plan


def titles(text, **options):
    return [chunk.title for chunk in parse_plan(text, **options)]


def keys(text):
    return [chunk.key for chunk in parse_plan(text)]


def boxes(*tasks):
    return "".join(f"- [ ] {task}\n" for task in tasks)


EXPORT = """\
**Files:**
- Create: `export.py`

- [ ] **Step 1:** Write a failing test
- [ ] **Step 2:** Make it pass

#### Format

```sh
# One order a line
```"""
HEADINGS = f"""\
# Orders

Use semicolons.

## Success criteria

- [ ] Nothing is lost

### Task 1: Export orders

{EXPORT}

---

### Task 2: Choose a format

- [x] Ask

### Task 3: Import orders

Write `load.py`.

## Wrap-up

- [ ] Everything is committed
"""


def test_a_task_heading_is_one_chunk_with_all_that_is_under_it():
    plan = read_plan(HEADINGS)
    assert [(chunk.title, chunk.brief) for chunk in plan.chunks] == [
        ("Task 1: Export orders", EXPORT),
        ("Task 3: Import orders", "Write `load.py`."),
    ]
    assert plan.context == (
        "# Orders\n\nUse semicolons.\n\n## Success criteria\n\n- [ ] Nothing is lost\n\n"
        "## Wrap-up\n\n- [ ] Everything is committed"
    )
    assert plan.notes == ("Open boxes that belong to no open task are not built: lines 7, 35.",)
    assert plan.goal == ""


def test_ticking_a_step_or_renumbering_keeps_a_headings_key():
    edited = HEADINGS.replace("[ ] **Step 1", "[x] **Step 1").replace("Task 3", "Task 4")
    assert keys(edited) == keys(HEADINGS)
    assert keys(HEADINGS.replace("load.py", "read.py"))[1] != keys(HEADINGS)[1]


@pytest.mark.parametrize(
    "heading",
    [
        "# Task {}: Go",
        "#### task {} — Go",
        "## Task 1.{}. Go",
        "## Task {} Go",
        "## 🔧 **Task {}:** Go",
        "**Task {}: Go**",
        "### Iteration {}: Go",
        "### 任务 {}：Go",
        "### T00{}: Go",
        "### US-00{}: Go",
        "### [ ] Task {}: Go",
        "Task {}: Go\n---",
    ],
)
def test_task_headings_as_people_write_them(heading):
    text = "".join(f"{heading.format(n)}\n\n- [ ] a{n}\n- [ ] b\n\n" for n in (1, 2))
    assert [chunk.brief for chunk in parse_plan(text)] == [f"- [ ] a{n}\n- [ ] b" for n in (1, 2)]


@pytest.mark.parametrize(
    "done",
    [
        "## Task 1: A ✅",
        "## [x] Task 1: A",
        "## ~~Task 1: A~~",
        "## Task 1: A (done)",
        "## Task 1: A\n**Status:** Complete",
        "## Progress\n- [x] Task 1: A\n- [ ] Task 2: Mark as done\n## Task 1: A",
        "## Future work\n### Task 1: A",
    ],
)
def test_a_finished_or_postponed_heading_is_not_built(done):
    plan = read_plan(f"{done}\n\n## Task 2: Mark as done")
    assert [chunk.title for chunk in plan.chunks] == ["Task 2: Mark as done"]
    assert "not built: line" in plan.notes[-1]


def test_a_heading_that_may_be_a_task_is_noted():
    plan = read_plan("## Task 1: A\n## Final task: B\n## Task summary")
    assert plan.notes == ("These headings are not read as tasks, and not built: line 2.",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Task 1: A\n### Task 1.1: a\n### Task 2: B", ["Task 1: A", "Task 2: B"]),
        ("## Task 1: A\n## Task 1 notes\n## Task 2: B", ["Task 1: A", "Task 2: B"]),
        ("## Phase 1\n### Task 1: A\n- [ ] a\n## Phase 2\n- [ ] B", ["Task 1: A", "B"]),
        ("## Task 1: Show ✅ for paid orders", ["Task 1: Show ✅ for paid orders"]),
        ("# Task 7: Ticket\n- [ ] A\n- [ ] B", ["A", "B"]),
        ("# Task 7: Ticket\n## Acceptance criteria\n- [ ] Fast", ["Task 7: Ticket"]),
        ("## A\n- [ ] Step 1: x\n- [ ] Step 2: y\n## B\n- [ ] Step 1: x", ["A", "B"]),
        ("## Tasks\n### 1. A\nIn a.py.\n- [ ] x\n- [ ] y\n### 2. B\n- [ ] z", ["1. A", "2. B"]),
        ("## Tasks\n### 1. Back end\n- [ ] A\n- [ ] B\n### 2. Pages\n- [ ] C", ["A", "B", "C"]),
        ("## Iteration 1\n- [ ] A\n- [ ] B\n## Iteration 2\n- [ ] C", ["A", "B", "C"]),
        ("## Task 4711: Ticket\n- [ ] A\n- [ ] B", ["A", "B"]),
        ("## T5 support\n- [ ] A\n## BERT support\n- [ ] B", ["A", "B"]),
        ("- [ ] A\n- [ ] B\n## Task 1 notes\nUse CSV.", ["A", "B"]),
        ("## Task 1: A\n- [ ] x\n## Wrap-up\n- [ ] y", ["Task 1: A"]),
        ("# Task 1: A\n## Task 2: B", ["Task 1: A", "Task 2: B"]),
        ("## Task 1: A\n## Task N+1: B", ["Task 1: A", "Task N+1: B"]),
        ("## Task 1: Mark orders as DONE", ["Task 1: Mark orders as DONE"]),
        ("## Task 1: A\nStatus: cancelled orders are hidden", ["Task 1: A"]),
        ("## Task 1: A\n```yaml\nstatus: done\n```", ["Task 1: A"]),
        ("- [ ] A\n\nDone when: it runs\n\n- [ ] B\n\n**Done when:** green", ["A", "B"]),
        ("- [ ] 3 retries\n- [ ] 3.5 second timeout", ["3 retries", "3.5 second timeout"]),
        ("---\ntodos:\n  - ask Bob\n---\n- [ ] A", ["A"]),
        ("## Tasks\n### 1. A\n- [ ] 1.1 x\n- [ ] 1.2 y", ["1.1 x", "1.2 y"]),
        ("## 1. Parser\n- [ ] A\n## 2. Verification\n- [ ] B", ["A", "B"]),
        ("## Work\n- [ ] A\n## Definition of done\n### Speed\n- [ ] Fast", ["A"]),
        ("## Acceptance criteria\n- [ ] T009 A", ["T009 A"]),
        ("## Step 1\nx\n## Step 2\ny\n## To-dos\n- [ ] A", ["A"]),
        ("## Overview\n- [ ] Step 1: A\n## Step 1\nx\n## Step 2\ny", ["Step 1: A"]),
        ("- [ ] A\n\nAcceptance criteria:\n- [ ] Fast\n- [ ] Safe\n\n- [ ] B", ["A", "B"]),
        ("## Task 1: A\n```markdown\n## Task 7: Example\n```", ["Task 1: A"]),
    ],
)
def test_which_headings_and_boxes_are_the_tasks(text, expected):
    assert titles(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Export orders.\n\n## Acceptance criteria\n- [ ] Fast",
        "## Step 1: A\nx\n## Step 2: B\ny\n## Testing\n- [ ] It runs",
        "## Phase 1\nx\n\n**Phase 1 complete when:**\n\n- [ ] Fast\n\n- [ ] Safe",
    ],
)
def test_a_plan_whose_boxes_only_judge_it_is_a_goal_and_says_so(text):
    plan = read_plan(text)
    assert (plan.chunks, plan.goal) == ((), text)
    assert "are not built" in plan.notes[0]


def test_a_fence_within_a_fence_hides_no_task_and_makes_none():
    quoted = "```markdown\n# Guide\n```sh\n# Task 9: run\nmake\n```\n## Next\n- [x] Read\n```"
    first, second = parse_plan(f"## Task 1: A\n{quoted}\n## Task 2: B\n```\nmake\n```")
    assert (first.brief, second.title) == (quoted, "Task 2: B")


KIRO = """\
# Implementation Plan

- [-] 1. Exporting

- [x] 1.1 Choose a format
- [-] 1.2 Write the exporter
  - _Requirements: 1.1_
- [ ]* 1.3 Fuzz the exporter

- [ ] 2. Write the importer
- [ ]* 2.1 Write unit tests for the importer

- [ ] 3. Write the command
  - Call it `orders`
- [ ] 3.1 Add its help
- _Requirements: 3.2_

- [ ] 4. Documentation
  - [ ] 4.1 Write the guide
"""


def test_a_numbered_group_is_a_chunk_only_if_it_has_work_of_its_own():
    plan = read_plan(KIRO)
    assert [(chunk.title, chunk.brief) for chunk in plan.chunks] == [
        ("1.2 Write the exporter", "Part of: 1. Exporting\n\n- _Requirements: 1.1_"),
        ("1.3 Fuzz the exporter", "Part of: 1. Exporting"),
        ("2. Write the importer", ""),
        ("2.1 Write unit tests for the importer", ""),
        ("3. Write the command", "- Call it `orders`"),
        ("3.1 Add its help", "- _Requirements: 3.2_"),
        ("4. Documentation", "- [ ] 4.1 Write the guide"),
    ]
    assert plan.notes == (
        "Tasks marked as started or optional are built, unless ticked: lines 6, 8, 11.",
    )


def test_unindented_text_goes_to_the_task_above_unless_it_closes_a_list():
    plan = read_plan(
        "Files:\n- a.py\n\n- [ ] A\n\nRun:\n\n```\nmake\n```\n\n- [ ] B\n\n- one\n- two\n\n"
        "- [ ] C\n\nLast.\n\n## Rest\n- [ ] D\n\n**Then**\n- [ ] E\n\nAbout both."
    )
    briefs = [chunk.brief for chunk in plan.chunks]
    assert briefs == ["Run:\n\n```\nmake\n```", "- one\n- two", "Last.", "", ""]
    assert re.findall(r"\w+", plan.context) == ["Files", "a", "py", "Rest", "Then", "About", "both"]


# As the first release gave them.
RELEASED_KEYS = {
    "- [ ] Greet 👩\u200d💻\n- [ ] می\u200cخواهم 👩\u200d💻": "a058ee7c26fb",
    "## 1. Parser\n- [x] 1.1 Read\n- [ ] 1.2 **Write** it\n  - [ ] Test it": "4877ce3a6e26",
    "- [ ] 1. Exporting\n- [ ] 1.1 Write it\n  - _Requirements: 2_": "8daa5744065f",
    "- [ ] A\n- [ ]* 1.2 Fuzz it": "e4b3d51ea5f0",
    "- [ ] T001 [P] Add it\n\n**Checkpoint**: it runs": "55b0d58dfc43",
    "- [x] T1 Write a failing test\n- [ ] T2 Add it": "e1df9829cee0",
}


@pytest.mark.parametrize("text", RELEASED_KEYS)
def test_a_task_keeps_the_key_that_the_release_gave_it(text):
    assert keys(text)[-1] == RELEASED_KEYS[text]


def story(number, **fields):
    return {"id": f"S{number}", "title": f"Story {number}", "passes": False, **fields}


def test_a_prd_is_built_by_priority_without_the_stories_that_pass():
    wanted = story(
        3, priority="2", description="For a\u200d🔧.", acceptanceCriteria=["CSV", "Fast"]
    )
    prd = {
        "project": "Shop",
        "userStories": [story(1, priority="10"), story(2, passes=True), wanted],
    }
    plan = read_plan(json.dumps(prd))
    assert [(chunk.title, chunk.brief) for chunk in plan.chunks] == [
        ("Story 3", "For a\u200d🔧.\n\nAcceptance criteria:\n- CSV\n- Fast"),
        ("Story 1", ""),
    ]
    assert plan.context == "Project: Shop"
    assert read_plan(f"```json\n{json.dumps(prd)}\n```") == plan
    wanted |= {"notes": "Tried once.", "id": "S9"}
    saved_on_windows = "\ufeff" + json.dumps(prd, indent=2, ensure_ascii=False).replace(
        "\n", "\r\n"
    )
    assert keys(saved_on_windows) == [chunk.key for chunk in plan.chunks]


def test_task_masters_tasks_follow_their_dependencies_and_hold_their_subtasks():
    parts = [{"id": 1, "title": "Parse", "status": "done"}, {"title": "Store", "status": "pending"}]
    tasks = [
        {"id": 1, "title": "Import", "status": "pending", "dependencies": ["2", 3]},
        {"id": 2, "title": "Model", "status": "in-progress", "priority": "low", "subtasks": parts},
        {"id": 3, "title": "Set up", "status": "done"},
        {"id": 4, "title": "Print", "status": "deferred"},
    ]
    plan = read_plan(json.dumps({"tasks": tasks}))
    assert [(chunk.title, chunk.brief) for chunk in plan.chunks] == [
        ("Model", "Subtasks:\n- [x] Parse\n- [ ] Store"),
        ("Import", ""),
    ]
    assert plan.notes == ("Not built, because of their status: Print.",)
    parts[1]["status"] = "done"
    tagged = read_plan(json.dumps({"next": {"tasks": [story(1)]}, "master": {"tasks": tasks}}))
    assert [chunk.key for chunk in tagged.chunks] == [chunk.key for chunk in plan.chunks]
    assert tagged.notes[-1] == "Several tags have open tasks: next, master. Only master is built."


def test_todos_in_front_matter_are_the_tasks_and_the_body_is_their_brief():
    todos = "".join(
        f"  - id: {name}\n    content: {name}\n    status: {status}\n"
        for name, status in [("Export", "completed"), ("No", "in_progress")]
    )
    (chunk,) = parse_plan(f"---\nname: Orders\ntodos:\n{todos}---\n\nUse CSV. <!-- hidden -->\n")
    assert (chunk.title, chunk.brief) == ("No", "Use CSV.")


@pytest.mark.parametrize("text", ['{"a": 1} should parse', "[WIP] Export", "{braces} break it"])
def test_a_goal_may_start_as_json_does(text):
    assert read_plan(text).goal == text


def circle():
    return json.dumps([story(1, dependsOn=["S2"]), story(2, dependsOn=["S1"])])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"tasks": [\n{"title": "A"},\n]}', "not valid JSON.*line [23]"),
        ('// Mine\n{"tasks": []}', "not valid JSON.*line 1"),
        ('{"name": "shop"}', 'no list of "userStories" or "tasks"'),
        ('{"tasks": [{"id": 1}]}', 'Task 1 has no "title"'),
        ('[{"title": "A", "status": "parked"}]', "status 'parked'"),
        ('[{"title": "A", "passes": "partly"}]', "status 'partly'"),
        ('[{"title": "A", "passes": true}]', "Every task"),
        ('{"a": {"tasks": ["A"]}, "b": {"tasks": ["B"]}}', "Several tags have open tasks: a, b"),
        (circle(), "depend on each other: Story ., Story ."),
        ('{"tasks": ' + "[" * 100_000, "nests too deeply"),
        ('{"tasks": ["A"], "a": ' + "[" * 50 + "]" * 50 + "}", "nest more than"),
        (json.dumps({"tasks": ["A"] * (MAX_CHUNKS + 1)}), f"{MAX_CHUNKS + 1} open tasks"),
        ("---\ntodos:\n  - content: a: b\n---\n", "not valid YAML, at line 3"),
        ("---\na: &a [x]\ntodos:\n  - content: *a\n---\n", "YAML alias"),
        ("---\ntodos:\n  - " + "[" * 100_000 + "\n---\n", "nest more than"),
        ("## Task 1: A\n```\nmake\n## Task 2: B", "line 4 is inside the code .* line 2"),
        ("## Step 1\nx\n## Step 2\ny\n## Misc\n- [ ] A", "unclear whether .* under line 5"),
        ("- [ ] A\n\n- B\n\n- [ ] C", "line 3 stands among tasks"),
    ],
    ids=lambda value: value[:30],
)
def test_an_ambiguous_plan_is_refused_with_its_cause(text, cause):
    with pytest.raises(PlanError, match=cause):
        read_plan(text)


def commits(text):
    """The tasks of each chunk, by their ids."""
    found = (re.findall(r"T\d\b", f"{chunk.title} {chunk.brief}") for chunk in parse_plan(text))
    return " ".join("+".join(sorted(set(ids))) for ids in found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (boxes("T1 Write a failing test", "T2 Add the cart", "T3 Update the README"), "T1+T2 T3"),
        (boxes("T1 Add a test", "T2 Run it and see it fail", "T3 Add the cart"), "T1+T2+T3"),
        (
            boxes(
                "T1 [P] Write failing tests for refunds",
                "T2 [P] Write failing tests in test_cart.py",
                "T3 Add a logger",
                "T4 Add totals to cart.py",
                "T5 Implement refunds",
            ),
            "T3 T2+T4 T1+T5",
        ),
        (
            "## Story\n### Tests\n- [ ] T1 Integration test for checkout\n"
            "### Implementation\n- [ ] T2 Add the cart\n- [ ] T3 Add payment\n"
            "## Polish\n- [ ] T4 Add icons",
            "T1+T2+T3 T4",
        ),
        (
            "## Tests first\n- [ ] T1 Contract test GET /carts\n"
            "## Core\n- [ ] T2 Add the model\n- [ ] T3 Serve GET /carts",
            "T2 T1+T3",
        ),
        ("We use TDD.\n\n" + boxes("T1 Write tests for carts", "T2 Add carts"), "T1+T2"),
        ("## Task 1: Add failing tests\nT1\n## Task 2: Add carts\nT2", "T1+T2"),
        ('{"tasks": ["T1 Write a failing test", "T2 Add carts"]}', "T1+T2"),
        # None of these leaves a test failing.
        (boxes("T1 Write tests for carts", "T2 Add refunds to carts"), "T1 T2"),
        ("TDD\n\n" + boxes("T1 Add carts", "T2 Write tests for carts", "T3 Add icons"), "T1 T2 T3"),
        (boxes("T1 Fix the failing test", "T2 Add retries for failing tests", "T3 Go"), "T1 T2 T3"),
        (boxes("T1 Add a failing test and fix the cart", "T2 Add icons"), "T1 T2"),
        (boxes("T1 Add a test that bad logins fail", "T2 Add icons"), "T1 T2"),
        ("- [x] T1 Write a failing test\n- [ ] T2 Add carts", "T2"),
    ],
)
def test_a_failing_test_is_built_with_the_task_that_makes_it_pass(text, expected):
    assert commits(text) == expected


def test_a_joined_chunk_is_named_for_the_change_and_loses_no_brief():
    (chunk,) = parse_plan("- [ ] Write a failing test\n  In a.py\n- [ ] Add carts\n  In b.py")
    assert chunk.title == "Add carts"
    assert chunk.brief.endswith("### Write a failing test\n\nIn a.py\n\n### Add carts\n\nIn b.py")


def test_a_failing_test_that_takes_several_tasks_with_it_is_noted():
    plan = read_plan(boxes("Write a failing integration test", "Add carts", "Add totals"))
    assert len(plan.chunks) == 1
    assert plan.notes[0].startswith("These tests share a commit with several tasks: Write a")


def test_tables_that_fill_up_to_millions_of_cells_are_refused():
    table = "|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 330 + "\n"
    with pytest.raises(PlanError, match="too many cells"):
        read_plan(table * 100)


def test_a_failing_test_that_nothing_mends_is_noted():
    (note,) = read_plan(boxes("Add carts", "Write a failing test")).notes
    assert note == "No later task makes these failing tests pass: Write a failing test."


@pytest.mark.parametrize(
    "heading",
    [
        "## Implementation plan",
        "**Implementation Plan:**",
        "## Plan",
        "# Orders Implementation Plan",
        "# Plan: Orders",
    ],
)
@pytest.mark.parametrize(
    "plan",
    [
        "- [ ] A\n- [ ] B",
        "## Task 1: A\n\n**Files:**\n- a.py\n\n- [ ] Step\n\n## Task 2: B",
        '```json\n{"tasks": ["A", "B"]}\n```',
    ],
)
def test_a_description_takes_the_forms_that_a_file_does(heading, plan):
    body = f"## Test plan\n- [ ] Click\n\n{heading}\n\n{plan}\n\n## Checklist\n- [ ] I signed\n"
    assert [title[-1] for title in titles(body, pull_request_body=True)] == ["A", "B"]


def test_plan_wins_over_implementation_plan():
    body = "## Implementation plan\n- [ ] A\n## Plan\n- [ ] B"
    assert titles(body, pull_request_body=True) == ["B"]
