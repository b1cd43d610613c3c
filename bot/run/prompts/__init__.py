"""The prompt of each stage. Every part that comes from outside is cut to a fixed size."""

import re

from bot.git.commits import resolve as resolve_commit
from bot.git.history import folded_commits
from bot.git.patches import readable_diff
from bot.git.survey import messages
from bot.journal.state import Fold
from bot.journal.values import Chunk
from bot.proof.model import Finding
from bot.run.context import Run
from bot.run.plan import visible_text
from bot.run.prompts.guidance import read_guidance
from bot.run.prompts.templates import templates
from bot.run.saving import saved_diff
from bot.run.setback import Setback

_COMMITS_PER_SIDE = 3  # Of a contested hunk.
_LATEST_COMMITS = 30  # Of each side of a merge.
_LONGEST_REPLAN = 30_000
_BINARY_PATCH = re.compile(r"^GIT binary patch\n.*?(?=^diff --git |\Z)", re.DOTALL | re.MULTILINE)


def plan(run: Run, setback: Setback | None) -> str:
    return _render(run, "plan", setback, goal=run.state.request.goal)


def execute(run: Run, chunk: Chunk, setback: Setback | None) -> str:
    saved = next((s for s in reversed(run.state.salvage.values()) if s.chunk == chunk.key), None)
    return _render(
        run,
        "execute",
        setback,
        chunk,
        saved=saved,
        saved_diff=_BINARY_PATCH.sub("[A binary file.]\n", saved_diff(run, chunk.key)),
        # Work that was saved on another machine may have come as a diff alone.
        snapshot=saved and resolve_commit(run.worktree.repo, saved.snapshot),
    )


def unit(run: Run, chunk: Chunk, path: str, setback: Setback | None) -> str:
    return _render(run, "unit", setback, chunk, path=path, instruction=run.state.request.goal)


def fix(run: Run, chunk: Chunk | None, setback: Setback) -> str:
    return _render(run, "fix", setback, chunk, fold=run.state.fold)


def review(run: Run, chunk: Chunk, tree: str, setback: Setback | None) -> str:
    diff = readable_diff(run.worktree.repo, run.head, tree)
    # A new plan replaces the old one whole, so only a reviewer who sees all of it may write one.
    size = sum(len(later.title) + len(later.brief) for later in _others(run, chunk, "pending"))
    may_replan = run.state.request.driver == "build" and size <= _LONGEST_REPLAN
    return _render(run, "review", setback, chunk, diff=diff, may_replan=may_replan)


def resolve(run: Run, fold: Fold, conflicts: list[str], setback: Setback | None) -> str:
    def latest(tip: str, other: str) -> list[str]:
        commits = folded_commits(run.worktree.repo, other, tip)[-_LATEST_COMMITS:]
        return [f"{commit[:12]} {visible_text(subject)}" for commit, subject in reversed(commits)]

    ours, theirs = latest(fold.ours, fold.theirs), latest(fold.theirs, fold.ours)
    return _render(
        run, "resolve", setback, fold=fold, conflicts=conflicts, ours=ours, theirs=theirs
    )


def adjudicate(run: Run, fold: Fold, contested: list[Finding], setback: Setback | None) -> str:
    sides = (commits for f in contested for commits in (f.commits, f.other_commits))
    commits = sorted({commit for side in sides for commit in side[:_COMMITS_PER_SIDE]})
    return _render(
        run,
        "adjudicate",
        setback,
        fold=fold,
        contested=contested,
        messages={id_: visible_text(m) for id_, m in messages(run.worktree.repo, commits).items()},
        commits_per_side=_COMMITS_PER_SIDE,
    )


def _render(
    run: Run, name: str, setback: Setback | None, chunk: Chunk | None = None, **values: object
) -> str:
    template = templates().get_template(f"{name}.md.j2")
    return template.render(
        base=run.state.base,
        branch=run.state.request.branch,
        config=run.config,
        guidance=read_guidance(run),
        hint=visible_text(run.state.hint),
        chunk=chunk,
        done=_others(run, chunk, "done"),
        remaining=_others(run, chunk, "pending"),
        setback=setback,
        **values,
    )


def _others(run: Run, chunk: Chunk | None, status: str) -> list[Chunk]:
    return [c.chunk for c in run.state.chunks.values() if c.status == status and c.chunk != chunk]
