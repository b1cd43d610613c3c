"""Read a Markdown task list into chunks."""

import hashlib
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from bot.journal.values import Chunk

MAX_PLAN_BYTES = 256 * 1024
MAX_CHUNKS = 500
_MAX_TITLE = 200

_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 50}).enable("table").disable("inline")
_BOX = re.compile(r"\[ {0,3}([xX]?) {0,3}\](?![(\[]\S*[)\]](?:\s|$))")
_BULLET = r"(?:[-*+•◦–—]|\d{1,9}[.)])"
# What a person may have meant as a task, whether or not Markdown takes it for one.
_TASK_LIKE = re.compile(rf"[\s>]*(?:\\?{_BULLET}\s*)?(?:\\?\[ ?[xX]? ?\\?\](?![(\[:])|[☐☑☒])")
_MARKERS = re.compile(rf"^[ \t]*{_BULLET}[ \t]+(?:\[[ xX]\])?", re.MULTILINE)
_STRUCK_OUT = re.compile(r"~~[^~]+~~")
# A title becomes a commit's subject. Other marks stay: they may be code, as in __init__ or *.py.
_BOLD_START = re.compile(r"^\*\*([\w`][^*]*)(?<!\s)\*\*")
_COMMENT_START = re.compile(r"<!--(?!-?>)")
_NUMBERED_COMMENT = re.compile(r"<!--\ufffe(\d+)\ufffe")
_MISPLACED_TASK_ADVICE = {
    "fence": "in a code fence. Take the list out of the fence",
    "code_block": "indented by four spaces or a tab, which makes it code. Remove the indent",
    "blockquote": "in a quote. Remove the > before it",
    "html_block": "part of an HTML block. Put an empty line before the list",
}


class PlanError(Exception):
    """The plan can't be used. The message names the cause and the fix."""


class _Task(NamedTuple):
    title: str
    brief: str
    done: bool


def parse_plan(text: str, *, pull_request_body: bool = False) -> tuple[Chunk, ...]:
    """One chunk for each open top-level task; none where there is no task list.

    In a pull request's body, only the section headed "Plan" counts.
    """
    _check_size(text)
    lines = _without_comments(_normalise(text), strict=True).split("\n")
    blocks = Node(_BLOCKS.parse("\n".join(lines))).children
    if pull_request_body:
        blocks = _plan_section(blocks)
    tasks = list(_tasks(blocks, lines))
    if not tasks:
        for block in blocks:
            _refuse_stray_task(block, lines)
        return ()
    if all(task.done for task in tasks):
        raise PlanError("Every task in the plan is ticked. Untick or add those to be built.")
    # Ticked tasks are counted too, so that ticking one changes no other's key.
    chunks = _keyed((task.title, task.brief) for task in tasks)
    return _limited([chunk for chunk, task in zip(chunks, tasks, strict=True) if not task.done])


def make_chunks(items: Iterable[tuple[str, str]]) -> tuple[Chunk, ...]:
    """Chunks from titles and briefs that came from elsewhere than a task list."""
    pairs = [(_normalise(title), _normalise(brief).strip()) for title, brief in items]
    _check_size("".join(title + brief for title, brief in pairs))
    return _limited(list(_keyed(pairs)))


def visible_text(markdown: str) -> str:
    """Without HTML comments: whoever approved the rendered text has not seen them."""
    return _without_comments(_normalise(markdown), strict=False).strip()


def _check_size(text: str) -> None:
    if len(text.encode(errors="replace")) > MAX_PLAN_BYTES:
        raise PlanError(f"The plan is over {MAX_PLAN_BYTES // 1024} KiB. Split it into several.")


def _limited(chunks: Sequence[Chunk]) -> tuple[Chunk, ...]:
    if len(chunks) > MAX_CHUNKS:
        raise PlanError(
            f"The plan has {len(chunks)} open tasks, and a run takes {MAX_CHUNKS}. Split it."
        )
    return tuple(chunks)


def _normalise(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", text.encode(errors="replace").decode())
    text = re.sub(r"[\0\ufeff\ufffe\u200b]|\x1b\[[\d;]*m", "", text)
    return unicodedata.normalize("NFC", re.sub(r"[\u00a0\u202f\u3000]", " ", text))


def _keyed(items: Iterable[tuple[str, str]]) -> Iterator[Chunk]:
    seen: Counter[str] = Counter()
    for position, (heading, brief) in enumerate(items, 1):
        title = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", heading).split())
        if not title:
            raise PlanError(f"Task {position} has no title. Say what is to be done.")
        words = " ".join(f"{title} \0 {_MARKERS.sub('', brief)}".split())
        seen[words] += 1
        key = hashlib.sha256(f"{words}\0{seen[words]}".encode()).hexdigest()[:12]
        if len(title) > _MAX_TITLE:
            title, brief = f"{title[: _MAX_TITLE - 1].rstrip()}…", f"{title}\n\n{brief}".strip()
        yield Chunk(key=key, title=title, brief=brief)


def _without_comments(text: str, *, strict: bool) -> str:
    """Lines keep their numbers. If `strict`, a task behind an unclosed comment is an error."""
    kept, position = [], 0
    for start in _comment_starts(text):
        if start < position:
            continue
        close = text.find("-->", start)
        end = len(text) if close < 0 else close + 3
        if strict and close < 0 and any(map(_TASK_LIKE.match, text[start:].split("\n"))):
            line = text.count("\n", 0, start) + 1
            raise PlanError(f"The comment on line {line} hides the tasks below. Close it with -->.")
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*kept, text[position:]])


def _comment_starts(text: str) -> list[int]:
    """Where `<!--` opens a comment, which it doesn't in code.

    The parser gives no offsets within a line, so each `<!--` is first tagged with its own offset.
    """
    if "<!--" not in text:
        return []
    numbered = _COMMENT_START.sub(lambda found: f"<!--\ufffe{found.start()}\ufffe", text)
    blocks = MarkdownIt("commonmark").parse(numbered)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    html = "".join(token.content for token in tokens if token.type.startswith("html_"))
    return [int(offset) for offset in _NUMBERED_COMMENT.findall(html)]


def _plan_section(blocks: Sequence[Node]) -> list[Node]:
    sections: list[tuple[Node, list[Node]]] = []
    open_level = 0
    for block in blocks:
        level = _heading_level(block)
        if level and level <= open_level:
            open_level = 0
        if open_level:
            sections[-1][1].append(block)
        elif level and _says_plan(block):
            sections.append((block, []))
            open_level = level
    with_tasks = [(heading, body) for heading, body in sections if any(map(_holds_task, body))]
    if len(with_tasks) > 1:
        first, second = (_span(heading).start + 1 for heading, _ in with_tasks[:2])
        raise PlanError(f'Lines {first} and {second} both start a "Plan". Keep one of them.')
    return [block for _, body in with_tasks or sections for block in body]


def _heading_level(block: Node) -> int:
    """1 to 6; 7 for a line of its own that is bold or ends in a colon; otherwise 0."""
    if block.type == "heading":
        return int(block.tag[1])
    label = r"(\*\*|__).+\1:?|.{1,40}:"
    return 7 if block.type == "paragraph" and re.fullmatch(label, _inline(block)) else 0


def _says_plan(heading: Node) -> bool:
    without_emoji = re.sub(r"(?<!\w):[\w+-]+:", "", _inline(heading))
    return re.findall(r"[^\W\d_]+", without_emoji.casefold()) == ["plan"]


def _tasks(blocks: Iterable[Node], lines: Sequence[str]) -> Iterator[_Task]:
    for block in blocks:
        if block.type.endswith("_list"):
            for item in block.children:
                if box := _box(item):
                    yield _task(item, box, lines)
                    continue
                if not _holds_task(item) and item.children and any(map(_box, block.children)):
                    raise PlanError(
                        f"The item on line {_span(item).start + 1} stands among tasks, but starts "
                        "with neither [ ] nor [x]. Give it a box, or indent it under a task."
                    )
                yield from _tasks(item.children, lines)  # A plain item may group tasks.
        elif block.type == "fence":
            if not lines[_span(block).stop - 1].strip().startswith(block.markup):
                _refuse_stray_task(block, lines, "in a code fence that never ends. Close the fence")
        elif block.type != "blockquote":
            _refuse_stray_task(block, lines)


def _task(item: Node, box: re.Match[str], lines: Sequence[str]) -> _Task:
    first = _span(item.children[0]).start
    title = _inline(item.children[0])[box.end() :].split("\n")[0].strip()
    below = [line.rstrip() for line in lines[first + 1 : _span(item).stop]]
    margin = _indent(lines[first])
    for number, line in enumerate(below, first + 2):
        # Markdown takes an unindented line for more of the paragraph above.
        if _TASK_LIKE.match(line) and _indent(line) <= margin:
            raise _not_a_task(number)
    _refuse_shallow_indent(item, lines)
    if not title and not box[1]:
        raise PlanError(f"The task on line {first + 1} has no title. Write one after its box.")
    brief = re.sub(r"\n{3,}", "\n\n", textwrap.dedent("\n".join(below))).strip("\n")
    done = bool(box[1] or _STRUCK_OUT.fullmatch(title))
    return _Task(_BOLD_START.sub(r"\1", title) or "(done)", brief, done)


def _refuse_shallow_indent(item: Node, lines: Sequence[str]) -> None:
    """Two spaces nest a line under "- " but not under "1. ", and the brief would be lost."""
    start, end = _span(item).start, _span(item).stop
    following = next((index for index in range(end, len(lines)) if lines[index].strip()), None)
    if following and _indent(lines[following]) >= _indent(lines[start]) + 2:
        needed = lines[start].expandtabs(4).find("[")
        if _indent(lines[following]) < needed:
            raise PlanError(
                f"Line {following + 1} is indented too little to belong to the task on line "
                f"{start + 1}. Indent it by {needed} spaces, to start below the [."
            )


def _refuse_stray_task(block: Node, lines: Sequence[str], place: str | None = None) -> None:
    for index in _span(block):
        if _TASK_LIKE.match(lines[index]):
            if place := place or _MISPLACED_TASK_ADVICE.get(block.type):
                raise PlanError(f"The task on line {index + 1} is {place}.")
            raise _not_a_task(index + 1)


def _not_a_task(line: int) -> PlanError:
    return PlanError(
        f"Line {line} looks like a task, but Markdown doesn't read it as one. "
        'Write it as "- [ ] Title", with both spaces.'
    )


def _box(item: Node) -> re.Match[str] | None:
    if item.type == "list_item" and item.children and item.children[0].type == "paragraph":
        return _BOX.match(_inline(item.children[0]))
    return None


def _holds_task(block: Node) -> bool:
    return any(map(_box, block.walk()))


def _indent(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())


def _inline(block: Node) -> str:
    return block.children[0].content


def _span(block: Node) -> range:
    return range(*(block.map or (0, 0)))
