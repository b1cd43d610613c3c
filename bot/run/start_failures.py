"""Tell a command that never reached the tests from one whose tests failed."""

import re

_LONGEST_LINE = 500
_SPEAKER = r"(?:\S+: (?:line )?\d+|make(?:\[\d+\])?|\S*env|\S*sh)"  # A shell names the line.
# The last words of a shell, an interpreter or a package manager, by what they mean.
_LAST_LINES = {
    "`{}` was not found.": (
        rf"{_SPEAKER}: \W??([\w./+-]+)\W?: (?:(?:[cC]ommand )?not found|No such file or directory)",
        rf"{_SPEAKER}: \.: cannot open (\S+): No such file",
        r"(?:bundler: c|C)ommand not found: (\S+)",
        r"error: Failed to spawn: `(.+)`",
    ),
    "`{}` is not executable.": (rf"{_SPEAKER}: (\S+): Permission denied",),
    "Python has no module `{}`.": (
        r"\S*python[\d.]*: No module named '?([\w.]+)'?",
        r"ModuleNotFoundError: No module named '(_?pytest|nose2?|tox|nox|coverage|django)'",
        r"E +ModuleNotFoundError: No module named '(.+)'",  # From pytest, as it loads a conftest.
    ),
    "The test runner lacks the plugin for `{}`.": (
        r"\S+(?: -m \S+)?: error: unrecognized arguments: (\S+).*",
    ),
    "make has no target `{}`.": (
        r"make(?:\[\d+\])?: \*\*\* No rule to make target '([^']+)'\.  Stop\.",
    ),
    "package.json has no script `{}`.": (r'npm (?:error|ERR!) Missing script: "(.+)"',),
    "The `services` command failed with status {}.": (
        r"gantry: The services command failed with status (\d+)\.",
    ),
}
# What those that called it add afterwards.
_AFTERWORDS = re.compile(
    r"make(\[\d+\])?: (\*\*\* \[|Leaving directory)|npm (error|ERR!|notice)(?! Missing script)"
    r"|error Command failed|info Visit|\W*ELIFECYCLE|\W*WARN\W+Local package|error: script "
    r"|Install missing gem| +(Caused by|inifile|rootdir):|gantry: The network limit|\s*$"
)


def why_not_started(log: str) -> str | None:
    """One sentence, if the end of a failed command's output shows that something was missing.

    Only the end counts: a test may well print `sh: 1: git: not found` and go on.
    """
    last = next((line for line in reversed(log.splitlines()) if not _AFTERWORDS.match(line)), "")
    for sentence, patterns in _LAST_LINES.items():
        for pattern in patterns:
            if found := re.fullmatch(pattern, last.strip()[:_LONGEST_LINE]):
                return sentence.format(found[1])
    return None
