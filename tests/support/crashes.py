"""Kill a real run at a chosen point, resume it, and compare it with a run that nobody disturbed.

The run has a setup, two chunks, a fix, and a finish with a conflict, a restore and an adjudication.
"""

import itertools
import os
import resource
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.agents.runner import Runner
from bot.cli.main import main
from bot.config import CONFIG_PATH
from bot.git.repo import Repo
from bot.journal.store import Journal
from tests.support.github import eventually
from tests.support.project import BRANCH, Project
from tests.support.repos import Checkout
from tests.support.service import FORKS

# Any other git command counts as a write.
_READS = {
    *("cat-file", "check-ref-format", "diff-files", "diff-tree", "for-each-ref", "grep", "log"),
    *("ls-files", "ls-tree", "merge-base", "rev-list", "rev-parse", "status", "worktree"),
}
_CHECKOUTS = {"read-tree", "checkout-index", "merge"}
_APP = "".join(f"line {number}\n" for number in range(1, 2001))
_SETUP = """
mkdir -p installed; echo one > installed/one
if mv "$NOTES/victim" "$NOTES/killed" 2>/dev/null; then kill -9 $(cat "$NOTES/killed"); exit 1; fi
echo two > installed/two
"""
_EXECUTE = """
echo "$GANTRY_CHUNK" > "$GANTRY_CHUNK.txt"
case $GANTRY_CHUNK in
a) sed -i 's/^line 10$/ten from work/' app ;;
b) sed -i 's/^line 20$/twenty from work/' app; touch broken ;;
esac
"""


@dataclass(frozen=True)
class Kill:
    """At a numbered point, at the first point of a name, or else after a time.

    There is a point before and after each journal event and git write, and one in the middle of
    each checkout and setup. The numbers can differ between two runs, since a file's times decide
    whether the index is refreshed.
    """

    point: int | str | None = None
    seconds: float | None = None


@dataclass
class Trial:
    project: Project
    kills: int = 0
    problems: list = field(default_factory=list)
    _finished: dict = field(default_factory=dict)  # Chunks, with the agent's calls until then.
    _edits: set = field(default_factory=set)

    @classmethod
    def stage(cls, folder):
        folder.mkdir(parents=True)
        project = Project(folder, {"app": _APP, "lib/untouched": "untouched\n"})
        setup = project.command("setup", _SETUP)
        project.configure(setup=setup, gate="touch litter; test -e installed/two -a ! -e broken")
        project.git("branch", BRANCH)
        app = _APP.replace("line 10\n", "ten from main\n").replace("line 30\n", "thirty\n")
        project.checkout.commit("Move main", {"app": app})
        project.agent(
            execute=_EXECUTE,
            fix="rm broken",
            resolve="git show :2:app > app",
            adjudicate="sed -i 's/^ten from work$/&\\nten from main/' app",
        )
        return cls(project)

    def play(self, *kills):
        """Start or resume the run once for each kill, and then let it finish."""
        for kill in kills:
            if self._advance(kill) == -signal.SIGKILL:
                self.kills += 1
                self._note_what_is_at_stake()
        if status := self._advance(Kill()):
            self.problems.append(f"exit {status}: {(self.project.notes / 'output').read_text()}")
        return self

    @property
    def points(self):
        """The names of those that the last start passed."""
        return (self.project.notes / "points").read_text().splitlines()

    def compare_with(self, undisturbed):
        project, other = self.project, undisturbed.project
        if self.problems:
            return self.problems
        tree, calls = f"{BRANCH}^{{tree}}", project.calls
        saved = {file for manifest in project.manifests for file in self._in(manifest["snapshot"])}
        status = project.status
        outcomes = [
            [sorted(hunk["outcome"] for hunk in fold["hunks"]) for fold in each["reconciliations"]]
            for each in (status, other.status)
        ]
        expectations = {
            "the same tree": project.checkout.id(tree) == other.checkout.id(tree),
            "the same commits": project.subjects == other.subjects,
            "the same report": outcomes[0] == outcomes[1],
            "no finished chunk rebuilt": not any(
                f"execute {chunk}" in calls[until:] for chunk, until in self._finished.items()
            ),
            "no stage open": status["open_stages"] == [],
            "interrupted edits saved": self._edits <= saved,
            "nothing invented": not self._invented(),
            "no save doubled": len(project.events("salvage_saved")) == len(status["salvage"]),
            "no save unrecorded": {m["id"] for m in project.manifests} == set(status["salvage"]),
        }
        return [expected for expected, holds in expectations.items() if not holds]

    def _invented(self):
        """Saved changes that only half a checkout or a setup can have made."""
        project = self.project
        return [
            entry
            for manifest in project.manifests
            for entry in manifest["paths"]
            if entry["change"] == "deleted"
            or _is_no_work(entry["path"], project.read(entry["path"], manifest["snapshot"]))
        ]

    def _advance(self, kill):
        project = self.project
        start = ["run", str(project.plan("a", "b")), "--branch", BRANCH]
        words = [*(["resume"] if self._has_run else start), "--repo", str(project.checkout.path)]
        environment = {**os.environ, **project.environment}
        process = FORKS.Process(target=_be_gantry, args=(words, environment, kill.point))
        process.start()
        process.join(kill.seconds)
        if process.is_alive():
            _kill_with_its_git(process.pid)
            process.join()
        eventually(lambda: not _anything_works_in(project.notes.parent))
        return process.exitcode

    @property
    def _has_run(self):
        return "no run yet" not in self.project.gantry("status", expect=None)

    def _note_what_is_at_stake(self):
        if not self._has_run:
            return
        project, events = self.project, self.project.events()
        titles = {chunk["key"]: chunk["title"] for chunk in events[0]["request"]["chunks"]}
        verified = [event for event in events if event["type"] == "chunk_verified"]
        for event in verified:
            self._finished.setdefault(titles[event["chunk"]], len(project.calls))
        if not project.status["worktree"] or not project.worktree.exists():
            return
        kept = [event["tree"] for event in verified]
        kept += [event["commit"] for event in events if "commit" in event]
        own = Checkout(project.worktree.parent / "git")
        safe = {file for tree in kept for file in self._in(tree, own)}
        self._edits |= _files_in(project.worktree, project) - safe

    def _in(self, tree, checkout=None):
        listing = (checkout or self.project).git("ls-tree", "-r", tree).splitlines()
        return {(line.partition("\t")[2], line.split()[2]) for line in listing}


def _is_no_work(path, text):
    if path == "app":
        return not text.endswith("line 2000\n")
    is_from_start = path in ("README.md", CONFIG_PATH, "lib/untouched")  # No agent edits these.
    return is_from_start or path.startswith("installed/")


def _files_in(worktree, project):
    files = [
        file
        for file in worktree.rglob("*")
        if file.is_file() and file.name != ".git" and "<<<<<<<" not in (text := file.read_text())
        if not _is_no_work(str(file.relative_to(worktree)), text)
    ]
    ids = project.git("hash-object", *files).split() if files else []
    return {(str(file.relative_to(worktree)), id_) for file, id_ in zip(files, ids, strict=True)}


def _be_gantry(words, environment, fatal_point):
    os.environ.clear()
    os.environ.update(environment)
    notes = Path(environment["NOTES"])
    output = os.open(notes / "output", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    for stream in (1, 2):
        os.dup2(output, stream)
    points, numbers = (notes / "points").open("w", buffering=1), itertools.count()

    def is_fatal(name):
        print(name, file=points)
        return fatal_point in (next(numbers), name)

    def reach(name):
        if is_fatal(name):
            os.kill(os.getpid(), signal.SIGKILL)

    def git(repo, verb, *args, run=Repo.run, **options):
        writes_files = verb in _CHECKOUTS and (verb != "read-tree" or "-u" in args)
        if not writes_files or not is_fatal(f"during git {verb}"):
            return run(repo, verb, *args, **options)
        # The kernel kills git half way through writing `app`, and its lock stays.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(_APP) // 2,) * 2)
        try:
            return run(repo, verb, *args, **options)
        finally:
            os.kill(os.getpid(), signal.SIGKILL)

    def command(runner, text, run=Runner.command, **options):
        if "setup.sh" in text and is_fatal("during setup"):
            (notes / "victim").write_text(str(os.getpid()))
        return run(runner, text, **options)

    def between_points(function, name_of):
        def wrapped(*args, **options):
            if name := name_of(*args):
                reach(f"before {name}")
            result = function(*args, **options)
            if name:
                reach(f"after {name}")
            return result

        return wrapped

    Journal.append = between_points(Journal.append, lambda _, __, event, *___: event.type)
    Repo.run = between_points(git, lambda _, verb, *__: verb not in _READS and f"git {verb}")
    Runner.command = command
    main(words, "gantry")


def _kill_with_its_git(pid):
    """As a power cut does: git dies in the middle of its write, and leaves its locks."""
    with suppress(ProcessLookupError, FileNotFoundError):
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.001)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(ProcessLookupError, FileNotFoundError):
                if Path(f"/proc/{child}/comm").read_text() == "git\n":
                    os.kill(int(child), signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def _anything_works_in(folder):
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(folder):
                return True
    return False
