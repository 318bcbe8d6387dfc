import os

import pytest
from playwright.sync_api import expect

from support.browser import PATIENCE, chromium, find_chromium


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """It must raise no error, and ask no other server for anything."""
    page, errors, addresses = browser.new_page(viewport={"width": 1100, "height": 650}), [], []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert all(each.startswith(("http://127.0.0.1:", "data:", "blob:")) for each in addresses)
