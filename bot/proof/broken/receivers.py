"""Tell whether the `x` of `x.fetch_totals` comes from a library, which may have such a member too.

No types are known, so this follows the file's text: from `reply.json` to `reply = session.get()`,
to `session: Session`, to `from requests import Session`. A wrong guess can only hide a finding.
"""

import re
import sys
from collections.abc import Iterator
from posixpath import dirname, splitext

from bot.git.diff import FileChange
from bot.proof.broken.changes import Changes, family_of
from bot.proof.broken.facts import FileFacts
from bot.proof.broken.mentions import lines_mentioning
from bot.proof.lazy import lazy

_MOST_STEPS = 4
_REACH = 500  # Characters before a member in which its receiver may start.
_LONGEST_LINE = 500

_WORD = re.compile(r"[\w$]+")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(?<=\w)<[\w., ]*>")
_DOT = r"\s*+(?:[?!&]?\.|::|->)\s*+"
_CHAIN = rf"[\w$]++(?:{_DOT}[\w$]++)*+"
_RECEIVER = re.compile(rf"(?<![\w$])((?:[\w$]++{_DOT})++)\Z")
_VALUE = re.compile(rf"(?:(?:await|new|mut|const|struct)\s+|[\s(&*@\"'])*+({_CHAIN})")
_BASES = re.compile(r"\bclass \w+(?:<[^>]*>)? *(?:\(|extends |< |: (?:public )?)([^{)]*)")
_SELF = ("self", "this", "cls")

# `NAME` is a variable, and the group its type or value.
_ASSIGNED = r"\bNAME(?:, *\w+)* *:?=(?![=>]) *(?:range )?(.+)"
_ANNOTATED = r"\bNAME\??: *((?:[&*\"']|mut )*(?:\w+(?:\.|::))*[A-Z][^=,;)]*)"
_TYPE_FIRST = (
    r"(?<![\w.:])(?!(?:var|auto|return|new|in|out|ref|case|class|struct|using|import|extends) )"
    r"([\w.:]++(?:<[^=;()]*>)?)[?*& ]+NAME *(?:[=;,)]|: |\{ *get)"
)
_DECLARATIONS = {
    "python": (_ANNOTATED, _ASSIGNED, r"\bwith (.+) as NAME\b", r"\bfor NAME in (.+)"),
    "javascript": (_ANNOTATED, _ASSIGNED, r"\bNAME of (.+)"),
    "go": (r"\bNAME(?:, \w+)* +[*\[\]]*((?:\w+\.)?[A-Z]\w*)", _ASSIGNED),
    "rust": (_ANNOTATED, _ASSIGNED),
    "ruby": (_ASSIGNED,),
}
_IMPORTS = {
    "python": (
        r"^[ \t]*from (?P<source>\S+) +import (?:\([^()]*|.*)",
        r"^[ \t]*import (?P<source>[\w.]+).*",
    ),
    "javascript": (
        r"^import\s[^;'\"]{0,2000}['\"](?P<source>[^'\"\n]+)",
        r"(?:\{[^{}]*\}|(?<![\w$])[\w$]++) *= *require\(['\"](?P<source>[^'\"\n]+)",
    ),
    "go": (r'^(?:import |\t)(?:\w+ )?"(?P<source>[^"\s]+)"(?= *(?://.*)?\r?$)',),
    "rust": (r"^[ \t]*(?:pub )?use (?P<source>\w+)[^;]{0,2000}",),
    "java": (r"^import (?:static )?(?P<source>[\w.]+)",),
}
_RELATIVE = re.compile(r"[./~#]|@/|(?:crate|super|self|Self|lib)$")
_STANDARD = re.compile(r"(?:javax?|node|std)\b")
# Parts of a path that the project may share with any library.
_COMMON = frozenset({"com", "org", "net", "io", "github", "java", "main", "test", "util", "utils"})
_DEFINES = (
    r"\b(?:class|struct|union|enum|interface|record|trait|type|module|mod|namespace)"
    r" +(?:\w+(?:::|\.| +))?NAME\b(?! *[*&)]| +(?!extends|implements|struct|interface|final)\w)"
    r"|(?:typedef.*|\}) *\bNAME *;|\bNAME *(?:=(?!=)|\{ *get)"
)


class Receivers:
    """Those in the file `user`, for the members that `home` once defined."""

    def __init__(
        self,
        changes: Changes,
        user: FileChange,
        facts: FileFacts,
        home: FileChange,
        defined: FileFacts,
    ) -> None:
        self._changes, self._user, self._facts, self._home = changes, user, facts, home
        self._family = family_of(user.path)
        line_end = r"\r\n?|\n" if self._family == "python" else r"\n"  # As its parser counts.
        self._lines = re.split(line_end, changes.content(user.new).decode(errors="replace"))
        stem = splitext(home.old_path)[0].rpartition("/")[2]
        types = (name for name in defined.exported if name[0].isupper())
        self._home_words = {word.lower() for word in (stem, *types)}
        self._unknown_types: dict[str, bool] = {}

    def is_a_librarys(self, member: str, line: int) -> bool:
        if self._imported.get(member) is False:
            return True
        text = "\n".join(self._lines[max(line - 10, 0) : line])
        before = text[: max(text.rfind(member), 0)][-_REACH:]
        if not (receiver := _RECEIVER.search(_without_brackets(before))):
            return False
        is_own = self._is_own(receiver[1], line, _MOST_STEPS)
        return not self._is_tied_to_the_project if is_own is None else not is_own

    def _is_own(self, expression: str, line: int, steps: int, is_type: bool = False) -> bool | None:
        """None if the file doesn't tell."""
        value = _VALUE.match(_without_brackets(expression))
        if not value or not steps:
            return None
        chain = _WORD.findall(value[1])
        root, is_imported = chain[0], self._imported.get(chain[0])
        # A library's `Cart` is not ours, but its `List<Cart>` and `copy(cart)` hold ours.
        others = set(_WORD.findall(expression)) - set(chain if is_imported is False else ())
        if any(word.lower() in self._home_words for word in others):
            return True
        if is_imported is not None:
            return is_imported
        if len(chain) == 1 and root in _SELF:
            return self._has_own_base(line, steps)
        # In `self.session.get`, the nearest name with a declaration says most.
        for name in () if is_type else reversed(chain):
            if declared := self._declaration(name, line):
                return self._is_own(declared[0], declared[1], steps - 1, declared[2])
        if root in self._facts.bound or root in _SELF or _RELATIVE.match(root):
            return None
        if self._family == "python":  # What the file doesn't bind is built in.
            return None if self._facts.is_open else False
        if is_type or root[0].isupper() or value[1].startswith(f"{root}::"):
            return not self._is_unknown_type(root)
        return None

    def _has_own_base(self, line: int, steps: int) -> bool:
        headers = (one for one in reversed(self._lines[:line]) if re.search(r"\bclass \w", one))
        header = next(headers, "")
        if not (bases := _BASES.search(header)):
            return True
        if not self._home_words.isdisjoint(_WORD.findall(header[: bases.start(1)].lower())):
            return True
        verdicts = (self._is_own(base, line, steps - 1, True) for base in bases[1].split(","))
        return any(verdict is not False for verdict in verdicts)

    def _declaration(self, name: str, line: int) -> tuple[str, int, bool] | None:
        """The nearest type or value of a variable, its line, and whether it is a type."""
        shapes = _DECLARATIONS.get(self._family, (_TYPE_FIRST, _ASSIGNED))
        last = len(self._lines)
        for number in (*range(min(line, last), 0, -1), *range(line + 1, last + 1)):
            if name in (text := self._lines[number - 1][:_LONGEST_LINE]):
                for shape in shapes:
                    found = re.search(shape.replace("NAME", re.escape(name)), text)
                    if found and name not in _WORD.findall(found[1])[:1]:
                        return found[1], number, shape in (_TYPE_FIRST, _ANNOTATED)
        return None

    @lazy
    def _imported(self) -> dict[str, bool]:
        """For each imported name, whether it may come from the project."""
        return {
            name: self._is_own_source(found["source"])
            for found in self._import_statements()
            for name in _WORD.findall(found[0])
            if name in self._facts.bound
        }

    def _import_statements(self) -> Iterator[re.Match[str]]:
        text = "\n".join(self._lines)
        if self._family == "python":  # Each module of `import a, b` is a source of its own.
            text = re.sub(r"(?m)^[ \t]*import .*", lambda m: m[0].replace(", ", "\nimport "), text)
        for pattern in _IMPORTS.get(self._family, ()):
            yield from re.finditer(pattern, text, re.MULTILINE)

    def _is_own_source(self, source: str) -> bool:
        if _RELATIVE.match(source):
            return True
        parts = re.findall(r"[\w-]+", source)
        if self._family == "python":
            parts = [part for part in parts[:1] if part not in sys.stdlib_module_names]
        if not parts or _STANDARD.match(source):
            return False
        if self._family == "go" and self._go_module and source.startswith(self._go_module):
            return True
        paths = f"{splitext(self._home.old_path)[0]}/{dirname(self._user.path)}"
        if not _COMMON.issuperset(set(parts).intersection(paths.split("/"))):
            return True
        objects, result = self._changes.analysis.objects, self._changes.analysis.result
        roots = ("", "src/", f"{dirname(self._user.path)}/")
        places = (root + parts[0] + end for root in roots for end in ("", ".py", ".rs"))
        return self._family != "java" and any(objects.entry(result, place) for place in places)

    @lazy
    def _go_module(self) -> str:
        manifest = self._changes.content(self._changes.in_result("go.mod"))
        found = re.search(rb"^module +(\S+)", manifest, re.MULTILINE)
        return found[1].decode(errors="replace") if found else ""

    def _is_unknown_type(self, name: str) -> bool:
        """Whether no file of the project defines it, as with `Console` or `struct stat`."""
        if name not in self._unknown_types:
            lines = lines_mentioning(self._changes, name, self._family)
            defines = re.compile(_DEFINES.replace("NAME", re.escape(name)))
            self._unknown_types[name] = not any(defines.search(x[:_LONGEST_LINE]) for x in lines)
        return self._unknown_types[name]

    @lazy
    def _is_tied_to_the_project(self) -> bool:
        """A file that imports only libraries is likely to be handed only their objects."""
        if not self._imported or any(self._imported.values()):
            return True
        is_beside = dirname(self._user.path) == dirname(self._home.old_path)
        return is_beside and self._family in ("go", "java")


def _without_brackets(text: str) -> str:
    """`a.b(c[0]).d` becomes `a.b.d`."""
    text, count = text[:_REACH], 1
    while count:
        text, count = _BRACKETS.subn("", text)
    return text
