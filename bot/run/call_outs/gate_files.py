"""Follow the gate's commands to what they run, and find what a change edited of that."""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from bot.git.objects import FOLDER, SYMLINK
from bot.run.call_outs import recipes, tool_config
from bot.run.call_outs.changes import Changes, Sign
from bot.run.call_outs.suites import is_named_as_test

_Reader = Callable[[str, Sequence[str]], recipes.Parts]

_PACKAGE = (("package.json",), recipes.package_scripts)
_RUNNERS: dict[str, tuple[tuple[str, ...], _Reader]] = {
    **dict.fromkeys(("npm", "yarn", "pnpm", "bun", "npm-run-all", "run-s", "run-p"), _PACKAGE),
    **dict.fromkeys(("turbo", "lerna"), _PACKAGE),
    "composer": (("composer.json",), recipes.package_scripts),
    "just": (("justfile", "Justfile", ".justfile"), recipes.just_recipes),
    "task": (("Taskfile.yml", "Taskfile.yaml"), recipes.taskfile_tasks),
    "tox": (("tox.ini",), recipes.tox_environments),
    "nox": (("noxfile.py",), recipes.nox_sessions),
    "rake": (("Rakefile",), recipes.rake_tasks),
}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_WORKSPACES = re.compile(r"turbo|lerna|-r|-w|-ws|--recursive|--filter|(--)?workspaces?")
_ON_INSTALL = ("install", "prepare")

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", ".", "source"})
# The next word that is no option, variable or number is a program.
_STARTS_A_PROGRAM = re.compile(
    r"(python|pypy)[\d.]*|node|deno|bun|tsx|ts-node|ruby|perl|php|pwsh|lua|Rscript|run|exec|env"
    r"|time|timeout|nice|sudo|xvfb-run|npx|cross-env|if|then|else|do|while|!|\{envpython\}"
    r"|\$[({]?\w+[)}]?"
)
_NO_PROGRAM = re.compile(r"-.*|\w+=.*|\d+[smh]?", re.DOTALL)
_TOOLING = re.compile(
    r"(^|[/._-])(scripts?|ci|tools?|hack|test\w*|check\w*|lint\w*|run\w*|verify)\b"
)
_OWN_FOLDER = re.compile(
    r"""\$\((?:cd\ "?\$\()?dirname[^()]*\)(?:[^()\n]*\bpwd\))?|\{toxinidir\}"""
)
_WORD = re.compile(r"""[;&|()`\n]|(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|()`])++""")
_MOST_COMMANDS = 5000
_MOST_FILES = 200
_MOST_LEADING_WORDS = 60  # Of a command. The rest are arguments.


def gate_edits(changes: Changes, commands: Sequence[str]) -> Iterator[Sign]:
    old, new = (_Reach(changes, tree, commands) for tree in (changes.old, changes.new))
    yield from _edited_parts(changes, old, new)
    yield from _edited_settings(changes, None if old.is_opaque else old.words | new.words)


def _edited_parts(changes: Changes, old: "_Reach", new: "_Reach") -> Iterator[Sign]:
    changed = {file.path for file in changes.files if not old.is_missing(file.path)}
    places = sorted(place for place in old.parts.keys() | new.parts.keys() if place[0] in changed)
    differing = [one for one in places if old.parts.get(one, "") != new.parts.get(one, "")]
    edited = {one for one in differing if one in old.parts and one in new.parts}
    # An edit to one target explains why others in its file are reached, or no longer are.
    explained = {path for path, _ in edited}
    return (_sign(*one) for one in differing if one in edited or one[0] not in explained)


def _edited_settings(changes: Changes, words: set[str] | None) -> Iterator[Sign]:
    for file in changes.files:
        folder, name = posixpath.split(file.path)
        if not tool_config.is_config(name, words):
            continue
        if folder and not all(changes.objects.entry(t, folder) for t in (changes.old, changes.new)):
            continue  # The settings of a new or moved folder bear only on its own tests.
        texts = [changes.text(version) for version in (file.old, file.new)]
        before, after = (tool_config.settings_in(name, text or "", words) for text in texts)
        for part in sorted(before.keys() | after.keys()):
            if before.get(part, "") != after.get(part, ""):
                yield _sign(file.path, part)


def _sign(path: str, part: str) -> Sign:
    name = f"{part} in {path}" if part else path
    return Sign("gate_edited", path, "Edited", name, name)


class _Reach:
    """The scripts, targets and variables that some commands use in one tree."""

    def __init__(self, changes: Changes, tree: str, commands: Iterable[str]) -> None:
        self._changes, self._tree = changes, tree
        self.parts: dict[tuple[str, str], str] = {}  # By path and name. A script has no name.
        self.words: set[str] = set()
        self.is_opaque = False  # Whether a script in another language may start anything.
        self._missing: set[str] = set()
        self._makefiles: dict[str, recipes.Makefile] = {}
        self._pending = deque((command, "", "") for command in commands)
        seen: set[tuple[str, str, str]] = set()
        while self._pending and len(seen) < _MOST_COMMANDS:
            if (command := self._pending.popleft()) not in seen:
                seen.add(command)
                self._follow(*command)

    def is_missing(self, path: str) -> bool:
        """Whether a command names it as a script that isn't there. The plan may be to add it."""
        return path in self._missing

    def _follow(self, text: str, folder: str, script: str) -> None:
        """`text` is shell code that starts in `folder`. It may be that of a `script`."""
        self.words.update(re.findall(r"[\w-]+", text))
        words: list[str] = []
        for word in [*_WORD.findall(_OWN_FOLDER.sub("$HERE", text)), "\n"]:
            if word not in ";&|()`\n":
                words.append(word[1:-1] if _is_quoted(word) else word.replace('"', ""))
                continue
            if words[:1] in (["cd"], ["pushd"]) and len(words) > 1:
                folder = self._find(words[1], folder, script, is_folder=True) or ""
            elif words and words[0] not in ("echo", "printf"):
                self._follow_command(words, folder, script)
            words = []

    def _follow_command(self, words: list[str], folder: str, script: str) -> None:
        before = ""
        for at, word in enumerate(words[:_MOST_LEADING_WORDS]):
            name, rest = posixpath.basename(word), words[at + 1 :]
            if before in _SHELLS and re.fullmatch(r"-\w*c", word) and rest:
                self._pending.append((rest[0], folder, script))
                return
            if _NO_PROGRAM.fullmatch(word):
                continue
            if name in ("make", "gmake"):
                self._follow_make(rest, folder)
                return
            if name in _RUNNERS:
                self._follow_runner(name, rest, folder)
            elif not before or before in _SHELLS or _STARTS_A_PROGRAM.fullmatch(before):
                is_module = words[at - 1] == "-m"
                file = f"{word.replace('.', '/')}.py" if is_module else word
                if self._follow_script(file, folder, script, before, is_module):
                    return
            before = name

    def _follow_script(
        self, word: str, folder: str, caller: str, started_by: str, is_module: bool
    ) -> bool:
        if not (path := self._find(word, folder, caller)):
            if not is_module:  # A new pytest.py would stand in for pytest.
                self._missing.add(_join(folder, word))
            return False
        if not started_by and "/" not in word:
            return False  # The shell looks for it on the PATH.
        text = self._text(path)
        is_shell = started_by in _SHELLS or path.endswith(".sh")
        is_shell |= bool(re.match(r"#!.*\b(ba|da|z)?sh\b", text))
        if is_named_as_test(path) and not is_shell and re.search(r"\bassert|\bexpect\(", text):
            return True  # What happens to its tests is called out, and it may gain more.
        if caller and started_by not in (".", "source") and not _TOOLING.search(path):
            return True  # A script of tests runs the program that it tests.
        if (path, "") not in self.parts and len(self.parts) < _MOST_COMMANDS:
            code = "\n".join(recipes.code_lines(text))
            entry = self._changes.objects.file(self._tree, path)
            self.parts[path, ""] = code or (entry.object if entry else "")
            if is_shell:
                self._pending.append((code, folder, path))
            else:
                self.is_opaque = True
        return True

    def _follow_make(self, words: list[str], folder: str) -> None:
        folder = _join(folder, _take_option(words, _FOLDER_OPTIONS) or "")
        named = _take_option(words, ("-f", "--file", "--makefile"))
        if not (path := self._first_of([named] if named else _MAKEFILES, folder)):
            return
        if path not in self._makefiles:
            paths = recipes.reachable([path], lambda one: self._included(one, folder))
            files = {one: self._text(one) for one in paths[:_MOST_FILES]}
            self._makefiles[path] = recipes.Makefile(files)
        goals = [
            word for word in words if not _NO_PROGRAM.fullmatch(word) and word[:1] not in "$<>"
        ]
        parts, commands = self._makefiles[path].used_by(goals)
        self.parts |= parts
        self._pending += ((command, folder, "") for command in commands)

    def _included(self, makefile: str, folder: str) -> Iterator[str]:
        for name in recipes.makefile_includes(self._text(makefile)):
            parent, pattern = posixpath.split(_join(folder, re.sub(r"^\$\(\w+\)/", "", name)))
            entry = self._changes.objects.entry(self._tree, parent) if parent else None
            if not parent or (entry and entry.mode == FOLDER):
                names = self._changes.objects.folder(entry.object if entry else self._tree)
                yield from (_join(parent, one) for one in names if fnmatchcase(one, pattern))

    def _follow_runner(self, name: str, words: list[str], folder: str) -> None:
        files, read = _RUNNERS[name]
        folder = _join(folder, _take_option(words, _FOLDER_OPTIONS) or "")
        words = words[: words.index("--")] if "--" in words else words
        paths = [self._first_of(files, folder)]
        if _RUNNERS[name] == _PACKAGE:
            if any(_WORKSPACES.fullmatch(word.partition("=")[0]) for word in [name, *words]):
                paths += self._edited_packages()
            installs = words[:1] in ([], ["ci"], ["i"], ["install"])
            words = [*words, *(_ON_INSTALL if installs else ()), *(["test"] * ("t" in words))]
        for path in filter(None, paths):
            for found in read(self._text(path), words).items():
                # JSON and YAML can spell half a surrogate pair, which no path or message can hold.
                part, text = (one.encode(errors="replace").decode() for one in found)
                self.parts[path, part] = text
                # Nox and Rake give a command as strings: `session.run("sh", "ci/test.sh")`.
                code = re.sub("[\"',]", " ", text) if name in ("nox", "rake") else text
                code = re.sub(r"^[ \t]*[@-]+", "", code, flags=re.MULTILINE)
                self._pending.append((code, posixpath.dirname(path), ""))

    def _edited_packages(self) -> list[str]:
        edited = (file.path for file in self._changes.files if file.status == "M")
        return [path for path in edited if path.endswith("/package.json")][:_MOST_FILES]

    def _find(self, word: str, folder: str, script: str, *, is_folder: bool = False) -> str | None:
        """A variable at the start of a path is taken for the script's folder, or for the root."""
        relative = re.sub(r"^\$(\w+|\{[^}]*\})(/|$)", "", word)
        folders = [folder] if relative == word else [posixpath.dirname(script), folder, ""]
        for path in (_join(one, relative) for one in folders):
            entry = self._changes.objects.entry(self._tree, path)
            if is_folder and not path:
                return path
            if entry and entry.mode == SYMLINK:
                self.parts[path, "the link"] = entry.object
                target = self._changes.objects.content_within(entry.object, 4096) or b""
                path = _join(posixpath.dirname(path), target.decode(errors="replace"))
                entry = self._changes.objects.entry(self._tree, path)
            if entry and (entry.mode == FOLDER) == is_folder:
                return path
        return None

    def _first_of(self, names: Iterable[str], folder: str) -> str | None:
        return next(filter(None, (self._find(name, folder, "") for name in names)), None)

    def _text(self, path: str) -> str:
        return self._changes.text(self._changes.objects.file(self._tree, path)) or ""


def _is_quoted(word: str) -> bool:
    return word[0] in "\"'" and word.find(word[0], 1) == len(word) - 1


def _join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _take_option(words: list[str], names: Sequence[str]) -> str | None:
    """Remove an option from `words`, and return its value."""
    for at, word in enumerate(words):
        name, _, value = word.partition("=")
        if name in names:
            del words[at]
            return value or (words.pop(at) if at < len(words) else None)
    return None
