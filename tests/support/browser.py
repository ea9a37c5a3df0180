"""A page in the system's Chromium, with no network."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

_QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@contextlib.contextmanager
def open_page(**options):
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH: install it"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=_QUIET) as browser,
    ):
        yield browser.new_page(offline=True, **options)
