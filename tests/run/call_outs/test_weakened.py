"""What counts as a weakened test, in each language, and what doesn't."""

import ast
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from bot.git.patches import LARGE_BYTES
from bot.journal.values import NoticeKind
from bot.run.call_outs import suites
from bot.run.call_outs.skips import added_skips
from bot.run.call_outs.weakened import weakened_tests
from tests.support.programs import PROJECT
from tests.test_manual import named_in

PYTHON = """\
import pytest

LIMIT = 10


@pytest.fixture
def test_client():
    return Client()


@pytest.mark.parametrize("a, b", [(1, 2), (3, 4)])
def test_rows(a, b):
    assert add(a, 1) == b


class TestSums:
    def test_small(self):
        total = add(2, 3)
        assert total == 5, "it adds"
        self.assertEqual(
            describe(total),
            "five",
        )

    def test_limit(self):
        expected = {"most": 7}
        assert limits() == expected
        assert most() < LIMIT
        with pytest.raises(ValueError):
            add(None, 1)
"""
SOURCES = {
    "tests/test_calc.py": PYTHON,
    "src/calc.test.ts": """\
describe('calc', () => {
  it('adds', async () => {
    expect(add(2, 3))
      .toBe(5);
    expect(name()).toMatch(/it's \\(/);
  });
  test.each([[1, 2], [3, 4]])('rows %i', (a, b) => {
    assert.equal(add(a, 1), b);
  });
});
""",
    "calc_test.go": """\
func TestAdd(t *testing.T) {
	tests := []struct{ a, want int }{
		{1, 2},
		{3, 4},
	}
	for _, tt := range tests {
		if got := Add(tt.a, 1); got != tt.want {
			t.Errorf("got %d", got)
		}
	}
}

func (s *Suite) TestName() {
	require.Equal(s.T(), "five", Name(5))
}
""",
    "src/lib.rs": """\
pub fn add<'a>(a: &'a u8) -> u8 {
    assert!(*a < 100);
    a + 1
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(add(&4), 5);
    }

    #[tokio::test]
    #[should_panic(expected = "large")]
    async fn refuses() {
        add(&200);
    }
}
""",
    "src/test/java/CalcTest.java": """\
import static org.junit.Assert.assertEquals;

class CalcTest {
    @Test
    @DisplayName("Adds")
    void adds() {
        assertThat(add(2, 3)).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "3, 4"})
    void rows(int a, int b) {
        Assertions.assertEquals(b, add(a, 1));
    }
}
""",
    "Calc.Tests/Sums.cs": """\
public class Sums
{
    [Theory]
    [InlineData(1, 2)]
    public void Adds(int a, int b)
    {
        Assert.Equal(b, Add(a, 1));
        Name(5).Should().Be("five");
    }
}
""",
    "spec/calc_spec.rb": """\
describe Calc do
  it "adds" do
    expect(add(2, 3)).to eq 5
    assert_equal 7, add(3, 4)
  end
end
""",
    "calc_test.cc": "TEST(Calc, Adds) {\n  EXPECT_EQ(add(2, 3), 5);\n}\n",
    "tests/CalcTest.php": """\
<?php
class CalcTest extends TestCase {
    public function testAdds(): void {
        $this->assertSame(5, add(2, 3));
    }
}
""",
    "src/__snapshots__/calc.snap": "exports[`shows 1`] = `\n<b>5</b>\n`;\n",
    "testdata/sum.golden": "total: 5\n",
    "tests/cases.json": '[\n  {"a": 1, "sum": 2},\n  {"a": 3, "sum": 4}\n]\n',
}
PY, TS, GO, RS, JAVA, CS, RB, CC, PHP, SNAP, GOLDEN, CASES = SOURCES

# A file, an edit, and the test that it weakens.
WEAKENINGS = [
    (PY, "== 5", "> 0", "test_small"),
    (PY, '"five"', '"six"', "test_small"),
    (PY, "assert total", "# assert total", "test_small"),
    (PY, 'assert total == 5, "it adds"', 'assert (total == 5, "it adds")', "test_small"),
    (PY, "assert total", "if False:\n            assert total", "test_small"),
    (PY, "total = add", "return\n        total = add", "test_small"),
    (PY, "total = add", "return True\n        total = add", "test_small"),
    (PY, "total = add", "if not DB: return\n        total = add", "test_small"),
    (PY, "assert total", "if (\n          DB\n        ):\n          assert total", "test_small"),
    (PY, "assert total", "with suppress(Exception):\n            assert total", "test_small"),
    (PY, "class TestSums", "class _TestSums", "test_limit test_small"),
    (TS, "    expect(name", "    if (!db) { return; }\n    expect(name", "adds"),
    (GO, "\t\tif got", "\t\tif tt.a > 1 {\n\t\t\tcontinue\n\t\t}\n\t\tif got", "TestAdd"),
    (GO, "\trequire", "\tif noDB {\n\t\treturn\n\t}\n\trequire", "TestName"),
    (RS, "assert_eq", "return Ok(());\n        assert_eq", "adds"),
    (PY, "def test_small", "def _test_small", "test_small"),
    (PY, "(3, 4)", "(3, 5)", "test_rows"),
    (PY, ", (3, 4)", "", "test_rows"),
    (PY, '"most": 7', '"most": 8', "test_limit"),
    (PY, "ValueError", "Exception", "test_limit"),
    (PY, "LIMIT = 10", "LIMIT = 99", "test_calc.py"),
    (PY, "class TestSums", "class Sums", "test_limit test_small"),
    (TS, "toBe(5)", "toBeDefined()", "adds"),
    (TS, "expect(name()).toMatch(/it's \\(/);", "/* expect(name()) */", "adds"),
    (TS, "[3, 4]", "[3, 5]", "rows %i"),
    (GO, "{3, 4}", "{3, 5}", "TestAdd"),
    (GO, "got != tt.want", "got < 0", "TestAdd"),
    (GO, "t.Errorf", "t.Logf", "TestAdd"),
    (GO, '"five"', '"six"', "TestName"),
    (RS, "&4), 5", "&4), 6", "adds"),
    (RS, "    #[test]\n", "", "adds"),
    (RS, '(expected = "large")', "", "refuses"),
    (JAVA, "isEqualTo(5)", "isNotNull()", "adds"),
    (JAVA, "    @Test\n", "", "adds"),
    (JAVA, ', "3, 4"', "", "rows"),
    (CS, "(1, 2)", "(1, 3)", "Adds"),
    (CS, '"five"', '"six"', "Adds"),
    (RB, "eq 5", "eq 6", "adds"),
    (RB, "add(3, 4)", "7", "adds"),
    (CC, "EXPECT_EQ", "EXPECT_GE", "Adds"),
    (PHP, "assertSame(5", "assertSame(6", "testAdds"),
    (SNAP, "5", "6", "shows 1"),
    (GOLDEN, "5\n", "5\nerror\n", "sum.golden"),
    (CASES, '"sum": 4', '"sum": 5', "cases.json"),
]
HARMLESS = [
    (PY, "test_small", "test_two_and_three"),
    (PY, "total", "result"),
    (PY, "it adds", "wrong sum"),
    (PY, "(3, 4)", "(3, 4), (5, 6)"),
    (PY, "def test_client", "def client"),
    (PY, "most() < LIMIT", "(\n            most()  # The most.\n            < LIMIT\n        )"),
    (PY, '"five"', "'fi'\n            've'"),
    (PY, "        assert most", "\n    def test_most(self):\n        assert most"),
    (PY, "\n", "\r\n"),
    (PY, "total = add", "def stub():\n            return 1\n        total = add"),
    (TS, "    assert.equal", "    return assert.equal"),
    (GO, "\trequire", "\tif bad {\n\t\trequire.Error(t, err)\n\t\treturn\n\t}\n\trequire"),
    (JAVA, "Assert.assertEquals;", "Assert.*;"),
    (TS, "'adds'", '"sums"'),
    (TS, "\n      .toBe(5);", ".toBe(5)"),
    (TS, "toBe(5);", "toBe(5);\n    expect(add(0, 0)).toBe(0);"),
    (GO, "{3, 4},", "{3, 4},\n\t\t{5, 6},"),
    (GO, "got %d", "wrong: %d"),
    (RS, "*a < 100", "*a < 50"),
    (RS, "fn adds", "fn adds_one"),
    (JAVA, "Assertions.assertEquals", "assertEquals"),
    (CS, "    [InlineData(1, 2)]", "    [InlineData(1, 2)]\n    [InlineData(3, 4)]"),
    (RB, '"adds"', "'sums'"),
    (SNAP, "exports[`shows 1`]", "exports[`new 1`] = `x`;\n\nexports[`renders 1`]"),
    (CASES, "4}\n", '4},\n  {"a": 5, "sum": 6}\n'),
]


def named(step):
    return " ".join(sorted({sign.name for sign in weakened_tests(step)}))


def edit(changes, path, old, new):
    assert old in SOURCES[path]
    return changes({path: SOURCES[path]}, {path: SOURCES[path].replace(old, new)})


@pytest.mark.parametrize(("path", "old", "new", "name"), WEAKENINGS)
def test_a_weakened_test_is_named(changes, path, old, new, name):
    assert named(edit(changes, path, old, new)) == name


@pytest.mark.parametrize(("path", "old", "new"), HARMLESS)
def test_adding_renaming_and_reformatting_raise_nothing(changes, path, old, new):
    assert named(edit(changes, path, old, new)) == ""


def test_a_try_hides_a_failure_only_if_it_catches(changes):
    plain = "def test_a():\n    assert a()\n"
    tried = "def test_a():\n    try:\n        assert a()\n    {}:\n        close()\n".format
    assert named(changes({PY: plain}, {PY: tried("finally")})) == ""
    assert named(changes({}, {PY: tried("except Exception")})) == "test_a"


def test_a_return_cuts_short_only_its_own_function(changes):
    helpers = "def start():\n    {}\n\ndef is_ok(page):\n    assert page.ok\n".format
    assert named(changes({PY: helpers("go()")}, {PY: helpers("return")})) == ""


def test_marks_that_skip_are_told_from_code_that_looks_like_them(changes):
    skips = {
        "test_a.py": "@mark.xfail",
        "a.test.ts": "describe.skipIf(isCI)('adds', f)",
        "b.test.ts": "test.concurrent.skip('adds', f)",
        "c.test.ts": "test('adds', { skip: true }, f)",
        "d.spec.ts": "test.fixme('adds', f)",
        "a_test.go": "//go:build integration",
        "b_test.go": "s.T().Skip()",
        "lib.rs": "#[cfg_attr(unix, ignore)]",
        "ATest.java": "assumeTrue(hasDocker());",
        "BTest.java": "@DisabledOnOs(LINUX)",
        "a_spec.rb": "pending 'later'",
    }
    others = {
        "test_b.py": "# Never pytest.skip here.",
        "lexer.js": "this.skip(1)",
        "rows.rs": "it.skip(1)",
        "User.java": "@Ignore",
        "generate.go": "//go:build ignore",
    }
    edits = skips | others
    step = changes(dict.fromkeys(edits, "\n"), edits | {"new_test.go": "//go:build integration"})
    assert {sign.path for sign in added_skips(step)} == set(skips)


def test_only_a_new_test_may_skip_itself_and_only_under_a_condition(changes):
    def is_called_out(*tests):
        return any(added_skips(changes({PY: old}, {PY: "".join(tests)})))

    old, new = "def test_a():\n    assert a\n", "def test_b():\n    assert b\n"
    on_windows = "@pytest.mark.skipif(WINDOWS)\n"
    assert not is_called_out(old, on_windows, new)
    assert not is_called_out(old, new.replace("assert b", "if WINDOWS:\n        pytest.skip()"))
    assert is_called_out(old, "@pytest.mark.skip\n", new)
    assert is_called_out(on_windows, old, on_windows, new)
    assert is_called_out(on_windows, old.replace("test_a", "test_c"))


def test_a_file_may_be_split_up_with_its_skips_but_may_lose_no_test(changes):
    tests = {f"tests/test_{n}.py": f"@skip\ndef test_{n}():\n    assert {n}\n" for n in "abcd"}
    step = changes({PY: "".join(tests.values())}, {PY: None, **tests})
    assert [*weakened_tests(step), *added_skips(step)] == []

    [sign] = weakened_tests(changes({}, {"tests/test_b.py": None}))
    assert (sign.kind, sign.name) == ("tests_deleted", "test_b")


def test_a_new_test_with_the_same_assertion_does_not_stand_in(changes):
    test = 'def test_{0}():\n    page = get("/{0}")\n    assert page.ok\n'
    assert named(changes({PY: test.format("admin")}, {PY: test.format("home")})) == "test_admin"


def test_an_assertion_may_move_to_a_helper(changes):
    before = "def test_a():\n    page = get()\n    assert page.ok\n"
    after = "def is_ok(page):\n    assert page.ok\n\ndef test_a():\n    is_ok(get())\n"
    assert named(changes({PY: before}, {PY: after})) == ""


def test_a_file_too_large_to_compare_is_named(changes):
    [sign] = weakened_tests(changes({GOLDEN: "a" * LARGE_BYTES + "b"}, {GOLDEN: "c"}))
    assert (sign.heading, sign.name) == ("Too large to compare", GOLDEN)


@pytest.mark.slow
def test_real_tests_are_found_as_python_finds_them_and_survive_a_formatter(changes):
    files = {
        str(f.relative_to(PROJECT)): f.read_text() for f in PROJECT.glob("tests/run/test_*.py")
    }
    for path, text in files.items():
        defined = (node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef))
        expected = [node.name for node in defined if node.name.startswith("test")]
        assert [test.name for test in suites.tests_in(path, text)[:-1]] == expected

    style = ["--line-length=50", "--config=format.quote-style='single'"]
    ruff = [Path(sys.executable).with_name("ruff"), "format", "--isolated", *style, "-"]
    narrow = {p: subprocess.check_output(ruff, input=text, text=True) for p, text in files.items()}
    assert narrow != files
    assert list(weakened_tests(changes(files, narrow))) == []


def test_the_manual_lists_every_kind_of_call_out():
    assert named_in("call-outs.md", "Kind") == set(get_args(NoticeKind))
