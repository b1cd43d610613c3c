"""A real Chromium that reaches only loopback."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import program

LOOPBACK_ONLY = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def open_chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=LOOPBACK_ONLY)
        yield browser
        browser.close()
