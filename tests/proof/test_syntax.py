"""What the tree-sitter reader tells of a file in each language."""

import subprocess
import sys

import pytest

from bot.proof.broken import preprocessor
from bot.proof.broken.facts import Doubled, Unreadable
from bot.proof.broken.languages import language_of


def read(suffix, text):
    return language_of(f"file.{suffix}").read(text.encode())


def rows(table):
    """Splits lines of `suffix | cell | ...`. In a cell, `¶` stands for a line break."""
    return [
        pytest.param(suffix, *cells, id=f"{suffix}: {cells[-1]}")
        for line in table.strip().splitlines()
        for suffixes, *cells in [[cell.strip().replace("¶", "\n") for cell in line.split(" | ")]]
        for suffix in suffixes.split()
    ]


UNPARSABLE = """
js ts tsx | function f() {¶  g();¶}¶}
js tsx    | const a = <A>¶<B>¶</A>;
js ts     | const a = {¶  b: 1¶  c: 2,¶};
go        | package p¶func f() {¶  g(¶}
rs        | fn f() {¶  g();¶}¶}
java      | class A {¶  void f() {¶}
c cpp     | int f() {¶  return 1;¶}¶}
cs        | class A {¶  void F() {}¶}¶}
rb        | def f¶  1¶end¶end
rb        | class A¶  def f¶end
"""

DOUBLED = """
js ts tsx | f | function f() {} export function f(a) {}
js ts     | A | class A {} class A {}
js ts     | a | function f() { const a = 1; let a = 2; }
js ts     | a | const { a, b, a } = require("m");
js ts     | fs | var fs = require("fs"); var fs = require("fs");
js ts     | a | import { a } from "m"; import { b as a } from "n";
js ts     | a | export { a, b, a };
js ts     | default | export default 1; export default 2;
js ts     | m | class A { m() {} m(a) {} }
js ts     | n | class A { n = 1; n = 2; }
js ts     | a | o = { a: 1, b: 2, "a": 3 };
js ts     | a | o = { a, a() {} };
js ts     | app.use | app.use = function () {}; app.use = function () {};
js ts     | "a" | switch (x) { case "a": f(); case "b": case "a": g(); }
jsx tsx   | id | <A id="a" b id="b" />;
ts tsx    | T | type T = 1; type T = 2;
ts        | a | interface I { a: string; a?: number }
ts        | A | enum E { A, B, A = 3 }
ts        | f | declare function f(a: string): void; declare function f(b: string): void;
go        | f | package p; func f() {}; func f(a int) {}
go        | M | package p; func (a *T) M() {}; func (b T) M() {}
go        | T | package p; type T int; type T struct{}
go        | B | package p; const (¶A, B = 1, 2¶B = 3¶)
go        | "fmt" | package p; import (¶"fmt"¶"os"¶"fmt"¶)
go        | b | package p; type T struct { a, b int; b string }
go        | M | package p; type T interface { M(); M() }
go        | Timeout | package p; var t = T{Timeout: 1, Retries: 2, Timeout: 3}
go        | "a" | package p; var m = map[string]int{"a": 1, "a": 2}
go        | a | package p; func f() { a := 1; a := 2 }
go        | B | package p; func f() { switch x { case A, B: g(); case B: h() } }
rs        | f | fn f() {} #[test] fn f() {}
rs        | f | #[cfg(unix)] fn f() {} #[cfg(unix)] fn f() {}
rs        | m | impl S { fn m(&self) {} fn m() {} }
rs        | S | struct S; enum S {}
rs        | m | mod m; mod m;
rs        | B | use a::B; use a::B;
rs        | B | use a::{B, C, B};
rs        | a | struct S { a: u8, a: u8 }
rs        | A | enum E { A, B, A(u8) }
rs        | a | fn f() { S { a: 1, b, a }; }
rs        | Clone | impl Clone for S {} impl Clone for S {}
rs        | E::A | fn f() { match e { E::A => 1, E::B => 2, E::A => 3 }; }
java      | m | class A { void m(int a) {} int m(final int b) { return b; } }
java      | A | class A { A(int a) {} A(int b) {} }
java      | B | class A { class B {} enum B {} }
java      | b | class A { int a, b; long b; }
java      | a | class A { void m() { int a = 1; int a = 2; } }
java      | X | enum E { X, Y, X }
java      | X | class A { void m() { switch (e) { case X: break; case Y: case X: break; } } }
c cpp     | f | int *f(int a) { return 0; } int *f(int b) { return 0; }
c         | f | void f(int a) {} void f(char *a) {}
c cpp     | a | int a = 1; int a = 2;
c cpp     | a | void f() { int a; int a; }
c cpp     | s | struct s { int a; }; struct s { int a; };
c cpp h   | a | struct s { int a; char *a[2]; };
c cpp     | A | enum e { A, B, A };
c cpp     | .a | struct s v = { .a = 1, .b = 2, .a = 3 };
c cpp     | A | void f() { switch (x) { case A: break; case A: break; } }
c h       | N | #ifndef GUARD¶#define GUARD¶#define N 1¶#define N 2¶#endif
cpp       | m | class A { void m(const int &a) const; void m(const int &b) const; };
cpp       | m | void A::m(int a) {} void A::m(int b) {}
cpp       | a | A::A() : a(1), b(2), a(3) {}
cs        | M | class A { void M(int a) {} int M(int b) => b; }
cs        | A | namespace N { class A {} class A {} }
cs        | P | class A { int P { get; } int P; }
cs        | X | enum E { X, Y, X }
cs        | P | class A { B b = new B { P = 1, P = 2 }; }
cs        | 1 | class A { void M() { switch (x) { case 1: break; case 1: break; } } }
rb        | m | class A; def m; end; def m(a); end; end
rb        | m | def self.m; end; def self.m; end
rb        | N | N = 1; N = 2
rb        | a | h = { a: 1, b: 2, :a => 3 }
rb        | a | f(a: 1, a: 2)
rb        | :a | case x when :a then 1 when :b, :a then 2 end
"""

SOUND = """
js ts   | class A { get a() {} set a(v) {} static a() {} }
js ts   | class A { static n = 1; n = 2; m = this.m.bind(this); m() {} }
js ts   | o = { a: { a: 1 }, [k]: 1, [k]: 2, get b() {}, set b(v) {} }; p = { a: 1 };
js ts   | if (x) { function f() {} } else { function f() {} }
js ts   | for (let i = 0; ; ) {} for (let i = 0; ; ) {}
js ts   | function f() { var a = 1; var a = 2; }
js ts   | const a = 1; export { a, a as b };
jsx tsx | <A id="a" b={<B id="b" />}><C id="c" /></A>;
ts tsx  | function f(a: string): void; function f(a: number): void; function f(a: any) {}
ts      | class A { m(a: "x"): void; m(a: "y"): void; m(a: string) {} }
ts      | interface A { a: 1 } interface A { b: 1 } class A {} namespace A {} namespace A {}
ts      | type T = 1; const T = 1; enum E { A } enum E { B = 1 }
ts      | type T = { a: 1 } & { a: 2 };
go      | package p; func init() {}; func init() {}; var _ = 1; var _ = 2
go      | package p; func (a A) M() {}; func (b *B) M() {}; func (c *C[T]) M() {}; func M() {}
go      | package p; func f() { a, err := g(); b, err := g(); if a := 1; a > b {} }
go      | package p; func f() { switch { case a: b := 1; case c: b := 2 } }
go      | package p; var ts = []T{{A: 1}, {A: 2}}
go      | package p; import (¶"a/rand"¶r "b/rand"¶)
rs      | #[cfg(unix)]¶/// Why.¶#[inline] fn f() {} #[cfg(not(unix))] fn f() {}
rs      | fn f() { let a = 1; let a = 2; S { #[cfg(a)] b: 1, #[cfg(not(a))] b: 2 }; }
rs      | impl A for S { fn m() {} } impl B for S { fn m() {} } impl A for T {} impl S {} impl S {}
rs      | impl From<u8> for S {} impl From<u16> for S {}
rs      | fn f() { try!(g()); quote!(if a { 1 } else { 2 }); }
rs      | mod a {} fn a() {} const _: () = (); const _: () = ();
rs      | use a::Debug; use b::Debug; use a::A as _; use a::B as _; use {a::{X}, b::{X}};
rs      | fn f() { match e { A if x => 1, A => 2, #[cfg(a)] B => 3, B => 4 }; }
java    | class A { A() {} A(int a) {} int m; void m() {} void m(int a) {} void m(int[] a) {} }
java    | class A { <T extends B> void m(T a) {} <T extends C> void m(T a) {} }
java    | class A { void m() { for (int i = 0; ; ) {} for (int i = 0; ; ) {} } }
java    | import a.B; import static a.B.*; import a.B;
cs      | using System.IO; using System.IO;
c cpp   | int f(void); int f(void); int f(void) { return 0; } extern int n; int n; int n = 1;
c cpp   | struct s; typedef struct s s; struct s { int s; union { int a; } u; int a; };
c cpp   | #if A¶int f() {}¶#elif B¶int f() {}¶#else¶int f() {}¶#endif
c cpp   | #define N 1¶#undef N¶#define N 2
c cpp   | #include <a.h>¶#include <a.h>
c cpp   | struct s v = { .a.b = 1, .a.c = 2 };
cpp     | TEST(parser, empty) {} TEST(parser, full) {}
cpp     | void f(int a) {} void f(int *a) {} void A::m() {} void B::m() {}
cpp     | int A::n = 1; int B::n = 2;
cpp     | struct A { A(); A(int); int m(); int m() const; void r() &; void r() &&; };
cpp     | namespace n { void f() {} } namespace n {} namespace m { void f() {} }
cpp     | template <class T> struct A {}; template <> struct A<int> {};
cpp     | template <class T> If<T> f(T a) {} template <class T> Unless<T> f(T a) {}
cpp     | void f() { if (int a = g()) {} if (int a = g()) {} }
cs      | partial class A { partial void M(); partial void M() {} } partial class A {}
cs      | class A { void M(int a) {} void M(ref int a) {} void M<T>(int a) {} void I.M(int a) {} }
cs      | class A { static A() {} A() {} } class A<T> {} namespace N {} namespace N {}
cs      | class A {¶#if X¶int a;¶#else¶long a;¶#endif¶}
cs      | class A { void M() { switch (x) { case 1 when y: break; case 1: break; } } }
rb      | class A; def m; end; end; class A; def m; end; end
rb      | class A; def m; end; def self.m; end; def m=(v); end; class << self; def m; end; end; end
rb      | if x then def m; end else def m; end end; N = 1 if x; N = 2 unless x
rb      | def m; end; alias old m; def m; end
rb      | h = { a: 1, "a" => 2, b: { a: 1 } }; f(a: 1); f(a: 2)
"""

BEYOND_THE_PARSER = """
c cpp | struct s v = {¶#if A¶.a = 1,¶#else¶.a = 2,¶#endif¶};
c h   | struct s {¶  LINK(item) next;¶  LINK(item) previous;¶};
cpp   | struct A {¶  void f() const LOCKED(m) {}¶  void g() const LOCKED(m) {}¶};
"""

# Bound | exported | used | members | the file
NAMES = """
js ts | a c d f p | f | a g p | a b d m | import { a, b as c } from "m"; const { d } = g;\
 export function f(p) { a(p.m); }
js ts | f h | f g k | exports f module | exports | function f() {} function h() {}\
 exports.g = 1; module.exports = { f, k: 1 };
js ts | - | a c | - | a b | export { a, b as c } from "m";
jsx tsx | - | - | A b | - | <div><A id={b}></A></div>;
ts | I T | I a | N T U | V | export interface I<T> { a: T & U & N.V }
go | F T a l yaml | F M T n | G T a int yaml | Load n | package p; import "x/yaml.v2";\
 type T struct { n int }; func (a T) M() {}; func F() { l := G(a.n, yaml.Load) }
rs | B S f l p | S f n | Some a g log p u | B m n | use a::B; struct S { n: u8 }\
 fn f(p: u8) { let Some(l) = g(p.n); log!(u.m, k = 1); }
java | A B h l m p | A m | B g p | B f n | import a.B;\
 class A { private int h; void m(B p) { int l = g(p.n, p.f()); } }
c | N f h l p s | N f n s | g p s | n | #define N 1¶struct s { int n; }; static int h;\
 int f(struct s *p) { int l = g(p->n); }
cpp | A m n p | A m n | T g p q | f r | namespace n { class A { void m(T &p) { g(p.f, q::r); } }; }
cs | A M l p | A M | G T p | N | class A { void M(T p) { var l = G(p.N, named: 1); } }
rb | A a l m p | A a m | B attr_reader g p | C n | class A; attr_reader :a;\
 def m(p); l = g(p.n, B::C); end; end
"""


@pytest.mark.parametrize(("suffix", "text"), rows(UNPARSABLE))
def test_a_syntax_error_is_found(suffix, text):
    assert read(suffix, text + "\n").syntax_errors


@pytest.mark.parametrize(("suffix", "name", "text"), rows(DOUBLED))
def test_a_doubled_name_is_found(suffix, name, text):
    facts = read(suffix, text + "\n")
    assert not facts.syntax_errors
    assert [doubled.name for doubled in facts.doubled] == [name]


@pytest.mark.parametrize(("suffix", "text"), rows(SOUND))
def test_what_the_language_allows_is_no_fault(suffix, text):
    facts = read(suffix, text + "\n")
    assert (facts.syntax_errors, facts.doubled) == ([], [])


@pytest.mark.parametrize(("suffix", "bound", "exported", "used", "members", "text"), rows(NAMES))
def test_names_are_sorted_by_their_role(suffix, bound, exported, used, members, text):
    facts = read(suffix, text + "\n")
    found = facts.bound, facts.exported, facts.used, facts.members
    assert [" ".join(sorted(names)) or "-" for names in found] == [bound, exported, used, members]


@pytest.mark.parametrize(("suffix", "text"), rows(BEYOND_THE_PARSER))
def test_what_the_preprocessor_hides_from_the_parser_is_not_doubled(suffix, text):
    assert read(suffix, text + "\n").doubled == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("f() {\n}\n}", 3),
        ("f() {\n}\ng() {", 3),
        ("f(\n]", 2),
        ("""f('{', "\\"{", R"x(")})x"); // {\n/* {\n*/""", None),
        ("#define OPEN \\\n  {\n", None),
        ("#if A\nif (a) {\n#else\nif (b) {\n#endif\n}", None),
        ("#if 0\n{\n#endif", None),
    ],
)
def test_brackets_pair_up_outside_strings_comments_and_other_branches(text, line):
    assert preprocessor.lone_bracket(text.encode()) == line


@pytest.mark.parametrize(
    ("suffix", "text"),
    rows("""
    rs   | impl Display for S { fn fmt() {} }
    java | class A { @Override public void fmt() {} }
    cs   | class A { public override void fmt() {} }
    cpp  | class A { void fmt() override; };
    """),
)
def test_an_override_exports_no_name(suffix, text):
    facts = read(suffix, text)
    assert "fmt" in facts.bound.keys() - facts.exported.keys()


def test_a_scope_keeps_its_name_when_lines_move():
    text = "class Store {\n  open() {\n    return {\n      a: 1,\n      a: 2 };\n  }\n}\n"
    assert read("js", text).doubled == [Doubled("Store.open", "a", (4, 5))]
    assert read("js", "f();\n" + text).doubled == [Doubled("Store.open", "a", (5, 6))]


def test_lines_are_counted_through_other_encodings_and_line_ends():
    facts = language_of("a.c").read(b"/* caf\xe9 */\r\n" * 1000 + b"int a = b;\r\nint c = b;\r\n")
    assert (facts.syntax_errors, facts.bound["a"], facts.used) == ([], 1001, {"b": [1001, 1002]})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a = " + "[" * 50_000 + "]" * 50_000, "nested"),
        ("a = " + "(" * 50_000, "nested"),
    ],
    ids=["nested", "never closed"],
)
def test_a_file_beyond_the_limits_is_unreadable(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read("js", text)


def test_a_parser_is_loaded_only_for_a_file_that_needs_it():
    script = """
import sys
from bot.proof.broken.languages import language_of
assert "tree_sitter" not in sys.modules
language_of("a.go").read(b"package p")
assert "tree_sitter_go" in sys.modules and "tree_sitter_rust" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
