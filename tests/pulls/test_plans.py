"""A plan has the same forms on a pull request as on the command line."""

import json

from tests.pulls.reading import built, replies, report
from tests.support.markdown import assert_inert


def test_a_json_file_a_description_and_a_comment_each_hold_a_plan(gantry, repo, planned):
    pull = planned()
    stories = [{"title": "Write filed"}, {"title": "@octocat <b>", "status": "deferred"}]
    repo.commit("feature", "Plan", {"prd.json": "\ufeff" + json.dumps({"userStories": stories})})
    pull.comment("/gantry run prd.json\r\n\r\nThanks!")
    gantry.settle()
    assert built(pull) == ["filed"]
    (reply,) = replies(pull)
    assert "Not built, because of their status" in reply
    assert "The lines below the command reach no agent" in reply
    assert_inert(reply)

    title = "Write a\u200cb"
    pull.edit(f"## Implementation plan\n- [ ] {title}")
    pull.comment("/gantry run")
    gantry.settle()
    assert title in report(pull)

    pull.comment("/gantry run\r\n- [ ] Write listed")
    gantry.settle()
    assert [chunk.title for chunk in gantry.run_of(pull).request.chunks] == ["Write listed"]

    pull.comment("/gantry run Export orders:\r\n\r\n- as CSV <!-- hidden -->")
    gantry.settle()
    assert gantry.run_of(pull).request.goal == "Export orders:\n\n- as CSV"
