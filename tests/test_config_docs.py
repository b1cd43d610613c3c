import re

import pytest
from pydantic import BaseModel

from bot.config import MAX_CONFIG_BYTES, Config, ConfigError, parse_config
from tests.support.docs import Page

PAGE = Page("configuration.md")


def defaults(section, prefix=""):
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from defaults(value, f"{name}.")
        else:
            yield prefix + name, value


def test_the_page_lists_every_key_and_no_other():
    assert [key.strip("`") for key, *_ in PAGE.rows("Key")] == list(dict(defaults(Config())))


@pytest.mark.parametrize(("key", "default"), [row[:2] for row in PAGE.rows("Key")])
def test_each_default_is_the_real_one(key, default):
    key = key.strip("`")
    if default == "None":
        assert dict(defaults(Config()))[key] is None
    else:
        written = key.replace(".", ":\n  ") + ": " + default.strip("`")
        assert parse_config(written.encode()) == Config()


@pytest.mark.parametrize("page", ["configuration.md", "fresh.md", "gates.md"])
def test_every_example_parses_and_sets_something(page):
    for example in Page(page).fences("yaml"):
        if not example.content.startswith("on:"):  # A workflow.
            assert parse_config(example.content.encode()) != Config()


@pytest.mark.parametrize(("written", "message"), PAGE.rows("Written"))
def test_each_mistake_gets_the_message_shown(written, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        parse_config(written.strip("`").encode())


def test_the_size_limit_is_the_real_one():
    assert dict(PAGE.rows("What"))["The file"] == f"{MAX_CONFIG_BYTES // 1024} KiB"
