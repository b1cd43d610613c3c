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


def test_python_that_ends_its_lines_with_a_carriage_return(checkout):
    home = "class Store:\n    def {}(self): ...\n"
    use = {"a.py": "def f(shop):\r    pass\r    shop.sum_up()\r"}
    base, main = ({"store.py": home.format(name)} for name in ("sum_up", "add"))
    assert len(reasons(merged(checkout, base, use, main))) == 1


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


HOMES = {
    "py": ("shop/store.py", "class Store:\n    def {}(self): pass\n"),
    "ts": ("shop/store.ts", "export class Store {{\n  {}() {{}}\n}}\n"),
    "go": ("shop/store.go", "package shop\ntype Store int\nfunc (s Store) {}() {{}}\n"),
    "rs": ("shop/store.rs", "pub struct Store;\nimpl Store {{\n  pub fn {}(&self) {{}}\n}}\n"),
    "java": ("shop/Store.java", JAVA),
    "cs": ("shop/Store.cs", "class Store {{\n  public void {}() {{}}\n}}\n"),
    "c": ("shop/store.c", "struct store {{\n  int {};\n}};\n"),
    "rb": ("shop/store.rb", RUBY),
}
# `T` is a library's name and then the project's, which comes with its own import.
RECEIVERS = [
    ("py", "from web import Client", "from shop import Till", "def f(c: T):\n  c.get().sumUp()"),
    ("py", "from web import Client", "from shop import Till", "def f(c):\n  c.sumUp()"),
    ("py", "from web import Client", "from . import Till", "class A(T):\n def f(self):self.sumUp"),
    ("ts", "import Client from 'web'", "import Till from '..'", "const c = new T();\nc\n .sumUp()"),
    ("ts", "import { Client } from '@a/b'", "import { Till } from '@/b'", "T.sumUp()"),
    (
        "go",
        'package a\nimport "a/Client"',
        'package a\nimport Till "b/shop"',
        "var x = T.sumUp",
    ),
    ("rs", "use web::Client;", "use crate::Till;", "fn f(c: &T) { c.sumUp(); }"),
    ("java", "import web.Client;", "import shop.Till;", "class A { T c; int x = this.c.sumUp(); }"),
    ("cs", "using Web;", "class Till {}", "class A { void F(T c) { c.sumUp(); } }"),
    ("c", "", "typedef struct store Till;", "int f(T *c) { return c->sumUp; }"),
    ("rb", "", "class Till < Base\nend", "c = T.new\nc.sumUp"),
]


@pytest.mark.parametrize(("suffix", "library", "project", "use"), RECEIVERS)
def test_a_member_counts_unless_its_receiver_is_a_librarys(checkout, suffix, library, project, use):
    home, text = HOMES[suffix]
    branch = {
        f"app/library.{suffix}": f"{library}\n{use.replace('T', 'Client')}\n",
        f"app/project.{suffix}": f"{project}\n{use.replace('T', 'Till')}\n",
    }
    merge = merged(checkout, {home: text.format("sumUp")}, branch, {home: text.format("total")})
    [reason] = reasons(merge)
    assert reason.startswith(f"`sumUp` is used in `app/project.{suffix}")


def test_a_name_that_is_imported_from_a_library(checkout):
    use = {"a.js": "import { sumUp } from 'sums';\nsumUp();\n"}
    base, main = ({"store.js": JS.format(name)} for name in ("sumUp", "sum"))
    assert reasons(merged(checkout, base, use, main)) == []


@pytest.mark.parametrize(("annotation", "count"), [("@Getter", 0), ("@Data", 0), ("@Setter", 2)])
def test_a_getter_that_lombok_now_makes(checkout, annotation, count):
    start, end = "class Store {\n  int total;\n", GAP + "}\n"
    base = start + "  int getTotal() { return total; }\n" + end
    branch = {
        "Store.java": base.replace("\n\n}", "\n\n  int twice = getTotal();\n}"),
        "A.java": "class A { int x = new Store().getTotal(); }\n",
    }
    main = {"Store.java": f"import lombok.*;\n{annotation}\n{start}{end}"}
    assert len(reasons(merged(checkout, {"Store.java": base}, branch, main))) == count


def test_one_go_function_in_two_files(checkout):
    branch, main = {"store/a.go": GO.format("total")}, {"store/b.go": GO.format("total") + "//\n"}
    assert reasons(merged(checkout, {"go.mod": ""}, branch, main)) == [
        "`total` stands twice in one package, in `store/a.go:3` (B) and in `store/b.go:3` (M)."
    ]


METHOD = "package store\nfunc (s {}) Total() {{}}\n"


@pytest.mark.parametrize(
    ("one", "path", "other", "count"),
    [
        (METHOD.format("*A"), "b_test.go", METHOD.format("A"), 1),
        (METHOD.format("A"), "b.go", METHOD.format("B"), 0),
        (GO.format("total"), "b_linux.go", GO.format("total"), 0),
        (GO.format("total"), "b.go", "//go:build tiny\n\n" + GO.format("total"), 0),
        (GO.format("total"), "b_test.go", GO.format("total").replace("store", "store_test"), 0),
        (GO.format("total"), "other/b.go", GO.format("total"), 0),
        (GO.format("init"), "b.go", GO.format("init"), 0),
        ("package store\nvar _ = 1\n", "b.go", "package store\nvar _ = 2\n", 0),
    ],
)
def test_what_a_go_package_may_hold_twice(checkout, one, path, other, count):
    assert len(reasons(merged(checkout, {"go.mod": ""}, {"a.go": one}, {path: other}))) == count


STORE = {"src/store.ts": JS.format("total")}
MOVED = {"src/store.ts": None, "src/lib/store.ts": JS.format("total")}


@pytest.mark.parametrize(
    "use",
    [
        "import { total } from './store';",
        "export * from './store.js';",
        "import s = require('../src/store');",
        "const s = await import('./store');",
    ],
)
def test_a_module_that_the_other_side_moved(checkout, use):
    module = use.split("'")[1]
    assert reasons(merged(checkout, STORE, {"src/a.ts": use + "\n"}, MOVED)) == [
        f"`{module}` is used in `src/a.ts:1` (B), but main moved `src/store.ts` "
        "to `src/lib/store.ts` (M)."
    ]


def test_an_import_of_a_removed_module_is_one_finding(checkout):
    use = {"src/a.ts": "import { total } from './store';\n"}
    assert len(reasons(merged(checkout, STORE | {"a.md": ""}, use, {"src/store.ts": None}))) == 1


def test_a_new_import_in_a_file_that_the_other_side_moved(checkout):
    text = "".join(map(JS.format, "abcdef"))
    branch, main = {"src/a.js": "require('./store');\n" + text}, {"src/a.js": None, "a.js": text}
    assert reasons(merged(checkout, STORE | {"src/a.js": text}, branch, main)) == [
        "`./store` is used in `a.js:1` (B), but main moved `src/a.js` to `a.js` (M)."
    ]


@pytest.mark.parametrize(
    ("use", "main"),
    [
        ("import './store';", {"src/store.ts": None, "src/store/index.ts": JS.format("total")}),
        ("import './store';", {"src/store.ts": None, "src/store.tsx": JS.format("total")}),
        ("import './store';", {"src/store.ts": None, ".gitignore": "/src/store.ts\n"}),
        ("try { require('./store'); } catch {}", MOVED),
        ("log('./store');", MOVED),
        ("import './never';", MOVED),
    ],
)
def test_an_import_that_the_move_did_not_break(checkout, use, main):
    assert reasons(merged(checkout, STORE, {"src/a.ts": use + "\n"}, main)) == []
