"""`gantry audit` on merges that keep every line and break the code."""

import json
import sys

import pytest

from bot.proof import audit_merges, prove
from bot.proof.model import Rules
from bot.proof.pull_request import audit as pull_request_audit
from bot.proof.pull_request.audit import audit_pull_request
from bot.report.text import with_names
from tests.guard.histories import (
    MENDED,
    RENAMED,
    STORE,
    SUMMARY,
    broken_merge,
    drop_that_hides_a_break,
    merge,
    on_main,
    renamed_on_main,
)
from tests.guard.shell import follow, shell
from tests.guard.test_pull_request import Audit

pytestmark = pytest.mark.slow

ALIAS = {"store.py": RENAMED["store.py"] + "\n\nfetch_totals = load_totals\n"}


def report(checkout, arguments=""):
    return json.loads(shell(checkout, f"gantry audit --json {arguments}")[1])


def standing(checkout, arguments="--pr main topic"):
    merges = report(checkout, arguments)["merges"]
    found = ((one["kind"], finding) for one in merges for finding in one["findings"])
    return [(kind, one["path"], one["line"]) for kind, one in found if one["verdict"] == "broken"]


def test_a_broken_merge_fails_names_both_commits_and_can_be_accepted(checkout):
    commits = renamed_on_main(checkout)
    merge(checkout)
    status, said = shell(checkout, "gantry audit --fail-on dropped")
    assert status == 1
    assert said.startswith("✗ 1 place broken")
    assert all(word in said for word in ("summary.py:3", "`fetch_totals`", "Mend the broken"))
    assert all(commit[:12] in said for commit in commits)
    assert standing(checkout, "--all") == [("merge", "summary.py", 3)]
    follow(checkout, said, "If it is meant")
    assert shell(checkout, "gantry audit --all")[0] == 0
    assert shell(checkout, "gantry audit --pr main topic")[0] == 0


@pytest.mark.parametrize("arguments", ["", "--all", "--pr main topic"])
def test_text_only_finds_nothing_and_imports_no_parser(checkout, arguments):
    broken_merge(checkout)
    status, said = shell(
        checkout, f"{sys.executable} -X importtime -m bot audit --text-only {arguments}"
    )
    assert status == 0
    assert "tree_sitter" not in said
    assert "bot.proof.broken" not in said


def test_the_python_functions_search_only_when_asked(checkout):
    commit = broken_merge(checkout)
    for asked, verdicts in (({}, []), ({"broken": True}, ["broken"])):
        [audit] = audit_merges(checkout.repo, [commit], **asked)
        for proof in (audit.proof, prove(checkout.repo, "HEAD^1", "HEAD^2", "HEAD", **asked)):
            assert [finding.verdict for finding in proof.findings] == verdicts


@pytest.mark.parametrize("how", ["--no-commit", "--squash"])
def test_it_is_found_before_the_commit(checkout, how):
    renamed_on_main(checkout)
    checkout.git("merge", how, "main")
    assert [place[1:] for place in standing(checkout, "--staged")] == [("summary.py", 3)]


@pytest.mark.parametrize("searches", [1, 0], ids=["whole head", "narrowed"])
@pytest.mark.parametrize("mend", [MENDED, ALIAS, {"summary.py": None}, {"notes.txt": "No mend\n"}])
def test_a_later_commit_mends_it_in_either_file(checkout, monkeypatch, mend, searches):
    monkeypatch.setattr(pull_request_audit, "_SEARCHES_OF_THE_HEAD", searches)
    broken_merge(checkout)
    head = checkout.commit("Go on", mend)
    asked = {"pushes": [], "is_landed": lambda _: False, "trusts": lambda _: True, "broken": True}
    audit = audit_pull_request(checkout.repo, checkout.id("main"), head, Rules(), **asked)
    statuses = [clearance.status for clearance in audit.judged[0].cleared.values()]
    assert statuses == ([] if "notes.txt" in mend else ["mended"])
    assert len(audit.judged[0].failures) == ("notes.txt" in mend)


@pytest.mark.parametrize("path", ["summary.py", "other.py"])
def test_a_later_commits_undefined_name_is_not_the_merges(checkout, path):
    broken_merge(checkout)
    checkout.commit("Mend it", MENDED)
    checkout.commit("Go on", {path: MENDED["summary.py"] + "print(unknown)\n"})
    assert standing(checkout) == []


def test_a_mended_syntax_error_brings_out_what_it_hid(checkout):
    gap = "".join(f"# Note {number}.\n" for number in range(6))
    checkout.commit("Start", {"a.py": f"import os\n{gap}"})
    checkout.git("switch", "-qc", "topic")
    checkout.commit("Use it", {"a.py": f"import os\n{gap}print(os.sep)\n"})
    on_main(checkout, "Drop an unused import", {"a.py": gap})
    checkout.git("merge", "-q", "--no-commit", "main")
    checkout.commit("Merge main", {"a.py": f"{gap}print(os.sep)\n)\n"})
    checkout.commit("Drop the bracket", {"a.py": f"{gap}print(os.sep)\n"})
    assert standing(checkout) == [("merge", "a.py", 7)]


def test_it_gets_its_line_at_the_head(checkout):
    broken_merge(checkout)
    checkout.commit("Say what it is", {"summary.py": f'"""A summary."""\n{SUMMARY}'})
    assert standing(checkout) == [("merge", "summary.py", 4)]


def test_the_upcoming_merge_is_judged_and_keeps_its_key_once_it_is_made(checkout):
    renamed_on_main(checkout)
    status, said = shell(checkout, "gantry audit --pr main topic")
    assert (status, "Merge the base into the branch" in said) == (1, True)
    assert standing(checkout) == [("upcoming", "summary.py", 3)]
    follow(checkout, said, "If it is meant")
    assert standing(checkout) == []
    merge(checkout)
    assert standing(checkout) == []


def test_a_sound_upcoming_merge_is_not_listed(checkout):
    renamed_on_main(checkout)
    on_main(checkout, "Keep the old name too", ALIAS)
    assert report(checkout, "--pr main topic")["merges"] == []


def test_a_file_that_conflicts_is_named_and_fails_nothing(checkout):
    checkout.commit("Start", {"store.py": STORE})
    checkout.git("switch", "-qc", "topic")
    checkout.commit("Four", {"store.py": STORE.replace("3", "4")})
    on_main(checkout, "Five", {"store.py": STORE.replace("3", "5")})
    status, said = shell(checkout, "gantry audit --pr main topic")
    assert (status, "store.py  It conflicts with the base." in said) == (0, True)
    found = report(checkout, "--pr main topic")
    assert (found["merges"], [file["path"] for file in found["unchecked"]]) == ([], ["store.py"])


def test_a_rebase_does_not_hide_it(checkout):
    renamed_on_main(checkout)
    before = checkout.id("topic")
    checkout.git("rebase", "-q", "main")
    assert standing(checkout, f"--pr main topic --previous {before}") == [
        ("rebase", "summary.py", 3)
    ]


@pytest.mark.parametrize("arguments", ["HEAD", "--pr main topic"])
def test_a_repair_says_what_it_leaves_broken_and_that_then_stands(checkout, arguments):
    drop_that_hides_a_break(checkout)
    assert standing(checkout) == []
    found = report(checkout, f"--repair {arguments}")
    [left] = found.get("broken_after_repair") or found["merges"][0]["broken_after_repair"]
    assert left["path"] == "summary.py"
    said = shell(checkout, f"gantry audit --repair {arguments}")[1]
    assert "The repair leaves code broken" in said
    follow(checkout, said, "To take it")
    assert standing(checkout) == [("merge", "summary.py", 3)]


def test_names_in_a_reason_stay_text():
    assert with_names("`@a` in `b_c.py:3`") == "`@a` in `b_c.py:3`"
    assert with_names("`a` @b <i>`") == "`a` @\u200bb &lt;i&gt;\\`"


def test_putting_a_needed_import_back_mends_the_merge_and_drops_nothing(checkout):
    gap = "".join(f"# Note {number}.\n" for number in range(6))
    checkout.commit("Start", {"a.py": f"import os\n{gap}"})
    checkout.git("branch", "topic")
    checkout.commit("Drop an unused import", {"a.py": gap})
    checkout.git("switch", "-q", "topic")
    checkout.commit("Use it", {"a.py": f"import os\n{gap}print(os.sep)\n"})
    checkout.git("merge", "-q", "--no-edit", "main")
    assert Audit(checkout).standing == [("merge", "broken")]
    checkout.commit("Import it again", {"a.py": f"import os\n{gap}print(os.sep)\n"})
    audit = Audit(checkout)
    assert (audit.status, audit.repair) == (0, None)
