"""Start and steer runs on a local repository."""

import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

import click

from bot.agents.operator import OperatorError
from bot.cli.branches import base_tip, require_local, require_usable_branch
from bot.cli.common import BadInput, repo_option
from bot.cli.local import LOCAL, LocalRuns, advance_in_view
from bot.cli.run_options import run_options
from bot.config import ConfigError, parse_config
from bot.git.remote import Local
from bot.git.repo import Repo
from bot.git.survey import current_branch
from bot.journal.state import RunState
from bot.journal.store import SubjectBusy
from bot.journal.values import Options, RunRequest
from bot.run.choices import choose_agent, read_config
from bot.run.control import Refused, request_cancel, request_resume, request_skip
from bot.run.plan import MAX_PLAN_BYTES, PlanError, parse_plan, visible_text

_base_option = click.option("--base", help="The branch to fold in; the current one by default.")
_branch_option = click.option("--branch", help="The branch to build on; made if it is new.")
_hint_option = click.option("--hint", default="", help="Advice for the next agent.")
_run_argument = click.argument("run_id", metavar="[RUN]", required=False)


@click.command("run")
@click.argument("plan", required=False)
@_base_option
@_branch_option
@run_options
@repo_option
def run_command(plan: str | None, repo: Repo, **choices: Any) -> None:
    """Build PLAN chunk by chunk, then fold the base branch in.

    PLAN is a Markdown file with a task list (PLAN.md by default, - for standard input), or a
    goal in words. Your checkout is never touched: the result is a branch.
    """
    name, text = _read_plan(plan or "PLAN.md", repo)
    try:
        chunks = parse_plan(text)
    except PlanError as error:
        raise BadInput(str(error)) from error
    goal = "" if chunks else visible_text(text).strip()
    if not chunks and not goal:
        raise BadInput("The plan is empty. Give it a task list (- [ ] ...) or a goal.")
    _start(repo, name, chunks=chunks, goal=goal, **choices)


@click.command("map")
@click.argument("glob")
@click.argument("instruction")
@_base_option
@_branch_option
@run_options
@repo_option
def map_command(glob: str, instruction: str, repo: Repo, **choices: Any) -> None:
    """Apply INSTRUCTION to each file that GLOB matches, in one commit."""
    if not instruction.strip():
        raise BadInput("The instruction is empty.")
    _start(repo, instruction, driver="map", glob=glob, goal=instruction, **choices)


@click.command("fold")
@_base_option
@click.option("--branch", required=True, help="The branch to fold the base into.")
@run_options
@repo_option
def fold_command(repo: Repo, branch: str, **choices: Any) -> None:
    """Merge the base into a branch, prove the merge and repair it."""
    if not Local(repo).tip(branch):
        require_local(repo, branch)
        raise BadInput(f"There is no branch {branch!r}.")
    _start(repo, branch, branch=branch, driver="fold", **choices)


@click.command("resume")
@_run_argument
@_hint_option
@click.option("--base", help="Another branch to fold in from now on.")
@run_options
@repo_option
def resume_command(
    run_id: str | None, hint: str, base: str | None, options: Options, repo: Repo
) -> None:
    """Continue the latest or the named run."""
    runs = LocalRuns.open(repo)
    state = _find_unattended(runs, run_id, options)
    if base:
        base_tip(repo, base)
        require_usable_branch(repo, base, state.request.branch)
    if state.status != "done":
        try:
            request_resume(runs.journal, state.id, hint=hint, options=options, base=base)
        except Refused as refusal:
            raise BadInput(str(refusal)) from refusal
    _exit(advance_in_view(state.id, runs.host()))


@click.command("skip")
@_run_argument
@_hint_option
@repo_option
def skip_command(run_id: str | None, hint: str, repo: Repo) -> None:
    """Pass over the chunk at which a run stopped, and continue."""
    runs = LocalRuns.open(repo)
    state = _find_unattended(runs, run_id, Options())
    try:
        request_skip(runs.journal, state.id, hint=hint)
    except Refused as refusal:
        raise BadInput(str(refusal)) from refusal
    _exit(advance_in_view(state.id, runs.host()))


@click.command("cancel")
@_run_argument
@repo_option
def cancel_command(run_id: str | None, repo: Repo) -> None:
    """Stop a run and save its unfinished work."""
    runs = LocalRuns.open(repo)
    state = runs.find_own(run_id)
    try:
        request_cancel(runs.journal, state.id)
    except Refused as refusal:
        raise BadInput(str(refusal)) from refusal
    if state.status == "running":
        click.echo(f"Run {state.id} is stopping.")
    else:
        advance_in_view(state.id, runs.host())


def _read_plan(plan: str, repo: Repo) -> tuple[str, str]:
    """A name for the work, and its text."""
    folders = [Path(), *filter(None, [repo.work_tree])]
    file = next((f / plan for f in folders if os.path.exists(f / plan)), None)  # noqa: PTH110
    if plan != "-" and not file:
        # One word is a mistyped file's name sooner than a goal, and so is anything.md.
        if len(plan.split()) < 2 or plan.lower().endswith((".md", ".txt")):
            raise BadInput(f"There is no file {plan!r}. Name a plan, or quote a goal in words.")
        return plan, plan
    try:
        with click.open_file(file or "-", "rb") as stream:
            content = stream.read(MAX_PLAN_BYTES + 1)
        if len(content) > MAX_PLAN_BYTES:
            raise BadInput(f"The plan is longer than the limit of {MAX_PLAN_BYTES:,} bytes.")
        return file.stem if file else "plan", content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(
            f"{plan} is not UTF-8 text (byte {error.start}). Save it as UTF-8."
        ) from None
    except OSError as error:
        raise BadInput(f"{plan} can't be read: {error.strerror}") from error


def _start(
    repo: Repo, name: str, *, base: str | None, branch: str | None, options: Options, **work: Any
) -> NoReturn:
    runs = LocalRuns.open(repo)
    host = runs.host()
    base = base or current_branch(repo)
    if not base:
        raise BadInput("No branch is checked out, so name the base with --base.")
    main = base_tip(repo, base)
    branch = branch or "gantry/" + ("-".join(re.findall(r"\w+", name.lower()))[:40] or "plan")
    require_usable_branch(repo, base, branch)
    try:
        config = read_config(repo, base, main, options)
        if work.get("driver") != "fold":
            choose_agent(host, options, config)
    except (ConfigError, OperatorError) as error:
        raise BadInput(str(error)) from error

    subject = f"{LOCAL}{runs.name}:{branch}"
    request = RunRequest(
        repository=runs.name, subject=subject, base=base, branch=branch, options=options, **work
    )
    try:
        run_id = runs.journal.create(request)
    except SubjectBusy:
        other = runs.journal.latest(subject=subject)
        advice = (
            f"Continue it with `gantry resume {other}`, or end it with `gantry cancel {other}`."
        )
        raise BadInput(f"A run of {branch} is unfinished. {advice}") from None
    click.echo(f"Run {run_id}")
    _exit(advance_in_view(run_id, host))


def _find_unattended(runs: LocalRuns, run_id: str | None, options: Options) -> RunState:
    try:
        parse_config(None, options.config)
    except ConfigError as error:
        raise BadInput(str(error)) from error
    state = runs.find_own(run_id)
    if state.status == "running":
        raise BadInput(f"Run {state.id} is being advanced by another process.")
    return state


def _exit(state: RunState) -> NoReturn:
    sys.exit(0 if state.status == "done" and not state.unresolved else 1)
