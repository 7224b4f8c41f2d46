import pytest

from clintemp.view.page import write_page
from tests.browser.chromium import WINDOW, chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def watched(browser):
    """One tab, since a new one is slow. It is far from Greenwich, so that a date read as local time shows."""
    tab = browser.new_page(viewport=WINDOW, timezone_id="Pacific/Auckland")
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    return tab, faults


@pytest.fixture
def tab(watched):
    """Any error or request fails the test."""
    tab, faults = watched
    faults.clear()
    yield tab
    assert not faults


@pytest.fixture
def show(tab, tmp_path):
    def show(timeline):
        write_page(timeline, tmp_path / "page.html")
        tab.goto((tmp_path / "page.html").as_uri())
        return tab

    return show
