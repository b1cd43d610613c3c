"""The manual's links lead somewhere, and its pages on runs agree with the program."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import click
import pytest
from markdown_it import MarkdownIt

from bot.cli.main import main
from bot.journal.values import HaltReason, HunkOutcome
from tests.support.docs import Page
from tests.support.programs import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def links(file):
    inlines = (
        part for block in MarkdownIt().parse(file.read_text()) for part in block.children or ()
    )
    targets = (part.attrs.get("href") or part.attrs.get("src") for part in inlines)
    return [target for target in targets if target and "://" not in target]


def anchors(file):
    titles = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def named_in(page, first_heading):
    return {name for row in Page(page).rows(first_heading) for name in row[0].split("`")[1::2]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_every_benchmark_is_listed():
    runnable = (f for f in PROJECT.glob("benchmarks/*.py") if "__main__" in f.read_text())
    listed = {name.split()[0] for name in named_in("benchmarks.md", "Benchmark")}
    assert listed == {file.stem for file in runnable}


def test_every_command_and_option_of_a_run_is_listed():
    context = click.Context(main)
    listed = {name.split()[1] for name in named_in("commands.md", "Command")}
    assert listed == set(main.list_commands(context))
    options = [p for name in ("run", "resume") for p in main.get_command(context, name).params]
    flags = {flag for p in options for flag in (*p.opts, *p.secondary_opts) if flag[0] == "-"}
    assert named_in("commands.md", "Option") == flags - {"--repo"}


def test_every_field_halt_and_outcome_is_listed(project):
    project.run("a")
    assert named_in("commands.md", "Field") == project.status.keys()
    assert named_in("runs.md", "`halt.reason`") == set(get_args(HaltReason))
    assert named_in("runs.md", "Outcome") == set(get_args(HunkOutcome))


def test_the_examples_of_runs_print_what_they_show(checkout):
    checkout.commit("Begin", {"README.md": "# Project\n"})
    page, path = Page("runs.md"), f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for example, shown in zip(page.fences("sh"), page.fences("text"), strict=True):
        printed = subprocess.check_output(
            ["sh", "-ec", example.content], cwd=checkout.path, env=os.environ | {"PATH": path}
        )
        assert printed.decode().endswith(f"\n{shown.content}")
