import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import program

LOOPBACK_ONLY = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# For a module only: Playwright keeps an event loop running, which other tests must not inherit.
@pytest.fixture(scope="module")
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=LOOPBACK_ONLY)
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    """Fails the test if a page breaks its own content security policy."""
    tab, complaints = chromium.new_page(), []
    tab.set_default_timeout(90_000)
    tab.on("console", lambda message: complaints.append(message.text))
    yield tab
    tab.close()
    assert not [each for each in complaints if "Content Security Policy" in each]
