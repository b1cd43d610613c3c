"""`Run`: the journal, worktree, config and programs that every step of a run works with."""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bot.agents.operator import OperatorError
from bot.agents.outcome import AgentOutcome
from bot.agents.preset import Agent
from bot.agents.runner import Runner
from bot.agents.sandbox import Sandbox, SandboxError, open_sandbox
from bot.config import Config, ConfigError
from bot.git.as_cloned import folders_of
from bot.git.attributes import LocalAttributes
from bot.git.commits import Identity, tree_of, write_commit
from bot.git.contents import Contents
from bot.git.inotify import IN_OPEN
from bot.git.lfs import Storage
from bot.git.upstream import OnDisk
from bot.git.user import user_attributes_file
from bot.git.worktree import Worktree
from bot.journal.events import Event, Noticed
from bot.journal.state import Candidate
from bot.journal.values import Chunk, NoticeKind
from bot.proof.commits.steps import Step
from bot.proof.model import Rules
from bot.run.host import BaseRules, Host, choose_agent, read_config
from bot.run.inputs import Inputs
from bot.run.journal_writer import JournalWriter
from bot.run.remarks import joined, read_remarks
from bot.run.signing import signing_author
from bot.run.stops import Halt
from bot.run.untracked_files import UntrackedFiles
from bot.run.watch import Watch

if TYPE_CHECKING:
    from bot.run.attempts import AttemptFailure

_MOST_NOTICED_PATHS = 50


class Run:
    """Each part is made when it is first needed, so that a bad config can't block a recovery."""

    def __init__(self, host: Host, journal: JournalWriter, folder: Path) -> None:
        self.host, self.journal, self.folder = host, journal, folder
        self.state = journal.state
        self.is_recovered = False
        self.needs_setup = True
        self.setup_inputs: Inputs | None = None  # Of the last `setup` that this owner ran.
        self.gate_inputs: Inputs | None = None
        self.first_failure: AttemptFailure | None = None  # Of this owner's health check.
        self.newest_main: str | None = None
        self.has_checked_filters = False  # For the last chunk, against main as it then stood.
        self.promised_usd: dict[int, float] = {}  # What each stage's agent was told it may spend.
        self.summaries: list[str] = []  # Of the agents whose work is in the tree, uncommitted.
        self.known_steps: dict[str, Step] = {}  # Each chunk looks back over the same history.
        self.inherited = self.state.candidate  # Until the step that it belongs to is taken up.
        self.is_fixing, self.fixes = False, 0  # Of the loop in `fix_until_accepted`.
        self._folders: tuple[str, list[str]] = "", []
        self._trees: dict[str, str] = {}

    @property
    def head(self) -> str:
        assert self.state.head
        return self.state.head

    @property
    def head_tree(self) -> str:
        if self.head not in self._trees:
            self._trees[self.head] = tree_of(self.worktree.repo, self.head)
        return self._trees[self.head]

    @property
    def waited_for(self) -> Candidate | None:
        """The candidate for whose checks the last owner left, if the run is still at that step."""
        return self.inherited if self.inherited is self.state.candidate else None

    @cached_property
    def rules(self) -> BaseRules:
        return self.host.rules(self.state)

    def watch(self, tree: str, events: int = IN_OPEN) -> Watch:
        """Of the worktree's folders that `tree` has."""
        if self._folders[0] != tree:  # One chunk's gate and the next one's agent have the same.
            self._folders = tree, folders_of(self.worktree.repo, tree)
        return Watch(self.worktree.path, self._folders[1], events)

    @cached_property
    def main(self) -> str:
        """The base branch as this owner first saw it, or last folded it in. It has the config."""
        return self.fetch_main()

    def adopt_main(self, commit: str) -> None:
        """Go by the config of this commit of the base branch from now on."""
        if commit != self.main:
            self.main = commit
            for name in ("config", "agent"):
                vars(self).pop(name, None)
            self.worktree.share_refs(self.state.base, commit)

    def fetch_main(self) -> str:
        if tip := self.look_at_main():
            return tip
        raise Halt("base_deleted", f"The base branch {self.state.base} no longer exists.")

    def look_at_main(self) -> str | None:
        tip = self.host.origin.tip(self.state.base)
        self.newest_main = tip or self.newest_main
        return tip

    @cached_property
    def local_attributes(self) -> LocalAttributes:
        if self.host.shared:
            return LocalAttributes()
        store = self.host.origin.store
        files = (store.common_dir / "info/attributes", user_attributes_file(store))
        return LocalAttributes(*(file.read_bytes() if file.is_file() else b"" for file in files))

    @cached_property
    def config(self) -> Config:
        try:
            store = self.host.origin.store
            return read_config(store, self.state.base, self.main, self.state.options)
        except ConfigError as error:
            raise Halt("config", str(error)) from error

    @cached_property
    def agent(self) -> Agent:
        try:
            return choose_agent(self.host, self.state.options, self.config)
        except OperatorError as error:
            raise Halt("config", str(error)) from error

    @cached_property
    def author(self) -> Identity:
        return signing_author(self.host)

    @cached_property
    def contents(self) -> Contents:
        host = self.host
        caches = None if host.shared else host.home / "submodules"
        upstream = host.upstream or OnDisk(host.origin.store, caches, lambda: self.main)
        return Contents(upstream, Storage(self.folder / "git/lfs"))

    @cached_property
    def worktree(self) -> Worktree:
        return self.open_worktree(self.folder)

    @cached_property
    def untracked_files(self) -> UntrackedFiles:
        return UntrackedFiles(self.worktree, self.folder)

    @cached_property
    def runner(self) -> Runner:
        return self.runner_for(self.worktree)

    def open_worktree(self, folder: Path) -> Worktree:
        return Worktree(folder, self.host.origin.store, self.host.author, self.contents)

    def runner_for(self, worktree: Worktree) -> Runner:
        repository = self.state.request.repository
        cache = self.host.home / "caches" / hashlib.sha256(os.fsencode(repository)).hexdigest()
        cache.mkdir(parents=True, exist_ok=True)
        os.utime(cache)  # The service clears caches by their age.
        return Runner(
            worktree=worktree.path,
            git_dirs=worktree.git_dirs,
            scratch=self.folder / "scratch",
            cache=cache,
            repository=repository,
            operator=self.host.operator,
            sandbox=self._sandbox,
            clear_environment=self.host.shared,
            secrets=self.host.secrets(),
        )

    def redact(self, text: str) -> str:
        return self.runner.secrets.redact(text)

    def record(self, event: Event) -> None:
        self.journal.record(event)

    @property
    def proof_rules(self) -> Rules:
        return Rules(self.config.proof.generated, self.config.proof.ignore)

    def notice(
        self, kind: NoticeKind, message: str, chunk: Chunk | None, paths: list[str] | None = None
    ) -> None:
        shown = tuple(self.redact(path) for path in sorted(paths or ())[:_MOST_NOTICED_PATHS])
        key = chunk.key if chunk else None
        self.record(Noticed(kind=kind, message=message, chunk=key, paths=shown))

    def keep_summary(self, outcome: AgentOutcome) -> None:
        self.summaries.append(read_remarks(outcome).summary)

    def take_summary(self) -> str:
        """For the next commit."""
        taken, self.summaries = self.summaries, []
        return self.redact(joined(taken))

    def commit(
        self, tree: str, message: str, *, merging: str | None = None, signed: bool = True
    ) -> str:
        """Write a commit on top of the head. Record it in an event before moving HEAD to it."""
        parents = [self.head, merging] if merging else [self.head]
        repo, author = self.worktree.repo, self.author if signed else self.host.author
        commit = write_commit(repo, tree, parents, self.redact(message), author)
        self._trees[commit] = tree
        return commit

    @cached_property
    def _sandbox(self) -> Sandbox | None:
        kind = self.state.options.sandbox or self.host.sandbox
        try:
            return open_sandbox(
                kind, self.host.operator, hidden=[self.host.home, *self.host.hidden]
            )
        except SandboxError as error:
            raise Halt("sandbox", str(error)) from error
