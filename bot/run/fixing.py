"""The loop that every change goes through: examine it, and have it fixed until it passes."""

from collections.abc import Callable

from bot.journal.values import Chunk
from bot.run import prompts
from bot.run.context import Run
from bot.run.setback import Setback
from bot.run.stages import run_agent

# Takes the staged tree. Returns it, formatted perhaps, and what is wrong with it.
Examiner = Callable[[str], tuple[str, Setback | None]]


def fix_until_accepted(
    run: Run, tree: str, chunk: Chunk | None, examine: Examiner
) -> tuple[str, Setback | None]:
    """The last tree and, if the attempts ran out, what is still wrong with it."""
    tree, setback = examine(tree)
    for _ in range(run.config.fix_attempts):
        if not setback:
            break
        outcome = run_agent(run, "fix", prompts.fix(run, chunk, setback), chunk=chunk)
        if outcome.ending != "ok":
            run.worktree.show(tree)
        # An unchanged tree gets no second chance at a gate that might pass by luck.
        elif (fixed := run.worktree.capture()) != tree:
            tree, setback = examine(fixed)
    return tree, setback
