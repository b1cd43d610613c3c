"""Gather the signs that work made the gate easier to pass, and word them as notices."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bot.git.diff import FileChange
from bot.git.merge import auto_merges, base_tree, merge_bases
from bot.git.objects import ObjectReader
from bot.journal.state import Fold
from bot.journal.values import Chunk, NoticeKind
from bot.run.attempts import listed
from bot.run.call_outs.changes import Changes, Sign
from bot.run.call_outs.gate_files import gate_edits
from bot.run.call_outs.skips import added_skips
from bot.run.call_outs.weakened import weakened_tests
from bot.run.context import Run

MANY_FILES = 1000

_LEADS: dict[NoticeKind, str] = {
    "tests_deleted": "Test files were deleted.",
    "skips_added": "Tests were marked to be skipped.",
    "tests_weakened": "",
    "gate_edited": "The work changes what the gate runs.",
}
_LONGEST_NAME = 80


def signs_in(run: Run, changes: Changes) -> list[Sign]:
    config = run.config
    commands = [one for one in (*config.gate_commands, config.quick_gate, config.setup) if one]
    return [*weakened_tests(changes), *added_skips(changes), *gate_edits(changes, commands)]


def notice_signs(run: Run, signs: list[Sign], chunk: Chunk | None) -> None:
    for kind, lead in _LEADS.items():
        if found := [sign for sign in signs if sign.kind == kind]:
            message = " ".join([lead, *_sentences(run, found)]).strip()
            run.notice(kind, message, chunk, list({sign.path for sign in found}))


def notice_many_files(run: Run, files: list[FileChange], chunk: Chunk | None) -> None:
    """To move files adds none, so deleted ones are taken off."""
    added = [file.path for file in files if not file.old]
    if len(added) - sum(not file.new for file in files) >= MANY_FILES:
        places = Counter("".join(path.partition("/")[:2]) for path in added)
        fullest = [place for place, count in places.items() if count >= len(added) / 10]
        message = f"The work adds {len(added):,} files. Are they dependencies or build output?"
        run.notice("many_files", message, chunk, fullest)


def call_out_fold(run: Run, fold: Fold) -> None:
    """Call out what the agents of a fold did, as far as it lasted into the head.

    That is what the head has lost of one side, less what the other side took away itself.
    """
    if not fold.conflicts and run.head in (fold.merge, fold.ours):
        return
    repo = run.worktree.repo
    sides = (fold.ours, fold.theirs)
    with ObjectReader(repo) as objects:
        merged = auto_merges(repo, [sides])[0].tree if fold.merge else fold.ours
        by_agents = Changes.between(repo, objects, merged, run.head)
        notice_many_files(run, by_agents.files, None)
        if not fold.merge:
            notice_signs(run, signs_in(run, by_agents), None)
            return
        base = base_tree(repo, objects, merge_bases(repo, [sides])[0])
        touched = {file.path for file in by_agents.files}.union(fold.conflicts)

        def signs_between(old: str, new: str) -> list[Sign]:
            return signs_in(run, Changes.between(repo, objects, old, new).only(touched))

        signs = [
            sign
            for side, other in (sides, sides[::-1])
            for sign in _without(signs_between(side, run.head), signs_between(base, other))
        ]
    notice_signs(run, signs, None)


def _without(signs: list[Sign], excused: list[Sign]) -> Iterator[Sign]:
    left = Counter(sign.key for sign in excused)
    for sign in signs:
        left[sign.key] -= 1
        if left[sign.key] < 0:
            yield sign


def _sentences(run: Run, signs: list[Sign]) -> Iterator[str]:
    names = defaultdict(set)
    for sign in signs:
        if sign.name:  # Redacted first, since half a secret would not be recognised.
            names[sign.heading].add(" ".join(run.redact(sign.name).split())[:_LONGEST_NAME])
    for heading in sorted(names, key=len):
        yield f"{heading}: {listed(list(names[heading]), most=8)}."
