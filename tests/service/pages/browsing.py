"""What the tests of several pages do with a tab."""

from tests.support.github import eventually


def poll_until(tab, condition):
    """Have the page poll without its pauses. The tab's clock must be installed."""

    def is_met():
        tab.clock.fast_forward(5_000)
        return condition()

    eventually(is_met)


def follow(link):
    """A click alone returns while a long page is still half read."""
    with link.page.expect_navigation():
        link.click()


def assert_fits_a_phone(tab):
    tab.set_viewport_size({"width": 320, "height": 640})
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
