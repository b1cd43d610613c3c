"""Put a defect into one sentence that names the two commits which collided."""

import hashlib
from posixpath import basename

from bot.git.objects import TreeEntry
from bot.proof.broken.changes import Changes
from bot.proof.broken.clues import removed_text, words
from bot.proof.broken.culprits import Culprits, new_name
from bot.proof.broken.defects import Clash, Defect, Missing, Twice, TwiceInPackage, Unparsable
from bot.proof.broken.facts import FileFacts
from bot.proof.classify.drafts import lines_patch
from bot.proof.model import SIDES, Finding, Location, Side, other_side
from bot.proof.text.lines import split_lines

_CONTEXT = 2
_LONGEST_LINE = 300
_SIDE_NAMES: dict[Side, str] = {"main": "main", "branch": "the branch"}


def key_of(defect: Defect) -> str:
    """It holds no line number, so that it stays the same in later commits."""
    identity: tuple[str, ...]
    match defect:
        case Unparsable(place):
            identity = ("syntax", place.path)
        case Twice(path, doubled):
            identity = ("doubled", path, doubled.scope, doubled.name)
        case TwiceInPackage(place, name, other):
            identity = ("doubled in a package", *sorted((place.path, other.path)), name)
        case Missing(place, name):
            identity = ("missing", place.path, name)
        case Clash(branch, main):
            identity = ("migrations", *sorted((branch, main)))
    return hashlib.sha256(ascii(("broken", *identity)).encode()).hexdigest()[:12]


class Describer:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._culprits = Culprits(changes)

    def finding(self, defect: Defect) -> Finding:
        match defect:
            case Unparsable():
                return self._unparsable(defect)
            case Twice():
                return self._twice(defect)
            case TwiceInPackage():
                return self._twice_in_package(defect)
            case Missing():
                return self._missing(defect)
            case Clash():
                return self._clash(defect)

    def _unparsable(self, defect: Unparsable) -> Finding:
        place = defect.place
        one, other = self._edited_near(place)
        reason = (
            f"`{place.path}` no longer parses at line {place.line}, though it did with the "
            f"branch's change ({one[:7]}) and with main's ({other[:7]})."
        )
        return self._finding(defect, place, reason, one, other)

    def _twice(self, defect: Twice) -> Finding:
        path, (_, name, (first, second)) = defect.path, defect.doubled
        word = name.strip("'\"").encode(errors="replace").decode()  # JSON can spell a surrogate.
        place = Location(path, second)
        sides = {line: self._who_brought(path, line) for line in (first, second)}
        if {sides[first], sides[second]} == set(SIDES):
            one, other = (
                self._who_added(side, Location(path, line), word)
                for line, side in sides.items()
                if side
            )
            where = f"at line {first} ({one[:7]}) and at line {second} ({other[:7]})"
        else:
            one, other = self._edited_near(place)
            lines = f"line {first}" if first == second else f"lines {first} and {second}"
            where = f"at {lines}, once {one[:7]} and {other[:7]} are merged"
        reason = f"`{word[:_LONGEST_LINE]}` stands twice in `{path}`, {where}."
        return self._finding(defect, place, reason, one, other, also_at=first)

    def _twice_in_package(self, defect: TwiceInPackage) -> Finding:
        ours, theirs, word = defect.place, defect.main, _last_word(defect.name)
        one, other = self._who_added("branch", ours, word), self._who_added("main", theirs, word)
        reason = (
            f"`{defect.name}` stands twice in one package, in `{ours.path}:{ours.line}` "
            f"({one[:7]}) and in `{theirs.path}:{theirs.line}` ({other[:7]})."
        )
        return self._finding(defect, ours, reason, one, other)

    def _missing(self, defect: Missing) -> Finding:
        place, name, had_it = defect.place, defect.name, defect.had_it
        used = f"`{name}` is used in `{place.path}:{place.line}`"
        if had_it:
            user = self._who_brought(place.path, place.line) or had_it
            explain = self._fate_of_file if defect.is_file else self._fate_of_name
            if fate := explain(defect, user):
                one = self._who_added(user, place, _last_word(name))
                reason = f"{used} ({one[:7]}), but {fate[0]} ({fate[1][:7]})."
                return self._finding(defect, place, reason, one, fate[1])
        one, other = self._edited_near(place)
        reason = f"{used}, but the merge of {one[:7]} and {other[:7]} doesn't define it there."
        return self._finding(defect, place, reason, one, other)

    def _fate_of_name(self, defect: Missing, user: Side) -> tuple[str, str] | None:
        """What happened to the definition, and in which commit."""
        changes, name, home, remover = self._changes, defect.name, defect.home, other_side(user)
        entry = changes.in_parent(user, home)
        before = changes.names(home, entry) or FileFacts()
        line = before.exported.get(name) or before.bound.get(name)
        definition = self._line(entry, line) if line else b""
        if edit := self._culprits.who_removed(remover, home, definition, name):
            after = changes.names(home, changes.in_result(home)) or FileFacts()
            new = after.exported.keys() - before.bound.keys() if name in before.exported else ()
            if renamed := new_name(edit.change, definition, name, new):
                return f"{_SIDE_NAMES[remover]} renamed it to `{renamed}`", edit.commit
            source = "" if home == defect.place.path else f" from `{home}`"
            return f"{_SIDE_NAMES[remover]} removed it{source}", edit.commit
        if home != defect.place.path:
            lacking = f"`{home}` lacks it after the merge with {_SIDE_NAMES[remover]}"
            return lacking, self._culprits.tip(remover)
        return None

    def _fate_of_file(self, defect: Missing, user: Side) -> tuple[str, str]:
        remover, home = other_side(user), defect.home
        moves = [c.path for c in self._changes.since[user].values() if c.old_path == home != c.path]
        edits = self._culprits.edits(remover, home, *moves)
        commit = next(
            (c for c, change in edits if change.old_path == home and change.status in "DR"), None
        )
        done = f"moved `{home}` to `{moves[0]}`" if moves else f"removed `{home}`"
        if not commit:
            return (
                f"`{home}` is gone after the merge with {_SIDE_NAMES[remover]}",
                self._culprits.tip(remover),
            )
        return f"{_SIDE_NAMES[remover]} {done}", commit

    def _clash(self, defect: Clash) -> Finding:
        one, other = self._who_made("branch", defect.branch), self._who_made("main", defect.main)
        reason = (
            f"The migrations `{basename(defect.branch)}` ({one[:7]}) and "
            f"`{basename(defect.main)}` ({other[:7]}) both {defect.claim}."
        )
        return self._finding(defect, Location(self._a_file(defect.branch), 1), reason, one, other)

    def _a_file(self, path: str) -> str:
        """A migration may be a folder."""
        inside = (
            p for side in SIDES for p in self._changes.since[side] if p.startswith(f"{path}/")
        )
        return min(inside, default=path)

    def _who_made(self, side: Side, path: str) -> str:
        edits = self._culprits.edits(side, self._a_file(path))
        made = (commit for commit, change in edits if change.status in "AR")
        return next(made, self._culprits.tip(side))

    def _who_brought(self, path: str, line: int) -> Side | None:
        """The one parent that has this line of the result."""
        having = []
        for side in SIDES:
            change = self._changes.since[side].get(path)
            spans = self._changes.with_patches([change])[0].spans if change else ()
            if not any(span.new_start < line <= span.new_end for span in spans):
                having.append(side)
        return having[0] if len(having) == 1 else None

    def _who_added(self, side: Side, place: Location, word: str) -> str:
        line = self._line(self._changes.in_result(place.path), place.line)
        return self._culprits.who_added(side, place.path, line, word) or self._culprits.tip(side)

    def _edited_near(self, place: Location) -> tuple[str, str]:
        """The branch's commit and main's."""
        culprits, order = self._culprits, reversed(SIDES)
        one, other = (
            culprits.who_edited_near(side, place.path, place.line) or culprits.tip(side)
            for side in order
        )
        return one, other

    def _line(self, entry: TreeEntry | None, line: int) -> bytes:
        return b"".join(split_lines(self._changes.content(entry))[line - 1 : line])

    def _is_collision(self, defect: Defect) -> bool | None:
        """Whether the sides' own lines make it, and not a resolver's or a later commit's."""
        match defect:
            case Unparsable():
                return None
            case Twice(path, doubled):
                sides = {self._who_brought(path, line) for line in doubled.lines}
                return sides == set(SIDES) or (None if any(sides) else False)
            case TwiceInPackage(ours, _, theirs):
                return all(self._who_brought(one.path, one.line) for one in (ours, theirs))
            case Missing(place, name, had_it, home):
                user = had_it and self._who_brought(place.path, place.line)
                edits = self._culprits.edits(other_side(user), home) if user else ()
                word = _last_word(name).encode(errors="replace")
                return any(
                    change.status in "DR" or word in words(removed_text(change.patch))
                    for _, change in edits
                )
            case Clash():
                return True

    def _finding(
        self, defect: Defect, place: Location, reason: str, one: str, other: str, also_at: int = 0
    ) -> Finding:
        lines = split_lines(self._changes.content(self._changes.in_result(place.path)))
        patch = _excerpts(lines, {min(n, len(lines)) for n in (place.line, also_at)} - {0})
        return Finding(
            key_of(defect),
            None,
            "broken",
            place.path,
            place.line,
            patch,
            reason,
            commits=(one,),
            other_commits=(other,),
            is_collision=self._is_collision(defect),
        )


def _last_word(name: str) -> str:
    """`store`, for `shop.store` and for `./shop/store`."""
    return basename(name).rpartition(".")[2]


def _excerpts(lines: tuple[bytes, ...], numbers: set[int]) -> str:
    """A patch that adds these lines, with a little around each."""

    def part(start: int, end: int) -> list[bytes]:
        return [line[:_LONGEST_LINE].rstrip(b"\n") + b"\n" for line in lines[max(start, 0) : end]]

    context = _CONTEXT if len(numbers) < 2 or max(numbers) - min(numbers) > 2 * _CONTEXT else 0
    return "".join(
        lines_patch(
            (at, at), (), part(at, at + 1), part(at - context, at), part(at + 1, at + 1 + context)
        )
        for at in sorted(number - 1 for number in numbers)
    )
