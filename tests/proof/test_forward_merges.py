"""Version numbers that a merge between two lines of releases leaves behind."""

import json

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.proof.merge_subjects import names_a_release_line
from tests.guard.histories import merge
from tests.support.merges import Merge

PROJECT = '[project]\nname = "shop"\nversion = "%s"\n'
PACKAGE = '{\n  "name": "shop",\n  "version": "%s",\n  "private": true\n}\n'
NEEDS = '{\n  "dependencies": {\n    "%s": "%s",\n    "qs": "1.0.0"\n  }\n}\n'
OWN = ("1.0.0", "2.0.0.dev0", "1.0.1")
WITHOUT = '{\n  "dependencies": {\n    "qs": "1.0.0"\n  }\n}\n'


def each(template, *versions):
    return tuple(template % version for version in versions)


def pins(*versions, name="click"):
    return each(f"{name}==%s\n", *versions)


# By path: the base, the side that is kept, and the side that is lost.
OUTGROWN = {
    "pyproject.toml": each(PROJECT, *OWN),
    "package.json": each(PACKAGE, "1.0.0", "1.10.0", "1.9.0"),
    "shop/__init__.py": each('__version__ = "%s"\n', *OWN),
    "uv.lock": each('version = "%s"\nsource = { editable = "." }\n', *OWN),
    "patch/requirements.txt": pins("8.1.0", "8.1.7", "8.1.3"),
    "minor/requirements.txt": pins("8.0.0", "8.2.1", "8.1.0"),
    "removed/package.json": (NEEDS % ("send", "1.0.0"), WITHOUT, NEEDS % ("send", "1.0.1")),
}
IN_DOUBT = {
    "lower/pyproject.toml": each(PROJECT, "1.0.0", "1.0.1", "2.0.0"),
    "pre-release/pyproject.toml": each(PROJECT, "1.0.5", "1.1.0rc1", "1.1.0"),
    "and more/pyproject.toml": (*each(PROJECT, *OWN[:2]), PROJECT % OWN[2] + 'readme = "a"\n'),
    "dependency/Cargo.toml": each('[package]\n[dependencies.log]\nversion = "%s"\n', *OWN),
    "dependency/package.json": each(NEEDS, *(("version", one) for one in OWN)),
    "dependency/uv.lock": each('version = "%s"\nsource = { registry = "a" }\n', *OWN),
    "backport/requirements.txt": pins("8.1.0", "8.2.0", "8.1.3"),
    "major/requirements.txt": pins("8.0.0", "9.0.0", "8.1.0"),
    "zero/requirements.txt": pins("0.1.0", "0.3.0", "0.2.0"),
    "older/requirements.txt": pins("8.1.0", "8.1.3", "8.1.7"),
    "candidate/requirements.txt": pins("8.1.0", "8.1.3rc1", "8.1.3"),
    "held back/requirements.txt": pins("8.1.5", "8.1.7", "8.1.3"),
    "excluded/requirements.txt": each("click!=%s\n", "8.1.0", "8.1.7", "8.1.3"),
    "unpinned/requirements.txt": ("click==8.1.0\n", "click\n", "click==8.1.3\n"),
    "moved/requirements.txt": ("typing_extensions==4.1.0\n", "#\n", "typing_extensions==4.1.1\n"),
    "moved/setup.cfg": ("", "Typing-Extensions==4.1.0\n", ""),
    "constrained/requirements.txt": ("urllib3==2.2.0\n", "#\n", "urllib3==2.2.2\n"),
    "constrained/constraints.txt": ("", "urllib3==2.2.0\n", ""),
    "locked/requirements.txt": ("idna==3.6.0\n", "#\n", "idna==3.6.1\n"),
    "locked/uv.lock": ("", 'name = "idna"\nversion = "3.6.0"\n', ""),
    "forced/package.json": each(NEEDS, ("ws", "1.0.0"), ("**/ws", "1.0.0"), ("ws", "1.0.1")),
    "notes.txt": pins("8.1.0", "8.1.7", "8.1.3"),
}


def test_only_a_version_that_the_result_has_surely_outgrown_is_superseded(checkout):
    files = OUTGROWN | IN_DOUBT
    base, kept, lost = ({path: texts[i] for path, texts in files.items()} for i in range(3))
    findings = Merge.build(checkout, base, kept, lost, kept).proof.findings
    assert {one.path for one in findings} == {path for path in files if base[path]}
    assert {one.path for one in findings if one.rank == 5} == OUTGROWN.keys()


def test_a_key_in_a_dependency_s_table_is_no_dependency(checkout):
    old, lost = each('[dependencies.log]\nversion = "%s"\n', "0.4.1", "0.4.2")
    kept = '[dependencies]\nlog = "0.4.1"\n'
    merged = Merge.build(checkout, *({"Cargo.toml": text} for text in (old, kept, lost, kept)))
    assert [one.rank for one in merged.proof.findings] == [4]


def test_a_subject_tells_a_merge_between_lines_of_releases():
    for name in ("3.1.x", "origin/3.x", "0.9-maintenance", "release/2.4", "7-1-stable", "maint"):
        assert names_a_release_line(f"Merge branch '{name}'")
        assert names_a_release_line(f"Merge branch 'main' into {name}")
    assert names_a_release_line("Merge tag 'v3.19.1'")
    for name in ("main", "dependabot/pip/click-8.1.3", "fix/1234", "unstable", "python3.12"):
        assert not names_a_release_line(f"Merge branch '{name}' into topic")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["1.0.x", "other"])
def test_only_such_a_merge_is_cleared_and_the_finding_stays_in_sight(checkout, source):
    def audit(*arguments):
        command = ["audit", "--repo", str(checkout.path), "--json", *arguments]
        done = CliRunner().invoke(main, command, catch_exceptions=False)
        [judged] = json.loads(done.stdout)["merges"]
        [finding] = judged["findings"] + judged["cleared"]
        return done.exit_code, finding["key"], finding.get("clearance", {}).get("status")

    base, kept, lost = ({"pyproject.toml": text} for text in each(PROJECT, *OWN))
    checkout.commit("Start", base)
    checkout.git("switch", "-qc", source)
    checkout.commit("Release a fix", lost)
    checkout.git("switch", "-qc", "topic", "main")
    checkout.commit("Start the next version", kept)
    checkout.git("merge", source, check=False)
    checkout.git("checkout", "--ours", "pyproject.toml")
    pending = audit()
    merge(checkout, kept, f"Merge branch '{source}' into topic", source)
    status, key, clearance = audit("--ignore-trailers")
    assert (status, clearance) == (1, None)
    assert audit("--pr", "main", "topic", "--ignore-trailers") == (1, key, None)
    expected = (0, key, "superseded") if source == "1.0.x" else (1, key, None)
    assert pending == audit() == audit("--pr", "main", "topic") == expected
