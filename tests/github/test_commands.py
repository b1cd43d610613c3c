import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.github.commands import Command, Unknown, parse_commands


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/gantry run", [Command("run")]),
        ("/GANTRY Run Docs/Plan.md  ", [Command("run", "Docs/Plan.md")]),
        ("Thanks!\r\n/gantry fold\r\nBye", [Command("fold")]),
        ("  /gantry\u00a0status.", [Command("status")]),
        ("\ufeff/gantry status", [Command("status")]),
        ("/gantry", [Command("help")]),
        ("/gantry skip\n\n/gantry resume", [Command("skip"), Command("resume")]),
        ("/gantry map **/*.py Use `_x_` & *y*", [Command("map", "**/*.py Use `_x_` & *y*")]),
        ("/gantry cancel\n---\nSent from my phone", [Command("cancel")]),
        ("> /gantry run\n\n/gantry cancel", [Command("cancel")]),
        ("`a\nb`  \n/gantry audit", [Command("audit")]),
        (
            "Hi\n/gantry run Export:\r\n\r\n- CSV\n```\n/gantry skip\n```\n/gantry status\nBye",
            [Command("run", "Export:\n\n- CSV\n```\n/gantry skip\n```"), Command("status")],
        ),
        ("/gantry run\nExport orders\n", [Command("run", "\nExport orders")]),
        ("/gantry map *.py Type it\nstrictly", [Command("map", "*.py Type it\nstrictly")]),
        ("/gantry rnu", [Unknown("rnu", "run")]),
        ("/gantry stop", [Unknown("stop", "cancel")]),
        ("/gantry xyzzy", [Unknown("xyzzy", None)]),
        ("/gantyr run", [Unknown("/gantyr run", "run")]),
    ],
)
def test_commands_are_found(body, expected):
    assert parse_commands(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "Try /gantry run",
        "> /gantry run",
        "> You wrote\n/gantry run",
        "`/gantry run`",
        "See `this\n/gantry run\nexample`",
        "```\n/gantry run\n```",
        "~~~\n/gantry run",
        "    /gantry run",
        "- /gantry run",
        "# /gantry run",
        "<!--\n/gantry run\n-->",
        "Hidden <!--\n/gantry run\n--> here",
        "<pre>\n\n/gantry run\n</pre>",
        "<blockquote>\n\n/gantry run\n\n</blockquote>",
        "As in <code>\n/gantry run\n</code>",
        "/gantry-staging run",
        "/gantry/run.py",
        "/deploy run",
    ],
)
def test_quotes_code_and_other_text_command_nothing(body):
    assert parse_commands(body) == []


@given(st.lists(st.sampled_from(["/gantry run", "`", "```", "> ", "\n", "<code>", "*", " "])))
def test_nothing_in_a_quote_is_a_command(pieces):
    quoted = "\n".join(f"> {line}" for line in "".join(pieces).split("\n"))
    assert parse_commands(quoted) == []
