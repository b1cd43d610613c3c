"""An import that main removed and the branch began to use."""

import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from tests.guard.histories import merge, on_main, text
from tests.guard.test_pull_request import Audit

pytestmark = pytest.mark.slow

NOTES = "".join(f"# Note {number}.\n" for number in range(6))
UNUSED = f"import os\n{NOTES}"
USED = f"{UNUSED}print(os.sep)\n"


def audit(checkout, *arguments):
    """The exit status, how findings were cleared, and the repair."""
    command = ["audit", "--repo", str(checkout.path), "--json", "--repair", *arguments]
    done = CliRunner().invoke(main, command, catch_exceptions=False)
    merges = json.loads(done.stdout)["merges"]
    cleared = {each["clearance"]["status"] for one in merges for each in one["cleared"]}
    return done.exit_code, cleared, any(one["repair"] for one in merges)


def diverge(checkout, on_topic):
    checkout.commit("Start", {"a.py": UNUSED, "app.txt": text()})
    checkout.git("switch", "-qc", "topic")
    checkout.commit("Go on", {"a.py": on_topic})
    on_main(checkout, "Drop an unused import", {"a.py": NOTES})
    on_main(checkout, "Fix two lines", {"app.txt": text(l5="fixed", l25="fixed too")})


@pytest.mark.parametrize("content", [USED, f"{UNUSED}print()\n"], ids=["used", "unused"])
def test_a_merge_may_keep_it_if_it_is_used(checkout, content):
    diverge(checkout, content)
    expected = (0, {"mended"}, False) if content == USED else (1, set(), True)
    checkout.git("merge", "--no-commit", "main")
    checkout.git("checkout", "HEAD", "a.py")
    assert audit(checkout, "--staged") == expected
    checkout.git("commit", "--no-edit")
    assert audit(checkout) == expected


def test_a_later_commit_may_put_it_back(checkout):
    diverge(checkout, USED)
    merge(checkout)
    checkout.commit("Import it again", {"a.py": USED})
    assert audit(checkout) == audit(checkout, "--pr", "main", "topic") == (0, {"mended"}, False)
    assert audit(checkout, "HEAD^")[0] == 1  # The merge itself was broken.


def test_an_old_copy_that_brings_back_the_use_too_is_a_loss(checkout):
    checkout.commit("Start", {"a.py": USED})
    checkout.commit("Stop printing", {"a.py": UNUSED})
    checkout.commit("Drop an unused import", {"a.py": NOTES})
    checkout.commit("Add notes", {"a.py": USED, "notes.txt": "Notes\n"})
    assert audit(checkout)[:2] == (1, set())


def test_where_it_is_not_used_that_is_a_question_with_a_rank(checkout):
    diverge(checkout, f"{UNUSED}print()\n")
    merge(checkout)
    checkout.commit("Import it again", {"a.py": f"{UNUSED}print()\n"})
    [finding] = Audit(checkout).findings
    assert (finding["kind"], finding["verdict"], finding["rank"]) == ("commit", "contested", 2)
