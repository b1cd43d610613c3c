"""JSON, YAML and TOML that a merge broke."""

import pytest

from tests.support.broken import merged, reasons, search

pytestmark = pytest.mark.slow

JSON = '{\n%s"a": 1,\n"b": {"size": 0},\n"c": 3,\n%s"d": 4\n}\n'
JSONC = '{\n// Options, see http://x\n%s"a": "//",\n/* "size": 0, */\n"c": 3,\n%s"d": 4,\n}\n'
YAML = "%sa: 1\nb:\n  size: 0\nc: !Ref x\n%s"
TOML = "[tool]\n%sa = 1\nb = 2\nc = 3\n%s"


def both_add(checkout, path, text, first, second):
    versions = (("", ""), ("", second), (first, ""))
    return merged(checkout, *({path: text % version} for version in versions))


@pytest.mark.parametrize(
    ("path", "text", "line", "name", "lines"),
    [
        ("a.json", JSON, '"size": 1,\n', "size", (2, 6)),
        ("tsconfig.json", JSONC, '"size": 1,\n', "size", (3, 7)),
        ("settings.json", JSONC, '"size": 1,\n', "size", (3, 7)),
        ("a.yml", YAML, "size: 1\n", "size", (1, 6)),
        ("a.toml", TOML, "size = 1\n", "size", (2, 6)),
        ("a.toml", TOML, "[lint]\n", "[lint]", (2, 6)),
    ],
)
def test_a_doubled_key(checkout, path, text, line, name, lines):
    assert reasons(both_add(checkout, path, text, line, line)) == [
        f"`{name}` stands twice in `{path}`, at line {lines[0]} (M) and at line {lines[1]} (B)."
    ]


@pytest.mark.parametrize(
    ("path", "text", "first", "second"),
    [
        ("a.json", JSON, '"//": "one",\n', '"//": "two",\n'),
        ("a.yml", YAML, "size: 1\n", "---\nsize: 2\n"),
        ("a.yml", YAML, "1: a\n", "'1': b\n"),
        ("a.yml", "x: &x {size: 1}\n" + YAML, "<<: *x\n", "<<: *x\nsize: 2\n"),
        ("a.yml", "- n: 1\n%s- n: 2\n- n: 3\n- n: 4\n%s", "  size: 1\n", "  size: 1\n"),
        ("a.toml", TOML, "[[step]]\n", "[[step]]\n"),
    ],
)
def test_no_doubled_key(checkout, path, text, first, second):
    merge = both_add(checkout, path, text, first, second)
    assert (reasons(merge), search(merge).unchecked) == ([], ())


@pytest.mark.parametrize(
    ("path", "texts", "is_broken"),
    [
        ("a.json", ("[1]", "[1, 2]", "[1, 3]", "[1, 2 3]"), True),
        ("a.json", ("[1]", "[1, 2]", "[1, 3]", "[1, 2, 3,]"), True),
        ("tsconfig.json", ("[1]", "[1, 2]", "[1, 3]", "[1, 2, 3,]"), False),
        ("a.yml", ("a: [1]", "a: [2]", "a: [3]", "a: [2, 3]]"), True),
        ("a.toml", ("a = [1]", "a = [2]", "a = [3]", "a = [2, 3"), True),
    ],
)
def test_syntax(checkout, path, texts, is_broken):
    found = reasons(merged(checkout, *({path: f"{text}\n"} for text in texts)))
    assert ["no longer parses at line 1" in reason for reason in found] == [True] * is_broken


def test_an_alias_of_a_removed_anchor(checkout):
    base = "x: &shared 1\n" + YAML % ("", "")
    sides = (base, base + "y: *shared\n", base.replace("&shared ", ""))
    assert reasons(merged(checkout, *({"a.yml": text} for text in sides))) == [
        "`shared` is used in `a.yml:6` (B), but main removed it (M)."
    ]


@pytest.mark.parametrize(
    ("path", "middle", "reason"),
    [
        ("a.yml", "{{- if .Values.on }}\nb: 1\n{{- end }}\n", "template"),
        ("a.yml", "b: " + "[" * 200_000 + "\n", "nested too deeply"),
        ("a.json", "[" * 200_000 + "\n", "nested too deeply"),
        ("a.toml", "b = " + "[" * 200_000 + "\n", "nested too deeply"),
        ("a.toml", "b." * 200_000 + "b = 1\n", "nested too deeply"),
        ("a.json", "{oops}\n", "Even before the merge"),
    ],
    ids=range(6),
)
def test_what_is_not_checked_is_named(checkout, path, middle, reason):
    proof = search(both_add(checkout, path, f"%s{middle}\n\n%s", " \n", "\t\n"))
    [unchecked] = proof.unchecked
    assert (proof.findings, unchecked.path) == ((), path)
    assert reason in unchecked.reason


def test_a_file_with_very_many_defects(checkout):
    keys = "".join(f'"\\ud800{number}": 1,\n' for number in range(2000))
    proof = search(both_add(checkout, "a.json", JSON, keys, keys))
    assert len(proof.findings) == 20
    assert all(finding.reason.encode() for finding in proof.findings)
    assert [one.reason for one in proof.unchecked] == ["It has 1980 more than the defects shown."]
