"""The prompt of each stage. Every part that comes from outside is cut to a fixed size."""

import re
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.git.commits import read_file
from bot.git.history import folded_commits
from bot.git.patches import readable_diff
from bot.git.repo import Repo
from bot.git.survey import messages
from bot.journal.state import Fold
from bot.journal.values import Chunk
from bot.proof.model import Finding
from bot.run.context import Run
from bot.run.plan import visible_text
from bot.run.saving import saved_diff
from bot.run.setback import Setback

_GUIDANCE_FILES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
_LONGEST_GUIDANCE = 20_000
_COMMITS_PER_SIDE = 3


def plan(run: Run, setback: Setback | None) -> str:
    return _render(run, "plan", setback, goal=run.state.request.goal)


def execute(run: Run, chunk: Chunk, setback: Setback | None) -> str:
    return _render(run, "execute", setback, chunk, saved=saved_diff(run, chunk.key))


def unit(run: Run, chunk: Chunk, path: str, setback: Setback | None) -> str:
    return _render(run, "unit", setback, chunk, path=path, instruction=run.state.request.goal)


def fix(run: Run, chunk: Chunk | None, setback: Setback) -> str:
    return _render(run, "fix", setback, chunk, fold=run.state.fold)


def review(run: Run, chunk: Chunk, tree: str, setback: Setback | None) -> str:
    diff = readable_diff(run.worktree.repo, run.head, tree)
    return _render(run, "review", setback, chunk, diff=diff)


def resolve(run: Run, fold: Fold, conflicts: list[str], setback: Setback | None) -> str:
    repo = run.worktree.repo
    return _render(
        run,
        "resolve",
        setback,
        fold=fold,
        conflicts=conflicts,
        ours=[visible_text(s) for _, s in folded_commits(repo, fold.theirs, fold.ours)[-30:]],
        theirs=[visible_text(s) for _, s in folded_commits(repo, fold.ours, fold.theirs)[-30:]],
    )


def adjudicate(run: Run, fold: Fold, contested: list[Finding], setback: Setback | None) -> str:
    sides = (commits for f in contested for commits in (f.commits, f.other_commits))
    commits = sorted({commit for side in sides for commit in side[:_COMMITS_PER_SIDE]})
    said = {id_: visible_text(text) for id_, text in messages(run.worktree.repo, commits).items()}
    return _render(run, "adjudicate", setback, fold=fold, contested=contested, messages=said)


def _render(
    run: Run, name: str, setback: Setback | None, chunk: Chunk | None = None, **values: object
) -> str:
    state, store = run.state, run.host.origin.store
    others = [other for other in state.chunks.values() if other.chunk != chunk]
    return (
        _templates()
        .get_template(f"{name}.md.j2")
        .render(
            base=state.base,
            branch=state.request.branch,
            config=run.config,
            guidance=_guidance(store.git_dir, run.main, run.config.guidance),
            hint=visible_text(state.hint),
            chunk=chunk,
            done=[other.chunk for other in others if other.status == "done"],
            remaining=[other.chunk for other in others if other.status == "pending"],
            setback=setback,
            **values,
        )
    )


@lru_cache(maxsize=32)
def _guidance(store: Path, main: str, chosen: str | None) -> str:
    """From the base branch, whose text people with write permission have accepted."""
    for path in (chosen,) if chosen else _GUIDANCE_FILES:
        if content := read_file(Repo(store), main, path):
            text = content[: 10 * _LONGEST_GUIDANCE].decode("utf-8-sig", errors="replace")
            return _start_of(visible_text(text), _LONGEST_GUIDANCE)
    return ""


def _start_of(text: str, limit: int) -> str:
    return text.strip("\n") if len(text) <= limit else f"{text[:limit]}\n[The rest is cut.]"


def _end_of(text: str, limit: int) -> str:
    return text.strip("\n") if len(text) <= limit else f"[The start is cut.]\n{text[-limit:]}"


def _fenced(text: str) -> str:
    """In a fence that nothing inside can close."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"start": _start_of, "end": _end_of, "fenced": _fenced}
    return templates
