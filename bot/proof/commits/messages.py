"""What a commit's message says that it picks or reverts."""

import re
from collections.abc import Iterable

from bot.git.commits import StoredCommit
from bot.proof.repair import REPAIR_SUBJECT

# As `git cherry-pick -x` writes it, and as backports to stable branches do.
_PICKED = re.compile(
    r"^[ \t*(\[]*(?:(?:cherry[- ]picked|backport(?:ed)?) (?:from|of)(?: commit)?|upstream commit"
    r"|commit(?= \w+ upstream\b)):? ([0-9a-f]{12,64})\b",
    re.IGNORECASE | re.MULTILINE,
)
# These words also name features, as in "Add an undo button", so they count only as verbs.
_UNDO = r"(?:revert|undo|back ?out|roll ?back)"
_UNDOES = r"(?:revert(?:s|ed|ing)|undo(?:es|ing)|back(?:s|ed|ing) out|roll(?:s|ed|ing) back)"
# After a prefix such as `fix(ui): ` or `[3.1] `, and a word such as "partly".
_UNDO_SUBJECT = re.compile(
    rf"(?:\[[^]]*\] *|[^\s:\[]+:+ *)*(?:\w+ly |partial )?(?:{_UNDO}|{_UNDOES}|reapply)\b",
    re.IGNORECASE,
)
_UNDO_SENTENCE = re.compile(
    rf"(?<!without )(?<!not )(?<!n't )\b"
    rf"(?:revert\b|{_UNDOES}\b|{_UNDO}(?= +(?:#\d|\"|[0-9a-f]{{7}})))"
    r"(?:[^.\n]|\.\S|\n(?![\n*-]))*(?:(?<=:)\s*\n[*-](?:.|\n(?!\n))*)?",  # With a list after it.
    re.IGNORECASE,
)
_UNDO_WORD = re.compile(rf"\b(?:{_UNDO}|{_UNDOES})\b", re.IGNORECASE)
_COMMIT_ID = re.compile(r"\b[0-9a-f]{7,64}\b")
_NUMBER = re.compile(r"(?:#|/pull/)(\d+)\b")
_OWN_NUMBER = re.compile(r"\(#(\d+)\)$|^Merge pull request #(\d+)\b")
_RUN_TRAILER = re.compile(r"^(?= *Gantry-Run: )", re.MULTILINE)
# Up to the last subject that a squash quotes, as GitHub or `git merge --squash` does, or else the
# first paragraph.
_BEFORE_BODY = re.compile(r"(?s:.*)\n(?:\* |Date: .*\n\n {4}).*|(?:.+\n)*")


def own_words(message: str) -> str:
    """The message less the body of each run's commit in it: an agent's summary excuses nothing.

    What follows the trailers stays, such as the line that `git cherry-pick -x` adds.
    """
    *bodies, rest = _RUN_TRAILER.split(message)
    kept = (found[0] for found in map(_BEFORE_BODY.match, bodies) if found)
    return "\n\n".join([*kept, rest])


def picked_from(message: str) -> str | None:
    """The commit that this one was cherry-picked from. A pick of a pick names its source last."""
    return next(reversed(sources_in(message)), None)


def sources_in(message: str) -> list[str]:
    return [commit.lower() for commit in _PICKED.findall(own_words(message))]


def says_it_reverts(commit: StoredCommit) -> bool:
    """Whether undoing something is what the commit is about."""
    return bool(_UNDO_SUBJECT.match(commit.subject))


def is_repair(commit: StoredCommit) -> bool:
    """Gantry's repair undoes the commit that lost the work."""
    return commit.subject.startswith(REPAIR_SUBJECT)


def may_excuse(subject: str) -> bool:
    """Whether the proof may go easier on a commit with this subject that undoes work."""
    says_so = _UNDO_WORD.search(subject) or _UNDO_SUBJECT.match(subject)
    return bool(says_so) or subject.startswith(REPAIR_SUBJECT)


def may_be_a_revert(commit: StoredCommit, undone: Iterable[StoredCommit]) -> bool:
    """Whether it speaks of undoing in its subject, or in a message that names one of `undone`."""
    if _UNDO_WORD.search(commit.subject):
        return True
    text = own_words(commit.message)
    return bool(_UNDO_WORD.search(text)) and any(_names(text, earlier) for earlier in undone)


def names_as_reverted(commit: StoredCommit, earlier: StoredCommit) -> bool:
    """Whether the message says that it undoes `earlier`."""
    text = own_words(commit.message)
    if says_it_reverts(commit):
        return _names(text, earlier)
    return _names("\n".join(_UNDO_SENTENCE.findall(text)), earlier)


def _names(text: str, earlier: StoredCommit) -> bool:
    """By id, subject or pull request."""
    number = _OWN_NUMBER.search(earlier.subject)
    title = earlier.subject[: number.start()].strip() if number else earlier.subject
    return (
        any(map(earlier.commit.startswith, _COMMIT_ID.findall(text)))
        or bool(number and (number[1] or number[2]) in _NUMBER.findall(text))
        or bool(title and f'"{title}' in text)
    )
