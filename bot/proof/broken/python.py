"""Read Python with `ast`, and follow its scopes with pyflakes. None of it is run."""

import ast
import builtins
import importlib.util
import re
import symtable
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from bot.proof.broken.facts import Doubled, FileFacts, Import, Unreadable

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
# A decorator with one of these in its name makes a second definition an addition to the first.
_ADDS_TO_A_NAME = re.compile("overload|register|dispatch|multimethod|setter|getter|deleter")
# These leave a function to be found by its name. Flask's `route` refuses a name twice.
_ONLY_WRAPS = re.compile(
    "property|method$|cache|wraps|contextmanager|dataclass|deprecated|fixture|patch$|skip|route$"
)
_MAKES_NAMES = frozenset({"globals", "exec"})
_BUILT_IN = frozenset({*dir(builtins), "__file__", "__path__"})


def read(content: bytes) -> FileFacts:
    return _read(content, follow_scopes=True)


def read_names(content: bytes) -> FileFacts:
    """A third of the work, without the faults that only pyflakes finds."""
    return _read(content, follow_scopes=False)


def looks_sound(content: bytes) -> bool:
    """Whether it parses and binds every global that it uses. Several times quicker than `read`."""
    try:
        with _parsing():
            tables = [symtable.symtable(importlib.util.decode_source(content), "<unknown>", "exec")]
    except (SyntaxError, ValueError, LookupError, Unreadable):
        return False
    bound = {
        one.get_name() for one in tables[0].get_symbols() if one.is_assigned() or one.is_imported()
    }
    bound |= _BUILT_IN
    for table in tables:
        tables += table.get_children()
        for name in set(table.get_identifiers()) - bound:
            if table.lookup(name).is_global():
                return False
    return True


def has_faults_near(content: bytes, lines: Sequence[int]) -> bool:
    """A quick `read`, which skips the body of each function that has none of the sorted `lines`."""
    try:
        with _parsing():
            tree = ast.parse(content)
            statements = list(tree.body)
            for one in statements:
                if isinstance(one, ast.ClassDef):
                    statements += one.body
                elif isinstance(one, _Definition):
                    last = one.end_lineno or one.lineno
                    if bisect_left(lines, one.lineno) == bisect_right(lines, last):
                        one.body = [ast.copy_location(ast.Pass(), one.body[0])]
            facts = _with_scopes(tree, _Names(tree))
    except (SyntaxError, ValueError, Unreadable):
        return True
    return bool(facts.doubled or facts.undefined)


def top_level_values(content: bytes, names: Collection[str]) -> dict[str, ast.expr]:
    """What a module and its classes assign to these names. Empty if it doesn't parse."""
    with suppress(SyntaxError, ValueError, Unreadable), _parsing():
        body = ast.parse(content).body
        body += [inner for one in body if isinstance(one, ast.ClassDef) for inner in one.body]
        return {
            name: one.value
            for one in body
            if isinstance(one, ast.Assign | ast.AnnAssign) and one.value
            if (name := _assigned_name(one)) in names
        }
    return {}


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (RecursionError, MemoryError):
        raise Unreadable("It is nested too deeply.") from None


def _read(content: bytes, follow_scopes: bool) -> FileFacts:
    with _parsing():
        try:
            tree = ast.parse(content)
        except (SyntaxError, ValueError) as error:
            if "too many" in str(error):  # Of parentheses, or levels of indentation.
                raise RecursionError from None
            return FileFacts(syntax_errors=[max(getattr(error, "lineno", None) or 1, 1)])
        names = _Names(tree)
        return _with_scopes(tree, names) if follow_scopes else names.facts()


def _with_scopes(tree: ast.Module, names: "_Names") -> FileFacts:
    from pyflakes import checker, messages

    undefined, doubled = defaultdict(list), list(names.doubled)
    try:
        said = checker.Checker(tree, withDoctest=False).messages
    except ValueError:  # It parses quoted annotations, and expects only syntax errors there.
        raise Unreadable("Pyflakes can't read it.") from None
    for message in said:
        if isinstance(message, messages.UndefinedName):
            undefined[message.message_args[0]].append(message.lineno)
        elif isinstance(message, messages.RedefinedWhileUnused):
            name, first = message.message_args
            if (scope := names.shared_scope(first, message.lineno)) is not None:
                doubled.append(Doubled(scope, name, (first, message.lineno)))
    return replace(names.facts(), undefined=dict(undefined), doubled=[*dict.fromkeys(doubled)])


class _Names:
    """One walk over a module."""

    def __init__(self, tree: ast.Module) -> None:
        self.doubled: list[Doubled] = []
        self._bound: dict[str, int] = {}
        self._exported: dict[str, int] = {}
        self._importable: dict[str, int] = {}
        self._used: dict[str, list[int]] = defaultdict(list)
        self._members: dict[str, list[int]] = defaultdict(list)
        self._imports: list[Import] = []
        self._modules: dict[str, str] = {}  # What each imported name stands for.
        self._attributes: list[ast.Attribute] = []
        self._locals: set[str] = set()
        self._blocks: dict[int, tuple[str, int]] = {}  # A statement's scope and block, by line.
        self._definitions: dict[int, _Definition] = {}  # By line.
        self._is_open = False
        self._is_guarded = False
        self._block(tree.body, "", "module")

    def facts(self) -> FileFacts:
        return FileFacts(
            doubled=self.doubled,
            bound=self._bound,
            exported=self._exported,
            used=dict(self._used),
            members=dict(self._members),
            imports=[*self._imports, *self._module_attributes()],
            importable=self._importable,
            is_open=self._is_open or "__getattr__" in self._importable,
        )

    def shared_scope(self, one: int, other: int) -> str | None:
        """The scope of two statements, unless one is conditional or adds to the other."""
        place = self._blocks.get(one)
        if not place or place != self._blocks.get(other):
            return None
        definitions = [self._definitions[n] for n in (one, other) if n in self._definitions]
        return None if _may_share_a_name(definitions) else place[0]

    def _block(self, body: list[ast.stmt], scope: str, kind: str) -> None:
        for statement in body:
            self._blocks.setdefault(statement.lineno, (scope, id(body)))
            self._visit(statement, scope, kind)
        if kind != "function":
            self._note_doubles(scope, _fields(body, constants_only=kind == "module"))
            self.doubled += _redefinitions(body, scope)

    def _visit(self, node: ast.AST, scope: str, kind: str) -> None:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store):
                self._bind(node.id, node.lineno, kind)
            else:
                self._used[node.id].append(node.lineno)
                self._is_open |= node.id in _MAKES_NAMES
        elif isinstance(node, ast.Constant):
            return
        elif isinstance(node, ast.Attribute):
            self._attribute(node)
            self._visit(node.value, scope, kind)
        elif isinstance(node, _Definition):
            self._definition(node, scope, kind)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self._import(node, kind)
        elif isinstance(node, ast.Try | ast.With | ast.If) and _expects_absence(node):
            was_guarded, self._is_guarded = self._is_guarded, True
            self._children(node, scope, kind)
            self._is_guarded = was_guarded
        else:
            self._note(node, scope)
            self._children(node, scope, kind)

    def _children(self, node: ast.AST, scope: str, kind: str) -> None:
        for field in node._fields:
            value = getattr(node, field, None)
            if not isinstance(value, list):
                if isinstance(value, ast.AST) and value._fields:
                    self._visit(value, scope, kind)
            elif value and isinstance(value[0], ast.stmt):
                self._block(value, scope, kind)
            else:
                for item in value:
                    if isinstance(item, ast.AST):
                        self._visit(item, scope, kind)

    def _note(self, node: ast.AST, scope: str) -> None:
        if isinstance(node, ast.Call):
            if len(node.keywords) > 1:
                given = [(one.arg, one.lineno) for one in node.keywords if one.arg]
                self._note_doubles(f"{scope}()", given)
        elif isinstance(node, ast.Dict):
            keys = [(name, key.lineno) for key in node.keys if key and (name := _key_text(key))]
            self._note_doubles(f"{scope}{{}}", keys)
        elif isinstance(node, ast.arguments):
            every = [*node.posonlyargs, *node.args, *node.kwonlyargs]
            self._note_doubles(scope, [(one.arg, one.lineno) for one in every])
        elif isinstance(node, ast.arg):
            self._bind(node.arg, node.lineno, "function")
        elif isinstance(node, ast.Global):
            for name in node.names:
                self._bind(name, node.lineno, "module")

    def _definition(self, node: _Definition, scope: str, kind: str) -> None:
        self._bind(node.name, node.lineno, kind)
        self._definitions[node.lineno] = node
        inner = "class" if isinstance(node, ast.ClassDef) else "function"
        self._children(node, f"{scope}.{node.name}".lstrip("."), inner)

    def _attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bound.setdefault(node.attr, node.lineno)
            if isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
                self._exported.setdefault(node.attr, node.lineno)
        elif not self._is_guarded:
            self._members[node.attr].append(node.end_lineno or node.lineno)
            self._attributes.append(node)
        self._is_open |= node.attr == "modules" and getattr(node.value, "id", "") == "sys"

    def _import(self, node: ast.Import | ast.ImportFrom, kind: str) -> None:
        for alias in node.names:
            self._is_open |= alias.name == "*"
            name = alias.asname or alias.name.partition(".")[0]
            self._bound.setdefault(name, alias.lineno)
            if kind == "module":
                self._importable.setdefault(name, alias.lineno)
            if isinstance(node, ast.Import):
                self._modules[name] = alias.name if alias.asname else name
                taken = Import(alias.name, "", alias.lineno)
            else:
                module = "." * node.level + (node.module or "")
                self._modules[name] = module + "." * bool(node.module) + alias.name
                taken = Import(module, alias.name.strip("*"), alias.lineno)
            if not self._is_guarded:
                self._imports.append(taken)

    def _bind(self, name: str, line: int, kind: str) -> None:
        self._bound.setdefault(name, line)
        self._locals.add(name)
        if kind != "function":
            self._exported.setdefault(name, line)
        if kind == "module":
            self._importable.setdefault(name, line)

    def _module_attributes(self) -> Iterator[Import]:
        """Such as `store.total`, where `store` is imported and is nothing else in this file."""
        for node in self._attributes:
            parts, root = [], node.value
            while isinstance(root, ast.Attribute):
                parts.append(root.attr)
                root = root.value
            if (name := getattr(root, "id", "")) in self._modules and name not in self._locals:
                module = ".".join([self._modules[name], *reversed(parts)])
                yield Import(module, node.attr, node.lineno)

    def _note_doubles(self, scope: str, names: Iterable[tuple[str, int]]) -> None:
        seen: dict[str, int] = {}
        for name, line in names:
            if name in seen:
                self.doubled.append(Doubled(scope, name, (seen[name], line)))
            seen[name] = line


def _redefinitions(body: list[ast.stmt], scope: str) -> Iterator[Doubled]:
    """Pyflakes is content if the first was used. Here `old = f` or `del f` must show intent."""
    latest: dict[str, _Definition] = {}
    for one in body:
        if isinstance(one, _Definition):
            if (earlier := latest.get(one.name)) and not _may_share_a_name([earlier, one]):
                yield Doubled(scope, one.name, (earlier.lineno, one.lineno))
            latest[one.name] = one
        elif isinstance(one, ast.Assign | ast.Delete):
            for node in [*one.targets, getattr(one, "value", None)]:
                latest.pop(getattr(node, "id", ""), None)


def _may_share_a_name(definitions: list[_Definition]) -> bool:
    for one in definitions:
        # As in `@total.expression` or `class Cart(Cart)`.
        header = one.decorator_list + (one.bases if isinstance(one, ast.ClassDef) else [])
        used = {node.id for part in header for node in ast.walk(part) if isinstance(node, ast.Name)}
        if one.name == "_" or (one is definitions[-1] and one.name in used):
            return True
        if any(_ADDS_TO_A_NAME.search(_called(decorator)) for decorator in one.decorator_list):
            return True
    # `@given("a cart")` and `@when("I pay")` each keep their own `step_impl`.
    keepers = [
        {ast.dump(d) for d in one.decorator_list if not _ONLY_WRAPS.search(_called(d))}
        for one in definitions
        if not one.name.lower().startswith("test")
    ]
    return len(keepers) == 2 and all(keepers) and keepers[0] != keepers[1]


def _called(decorator: ast.expr) -> str:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return str(getattr(called, "attr", None) or getattr(called, "id", ""))


def _fields(body: list[ast.stmt], constants_only: bool) -> Iterator[tuple[str, int]]:
    """Plain assignments. A name that the block also reads may be meant to change."""
    fields = [
        (name, one.lineno)
        for one in body
        if isinstance(one, ast.Assign | ast.AnnAssign) and (name := _assigned_name(one))
        if name != "_" and (name.isupper() or not constants_only)
    ]
    if len(dict(fields)) == len(fields):
        return
    declared = {one.lineno for one in body if isinstance(one, ast.AnnAssign) and not one.value}
    reads = {
        node.id
        for one in body
        if not isinstance(one, _Definition)
        for node in ast.walk(one)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)
    }
    # `size: int` and then `size = 1` declare one thing.
    assigned = {name for name, line in fields if line not in declared}
    for name, line in fields:
        if name not in reads and not (line in declared and name in assigned):
            yield name, line


def _assigned_name(statement: ast.Assign | ast.AnnAssign) -> str:
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    return target.id if isinstance(target, ast.Name) else ""


def _key_text(key: ast.expr) -> str:
    if isinstance(key, ast.Constant):
        is_huge = isinstance(key.value, int) and key.value.bit_length() > 1000  # `repr` refuses.
        return "" if is_huge else repr(key.value)
    if isinstance(key, ast.Attribute):
        return (owner := _key_text(key.value)) and f"{owner}.{key.attr}"
    if isinstance(key, ast.Tuple):
        parts = list(map(_key_text, key.elts))
        return f"({', '.join(parts)})" if all(parts) else ""
    return key.id if isinstance(key, ast.Name) else ""


def _expects_absence(node: ast.Try | ast.With | ast.If) -> bool:
    """As `except ImportError`, `with suppress(ImportError)` and `if hasattr(...)` do."""
    if isinstance(node, ast.Try):
        guards = [handler.type for handler in node.handlers if handler.type]
    elif isinstance(node, ast.With):
        guards = [item.context_expr for item in node.items]
    else:
        guards = [node.test]
    return any(
        isinstance(one, ast.Name)
        and one.id in ("ImportError", "ModuleNotFoundError", "AttributeError", "hasattr")
        for guard in guards
        for one in ast.walk(guard)
    )
