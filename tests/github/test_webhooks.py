import pytest

from bot.github import events
from bot.github.errors import PayloadError
from bot.github.manifest import app_manifest
from bot.github.webhooks import parse_event, signature_matches
from tests.support.github.deliveries import published_examples

# The example in GitHub's documentation.
SECRET, BODY = "It's a Secret to Everybody", b"Hello, World!"
SIGNATURE = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


def test_githubs_own_example_signature_matches():
    assert signature_matches(SECRET, BODY, SIGNATURE)


@pytest.mark.parametrize("header", [None, "", SIGNATURE[:-1], SIGNATURE[7:], "sha256=é\udce9"])
def test_any_other_signature_does_not(header):
    assert not signature_matches(SECRET, BODY, header)


def test_every_published_example_is_accepted_or_ignored():
    on_try_branch = {"branches": [{"name": "gantry/try/0123456789ab-1"}]}  # Or no status counts.
    accepted = {
        event
        for event, payload in published_examples()
        if parse_event(event, payload | on_try_branch if event == "status" else payload)
    }
    subscribed = set(app_manifest()["default_events"])
    # No example has a comment on a pull request, or a command on an issue.
    assert accepted == subscribed - {"issue_comment"} | {
        *("installation", "installation_repositories")
    }


def test_events_carry_what_happened(github, repo, pull):
    before = pull.head
    repo.commit("feature", "More")
    repo.commit("release", "Branch off")
    pull.retarget("release")
    pull.comment("Hello", by="other[bot]").edit("/gantry run")

    parsed = [parse_event(each.event, each.payload) for each in github.deliveries]
    installed, opened, pushed, retargeted, commented, edited = parsed
    assert installed.added == [repo.id]
    assert (opened.pull_request.body, opened.retargeted, retargeted.retargeted) == ("", False, True)
    assert (pushed.before, pushed.after) == (before, pull.head)
    assert isinstance(commented, events.CommentEvent)
    assert commented.sender.is_bot
    assert edited is None


def test_a_malformed_payload_names_the_field(github, pull):
    payload = github.deliveries[-1].payload
    payload["pull_request"]["head"]["sha"] = "--upload-pack=true"
    with pytest.raises(PayloadError, match=r"pull_request\.head\.sha"):
        parse_event("pull_request", payload)
    with pytest.raises(PayloadError, match="action"):
        parse_event("pull_request", {})
