"""Publishing by itself, at moments that a live service passes too quickly to test."""

import pytest

from bot.journal import events as ev
from bot.journal.values import RunRequest
from bot.service.context import Service
from bot.service.database import prepare_database
from bot.service.pulls.publisher import publish_report
from bot.service.pulls.ref import PullRequestRef
from bot.service.pulls.store import PullRequestStore
from bot.settings import Settings
from tests.pulls.reading import open_checks, verdict
from tests.support.github import GitHub


class Desk:
    """A pull request and a service with no worker, so that the test writes the journal."""

    def __init__(self, service, pull):
        self.service, self.pull, repo = service, pull, pull.repo
        self.ref = PullRequestRef(
            installation=repo.installation.id, repository_id=repo.id, number=1
        )
        self.store = PullRequestStore.of(service.engine, self.ref)

    def queue(self):
        context = {**self.ref.model_dump(), "html_url": self.pull.github.web_url, "page_key": "k"}
        names = {"repository": "acme/widgets", "base": "main", "branch": "feature"}
        self.store.mark_report_owed(self.ref.installation)
        request = RunRequest(**names, subject=self.ref.subject, context=context)
        self._run_id = self.service.journal.create(request)

    def record(self, event):
        self.service.journal.append(self._run_id, event)

    def publish(self):
        publish_report.handler(self.service, self.ref)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with GitHub(tmp_path) as github:
        for name, value in github.environment.items():
            monkeypatch.setenv(name, value)
        service = Service(Settings())
        prepare_database(service.engine, service.settings)
        repo = github.create_repository()
        repo.commit("feature", "Begin")
        desk = Desk(service, repo.open_pull("feature"))
        desk.queue()
        desk.record(ev.RunStarted(worktree="/w"))
        desk.publish()
        assert open_checks(repo)
        yield desk
        service.engine.dispose()


def test_a_queued_run_ends_the_check_of_one_whose_end_was_never_published(desk):
    desk.record(ev.RunCancelled())
    desk.queue()
    desk.publish()
    assert "Queued" in verdict(desk.pull)
    assert open_checks(desk.pull.repo) == []


def test_a_report_that_comes_just_before_the_last_writes_nothing(desk):
    head, writes = desk.pull.head, len(desk.pull.github.writes)
    for event in (
        ev.BranchFollowed(cause="start", commit=head),
        ev.FoldStarted(source="main", theirs=head),
        ev.MergeReconciled(source="main", theirs=head),
        ev.Pushed(commit=head),
        ev.BranchAudited(head=head, others=1),
    ):
        desk.record(event)
    desk.publish()
    assert (len(desk.pull.github.writes), desk.store.is_report_owed()) == (writes, True)

    desk.record(ev.RunStarted(worktree="/w"))  # As after a crash.
    desk.publish()
    assert len(desk.pull.github.writes) > writes


def test_a_refused_check_holds_up_no_comment_and_stays_owed(desk):
    desk.record(ev.RunCancelled())
    desk.pull.github.faults.fail("PATCH", "/check-runs", status=403, message="Not accessible")
    desk.publish()
    assert "Cancelled" in verdict(desk.pull)
    assert desk.store.is_report_owed()


def test_a_note_that_a_writer_appends_does_not_double_the_comment(desk):
    [comment] = desk.pull.bot_comments
    comment.edit(f"{comment.body}\n\nKeep an eye on this.")
    desk.record(ev.RunCancelled())
    desk.publish()
    assert (len(desk.pull.bot_comments), "Cancelled" in verdict(desk.pull)) == (1, True)


def test_a_refused_comment_holds_up_no_check_and_stays_owed(desk):
    desk.record(ev.RunCancelled())
    desk.pull.github.faults.fail("PATCH", "/comments", status=403, message="Issue is locked")
    desk.publish()
    assert desk.pull.check("Gantry").conclusion == "cancelled"
    assert desk.store.is_report_owed()

    desk.publish()
    assert "Cancelled" in verdict(desk.pull)
    assert not desk.store.is_report_owed()
