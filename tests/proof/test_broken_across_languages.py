"""The search's own rules, on the facts that a grammar gives."""

import pytest

from tests.support.broken import merged, reasons

pytestmark = pytest.mark.slow

GAP = "\n" * 5
JS = "export function {}() {{}}\n"
GO = "package store\n\nfunc {}() int {{ return 1 }}\n"
JAVA = "class Store {{\n  int {}() {{ return 1; }}\n}}\n"
RUBY = "class Store\n  def {}\n  end\nend\n"
RUST = "pub fn {}() {{}}\n"


@pytest.mark.parametrize(
    ("home", "text", "old", "user", "use"),
    [
        ("store.js", JS, "total", "a.ts", "import { total } from './store';\n"),
        ("store/sums.go", GO, "Total", "a.go", "package main; var x = store.Total()\n"),
        ("store/sums.go", GO, "total", "store/a.go", "package store; var x = total()\n"),
        ("Store.java", JAVA, "sumUp", "A.java", "class A { int x = new Store().sumUp(); }\n"),
        ("store.rb", RUBY, "sum_up", "a.rb", "Store.new.sum_up\n"),
        ("store.rs", RUST, "total", "a.rs", "fn f() { store::total(); }\n"),
    ],
)
def test_a_rename(checkout, home, text, old, user, use):
    merge = merged(checkout, {home: text.format(old)}, {user: use}, {home: text.format("Sum")})
    assert reasons(merge) == [
        f"`{old}` is used in `{user}:1` (B), but main renamed it to `Sum` (M)."
    ]


def test_a_comment_keeps_no_name_alive(checkout):
    renamed = {"store.js": JS.format("sum") + GAP + "// Once known as sumUp.\n"}
    use = {"a.js": "store.sumUp();\n"}
    assert len(reasons(merged(checkout, {"store.js": JS.format("sumUp") + GAP}, use, renamed))) == 1


def test_a_minified_file_is_no_source_of_names(checkout):
    base, main = ({"x.min.js": JS.format(name)} for name in ("sumUp", "sum"))
    assert reasons(merged(checkout, base, {"a.js": "x.sumUp();\n"}, main)) == []


def test_a_dropped_import(checkout):
    base = "import path from 'path';\n" + GAP
    sides = (base, base + "path.join('a');\n", GAP)
    assert reasons(merged(checkout, *({"a.js": text} for text in sides))) == [
        "`path` is used in `a.js:6` (B), but main removed it (M)."
    ]


def test_a_function_that_moved_within_its_package(checkout):
    base = GO.format("total") + GAP
    branch = {"a.go": base + "var x = total()\n"}
    main = {"a.go": "package store\n\n" + GAP, "b.go": GO.format("total")}
    assert reasons(merged(checkout, {"a.go": base}, branch, main)) == []


def test_a_removed_override(checkout):
    text = "class Store extends Base {\n  @Override\n  int sumUp() { return 1; }\n}\n"
    use = {"A.java": "class A { int x = new Store().sumUp(); }\n"}
    main = {"Store.java": "class Store extends Base {\n}\n"}
    assert reasons(merged(checkout, {"Store.java": text}, use, main)) == []
