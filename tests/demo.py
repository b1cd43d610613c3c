"""`make demo`: one labelled pull request, through the real service, to its report."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.markdown import Markdown

from tests.support import scenario
from tests.support.github import GitHub
from tests.support.service import Gantry


def main():
    for name in [name for name in os.environ if name.startswith(("GANTRY_", "GITHUB_", "GIT_"))]:
        del os.environ[name]
    print("GitHub and the agent are scripted here. Gantry, git and the gate are real.\n")
    with (
        TemporaryDirectory() as folder,
        GitHub(Path(folder, "github")) as github,
        Gantry(Path(folder, "gantry"), github, GANTRY_AGENT=scenario.AGENT) as gantry,
    ):
        print("1. Starting `gantry serve`.", flush=True)
        gantry.start()
        print("2. A pull request plans two chunks, while main changes the same file three times.")
        story = scenario.stage(github)
        print("3. A writer adds the label. The agent will meet a conflict, and keep its own side.")
        print("4. Gantry builds the chunks, folds main in, and proves the merge.", flush=True)
        story.pull.label("gantry")
        gantry.settle()
        show(story)


def show(story):
    pull = story.pull
    print("\nThe branch:\n")
    print(story.repo.git("log", "--graph", "--format=%h %s", pull.head))
    print("\nThe checks:\n")
    for name in ("Gantry", "Gantry merge proof"):
        check = pull.check(name)
        print(f"{name}: {check.conclusion}. {check.title}")
    print("\nThe comment:\n")
    [comment] = pull.bot_comments
    Console(width=100).print(Markdown(for_a_terminal(comment.body)))


def for_a_terminal(body):
    """Unfolded, and without its links, which end with the stand-in."""
    body = re.sub(r"\[(.*?)\]\(http\S*?\)", r"\1", body)
    return re.sub(r"</?(details|summary|sub)>", "", body)


if __name__ == "__main__":
    main()
