"""The upcoming merge names only files that a parent has."""

from bot.proof.model import Rules
from bot.proof.pull_request.model import Origin
from bot.proof.pull_request.upcoming import judge_upcoming
from tests.support.merges import Merge, numbered

NOTES = numbered(12, "# note")


def upcoming(checkout, base, branch, main):
    merge = Merge.build(checkout, base, branch, main, {})
    return merge, judge_upcoming(checkout.repo, merge.main, merge.branch, Rules())


def test_a_line_in_a_file_that_the_base_renamed_is_linked_on_the_base(checkout):
    base, branch = {"a.py": f"import os\n{NOTES}"}, {"a.py": f"import os\n{NOTES}print(os.sep)\n"}
    merge, judged = upcoming(checkout, base, branch, {"a.py": None, "b.py": NOTES})
    [finding] = judged.failures
    assert (finding.path, judged.origins[finding.key]) == ("b.py", Origin(merge.main, 13))


def test_a_file_in_a_folders_way_is_named_once(checkout):
    _, judged = upcoming(checkout, {"notes": NOTES}, {"d": "text\n"}, {"d/a.py": "a = 1\n"})
    assert [file.path for file in judged.audit.proof.unchecked] == ["d"]
