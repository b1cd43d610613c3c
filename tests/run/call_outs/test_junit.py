"""Reading the reports that a gate leaves."""

import os

import pytest

from bot.run.call_outs.junit import Unreadable, read_reports

REPORT = """<?xml version="1.0"?><testsuites><testsuite tests="99">
<testcase classname="A" name="runs"/><testcase classname="A" name="runs"><failure/></testcase>
<testcase classname="A" name="skips"><skipped/></testcase><testcase name="off" status="notrun"/>
</testsuite></testsuites>"""
ENTITIES = '<!DOCTYPE a [<!ENTITY e SYSTEM "secret">]><testsuite><testcase name="&e;"/></testsuite>'


def test_reports_are_found_wherever_they_are_and_nothing_else_is_read(checkout, tmp_path):
    other = REPORT.replace('"A"', '"B"')
    checkout.commit("Start", {".gitignore": "build/\n", "tests/fixture.xml": other})
    checkout.write({"build/a/TEST-a.xml": REPORT, "node_modules/a/report.xml": other})
    checkout.write({"coverage.xml": "<coverage>", "noise.xml": b"\xff\0", "bomb.xml": ENTITIES})
    (tmp_path / "outside.xml").write_text(other)
    (checkout.path / "link.xml").symlink_to(tmp_path / "outside.xml")
    os.mkfifo(checkout.path / "pipe.xml")
    assert read_reports(checkout.repo) == {
        "A::runs": True,
        "A::runs (2)": True,
        "A::skips": False,
        "::off": False,
    }


@pytest.mark.parametrize("rest", ["<testcase", "<a>" * 200], ids=["cut short", "too deep"])
def test_a_damaged_report_gives_no_count(checkout, rest):
    checkout.write({"a.xml": REPORT, "b.xml": f"<testsuite>{rest}"})
    with pytest.raises(Unreadable):
        read_reports(checkout.repo)
