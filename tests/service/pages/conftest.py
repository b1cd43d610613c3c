import pytest

from tests.support.browser import open_chromium


# For a module only: Playwright keeps an event loop running, which other tests must not inherit.
@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def tab(chromium):
    """Fails the test if a page breaks its own content security policy."""
    tab, complaints = chromium.new_page(), []
    tab.set_default_timeout(90_000)
    tab.on("console", lambda message: complaints.append(message.text))
    yield tab
    tab.close()
    assert not [each for each in complaints if "Content Security Policy" in each]
