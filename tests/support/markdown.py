"""Render Markdown with GitHub's own parser, and see whether hostile text took effect in it."""

import re
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

HOSTILE = [
    "@someone and @some/team, fixes #12, closes acme/widgets#13, GH-14",
    "[link](https://evil.invalid) ![image](https://evil.invalid/x.png) <https://evil.invalid>",
    "https://evil.invalid www.evil.invalid someone@evil.invalid",
    "<img src=x onerror=alert(1)><script>alert(1)</script></details></table><!-- open",
    "`` ` <img src=x> | cell \\| <img src=x> \\",
    "one\n\n# heading\n```\n<img src=x>\r\n> quote\n/gantry cancel",
    "`" * 300 + "\n" + "`" * 300 + "\n<img src=x>",
    "*em* _em_ **strong** ~~gone~~ &#64;someone &lt; :tada: $x$ [^1] [red]rich[/red]",
    "\x1b[2J\x1b]0;title\x07 \x00 \x9b \u202egnirts \u2066 \udcff",
]

_LIVE_TEXT = re.compile(r"@\w|#\d|\bgh-\d|:\w+:|://", re.IGNORECASE)
_OBEYED = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NEVER_OURS = {"img", "script", "del", "h1", "input"}


def render(markdown):
    """HTML as it is before GitHub's sanitiser, so that any injected tag shows."""
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    extensions = ["table", "autolink", "strikethrough", "tasklist"]
    return cmarkgfm.markdown_to_html_with_extensions(markdown, options, extensions)


class Page(HTMLParser):
    """What a reader gets: `tags`, `links`, `text`, and `prose`, which is the text outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.prose, self.text, self._code = [], [], "", "", 0
        self.feed(render(markdown))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._code += tag == "code"
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_endtag(self, tag):
        self._code -= tag == "code"

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")
        self.prose += " " if self._code else data


def assert_plain(text):
    """Nothing in it would be obeyed by a terminal, or fail to encode."""
    assert not _OBEYED.search(text)


def assert_inert(markdown):
    """Nothing of `HOSTILE` took effect."""
    assert_plain(markdown)
    page = Page(markdown)
    assert not _NEVER_OURS.intersection(page.tags)
    assert not [link for link in page.links if re.match(r"\w+:(//)?[^/]*evil", link)]
    assert not _LIVE_TEXT.search(page.prose)
