"""Reads a file with tree-sitter, by what its grammar's query captures."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import TYPE_CHECKING

from bot.proof.broken import preprocessor
from bot.proof.broken.facts import Doubled, FileFacts, Import, Unreadable
from bot.proof.broken.grammars import Grammar
from bot.proof.lazy import lazy

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

MAX_DEPTH = 500

_AFTER_LABEL = re.compile(rb":(?!:)| ?=(?![=>])")


def read(grammar: Grammar, content: bytes) -> FileFacts:
    """Raises `Unreadable` for a file beyond `MAX_DEPTH`. It can crash or hang: see `child`."""
    from tree_sitter import Parser

    language, query = _compile(grammar)
    parsed = content
    for unknown, known in grammar.stand_ins:
        parsed = parsed.replace(unknown, known)
    root = Parser(language).parse(parsed).root_node
    _check_depth(root)
    return _File(grammar, content, root, _capture(query, root)).facts()


@cache
def _compile(grammar: Grammar) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    language = Language(getattr(import_module(grammar.package), grammar.entry)())
    return language, Query(language, grammar.query)


def _check_depth(root: "Node") -> None:
    pending = [(root, MAX_DEPTH)]
    while pending:
        node, room = pending.pop()
        children = node.children
        # Brackets that never close are not nested in the tree, but lie side by side in an error.
        if room == 0 or (node.is_error and sum(not c.is_named for c in children) > 10 * MAX_DEPTH):
            raise Unreadable(f"It is nested more than {MAX_DEPTH} levels deep.")
        pending += [(child, room - 1) for child in children if child.descendant_count >= room]


def _capture(query: "Query", root: "Node") -> dict[str, set["Node"]]:
    from tree_sitter import QueryCursor

    captures: dict[str, set[Node]] = defaultdict(set)
    for _pattern, match in QueryCursor(query).matches(root):
        for name, nodes in match.items():
            captures[name].update(nodes)
    return captures


def _line(node: "Node") -> int:
    return node.start_point[0] + 1


def _start(node: "Node") -> int:
    return node.start_byte


def _error_lines(root: "Node") -> Iterator[int]:
    """Gives the innermost errors, since an outer one often starts at the top of the file."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        if faulty := [child for child in node.children if child.has_error]:
            pending += faulty
        else:
            # After a brace that never closes, all that came before it is in the error too.
            braces = [child for child in node.children if child.type == "{"]
            yield _line(braces[-1] if braces and node.is_error else node)


def _is_garbled(item: "Node") -> bool:
    """A macro can split a declaration, as in `void stop() LOCKED(mutex) {`, or hide its name."""
    if item.has_error:
        body = item.child_by_field_name("body")
        if any(child.has_error and child != body for child in item.children):
            return True
    before = item.prev_sibling
    return bool(before and before.has_error and before.end_point[0] >= item.start_point[0] - 1)


class _File:
    def __init__(
        self,
        grammar: Grammar,
        content: bytes,
        root: "Node",
        captures: dict[str, set["Node"]],
    ) -> None:
        self._grammar = grammar
        self._content = content
        self._root = root
        self._scopes = set(grammar.scopes.split())
        self._prefixes = set(grammar.prefixes.split())
        self._captures = captures
        if wrappers := set(grammar.wrappers.split()):
            for kind in captures.keys() - {"use", "member", "sign", "private", "scope"}:
                captures[kind] = {n for node in captures[kind] if (n := _unwrap(node, wrappers))}
        self._bound = captures["bind"] | captures["define"]

    def facts(self) -> FileFacts:
        captures = self._captures
        self._sort_tokens()
        exported = captures["export"] | captures["shared"] | self._outside("private", "define")
        others = self._bound | captures["export"] | captures["member"] | captures["skip"]
        used = self._lines(captures["use"] - others)
        misplaced = [line for word in self._grammar.keywords.split() for line in used.pop(word, ())]
        errors = sorted({*_error_lines(self._root), *misplaced})
        in_doubt = self._grammar.has_macros and bool(errors)
        return FileFacts(
            syntax_errors=errors,
            lone_bracket=preprocessor.lone_bracket(self._content) if in_doubt else None,
            may_be_misread=in_doubt and preprocessor.follow_macros(self._content, errors),
            doubled=sorted(self._doubled(), key=lambda doubled: (doubled.lines, doubled.name)),
            bound={name: lines[0] for name, lines in self._lines(self._bound).items()},
            exported={name: lines[0] for name, lines in self._lines(exported).items()},
            used=used,
            members=self._lines(captures["member"] - captures["define"] - self._assigned),
            imports=sorted(
                Import(self._name(node), "", _line(node))
                for node in self._outside("optional", "module")
            ),
            in_package=dict(self._in_package()) if self._grammar.has_packages else {},
        )

    @lazy
    def _assigned(self) -> set["Node"]:
        """`exports.total = ...` defines a member, but `export { total } from` also takes one."""
        both = self._captures["member"] & self._captures["export"]
        return {node for node in both if node.type != "identifier"}

    def _name(self, node: "Node") -> str:
        text = self._content[node.start_byte : node.end_byte].decode(errors="replace")
        if node in self._captures["word"] and (match := re.search(self._grammar.word, text)):
            return match[1]
        return text.strip()

    def _lines(self, nodes: Iterable["Node"]) -> dict[str, list[int]]:
        lines = defaultdict(set)
        for node in nodes:
            lines[self._name(node)].add(_line(node))
        return {n: sorted(lines[n]) for n in sorted(lines) if n not in ("", self._grammar.blank)}

    def _sort_tokens(self) -> None:
        """In `log!(a.b, c = 1)`, `a` is a use, `b` a member and `c` neither."""
        for node in self._captures["token"]:
            if self._content.endswith((b".", b"::"), 0, node.start_byte):
                self._captures["member"].add(node)
            elif _AFTER_LABEL.match(self._content, node.end_byte):
                self._captures["skip"].add(node)

    def _outside(self, around: str, kind: str) -> set["Node"]:
        """The nodes of one capture that lie in no node of another."""
        outer, nodes = sorted(self._captures[around], key=_start), self._captures[kind]
        starts = [node.start_byte for node in outer]
        reach = [0, *accumulate((node.end_byte for node in outer), max)]
        return {n for n in nodes if reach[bisect_right(starts, n.start_byte)] <= n.start_byte}

    def _in_package(self) -> Iterator[tuple[str, int]]:
        for node in sorted(self._captures["once"] | self._captures["once.method"], key=_start):
            place, name = self._place(node), self._name(node)
            if place and place[0] == self._root and name != self._grammar.blank:
                receiver = b"".join(token + b"." for token in self._signature(*place))
                yield receiver.decode(errors="replace") + name, _line(node)

    def _doubled(self) -> Iterator[Doubled]:
        repeatable = {self._name(node) for node in self._captures["repeatable"]}
        namesakes = defaultdict(list)
        for kind in [kind for kind in self._captures if kind.startswith("once")]:
            for node in self._captures[kind]:
                namesakes[kind, self._name(node)].append(node)
        for (_kind, name), nodes in namesakes.items():
            if len(nodes) > 1 and name not in repeatable and name not in ("", self._grammar.blank):
                yield from self._clashes(name, sorted(nodes, key=_start))

    def _clashes(self, name: str, nodes: list["Node"]) -> Iterator[Doubled]:
        by_scope = defaultdict(list)
        for node in nodes:
            if (place := self._place(node)) and not _is_garbled(place[1]):
                scope, item = place
                by_scope[scope, self._branch(node)].append((node, item))
        for (scope, _branch), neighbours in by_scope.items():
            if len(neighbours) == 1:
                continue
            first: dict[Hashable, Node] = {}
            for node, item in neighbours:
                earlier = first.setdefault(self._signature(scope, item), node)
                if earlier != node:
                    yield Doubled(self._path(scope), name, (_line(earlier), _line(node)))

    def _place(self, node: "Node") -> tuple["Node", "Node"] | None:
        """Gives the node's scope and the item of it that holds the node, unless it is misparsed."""
        while (parent := node.parent) and not parent.is_error:
            if parent.type in self._scopes or parent in self._captures["scope"]:
                return parent, node
            if parent.type.startswith(("preproc_if", "preproc_el")):
                return parent, node
            node = parent
        return None

    @lazy
    def _branches(self) -> preprocessor.Branches:
        return preprocessor.Branches(self._content)

    def _branch(self, node: "Node") -> int:
        return self._branches.at(node.start_byte) if self._grammar.has_preprocessor else 0

    @lazy
    def _signs(self) -> list["Node"]:
        return sorted(self._captures["sign"], key=lambda node: (node.start_byte, node.end_byte))

    def _signature(self, scope: "Node", item: "Node") -> tuple[bytes, ...]:
        first = item
        while self._prefixes and (before := first.prev_sibling) and before.type in self._prefixes:
            first = before
        low = bisect_left(self._signs, first.start_byte, key=_start)
        high = bisect_left(self._signs, item.end_byte, key=_start)
        return tuple(
            token
            for sign in self._signs[low:high]
            if (place := self._place(sign)) and place[0] == scope
            for token in self._tokens(sign)
        )

    def _tokens(self, root: "Node") -> Iterator[bytes]:
        """Leaves out comments and the names of parameters."""
        pending = [root]
        while pending:
            node = pending.pop()
            if node.is_extra or node in self._bound or node in self._captures["skip"]:
                continue
            if node.child_count and "string" not in node.type:
                pending += reversed(node.children)
            else:
                yield self._content[node.start_byte : node.end_byte]

    def _path(self, scope: "Node") -> str:
        """Names a scope by the definitions around it, as in `Store.total`."""
        wrappers = set(self._grammar.wrappers.split())
        names = []
        node: Node | None = scope
        while node:
            fields = map(node.child_by_field_name, ("name", "declarator", "key", "left"))
            title = next(filter(None, fields), None)
            if node.type.startswith("preproc"):
                title = None
            elif node.type == "impl_item":
                title = node.child_by_field_name("type")
            if title and (title := _unwrap(title, wrappers)) and title.end_byte <= scope.start_byte:
                names.append(self._name(title))
            node = node.parent
        return ".".join(name for name in reversed(names) if re.fullmatch(r"[\w.:$]+", name))


def _unwrap(node: "Node", wrappers: set[str]) -> "Node | None":
    """Gives the name in a declarator."""
    while node.type in wrappers:
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        if not inner and not node.named_child_count:
            return None
        node = inner or node.named_children[-1]
    return None if node.type.startswith("abstract_") else node
