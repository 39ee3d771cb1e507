import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.claude_code import require
from tests.support.home import PATIENCE_SECONDS

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)
    require("" if program else "Chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page requests anything, logs an error or opens a dialog."""
    mishaps, pages = [], []

    def open_page(path, **options):
        page = browser.new_page(offline=True, **options)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.on("request", lambda request: request.url == path.as_uri() or mishaps.append(request.url))
        for event in ("console", "pageerror"):
            page.on(event, mishaps.append)
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    open_page.mishaps = mishaps
    yield open_page
    for page in pages:
        page.close()
    assert mishaps == []
