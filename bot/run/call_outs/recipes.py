"""What a task runner would run: the targets of make and just, and the like.

Each reader takes a file's text and the words that follow the runner's name, and returns the parts
of the file that those would use, by name. Nothing is executed.
"""

import configparser
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import yaml

Parts = dict[str, str]

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.-]+)\s*[:?+!]{0,3}=")
_MAKE_VARIABLE = re.compile(r"\$[({](?:call\s+)?([\w.-]+)")
_PLAIN_VARIABLE = re.compile(r"\$\(([\w.-]+)\)|\$\{([\w.-]+)\}")
_CONDITIONAL = re.compile(r"(ifn?eq|ifn?def|else|endif)\b")
_INCLUDE = re.compile(r"^[-s]?include[ \t]+(.*)", re.MULTILINE)
# These bear on every target.
_MAKE_SETTINGS = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS", ".IGNORE", ".ONESHELL", "export")
_LONGEST_EXPANSION = 20_000


def reachable(roots: Iterable[str], uses: Callable[[str], Iterable[str]]) -> list[str]:
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        new = [name for name in dict.fromkeys(uses(pending.pop())) if name not in found]
        found |= dict.fromkeys(new)
        pending += new
    return list(found)


def code_lines(text: str) -> list[str]:
    """With continued lines joined, and without blank lines and comments."""
    lines = re.sub(r"\\\r?\n\s*", " ", text).splitlines()
    return [line.rstrip() for line in lines if line.strip()[:1] not in ("", "#")]


def makefile_includes(text: str) -> list[str]:
    return [name for names in _INCLUDE.findall(text) for name in names.split()]


class Makefile:
    def __init__(self, files: Mapping[str, str]) -> None:
        """`files` has the text of a Makefile and of those that it includes, by path."""
        self._definitions: dict[str, list[tuple[str, str]]] = defaultdict(list)  # Path and line.
        self._values = {"MAKE": "make", "CURDIR": "."}
        self._prerequisites: dict[str, list[str]] = defaultdict(list)
        self._recipes: dict[str, list[str]] = defaultdict(list)
        for path, text in files.items():
            self._read(path, text)

    def used_by(self, goals: Sequence[str]) -> tuple[dict[tuple[str, str], str], list[str]]:
        """The targets and variables by path and name, and the commands that would run."""
        first = next((name for name in self._prerequisites if name[0] not in ".%"), "")
        default = self._values.get(".DEFAULT_GOAL", first)
        patterns = [name for name in self._prerequisites if "%" in name][:100]

        def uses(name: str) -> Iterable[str]:
            for _, line in self._definitions.get(name, ()):
                yield from _MAKE_VARIABLE.findall(line)
            yield from self._expand(" ".join(self._prerequisites.get(name, ()))).split()
            if not self._recipes.get(name) and name not in self._values:
                yield from (one for one in patterns if fnmatchcase(name, one.replace("%", "*")))

        parts: dict[tuple[str, str], list[str]] = defaultdict(list)
        names = reachable([*(goals or [default]), *_MAKE_SETTINGS], uses)
        for name in names:
            for path, line in self._definitions.get(name, ()):
                parts[path, name].append(" ".join(line.split()))
        recipes = (line for name in names for line in self._recipes.get(name, ()))
        commands = [self._expand(line).lstrip("@+- \t") for line in recipes]
        return {place: "\n".join(lines) for place, lines in parts.items()}, commands

    def _read(self, path: str, text: str) -> None:
        targets: list[str] = []
        conditions: list[str] = []
        macro = None
        for line in code_lines(text):
            bare = line.partition(" #")[0].strip()
            if macro or bare.startswith("define "):
                macro = macro or bare.split()[1]
                names, macro = [macro], None if bare == "endef" else macro
            elif line.startswith("\t") and targets:
                names, bare = targets, line
                for target in targets:
                    self._recipes[target].append(line)
            elif _CONDITIONAL.match(bare):
                conditions = _conditions_after(conditions, bare)
                continue
            elif assigned := _ASSIGNMENT.match(bare):
                names, targets = [assigned[1]], []
                earlier = self._values.get(assigned[1], "") if "+=" in assigned[0] else ""
                value = f"{earlier} {bare[assigned.end() :]}".strip()
                self._values[assigned[1]] = value[:_LONGEST_EXPANSION]
                names += ["export"] if bare.startswith("export") else []
            elif ":" in bare:
                names = targets = self._read_rule(bare)
            else:
                continue
            for name in names:
                self._definitions[name].append((path, " ".join([*conditions, bare])))

    def _read_rule(self, line: str) -> list[str]:
        head, _, rest = line.partition(":")
        prerequisites, _, recipe = rest.lstrip(":").partition(";")
        targets = self._expand(head).split()[:100]
        for target in targets:
            self._prerequisites[target].append(prerequisites)
            self._recipes[target] += [recipe] if recipe else []
        return targets

    def _expand(self, text: str) -> str:
        for _ in range(3):
            text = _PLAIN_VARIABLE.sub(
                lambda use: self._values.get(use[1] or use[2], use[0])[:1000], text
            )[:_LONGEST_EXPANSION]
        return text


def _conditions_after(conditions: list[str], line: str) -> list[str]:
    if line.startswith("if"):
        return [*conditions[-10:], line]
    return conditions[:-1] + [f"not {one}"[-200:] for one in conditions[-1:] if line != "endif"]


def just_recipes(text: str, words: Sequence[str]) -> Parts:
    blocks = _blocks(text, r"(?:export |alias )?@?([\w-]+)")
    recipes = [name for name, block in blocks.items() if ":=" not in block.partition("\n")[0]]

    def uses(name: str) -> Iterable[str]:
        head, _, body = blocks.get(name, "").partition("\n")
        return re.findall(r"[\w-]+", " ".join([head, *re.findall(r"\{\{([^{}]*)\}\}", body)]))

    names = reachable([*(_arguments(words) or recipes[:1]), "set"], uses)
    return {name: blocks[name] for name in names if name in blocks}


def nox_sessions(text: str, words: Sequence[str]) -> Parts:
    blocks = python_blocks(text)
    sessions = [name for name, block in blocks.items() if re.match(r"@(nox\.)?session", block)]
    asked = [re.split(r"-\d|\(", word)[0].replace("-", "_") for word in _arguments(words)]
    roots = [name for name in sessions if name in asked] or ["nox.options.sessions"]
    if roots[0] not in blocks:
        roots = sessions
    names = reachable(roots, lambda name: re.findall(r"\w+", blocks.get(name, "")))
    return {
        name: re.sub(r"\n *session\.install\([^()]*\)", "", blocks[name])
        for name in names
        if name in blocks and name not in ("import", "from")
    }


def rake_tasks(text: str, _words: Sequence[str]) -> Parts:
    """Ruby can define a task in any way, so this takes every block that speaks of tests."""
    blocks = re.split(r"\n(?=[^\se])", "\n".join(code_lines(text)))
    about_tests = (one for one in blocks if re.search(r"(?i)test|spec|default", one))
    return {"tests": "\n".join(about_tests)}


def package_scripts(text: str, words: Sequence[str]) -> Parts:
    """For package.json and composer.json. A word may be a pattern, as npm-run-all takes."""
    scripts = _table(load(json.loads, text), "scripts")
    patterns = [f"{hook}{word}" for word in _arguments(words) for hook in ("", "pre", "post")]
    named = [name for name in scripts if any(fnmatchcase(name, one) for one in patterns)]
    commands = {name: "\n".join(_strings(value)) for name, value in scripts.items()}
    names = reachable(named, lambda name: re.findall(r"^@(\S+)", commands.get(name, ""), re.M))
    return {name: commands[name] for name in names if name in commands}


def taskfile_tasks(text: str, words: Sequence[str]) -> Parts:
    document = load(_yaml, text)
    tasks = {name: "\n".join(_strings(task)) for name, task in _table(document, "tasks").items()}
    tasks |= {name: "\n".join(_strings(v)) for name, v in _table(document, "vars").items()}

    def uses(name: str) -> Iterable[str]:
        text = tasks.get(name, "")
        return [*text.splitlines(), *re.findall(r"\{\{ ?\.(\w+)", text)]

    return {n: tasks[n] for n in reachable(_arguments(words) or ["default"], uses) if n in tasks}


def tox_environments(text: str, words: Sequence[str]) -> Parts:
    sections = ini_sections(text)
    listed = sections.get("tox", {})
    asked = " ".join(word.removeprefix("-e") for word in words if not word.startswith("--"))
    default = listed.get("envlist", listed.get("env_list", ""))
    chosen = set(re.findall(r"[\w.]+", asked if "-e" in " ".join(words) else default))
    parts = {} if "-e" in " ".join(words) else {"envlist": default}
    for name, settings in sections.items():
        kind, _, environment = name.partition(":")
        factors = set(re.findall(r"[\w.]+", environment))
        if kind == "testenv" and (factors <= chosen or ("{" in name and factors & chosen)):
            parts[name] = "\n".join(
                f"{key}=\n{value}" for key, value in settings.items() if key not in INSTALLS
            )
    return parts


# Keys of tox and hatch that only say what to install.
INSTALLS = ("deps", "extras", "dependency_groups", "dependencies", "description", "features")


def ini_sections(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        # Its time grows with the square of a run of spaces.
        parser.read_string(re.sub(r"(?<=\S)[ \t]{80,}", " ", text))
    return {name: dict(parser[name]) for name in parser.sections()}


def load(parse: Callable[[str], Any], text: str) -> Any:
    """None for a file that is damaged, which differs from anything that it held before."""
    try:
        return parse(text)
    except (ValueError, OverflowError, RecursionError, yaml.YAMLError):
        return None


def _yaml(text: str) -> Any:
    # Aliases can make a small file endless, so they are read as plain words.
    return yaml.load(re.sub(r"(?<=\s)\*(?=\w)", "", text), yaml.BaseLoader)


def _table(document: Any, key: str) -> dict[str, Any]:
    found = document.get(key) if isinstance(document, dict) else None
    return found if isinstance(found, dict) else {}


def _strings(value: Any) -> list[str]:
    found, pending = [], [value]
    while pending:
        if isinstance(one := pending.pop(), dict):
            pending += reversed([item for key, item in one.items() if key != "desc"])
        elif isinstance(one, list):
            pending += reversed(one)
        else:
            found.append(str(one))
    return found


def _arguments(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def _blocks(text: str, name: str) -> Parts:
    """Each unindented line with those under it and its decorators, by the name that it gives."""
    blocks: dict[str, list[str]] = defaultdict(list)
    current, decorators = "", list[str]()
    for line in code_lines(text):
        if re.match(r"\[|@[\w.]+(\(|$)", line) or (decorators and line[0] in " \t)"):
            decorators.append(line)
            continue
        if named := re.match(name, line):
            current = named[1]
        blocks[current] += [*(one for one in decorators if one[0] != "["), line]
        decorators = []
    return {key: "\n".join(lines) for key, lines in blocks.items()}


def python_blocks(text: str) -> Parts:
    return _blocks(text, r"(?:async )?(?:def |class )?([\w.]+)")
