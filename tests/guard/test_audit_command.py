import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.proof.merge_subjects import names_in_subject
from tests.guard.histories import CONFIG, bad_merge, contested_merge, diverge, merge, on_main, text
from tests.guard.shell import follow
from tests.support.programs import GANTRY

pytestmark = pytest.mark.slow


def audit(checkout, *args, **options):
    command = ["audit", "--repo", str(checkout.path), *args]
    return CliRunner().invoke(main, command, catch_exceptions=False, **options)


def report(checkout, *args):
    return json.loads(audit(checkout, "--json", *args).stdout)


def octopus(checkout):
    for name in ("one", "two"):
        checkout.git("switch", "-q", "-c", name, "topic")
        checkout.commit(name, {name: name})
    checkout.git("switch", "-q", "topic")
    checkout.git("merge", "--no-ff", "-m", "Three ways", "one", "two")
    return checkout.id("HEAD")


def test_json_names_the_drop_its_commit_and_what_was_folded(checkout):
    commit = bad_merge(checkout)
    done = audit(checkout, "--json")
    [judged] = json.loads(done.stdout)["merges"]
    [finding] = judged["findings"]
    fix = checkout.id("main")
    assert done.exit_code == 1
    assert (judged["commit"], judged["repair"]) == (commit, None)
    assert judged["folded"] == [{"commit": fix, "subject": "Fix line five"}]
    assert judged["counts"] == {
        "main": {"present": 0, "dropped": 1, "contested": 0},
        "branch": {"present": 1, "dropped": 0, "contested": 0},
    }
    expected = {"side": "main", "verdict": "dropped", "path": "app.txt", "line": 5}
    assert finding.items() >= {**expected, "commits": [fix]}.items()
    assert "+fixed" in finding["patch"]


def test_a_faithful_merge_is_one_line_and_status_zero(checkout):
    diverge(checkout)
    commit = merge(checkout)
    done = audit(checkout)
    assert done.exit_code == 0
    assert done.stdout == f"✓ nothing lost  {commit[:12]} Merge branch 'main' into topic\n"


def test_text_is_a_verdict_over_a_coloured_diff_with_real_names(checkout):
    bad_merge(checkout)
    plain = audit(checkout).stdout
    assert plain.startswith("✗ 1 change dropped  ")
    assert "From main. " in plain
    assert f"{checkout.id('main')[:12]} Fix line five" in plain
    assert "\x1b" not in plain
    assert "\x1b[32m+fixed" in audit(checkout, color=True).stdout
    assert "\x1b" not in audit(checkout, color=True, env={"NO_COLOR": "1"}).stdout


def test_contested_reads_as_a_question_and_shows_both_sides(checkout):
    contested_merge(checkout)
    done = audit(checkout)
    assert done.exit_code == 1
    assert "Is this change from main still needed?" in done.stdout
    assert "+fixed" in done.stdout.split("from topic:")[0]
    assert "+rewritten" in done.stdout.split("from topic:")[1]


def test_escapes_in_paths_subjects_and_lines_stay_text(checkout):
    name = os.fsdecode(b"odd\x1b[2J\xff.txt")
    diverge(checkout, on_main={name: "\x1b]0;title\x07\n"})
    merge(checkout, {name: None}, message="Merge \x1b[2J")
    shown = audit(checkout, color=True).stdout
    assert "dropped" in shown
    assert not any(escape in shown for escape in ("\x1b[2J", "\x1b]", "\x07"))
    assert report(checkout)["merges"][0]["findings"][0]["path"] == name


@pytest.mark.parametrize(
    ("subject", "names"),
    [
        ("Merge branch 'main' into topic", ("topic", "main")),
        ("Merge branch 'fix' into 'main'", ("main", "fix")),
        ("Merge branch 'fix'", (None, "fix")),
        ("Merge branch 'main' of example.com:a/b into topic", ("topic", "main")),
        ("Merge remote-tracking branch 'origin/main' into a/b", ("a/b", "origin/main")),
        ("Merge pull request #7 from acme/fix", (None, "acme/fix")),
        ("Merge main into topic", ("topic", "main")),
        ("Merge the two parsers", (None, None)),
    ],
)
def test_branch_names_are_read_from_the_usual_subjects(subject, names):
    assert names_in_subject(subject) == names


def test_main_tells_the_sides_apart_by_ancestry(checkout):
    diverge(checkout)
    checkout.git("switch", "-q", "--detach", "main")
    merge(checkout, {"app.txt": text(l25="feature")}, message="Join", other="topic")
    assert report(checkout)["merges"][0]["findings"][0]["side"] == "branch"
    assert report(checkout, "--main", "main")["merges"][0]["findings"][0]["side"] == "main"
    checkout.git("branch", "-f", "main")  # Now that the merge has landed, main has both parents.
    assert report(checkout, "--main", "main")["merges"][0]["findings"][0]["side"] == "main"


def test_repair_writes_a_commit_and_moves_nothing(checkout):
    commit = bad_merge(checkout)
    refs = checkout.git("for-each-ref")
    repair = report(checkout, "--repair")["merges"][0]["repair"]
    assert checkout.read(repair, "app.txt") == text(l5="fixed", l25="feature")
    assert checkout.id(f"{repair}^") == commit
    assert (checkout.git("for-each-ref"), checkout.git("status", "--porcelain")) == (refs, "")
    assert "git cherry-pick" in audit(checkout, "--repair").stdout


def test_a_sweep_lists_only_merges_with_findings(checkout):
    bad = bad_merge(checkout)
    on_main(checkout, "Add notes", {"notes": "notes\n"})
    merge(checkout)
    checkout.git("switch", "-q", "main")
    for arguments in (["main..topic"], ["--all"], ["--all", "topic"]):
        swept = report(checkout, *arguments)
        assert ([one["commit"] for one in swept["merges"]], swept["examined"]) == ([bad], 2)
    assert audit(checkout, "--all").stdout.endswith("2 merges examined: 1 with findings.\n")
    assert report(checkout, "--all", "main") == {"merges": [], "examined": 0, "skipped": []}


def test_a_stash_is_not_swept(checkout):
    checkout.commit("Start", {"app.txt": text()})
    checkout.write({"app.txt": "edited\n"})
    checkout.git("stash")
    done = audit(checkout, "--all")
    assert (done.exit_code, done.stdout) == (0, "No merges to examine.\n")


def test_a_sweep_that_skips_a_merge_says_why_and_is_no_proof(checkout):
    diverge(checkout)
    commit = octopus(checkout)
    done = audit(checkout, "--all")
    [skipped] = report(checkout, "--all")["skipped"]
    assert (done.exit_code, skipped["commit"]) == (1, commit)
    assert skipped["reason"] in done.stdout
    assert "nothing lost" not in done.stdout


def test_a_sweep_of_a_shallow_clone_is_no_proof(checkout, tmp_path):
    bad_merge(checkout)
    checkout.git("clone", "-q", "--depth=1", checkout.path.as_uri(), tmp_path / "shallow")
    done = audit(checkout, "--all", "--repo", str(tmp_path / "shallow"))
    assert done.exit_code == 1
    assert "--unshallow" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--staged", "main"], "no REV"),
        (["--github"], "needs --pr"),
        (["--fail-on", "foreign"], "--fail-on"),
        (["HEAD"], "octopus"),
        (["nowhere"], "nowhere names no commit"),
        (["main..nowhere"], "nowhere names no commit"),
        (["--", "--output=x..y"], "--output=x names no commit"),
        (["--main", "nowhere"], "nowhere names no commit"),
        (["--landed", "main"], "need --pr"),
        (["--pr", "main", "topic", "--all"], "no REV"),
        (["--pr", "main", "topic", "--previous", "typo"], "typo names no commit"),
    ],
)
def test_bad_input_names_its_cause_with_status_two(checkout, arguments, cause):
    diverge(checkout)
    octopus(checkout)
    done = audit(checkout, *arguments)
    assert done.exit_code == 2
    assert cause in done.stderr


def test_the_config_leaves_paths_out_or_reports_them_apart(checkout):
    commit = bad_merge(checkout)
    checkout.commit("Configure", {CONFIG: "proof:\n  generated: ['*.txt']\n"})
    [judged] = report(checkout, commit, "--repair")["merges"]
    assert ([one["verdict"] for one in judged["findings"]], judged["repair"]) == (
        ["generated"],
        None,
    )
    checkout.commit("Configure", {CONFIG: "proof:\n  ignore: [app.txt]\n"})
    assert audit(checkout, commit).exit_code == 0
    checkout.commit("Configure", {CONFIG: "proof:\n  ignroe: [app.txt]\n"})
    broken = audit(checkout, commit)
    assert broken.exit_code == 2
    assert "ignroe" in broken.stderr


def test_a_later_trailer_accepts_one_finding_and_repair_skips_it(checkout):
    diverge(checkout, on_main={"app.txt": text(l5="fixed", l15="version 2")})
    commit = merge(checkout, {"app.txt": text(l25="feature")})
    bump = report(checkout)["merges"][0]["findings"][1]["key"]
    checkout.commit(f"Gantry-Accept: {bump} We keep\n  our version")
    [judged] = report(checkout, commit, "--repair")["merges"]
    assert [finding["line"] for finding in judged["findings"]] == [5]
    assert judged["cleared"][0]["clearance"] == {
        "status": "accepted",
        "reason": "We keep our version",
        "by": "Test",
        "commit": checkout.id("HEAD"),
    }
    assert checkout.read(judged["repair"], "app.txt") == text(l5="fixed", l25="feature")
    assert len(report(checkout, commit, "--ignore-trailers")["merges"][0]["findings"]) == 2


def test_a_trailer_on_an_unrelated_branch_accepts_nothing(checkout):
    bad_merge(checkout)
    key = report(checkout)["merges"][0]["findings"][0]["key"]
    on_main(checkout, f"Elsewhere\n\nGantry-Accept: {key} meant", {})
    assert audit(checkout).exit_code == 1


def stale_copy(checkout, landed=2):
    """Fixes land on main, and a commit with the tree from before them follows."""
    checkout.commit("Start", {"app.txt": text()})
    fixes = {}
    for line in (5, 15)[:landed]:
        fixes[f"l{line}"] = f"fixed {line}\nand guarded {line}\nand logged {line}"
        checkout.commit(f"Fix line {line}", {"app.txt": text(**fixes)})
    checkout.write({"app.txt": text(l25="feature")})
    checkout.git("commit", "-qam", "Add the feature", "--author=Other <other@example.com>")
    return checkout.id("HEAD"), text(**fixes, l25="feature")


def test_a_sweep_says_that_it_left_ordinary_commits_out_unless_asked(checkout):
    commit, _ = stale_copy(checkout)
    done = audit(checkout, "--all")
    assert (done.exit_code, "nothing lost" in done.stdout) == (0, False)
    assert "3 ordinary commits were not examined" in done.stdout

    done = audit(checkout, "--all", "--commits")
    assert (done.exit_code, "not examined" in done.stdout) == (1, False)
    assert done.stdout.endswith("3 commits examined: 1 with findings.\n")
    assert "from an earlier commit" in done.stdout.lower()
    [judged] = report(checkout, "HEAD~2..", "--commits")["merges"]
    assert (judged["commit"], judged["kind"]) == (commit, "commit")


def test_a_named_commit_is_judged_and_a_root_is_not_called_proved(checkout):
    stale_copy(checkout)
    assert audit(checkout, "HEAD").exit_code == 1
    assert audit(checkout, "HEAD^").stdout.startswith("✓ nothing lost")
    assert audit(checkout, "HEAD~3").stdout.startswith("- nothing examined")
    assert audit(checkout, "--pr", "main", "main").stdout == "- nothing examined  no commits\n"


def test_the_printed_commands_repair_a_drop(checkout):
    bad_merge(checkout)
    for arguments in ([], ["--pr", "main", "topic"]):
        written = follow(checkout, audit(checkout, *arguments).stdout, "To put back")
        follow(checkout, written, "To take it")
        assert checkout.read("HEAD", "app.txt") == text(l5="fixed", l25="feature")
        checkout.git("reset", "--hard", "HEAD^")


def test_the_printed_command_accepts_and_commits_nothing_else(checkout):
    commit = bad_merge(checkout)
    checkout.write({"notes": "staged\n"})
    checkout.git("add", "notes")
    follow(checkout, audit(checkout).stdout, "If it is meant")
    assert audit(checkout, commit).stdout.startswith("✓ nothing open")
    assert checkout.git("status", "--porcelain") == "A  notes"
    assert "Gantry-Accept" not in audit(checkout, commit, "--ignore-trailers").stdout


def test_the_printed_command_brings_a_questioned_commit_back(checkout):
    _, whole = stale_copy(checkout, landed=1)
    said = audit(checkout).stdout
    assert said.startswith("? 1 change contested")
    follow(checkout, said, "To bring back")
    assert checkout.read("HEAD", "app.txt") == whole


def with_markers(checkout):
    diverge(checkout, on_topic={"app.txt": text(l5="rewritten")})
    merge(checkout)


def unchecked(checkout):
    diverge(checkout)
    octopus(checkout)


@pytest.mark.parametrize(
    ("history", "statuses"),
    [
        (with_markers, [1, 1, 0]),
        (bad_merge, [1, 1, 0]),
        (contested_merge, [1, 0, 0]),
        (unchecked, [1, 0, 0]),
    ],
)
@pytest.mark.parametrize("arguments", [["main..topic"], ["--pr", "HEAD", "topic"]], ids=len)
def test_fail_on_decides_the_status_or_leaves_it_to_the_config(
    checkout, history, statuses, arguments
):
    history(checkout)
    checkout.git("switch", "-q", "main")
    levels = {"contested": "strict", "dropped": "default", "never": "observe"}
    for (level, mode), status in zip(levels.items(), statuses, strict=True):
        assert audit(checkout, *arguments, "--fail-on", level).exit_code == status
        checkout.commit("Configure", {CONFIG: f"proof:\n  mode: {mode}\n"})
        assert audit(checkout, *arguments, "--fail-on", "config").exit_code == status


def test_a_job_can_pass_the_pull_request_that_mends_the_config(checkout):
    diverge(checkout, on_main={CONFIG: "proof: [\n"})
    done = audit(checkout, "--pr", "main", "topic", "--fail-on", "config")
    assert (done.exit_code, "defaults apply" in done.stderr) == (0, True)


@pytest.mark.parametrize("left", [None, text(l9=None, l10=None)], ids=["file", "lines"])
def test_removing_what_neither_side_touched_asks_for_a_look_and_fails_nothing(checkout, left):
    checkout.commit("Write the runbook", {"runbook.md": text()})
    diverge(checkout)
    merge(checkout, {"runbook.md": left})
    for arguments in ([], ["--all"], ["--pr", "main", "topic"]):
        done = audit(checkout, *arguments)
        assert (done.exit_code, "nothing lost" in done.stdout) == (0, False)
        assert done.stdout.startswith("! take a look: 1 removal that neither side made")
    assert follow(checkout, done.stdout.replace("PATH", "runbook.md"), "If a removal") == text()


@pytest.mark.parametrize("named", [True, False], ids=["merge", "pull request"])
def test_a_lock_file_is_one_line_with_one_key_and_is_still_repaired(checkout, named):
    checkout.commit("Lock", {"uv.lock": text()})
    upgraded = text(l3="a 2", l13="b 2", l23="c 2")
    diverge(checkout, on_main={"uv.lock": upgraded})
    commit = merge(checkout, {"uv.lock": text()})
    arguments = [commit] if named else ["--pr", "main", "topic"]
    done = audit(checkout, *arguments)
    [line] = [line for line in done.stdout.splitlines() if "uv.lock" in line]
    assert (done.exit_code, "3 changes dropped" in line, "a 2" in done.stdout) == (1, True, False)
    found = report(checkout, *arguments, "--repair")
    assert len(found["merges"][0]["findings"]) == 3
    assert checkout.read(found.get("repair") or found["merges"][0]["repair"], "uv.lock") == upgraded

    assert f"Gantry-Accept: {line.split()[2]}" in done.stdout
    follow(checkout, done.stdout, "If it is meant")
    done = audit(checkout, *arguments)
    assert (done.exit_code, done.stdout.count("uv.lock")) == (0, 1)


def test_progress_goes_to_a_terminal_and_leaves_the_output_alone(checkout):
    bad_merge(checkout)
    screen, terminal = pty.openpty()
    command = [*GANTRY, "audit", "--all", "--json", "--repo", checkout.path]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, timeout=120)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"of 1 merges" in shown.read(4096)
    assert json.loads(done.stdout)["examined"] == 1


def test_start_up_loads_no_web_stack_or_database_and_pydantic_only_for_a_config(checkout):
    def loaded():
        command = [sys.executable, "-X", "importtime", "-m", "bot", "audit", commit]
        done = subprocess.run([*command, "--repo", checkout.path], capture_output=True, text=True)
        assert "dropped" in done.stdout
        return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}

    heavy = {"flask", "gunicorn", "github", "requests", "sqlalchemy", "dbos", "rich", "pydantic"}
    commit = bad_merge(checkout)
    assert loaded() & heavy == set()
    checkout.commit("Configure", {CONFIG: "gate: make\n"})
    assert loaded() & heavy == {"pydantic"}
