"""Merges that keep every line of some Python and break it. Python itself says whether they do."""

import subprocess
import sys
import warnings

import pytest

from bot.proof.model import Rules
from tests.support.broken import merged, reasons, search, with_history
from tests.support.merges import store

pytestmark = pytest.mark.slow

GAP = "".join(f"# {number}\n" for number in range(40))
STORE = "def fetch_totals():\n    return 3\n"
SUMMARY = "import store\n\nprint(store.fetch_totals())\n"


def runs(merge, commit):
    """Whether `main.py` runs in a copy of the commit, if it has one."""
    folder = merge.checkout.repo.work_tree.parent / commit
    folder.mkdir()
    archive = merge.repo.run("archive", commit).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    if not (folder / "main.py").exists():
        return True
    command = [sys.executable, "-B", "-S", "main.py"]
    path = {"PYTHONPATH": "src"}
    return subprocess.run(command, cwd=folder, env=path, capture_output=True).returncode == 0


def judged_by_python(merge):
    found = reasons(merge)
    assert runs(merge, merge.branch)
    assert runs(merge, merge.main)
    assert runs(merge, merge.commit) == (not found)
    return found


def both_add(checkout, start, first, second, end="", gap=GAP):
    """Main adds `first` and the branch `second`, some way apart in one file."""
    versions = (("", ""), ("", second), (first, ""))
    return merged(checkout, *({"main.py": start + a + gap + b + end} for a, b in versions))


def test_a_bracket_kept_twice(checkout):
    texts = ("f = [1]\n", "f = [1, 2]\n", "f = [1, 3]\n", "f = [1, 2, 3]]\n")
    merge = merged(checkout, *({"main.py": text} for text in texts))
    assert judged_by_python(merge) == [
        "`main.py` no longer parses at line 1, though it did with the branch's change (B) "
        "and with main's (M)."
    ]


def test_markers_are_not_reported_twice(checkout):
    texts = ("a = 1\n", "a = 2\n", "a = 3\n", "<<<<<<< x\na = 2\n=======\na = 3\n>>>>>>> y\n")
    merge = merged(checkout, *({"main.py": text} for text in texts))
    assert "markers" in merge.verdicts
    assert (reasons(merge), search(merge).unchecked) == ([], ())


@pytest.mark.parametrize(
    ("start", "first", "second", "end", "name"),
    [
        ("", "def f(): return 1\n", "def f(): return 2\n", "", "f"),
        ("class A:\n    x = 0\n", "    def f(s): 1\n", "    def f(s): 2\n", "", "f"),
        ("class A:\n    x = 0\n", "    size: int = 1\n", "    size: int = 2\n", "", "size"),
        ("", "LIMIT = 1\n", "LIMIT = 2\n", "", "LIMIT"),
        ("", "def f(): return 1\n", "def f(): return 2\n", "f()\n", "f"),
        ("", "import os\n", "import os\n", "", "os"),
        ("d = {\n", "    'time out': 1,\n", '    "time out": 2,\n', "}\n", "time out"),
    ],
)
def test_doubled(checkout, start, first, second, end, name):
    line = start.count("\n") + 1
    assert reasons(both_add(checkout, start, first, second, end)) == [
        f"`{name}` stands twice in `main.py`, at line {line} (M) and at line {line + 41} (B)."
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("def f(): 1\nprint(f())\n", "def f(): 2\n"),
        ("@given('a')\ndef f(): 1\n", "@given('a')\ndef f(): 2\n"),
        ("@app.route('/a')\ndef f(): 1\n", "@app.route('/b')\ndef f(): 2\n"),
        ("@mark.slow\ndef test_f(): 1\n", "@mark.quick\ndef test_f(): 2\n"),
    ],
    ids=["a use between", "one step", "views", "tests"],
)
def test_doubled_all_the_same(checkout, first, second):
    [reason] = reasons(both_add(checkout, "from app import *\n", first, second))
    assert "f` stands twice" in reason


def test_a_doubled_keyword_argument(checkout):
    merge = both_add(checkout, "dict(\n", " size=1,\n", " size=2,\n", ")\n", " a=1,\n b=2,\n")
    assert len(judged_by_python(merge)) == 1


@pytest.mark.parametrize(
    ("start", "first", "second"),
    [
        ("from typing import overload\n", *["@overload\ndef f(x: int): ...\n"] * 2),
        ("", "def f(): 1\n", "if __debug__:\n    def f(): 2\n"),
        ("", "def f(): 1\n", "class A:\n    def f(s): 2\n"),
        ("class A:\n  x = 0\n", "  @property\n  def f(s): 1\n", "  @f.setter\n  def f(s, v): 2\n"),
        ("from shapes import area\n", *["@area.register\ndef visit(x): ...\n"] * 2),
        ("", "LIMIT = 1\n", "LIMIT = LIMIT + 1\n"),
        ("from behave import *\n", *[f"@given('{n}')\ndef step_impl(c): 1\n" for n in "ab"]),
        ("from app import hook\n", *["@hook\ndef _(): 1\n"] * 2),
        ("", "def f(): 1\nold = f\n", "def f(): old()\n"),
        ("", "class A: 1\n", "class A(A): 2\n"),
        ("def g():\n  x = 0\n", *["  def f(): 1\n  f()\n"] * 2),
        ("", "count = 1\n", "count = 2\n"),
        ("def old(): 1\ndef old(): 2\nprint(unknown)\n", "def f(): 1\n", "print(unknown)\n"),
    ],
)
def test_not_doubled(checkout, start, first, second):
    assert reasons(both_add(checkout, start, first, second)) == []


def test_an_old_fault_in_a_renamed_class(checkout):
    base = f"class A:\n    def f(s): 1\n    def f(s): 2\n{GAP}"
    sides = (base, base + "x = 1\n", base.replace("A", "B"))
    assert reasons(merged(checkout, *({"a.py": text} for text in sides))) == []


def test_a_dropped_import(checkout):
    base = "import os\n" + GAP
    sides = (base, base + "print(os.sep)\n", "import sys\n" + GAP)
    assert judged_by_python(merged(checkout, *({"main.py": text} for text in sides))) == [
        "`os` is used in `main.py:42` (B), but main removed it (M)."
    ]


def test_a_renamed_parameter(checkout):
    base = "def f(size):\n    a = 1\n    b = 2\n    c = 3\nf(1)\n"
    sides = (base, base.replace("(size", "(count"), base.replace("3\n", "3\n    print(size)\n"))
    assert judged_by_python(merged(checkout, *({"main.py": text} for text in sides))) == [
        "`size` is used in `main.py:5` (M), but the branch removed it (B)."
    ]


def test_a_name_that_the_resolver_mistyped(checkout):
    texts = ("print(1)\n", "print(2)\n", "print(3)\n", "pirnt(5)\n")
    assert judged_by_python(merged(checkout, *({"main.py": text} for text in texts))) == [
        "`pirnt` is used in `main.py:1`, but the merge of B and M doesn't define it there."
    ]


PACKAGE = {"shop/__init__.py": "", "shop/store.py": STORE + "def other(): pass\n" + GAP}
EMPTIED = "def other(): pass\n" + GAP
CART = "class Cart:\n    def {}(self):\n        return 1\n"
ACROSS_FILES = {
    "a renamed function": (
        {"store.py": STORE},
        {"main.py": SUMMARY},
        {"store.py": STORE.replace("fetch", "load")},
        "`fetch_totals` is used in `main.py:3` (B), but main renamed it to `load_totals` (M).",
    ),
    "a function that moved to another module": (
        PACKAGE,
        {"main.py": "from shop.store import (\n    fetch_totals,\n)\n"},
        {"shop/store.py": EMPTIED, "shop/sums.py": STORE},
        "`fetch_totals` is used in `main.py:2` (B), but main removed it from `shop/store.py` (M).",
    ),
    "a relative import": (
        PACKAGE,
        {"main.py": "import shop.a\n", "shop/a.py": "from . import store as s\ns.fetch_totals()\n"},
        {"shop/store.py": EMPTIED, "shop/sums.py": STORE},
        "`fetch_totals` is used in `shop/a.py:2` (B), but main removed it from "
        "`shop/store.py` (M).",
    ),
    "a moved module": (
        PACKAGE,
        {"main.py": "from shop import store\n"},
        {"shop/store.py": None, "shop/depot.py": PACKAGE["shop/store.py"]},
        "`shop.store` is used in `main.py:1` (B), but main moved `shop/store.py` to "
        "`shop/depot.py` (M).",
    ),
    "a removed module": (
        {"store.py": STORE, "a.txt": ""},
        {"main.py": SUMMARY},
        {"store.py": None},
        "`store` is used in `main.py:1` (B), but main removed `store.py` (M).",
    ),
    "a renamed method": (
        {"cart.py": CART.format("sum_up")},
        {"main.py": "from cart import Cart\nCart().sum_up()\n"},
        {"cart.py": CART.format("total")},
        "`sum_up` is used in `main.py:2` (B), but main renamed it to `total` (M).",
    ),
    "a name from a star": (
        PACKAGE,
        {"main.py": "from shop.store import *\nfetch_totals()\n"},
        {"shop/store.py": EMPTIED},
        "`fetch_totals` is used in `main.py:2` (B), but main removed it from `shop/store.py` (M).",
    ),
    "a function that is still passed on": (
        PACKAGE,
        {"main.py": "from shop.store import fetch_totals\n"},
        {"shop/store.py": "from .sums import fetch_totals\n" + EMPTIED, "shop/sums.py": STORE},
        None,
    ),
    "a module that became a package": (
        {"store.py": STORE},
        {"main.py": SUMMARY},
        {"store.py": None, "store/__init__.py": STORE},
        None,
    ),
    "a package that moved to src": (
        PACKAGE,
        {"main.py": "from shop.store import fetch_totals\n"},
        dict.fromkeys(PACKAGE) | {f"src/{path}": text for path, text in PACKAGE.items()},
        None,
    ),
    "a module that makes names up": (
        {"store.py": STORE},
        {"main.py": SUMMARY},
        {"store.py": "def __getattr__(name):\n    return int\n"},
        None,
    ),
    "an import that may fail": (
        {"store.py": STORE, "a.txt": ""},
        {"main.py": "try:\n    import store\nexcept ImportError:\n    pass\n"},
        {"store.py": None},
        None,
    ),
    "an import whose failure is suppressed": (
        {"store.py": STORE, "a.txt": ""},
        {"main.py": "import contextlib as c\nwith c.suppress(ImportError):\n    import store\n"},
        {"store.py": None},
        None,
    ),
    "a common method's name": (
        {"cart.py": CART.format("close")},
        {"main.py": "open(__file__).close()\n"},
        {"cart.py": CART.format("finish")},
        None,
    ),
    "a library's function": (
        {"compat.py": "def literal_eval(text):\n    pass\n"},
        {"main.py": "import ast\nast.literal_eval('1')\n"},
        {"compat.py": "pass\n"},
        None,
    ),
    "a library's method": (
        {"cart.py": CART.format("add_section")},
        {"main.py": "import cart, configparser as c\nini = c.ConfigParser()\nini.add_section('a')"},
        {"cart.py": CART.format("total")},
        None,
    ),
    "a method that another class has": (
        {"cart.py": CART.format("sum_up"), "bag.py": CART.format("sum_up")},
        {"main.py": "from bag import Cart\nCart().sum_up()\n"},
        {"cart.py": CART.format("total")},
        None,
    ),
    "a namesake of a standard module": (
        {"shop/__init__.py": "", "shop/json.py": STORE},
        {"main.py": "import json\n"},
        {"shop/json.py": None},
        None,
    ),
}


@pytest.mark.parametrize("case", ACROSS_FILES)
def test_across_files(checkout, case):
    *sides, reason = ACROSS_FILES[case]
    assert judged_by_python(merged(checkout, *sides)) == ([reason] if reason else [])


def test_a_package_that_left_the_repository_may_be_installed(checkout):
    branch = {"main.py": "from shop import store\n"}
    assert reasons(merged(checkout, PACKAGE | {"a.txt": "a"}, branch, dict.fromkeys(PACKAGE))) == []


def test_it_names_the_commits_that_collided_in_a_mere_tree(checkout):
    renamed = STORE.replace("fetch", "load")
    merge, branch, main = with_history(
        checkout,
        {"store.py": STORE},
        [{"a.py": "import store\n"}, {"a.py": SUMMARY}, {"a.py": SUMMARY + "print()\n"}],
        [{"store.py": STORE + GAP}, {"store.py": renamed + GAP}, {"store.py": renamed}],
    )
    [finding] = search(merge).findings
    assert (finding.commits, finding.other_commits) == ((branch[1],), (main[1],))
    assert (finding.verdict, finding.side, finding.path, finding.line) == (
        "broken",
        None,
        "a.py",
        3,
    )
    assert "+print(store.fetch_totals())\n" in finding.patch


def test_a_key_holds_when_lines_move(checkout):
    merge = merged(checkout, *ACROSS_FILES["a renamed function"][:3])
    files = {"store.py": STORE.replace("fetch", "load"), "main.py": GAP + SUMMARY}
    [now], [later] = (search(merge, result=r).findings for r in (None, store(checkout, files)))
    assert (now.key, now.line + 40) == (later.key, later.line)


@pytest.mark.parametrize("rules", [Rules(ignore=("main.py",)), Rules(generated=("store.py",))])
def test_the_rules_leave_files_out(checkout, rules):
    assert reasons(merged(checkout, *ACROSS_FILES["a renamed function"][:3], rules=rules)) == []


@pytest.mark.parametrize(
    ("path", "middle", "reason"),
    [
        ("a.py", "print 'old'\n", "Even before the merge"),
        ("a.py", "x = " + "(" * 5000 + ")" * 5000 + "\n", "nested too deeply"),
        ("a.py", "x = " + "1 + " * 100_000 + "1\n", "nested too deeply"),
        ("a.py", "x = 1\n" * 200_000, "larger than 1 MiB"),
        ("a.php", "", "no parser"),
        ("a.md", "", None),
    ],
    ids=["Python 2", "brackets", "chain", "huge", "PHP", "prose"],
)
def test_what_is_not_checked_is_named(checkout, path, middle, reason):
    text = GAP + middle
    proof = search(merged(checkout, {path: text}, {path: "a = 1\n" + text}, {path: text + "b\n"}))
    assert not proof.findings
    assert [(one.path, reason in one.reason) for one in proof.unchecked] == [(path, True)] * bool(
        reason
    )


def test_it_warns_of_nothing(checkout):
    merge = both_add(checkout, "", 'a = "\\d"\n', "b = 1if a else 2\n")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert reasons(merge) == []
    assert not [one for one in caught if one.filename == "<unknown>"]
