import pytest

from bot.github.comments import own_comments, set_comment


def bodies(pull):
    return [comment.body.partition("\n")[0] for comment in pull.bot_comments]


def test_the_comment_is_made_once_and_edited_only_when_it_differs(github, pull, client):
    for body in ("Running", "Running", "Done", "Done\n"):
        set_comment(client, 1, "run", body)
    assert bodies(pull) == ["Done"]
    assert [each.method for each in github.writes] == ["POST", "PATCH"]


@pytest.mark.parametrize("after", [False, True])
def test_a_lost_answer_doubles_no_comment(github, pull, client, after):
    github.faults.fail("POST", "/comments", after=after, times=2)
    set_comment(client, 1, "run", "Hello")
    assert [each.status for each in github.writes].count(201) == (not after)
    assert bodies(pull) == ["Hello"]


def test_a_deleted_comment_is_made_again(pull, client):
    set_comment(client, 1, "run", "Hello")
    pull.bot_comments[0].delete()
    set_comment(client, 1, "run", "Hello")
    assert bodies(pull) == ["Hello"]


@pytest.mark.parametrize("author", ["stranger", "gantry", "other[bot]"])
def test_a_look_alike_is_never_edited(pull, client, author):
    copy = pull.comment("Done\n\n<!-- gantry:run -->", by=author)
    set_comment(client, 1, "run", "Running")
    assert copy.body.startswith("Done")
    assert bodies(pull) == ["Running"]


def test_a_marker_quoted_in_another_comment_of_ours_is_only_text(pull, client):
    set_comment(client, 1, "reply-1", "You wrote <!-- gantry:run -->")
    assert list(own_comments(client, 1)) == ["reply-1"]


def test_copies_left_by_a_race_are_removed_on_any_page(github, pull, client):
    github.page_size = 2
    for author in ["writer", "writer", github.bot, "writer", github.bot]:
        pull.comment("Old\n\n<!-- gantry:run -->", by=author)
    set_comment(client, 1, "run", "New")
    assert bodies(pull) == ["New"]
    assert len(pull.comments) == 4


def test_without_create_only_an_existing_comment_changes(pull, client):
    assert set_comment(client, 1, "proof", "Clean", create=False) is None
    assert pull.comments == []


def test_overlong_and_undecodable_text_is_still_posted_and_found_again(github, pull, client):
    for _ in range(2):
        set_comment(client, 1, "run", "caf\udce9 " + "é" * 70_000)
    assert len(github.writes) == len(pull.bot_comments) == 1
