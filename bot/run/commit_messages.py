"""Commit messages. Text from elsewhere is defused, since GitHub acts on what a message says."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from bot.journal.state import RunState
from bot.journal.values import FoldFinding
from bot.proof.commits.messages import may_excuse
from bot.proof.model import CommitSummary
from bot.run.remarks import clipped

CHUNK_TRAILER = "Gantry-Chunk"

_JOINERS = "\u200c\u200d"  # Invisible, but emoji and Persian are spelled with them.
_WIDTH = 72
_FIRST_SENTENCE = re.compile(r".+?(?=\. +[A-Z]|\.?$)", re.MULTILINE)
_REPLACEMENTS = (
    (re.compile(r"\[(skip ci|ci skip|no ci|skip actions|actions skip)\]", re.I), r"(\1)"),
    (
        re.compile(
            r"\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?:\s?:)?)\s*"
            r"(?=(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d|GH-\d|https?://)",
            re.I,
        ),
        r"\1 issue ",
    ),
    (re.compile(r"(?<!\w)@(?=\w)"), "(at)"),
    (re.compile(r"^(Gantry-\w+|skip-checks|Co-authored-by|Signed-off-by):", re.I | re.M), r"\1"),
)


def defuse(text: str) -> str:
    """One line that skips no CI, closes no issue, mentions nobody and is no trailer."""
    line = " ".join("".join(c if c.isprintable() or c in _JOINERS else " " for c in text).split())
    return _replaced(line)


def with_summary(message: str, summary: str) -> str:
    """Put an agent's summary at the start of the body."""
    wrap = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False).fill
    # Defused once more, since wrapping may bring a word to the start of a line.
    body = _replaced("\n".join(wrap(defuse(line)) for line in summary.splitlines()))
    # Git ends a message at "---" or at its scissors line, and would not see the trailers below.
    body = re.sub(r"^(?=#|---)", " ", body, flags=re.MULTILINE)
    # In a squash, a star starts the next commit's message, whose words the proof believes.
    body = re.sub(r"^\* ", "- ", body, flags=re.MULTILINE)
    subject, _, rest = message.partition("\n\n")
    return "\n\n".join(filter(None, [subject, re.sub(r"\n{3,}", "\n\n", body).strip("\n"), rest]))


def for_chunk(state: RunState, key: str, template: str, summary: str = "") -> str:
    chunk = state.chunks[key].chunk
    title = chunk.subject or chunk.title
    if chunk.subject and (own := _agents_subject(state, key, summary)):
        title, summary = own, summary.removeprefix(f"{own}\n")
    number, total = list(state.chunks).index(key) + 1, len(state.chunks)
    subject = template.format(title=defuse(title) or chunk.subject, number=number, total=total)
    return with_summary(_message(state, subject, [], [f"{CHUNK_TRAILER}: {key}"]), summary)


def for_merge(
    state: RunState, name: str, folded: Sequence[CommitSummary], conflicts: Sequence[str]
) -> str:
    body = ["Folds in:", *(f"- {c.commit[:12]} {defuse(c.subject)}" for c in folded)]
    if conflicts:
        body += ["", "Conflicts:", *(f"- {defuse(path)}" for path in conflicts)]
    return _message(state, defuse(f"Merge {name} into {state.request.branch}"), body)


def for_restore(
    state: RunState, hunks: Sequence[FoldFinding], broken: Sequence[FoldFinding] = ()
) -> str:
    body = [_hunk_line(hunk) for hunk in hunks]
    if broken:
        body += ["", "This leaves code broken:", *map(_broken_line, broken)]
    return _message(state, "Restore what the merge dropped", body)


def for_mend(state: RunState, mended: Sequence[FoldFinding]) -> str:
    return _message(state, "Mend what the merge broke", list(map(_broken_line, mended)))


def for_adjudication(state: RunState, hunks: Sequence[FoldFinding]) -> str:
    """The trailers let the merge proof of the pull request honour what it can't see itself."""
    settled = [hunk for hunk in hunks if hunk.is_settled]
    return _message(
        state,
        "Settle the merge's contested hunks",
        [f"{_hunk_line(hunk)}: {hunk.outcome}" for hunk in hunks],
        [f"Gantry-Settled: {h.key} {h.outcome}: {defuse(h.reason)}" for h in settled],
    )


def for_reopening(state: RunState, hunks: Sequence[FoldFinding]) -> str:
    """The trailers make the merge proof of the pull request hold these hunks open."""
    trailers = [f"Gantry-Unresolved: {hunk.key}" for hunk in hunks]
    return _message(state, "Name what the merge still lacks", [*map(_hunk_line, hunks)], trailers)


def for_fix(state: RunState) -> str:
    what = "merged tree" if state.fold and state.fold.merge else "branch"
    return _message(state, f"Make the {what} pass the gate", [])


def _agents_subject(state: RunState, key: str, summary: str) -> str:
    """The first sentence, unless it would excuse undone work, as "Revert 1a2b3c4" does."""
    first = _FIRST_SENTENCE.match(summary)
    subject = clipped(first[0].lstrip("-*# "), _WIDTH) if first else ""
    has_undone = any(one.kind == "work_undone" and one.chunk == key for one in state.notices)
    return "" if has_undone and may_excuse(defuse(subject)) else subject


def _replaced(text: str) -> str:
    for pattern, replacement in _REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return text


def _hunk_line(hunk: FoldFinding) -> str:
    source = f" ({', '.join(commit[:12] for commit in hunk.commits)})" if hunk.commits else ""
    return f"- {defuse(hunk.path)}:{hunk.line}{source}"


def _broken_line(finding: FoldFinding) -> str:
    return f"- {defuse(finding.path)}:{finding.line}: {defuse(finding.reason)}"


def _message(state: RunState, subject: str, body: list[str], trailers: Iterable[str] = ()) -> str:
    paragraphs = (subject, "\n".join(body), "\n".join([f"Gantry-Run: {state.id}", *trailers]))
    return "\n\n".join(filter(None, paragraphs)) + "\n"
