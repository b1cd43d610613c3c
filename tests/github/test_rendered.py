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
        "&#xE0048;&#x202E;\u3164\u200d\ufe01",
        "<div>\n<![if HIDE]><![ HIDE",
        "<!-- a -- > HIDE -->",
        "<div>\n<!--><details>--> HIDE",
        "<script><details></script> HIDE",
        "<details><table><tr><td></details> HIDE",
        "[^1]: a\n```\n\n```\n<!-- HIDE -->",
        "> - [^1]: HIDE me\nand HIDE this",
        "![HIDE](data:x)",
        "<pre lang=mermaid>%% HIDE</pre>",
    ],
)
def test_what_a_reader_cannot_see_is_left_out(hiding):
    text = rendered_text(f"Shown\r\n\r\n{hiding}")
    assert text.startswith("Shown")
    assert "HIDE" not in text
    assert text.isascii()


@pytest.mark.parametrize(
    "shown", ["a < b && c", "<!-- in code -->", "می\u200cخواهم 👩\u200d💻 ❤\ufe0f", "[^1]: y"]
)
def test_code_stays_as_it_is(shown):
    assert shown in rendered_text(f"Run\n```\n{shown}\n```")


@pytest.mark.parametrize(
    "shown", ["A <script> tag.\n\nMore", "3. a\n4. b", "```suggestion\nx = 1\n```"]
)
def test_what_gives_a_text_its_meaning_stays(shown):
    assert rendered_text(shown) == shown


def test_tables_cannot_multiply_a_texts_size(monkeypatch):
    monkeypatch.setattr("bot.github.markdown._MOST_TOKENS", 1000)
    table = "|a" * 20 + "\n" + "|-" * 20 + "\n" + "b\n" * 20 + "\n"
    assert rendered_text(table * 10) == rendered_text(table)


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
        ("Use a guard, not a default.\n/gantry revise", True),
        ("I'll fix this myself", False),
        ("Good point, I'll do it later", False),
        ("Agreed. Won't fix here though.", False),
        ("Yeah, no.", False),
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
