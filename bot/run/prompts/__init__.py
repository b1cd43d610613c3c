"""Each stage's prompt, rendered from the Jinja templates in this folder.

The templates' filters cut every text that comes from outside to a fixed size.
"""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.git.commits import resolve as resolve_commit
from bot.git.history import commit_messages, folded_commits
from bot.git.patches import readable_diff
from bot.journal.state import Fold, RunState
from bot.journal.values import Chunk
from bot.proof.model import Finding
from bot.run.attempts import AttemptFailure
from bot.run.context import Run
from bot.run.plan import visible_text
from bot.run.prompts.guidance import read_guidance
from bot.run.prompts.purpose import purpose_of
from bot.run.saving import saved_diff

_COMMITS_PER_SIDE = 3  # Of a contested hunk.
_LATEST_COMMITS = 30  # Of each side of a merge.
_LONGEST_REPLAN = 30_000
_LONGEST_PURPOSE = 30_000
_LONGEST_GOAL = 150_000  # With the rest of the purpose, for the planner.
_BINARY_PATCH = re.compile(r"^GIT binary patch\n.*?(?=^diff --git |\Z)", re.DOTALL | re.MULTILINE)


def plan_prompt(run: Run, failure: AttemptFailure | None) -> str:
    goal = run.state.request.goal
    room = max(_LONGEST_GOAL - len(goal), _LONGEST_PURPOSE)
    purpose = purpose_of(run.state.request, room, with_goal=False)
    return _render(run, "plan", failure, goal=goal, purpose=purpose)


def execute_prompt(run: Run, chunk: Chunk, failure: AttemptFailure | None) -> str:
    return _render(run, "execute", failure, chunk, **_saved_work(run, chunk))


def unit_prompt(run: Run, chunk: Chunk, path: str, failure: AttemptFailure | None) -> str:
    return _render(run, "unit", failure, chunk, path=path, instruction=run.state.request.goal)


def fix_prompt(run: Run, chunk: Chunk | None, failure: AttemptFailure) -> str:
    is_red_branch = run.state.request.driver == "fix"
    # The first agent of a `fix` stands in for `execute`. Later ones find its work in the tree.
    is_first = is_red_branch and run.worktree.staged_tree() == run.head_tree
    saved = _saved_work(run, chunk if is_first else None)
    return _render(
        run, "fix", failure, chunk, fold=run.state.fold, is_red_branch=is_red_branch, **saved
    )


def review_prompt(
    run: Run, chunk: Chunk, tree: str, failure: AttemptFailure | None, *, may_replan: bool = True
) -> str:
    diff = readable_diff(run.worktree.repo, run.head, tree)
    # A new plan replaces the old one whole, so only a reviewer who sees all of it may write one.
    size = sum(
        len(later.title) + len(later.brief) for later in _other_chunks(run, chunk, "pending")
    )
    may_replan = may_replan and size <= _LONGEST_REPLAN
    return _render(run, "review", failure, chunk, diff=diff, may_replan=may_replan)


def resolve_prompt(
    run: Run, fold: Fold, conflicts: list[str], failure: AttemptFailure | None
) -> str:
    def latest(tip: str, other: str) -> list[str]:
        commits = folded_commits(run.worktree.repo, other, tip)[-_LATEST_COMMITS:]
        return [f"{commit[:12]} {visible_text(subject)}" for commit, subject in reversed(commits)]

    ours, theirs = latest(fold.ours, fold.theirs), latest(fold.theirs, fold.ours)
    return _render(
        run, "resolve", failure, fold=fold, conflicts=conflicts, ours=ours, theirs=theirs
    )


def adjudicate_prompt(
    run: Run, fold: Fold, contested: list[Finding], failure: AttemptFailure | None
) -> str:
    sides = (commits for f in contested for commits in (f.commits, f.other_commits))
    commits = sorted({commit for side in sides for commit in side[:_COMMITS_PER_SIDE]})
    return _render(
        run,
        "adjudicate",
        failure,
        fold=fold,
        contested=contested,
        messages={
            id_: visible_text(m) for id_, m in commit_messages(run.worktree.repo, commits).items()
        },
        commits_per_side=_COMMITS_PER_SIDE,
    )


def _render(
    run: Run,
    name: str,
    failure: AttemptFailure | None,
    chunk: Chunk | None = None,
    **values: object,
) -> str:
    template = _environment().get_template(f"{name}.md.j2")
    state = run.state
    is_map = state.request.driver == "map"  # Its goal is the instruction, which its chunk holds.
    values.setdefault("purpose", purpose_of(state.request, _LONGEST_PURPOSE, with_goal=not is_map))
    return template.render(
        base=run.state.base,
        main=run.main,
        branch=run.state.request.branch,
        config=run.config,
        submodules=sorted(run.worktree.submodules.commits),
        guidance=read_guidance(run),
        hint=visible_text(run.state.hint),
        answers=[(asked, visible_text(answer)) for asked, answer in state.answers.items()],
        reports=_reports(state),
        offers_saved_work=not is_map and chunk is not None and name != "review",
        chunk=chunk,
        done=_other_chunks(run, chunk, "done"),
        remaining=_other_chunks(run, chunk, "pending"),
        failure=failure,
        **values,
    )


def _saved_work(run: Run, chunk: Chunk | None) -> dict[str, object]:
    latest = reversed(run.state.salvage.values())
    if not chunk or not (saved := next((s for s in latest if s.chunk == chunk.key), None)):
        return {"saved": None, "saved_diff": "", "snapshot": None}
    return {
        "saved": saved,
        "saved_diff": _BINARY_PATCH.sub("[A binary file.]\n", saved_diff(run, chunk.key)),
        # Work that was saved on another machine may have come as a diff alone.
        "snapshot": resolve_commit(run.worktree.repo, saved.snapshot),
    }


def _reports(state: RunState) -> list[tuple[str, str]]:
    """The title of each finished chunk with what its agents said, latest first."""
    said = {key: [one.summary or one.note] for key, one in state.chunks.items() if one.agent_calls}
    for notice in state.notices:
        if notice.kind == "concern" and notice.chunk in said:
            said[notice.chunk].insert(0, f"Concern: {notice.message}")
    return [
        (state.chunks[key].chunk.title, text)
        for key in reversed(said)
        if state.chunks[key].status == "done" and (text := " ".join(said[key]).strip())
    ]


def _other_chunks(run: Run, chunk: Chunk | None, status: str) -> list[Chunk]:
    return [c.chunk for c in run.state.chunks.values() if c.status == status and c.chunk != chunk]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {
        "start": _keep_start,
        "end": _keep_end,
        "line": _one_line,
        "fenced": _fenced,
    }
    return environment


def _keep_start(text: str, limit: int) -> str:
    return text.strip("\n") if len(text) <= limit else f"{text[:limit]}\n[The rest is cut.]"


def _keep_end(text: str, limit: int) -> str:
    text = text.strip("\n")
    return text if len(text) <= limit else f"[The start is cut.]\n{text[-limit:]}"


def _one_line(text: str, limit: int = 300) -> str:
    line = " ".join(text.splitlines())
    return line if len(line) <= limit else f"{line[:limit]}…"


def _fenced(text: str) -> str:
    """In a fence that nothing inside can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
