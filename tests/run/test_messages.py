import pytest

from bot.run.commit_messages import defuse


@pytest.mark.parametrize(
    ("subject", "defused"),
    [
        ("Fix the fixtures (#12)", "Fix the fixtures (#12)"),
        ("Mail a@example.com", "Mail a@example.com"),
        ("closes: acme/shop#3, RESOLVED GH-4", "closes: issue acme/shop#3, RESOLVED issue GH-4"),
        ("fix https://example.com/issues/5", "fix issue https://example.com/issues/5"),
        ("[No CI] [skip  actions]", "(No CI) (skip actions)"),
        ("Thanks @acme/team", "Thanks (at)acme/team"),
        ("Gantry-Accept: 1234", "Gantry-Accept 1234"),
        ("Two\n\nskip-checks: true\x1b[2J", "Two skip-checks: true [2J"),
    ],
)
def test_a_subject_from_elsewhere_triggers_nothing(subject, defused):
    assert defuse(subject) == defused
