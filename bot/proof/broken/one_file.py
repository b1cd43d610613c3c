"""Compare the faults of a merged file with those of its two parents."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from posixpath import dirname

from bot.git.diff import FileChange
from bot.proof.broken import lombok
from bot.proof.broken.changes import Changes, family_of, is_unparsed
from bot.proof.broken.clues import lost_names, words
from bot.proof.broken.defects import Defect, Missing, Twice, Unparsable
from bot.proof.broken.facts import FileFacts, Unreadable
from bot.proof.broken.languages import language_of
from bot.proof.broken.mentions import files_mentioning
from bot.proof.broken.standard_names import is_standard
from bot.proof.model import Location, Side

# Elsewhere a file sees the names of other files without importing each one.
_IMPORTS_EVERY_NAME = ("javascript",)
_FROM = rb"\b(?:import|import static|use) ([\w.:]+)(?:\.|::)"
_WILDCARD = re.compile(_FROM + rb"\*;")
_NAMED_IMPORT = re.compile(_FROM + rb"(\w+|\{[^{};]*\});")


def defects_in(changes: Changes, pair: Mapping[Side, FileChange]) -> Iterator[Defect]:
    """Raises `Unreadable`, possibly after some defects. Parents are read only if there is cause."""
    path = pair["main"].path
    result = changes.facts(path, pair["main"].new)
    if result.syntax_errors and _has_markers(changes, path):
        return
    unbound = _unbound(changes, pair, result)
    if not (result.syntax_errors or result.doubled or unbound):
        return
    if changes.analysis.is_swept and not result.syntax_errors:
        faulty = unbound | {one.name for one in result.doubled}
        if not _touches_any(changes, pair, faulty):
            return
    parents = {side: changes.facts(path, change.old) for side, change in pair.items()}
    if result.syntax_errors:
        if not any(change.old for change in pair.values()):
            raise Unreadable(f"It is new, and {_parser(path)} can't read it.")
        if result.lone_bracket and not any(parent.lone_bracket for parent in parents.values()):
            yield Unparsable(Location(path, result.lone_bracket))
            return
        if not any(parent.syntax_errors for parent in parents.values()):
            if result.may_be_misread:
                raise Unreadable(f"A macro may be why {_parser(path)} can't read all of it.")
            yield Unparsable(Location(path, result.syntax_errors[0]))
            return
    if not any(map(is_unparsed, parents.values())):
        yield from _doubled(path, result, parents)
        yield from _missing(changes, path, result, unbound, parents)
        if not result.syntax_errors:
            return
    raise Unreadable(f"Even before the merge, {_parser(path)} could not read all of it.")


def _touches_any(changes: Changes, pair: Mapping[Side, FileChange], names: set[str]) -> bool:
    """A fault whose name is in neither patch is nearly always an old one."""
    patches = [change.patch for change in changes.with_patches(pair.values())]
    touched = words(b" ".join(patches))
    last_words = (re.findall(r"[\w$]+", name)[-1:] for name in names)
    return not all(patches) or any(not w or words(w[0].encode()) <= touched for w in last_words)


def _doubled(path: str, result: FileFacts, parents: Mapping[Side, FileFacts]) -> Iterator[Twice]:
    known = {(one.scope, one.name) for parent in parents.values() for one in parent.doubled}
    # An old fault is in another scope once a side has renamed its class.
    surplus = Counter(one.name for one in result.doubled)
    before = [Counter(one.name for one in parent.doubled) for parent in parents.values()]
    surplus -= before[0] | before[1]
    for one in result.doubled:
        if (one.scope, one.name) not in known and one.name in surplus:
            yield Twice(path, one)


def _unbound(changes: Changes, pair: Mapping[Side, FileChange], result: FileFacts) -> set[str]:
    """Without scopes, most unbound names are other files'. One that a patch removes isn't."""
    if result.undefined is not None:
        return set(result.undefined)
    if result.is_open or not (family := family_of(pair["main"].path)):
        return set()
    lost = {
        name.decode(errors="replace")
        for change in changes.with_patches(pair.values())
        for name in lost_names(change.patch, family)
    }
    unbound = (lost & result.used.keys()) - result.bound.keys()
    return {name for name in unbound if not is_standard(family, name)} - _by_wildcard(changes, pair)


def _by_wildcard(changes: Changes, pair: Mapping[Side, FileChange]) -> set[str]:
    """What a parent imported by name from a package that the result imports whole."""
    packages = set(_WILDCARD.findall(changes.content(pair["main"].new)))
    return {
        name.decode()
        for change in (pair.values() if packages else ())
        for package, names in _NAMED_IMPORT.findall(changes.content(change.old))
        if package in packages
        for name in re.findall(rb"\w+", names)
    }


def _missing(
    changes: Changes,
    path: str,
    result: FileFacts,
    unbound: set[str],
    parents: Mapping[Side, FileFacts],
) -> Iterator[Missing]:
    for name in sorted(unbound):
        if any(_leaves_unbound(parent, name) for parent in parents.values()):
            continue
        holders = [side for side, parent in parents.items() if name in parent.bound]
        # A local name may be bound in both, in different functions.
        holders.sort(key=lambda side: -len(parents[side].used.get(name, ())))
        if result.undefined is not None:
            line = min(result.undefined[name])
        elif holders and not _is_in_reach(changes, path, name, parents[holders[0]]):
            line = min(result.used[name])
        else:
            continue
        yield Missing(Location(path, line), name, holders[0] if holders else None, path)


def _leaves_unbound(facts: FileFacts, name: str) -> bool:
    if facts.undefined is not None:
        return name in facts.undefined
    return name in facts.used and name not in facts.bound


def _is_in_reach(changes: Changes, path: str, name: str, before: FileFacts) -> bool:
    """Whether it is now generated, or may have moved to a file from which it needs no import."""
    family = family_of(path)
    if family in _IMPORTS_EVERY_NAME:
        return False
    if lombok.is_generated(changes, name, path):
        return True
    for other in files_mentioning(changes, name, family):
        if other != path and (name in before.exported or dirname(other) == dirname(path)):
            facts = changes.names(other, changes.in_result(other))
            if not facts or name in facts.exported:
                return True
    return False


def _has_markers(changes: Changes, path: str) -> bool:
    return any(one.verdict == "markers" and one.path == path for one in changes.analysis.drafts)


def _parser(path: str) -> str:
    language = language_of(path)
    return f"the {language.name} parser" if language else "the parser"
