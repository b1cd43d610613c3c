"""Programs written against the first release run, and not only import."""

import subprocess
import sys
from dataclasses import replace

import pytest

from bot._compat.aliases import ALIASES
from tests.guard.histories import bad_merge
from tests.released.test_interface import PINNED
from tests.support import stories

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


def test_an_old_name_is_the_new_object_and_warns_where_it_is_used():
    from bot.run.attempts import AttemptFailure

    with pytest.warns(DeprecationWarning, match=r"bot\.run\.setback\.Setback is an old") as caught:
        from bot.run.setback import Setback
    assert Setback is AttemptFailure
    assert caught[0].filename == __file__


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ImportError):
        from bot.run.setback import Mishap  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import bot.run.mishap  # noqa: F401


def test_each_module_can_be_the_first_that_a_program_imports_with_a_star():
    """In a fresh process, since an import cycle shows only from the side that is entered first."""
    for module, name in [
        ("bot.service.conversation", "JOBS"),
        ("bot.service.jobs", "Jobs"),
        ("bot.service.web", "create_app"),
        ("bot.git.scratch", "tree_with"),
        ("bot.proof.moves", "Rewrite"),
    ]:
        subprocess.run([sys.executable, "-c", f"from {module} import *; {name}"], check=True)


def test_old_members_and_keywords_lead_to_the_new_ones(checkout, tmp_path):
    from bot.git.scratch import Version, content_of, versions_in

    from bot.git.commits import GANTRY
    from bot.git.patches import Change, changes
    from bot.git.snapshots import current_branch
    from bot.git.worktree import Worktree
    from bot.run.inspection import Inspection

    first = checkout.commit("One", {"a": "1", "b": "2"})
    second = checkout.commit("Two", {"a": "3", "b": None, "c": "4"})
    repo = checkout.repo
    assert changes(repo, first, second) == [Change("M", "a"), Change("D", "b"), Change("A", "c")]
    blob = versions_in(repo, first)["a"].id
    assert content_of(repo, Version(mode="100644", id=blob)) == b"1"
    assert current_branch(checkout=repo) == "main"

    worktree = Worktree(tmp_path / "run", repo, GANTRY)
    worktree.show(second)
    worktree.move_head(second)
    assert worktree.capture() == checkout.id("HEAD^{tree}")

    seen = Inspection([], setback="one")
    assert (seen.setback, seen.failure, replace(seen, setback="two").failure) == (
        "one",
        "one",
        "two",
    )


def test_the_old_words_for_findings_are_the_same(checkout):
    from bot.proof.merge import prove
    from bot.report import audit_words, run_words

    merge = bad_merge(checkout)
    [finding] = prove(checkout.repo, f"{merge}^1", f"{merge}^2", merge).findings
    assert audit_words.headline(finding, {"main": "trunk"}) == "This change from trunk is missing."
    state = stories.questioned().state
    change = run_words.changes(state)[0]
    assert run_words.question(state, change, str) == "Is this change from main still needed?"
    assert run_words.other_name(state, change, str) == "currencies"


def test_no_row_is_for_a_module_that_neither_was_released_nor_holds_a_class_today():
    released = {fact.split()[1].partition(":")[0] for fact in PINNED if fact.startswith("python")}
    for old in ALIASES:
        module, _, name = old.partition(":")
        assert f"bot.{module}" in released or "." in name, old


@pytest.mark.parametrize(
    ("package", "module", "name"),
    [
        ("bot.service.guard", "request", "Request"),
        ("bot.service.conversation", "publisher", "converge"),
        ("bot.service.pages", "run", "run_page_url"),
    ],
)
def test_an_old_module_is_not_taken_for_a_new_one_of_the_same_name(package, module, name):
    program = f"import bot.service.processes; from {package} import {module}; {module}.{name}"
    subprocess.run([sys.executable, "-c", program], check=True)
