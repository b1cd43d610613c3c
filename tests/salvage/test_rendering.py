import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from click import unstyle

from bot.report.salvage import salvage_lines, salvage_markdown
from bot.saved_work import Salvage, SavedPath, SavedWork, Unreadable
from tests.support.markdown import HOSTILE, Page, assert_inert, assert_plain

WORK = SavedWork(
    id="0123456789ab",
    snapshot="a" * 40,
    base="b" * 40,
    saved_at=datetime(2026, 1, 2, 3, 4, tzinfo=UTC),
    reason="interrupted",
    paths=(SavedPath("done.py", "landed", "added"), SavedPath("app.py", "unproven", "modified")),
    chunk="Add a flag",
)


def terminal(salvage, **options):
    return unstyle("\n".join(salvage_lines(salvage, **options)))


def test_a_comment_leads_with_the_count_and_the_paths_that_need_a_look():
    text = " ".join(Page(salvage_markdown(Salvage((WORK,)))).text.split())
    assert text.startswith(
        "Saved work: 1 open. 0123456789ab is open: 2 paths (1 unproven, 1 landed)"
    )
    assert "app.py unproven modified done.py landed added" in text
    assert "/gantry salvage dismiss 0123456789ab" in text


def test_no_hint_suggests_removing_or_editing_anything():
    salvage = Salvage((WORK,), (Unreadable("x", "it is not JSON", "x.json", "c" * 40),))
    for text in (terminal(salvage), salvage_markdown(salvage)):
        assert "it is not JSON" in text
        assert not re.search(r"\b(rm|delete|remove|edit|update-ref)\b", text, re.IGNORECASE)


@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_other_peoples_text_stays_text(text):
    path = SavedPath(text, "dirty", "added", True, text, text, text, text)
    work = replace(WORK, paths=(path,), reason=text, chunk=text, intent=text, branch=text, run=text)
    salvage = Salvage((work,), (Unreadable(text, text, text, None),))
    assert_inert(salvage_markdown(salvage))
    assert_plain(terminal(salvage, in_full=True))


def test_long_lists_are_cut_short_and_say_so():
    paths = tuple(SavedPath(f"file{number}", "dirty", "added") for number in range(1000))
    salvage = Salvage((replace(WORK, paths=paths),) * 20)
    comment = salvage_markdown(salvage)
    assert len(comment.encode()) < 60_000
    assert "paths left out" in comment and "snapshots left out" in comment
    assert "and 980 more: gantry salvage show 0123456789ab" in terminal(salvage)
    assert "file999" in terminal(salvage, in_full=True)
