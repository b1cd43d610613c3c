"""`gantry plan`, and the reading of the plan that a command is given."""

import json
import os
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from bot.cli.common import BadInput, json_option
from bot.report.text import counted, printable, printable_lines
from bot.run.plan import MAX_PLAN_BYTES, Plan, PlanError, read_plan


@click.command("plan")
@click.argument("file", default="PLAN.md")
@json_option
def plan_command(file: str, as_json: bool) -> None:
    """Show how a plan is read, and build nothing.

    FILE is Markdown or JSON: PLAN.md by default, - for standard input. No repository is needed.
    """
    if file != "-" and not os.path.exists(file):  # noqa: PTH110
        raise BadInput(f"There is no file {file!r}.")
    _, plan = load_plan(file)
    if as_json:
        chunks = [chunk.model_dump(include={"key", "title", "brief"}) for chunk in plan.chunks]
        shown = {"context": plan.context, "chunks": chunks, "notes": plan.notes}
        click.echo(json.dumps(shown, indent=2))
    else:
        click.echo("\n\n".join(_paragraphs(plan)))
        show_notes(plan)


def load_plan(plan: str, work_tree: Path | None = None) -> tuple[str, Plan]:
    """A name for the work, and its plan. `plan` is a file, `-` or a goal in words."""
    name, text = _read(plan, [Path(), *filter(None, [work_tree])])
    try:
        found = read_plan(text)
    except PlanError as error:
        raise BadInput(printable(str(error))) from error
    if not found.chunks and not found.goal:
        raise BadInput("The plan is empty. Give it a task list (- [ ] ...) or a goal.")
    return name, found


def show_notes(plan: Plan) -> None:
    for note in plan.notes:
        click.echo(f"Note: {printable(note)}")


def _read(plan: str, folders: Sequence[Path]) -> tuple[str, str]:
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


def _paragraphs(plan: Plan) -> Iterator[str]:
    if plan.context:
        yield _titled("Outside the tasks" if plan.chunks else "Goal", plan.context)
    for number, chunk in enumerate(plan.chunks, 1):
        yield _titled(f"Chunk {number} ({chunk.key}): {printable(chunk.title)}", chunk.brief)
    if plan.chunks:
        yield f"{counted(len(plan.chunks), 'chunk')}, one commit each."
    else:
        yield "No tasks, so this is a goal: an agent would cut it into chunks."


def _titled(title: str, text: str) -> str:
    indented = textwrap.indent(printable_lines(text), "    ")
    return f"{click.style(title, bold=True)}\n{indented}".rstrip()
