import pytest

from bot.github.rendered import rendered_text
from bot.service.pulls.agreement import agrees


@pytest.mark.parametrize(
    "hiding",
    [
        "<!-- HIDE -->",
        "<!-- HIDE",
        "<?php HIDE ?>",
        "<![CDATA[ HIDE ]]>",
        "![HIDE](x.png)",
        '<img alt="HIDE" src="x">',
        '[a](https://example.com/HIDE "HIDE")',
        "[//]: # (HIDE)",
        "[^1]: HIDE me\n    and HIDE this\n\n    and HIDE that",
        '<div data-x="a > HIDE"></div>',
        "<details><summary>Log</summary>\n\n<details>a</details> HIDE\n\n</details>",
        "<details/>HIDE",
        "<video>HIDE</video>",
        "```py HIDE\ncode\n```",
        "```mermaid\ngraph TD\n%% HIDE\n```",
        "| a |\n|---|\n| b | HIDE |",
        "".join(chr(0xE0000 + ord(letter)) for letter in "HIDE"),
        "&#xE0048;&#x202E;",
    ],
)
def test_what_a_reader_cannot_see_is_left_out(hiding):
    text = rendered_text(f"Shown\r\n\r\n{hiding}")
    assert text.startswith("Shown")
    assert "HIDE" not in text
    assert text.isascii()


@pytest.mark.parametrize(
    "shown", ["a < b && c", "<!-- in code -->", "می\u200cخواهم 👩\u200d💻 ❤\ufe0f", "    x[^1]: y"]
)
def test_code_stays_as_it_is(shown):
    assert shown in rendered_text(f"Run\n```\n{shown}\n```")


@pytest.mark.parametrize(
    ("reply", "stance"),
    [
        ("Agreed", True),
        ("👍", True),
        ("Good catch! We shouldn't swallow that.", True),
        ("Thanks, please fix.", True),
        ("> No tests here\n\nYes", True),
        ("@linter you’re right", True),
        ("/gantry revise", True),
        ("I don't agree", False),
        ("Disagree.", False),
        ("Yes, but not in this PR.", False),
        ("Should we fix this?", False),
        ("Please ignore", False),
        ("False positive", False),
        ("> Agreed\n\nHm", None),
        ("<!-- agreed -->", None),
        ("Interesting", None),
    ],
)
def test_agreement_is_read_from_a_replys_first_words(reply, stance):
    assert agrees(reply) is stance
