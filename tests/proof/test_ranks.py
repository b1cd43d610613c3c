"""Among `contested` findings, the likely accident comes first."""

import pytest

from bot.report.finding import finding_json, severity
from tests.support.merges import Merge, edited, numbered

TEXT = numbered(20)


def test_findings_are_ordered_by_how_likely_they_are_accidents(checkout):
    versions = "version = 1.0.0\n", "version = 2.0.0\n", "version = 1.0.1\n"
    rewrites = TEXT, edited(TEXT, at3="ours"), edited(TEXT, at3="theirs")
    files = {
        "a version": versions,
        "a.lock": rewrites,
        "b rewritten": rewrites,
        "c vanished": (TEXT, edited(TEXT, after3="ours"), edited(TEXT, after3="theirs")),
        "d kept whole": (*rewrites[:2], edited(TEXT, at3="theirs", at15="far away")),
    }
    base, ours, theirs = ({path: texts[i] for path, texts in files.items()} for i in range(3))
    findings = sorted(Merge.build(checkout, base, ours, theirs, ours).proof.findings, key=severity)
    assert [(one.path, one.verdict, finding_json(one)["rank"]) for one in findings] == [
        ("d kept whole", "dropped", None),
        ("d kept whole", "contested", 1),
        ("c vanished", "contested", 2),
        ("b rewritten", "contested", 3),
        ("a version", "contested", 4),
        ("a.lock", "contested", 4),
    ]


def test_a_number_that_is_no_version_is_not_routine(checkout):
    base, ours, theirs = ({"file": f"delay = {value}\n"} for value in (0.1, 0.2, 0.3))
    [finding] = Merge.build(checkout, base, ours, theirs, ours).proof.findings
    assert finding.rank == 3


def test_a_lost_binary_change_comes_before_an_edit_to_a_deleted_file(checkout):
    base, theirs = {"logo": "\0a", "old": TEXT}, {"logo": "\0c", "old": edited(TEXT, at3="new")}
    ours = {"logo": "\0b", "old": None}
    findings = Merge.build(checkout, base, ours, theirs, ours).proof.findings
    assert {one.path: one.rank for one in findings} == {"logo": 2, "old": 3}


BLOCK = "if is_empty(order):\n    return nothing_to_pay()"
OURS = edited(TEXT, after3="ours")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result", "rank"),
    [
        (TEXT, edited(TEXT, at3="ours"), edited(TEXT, at3="x", at4="y"), None, 2),
        (f"{TEXT}{BLOCK}\n", f"{OURS}{BLOCK}\n", edited(f"{TEXT}{BLOCK}\n", after3=BLOCK), None, 2),
        (TEXT, OURS, edited(TEXT, after3="log(host)"), edited(OURS, after4="log(hosts[0])"), 3),
    ],
    ids=["only half was rewritten", "its lines were elsewhere all along", "it was adapted"],
)
def test_a_change_has_vanished_unless_something_took_its_place(
    checkout, base, ours, theirs, result, rank
):
    trees = ({"file": text} for text in (base, ours, theirs, result or ours))
    assert [one.rank for one in Merge.build(checkout, *trees).proof.failures] == [rank]
