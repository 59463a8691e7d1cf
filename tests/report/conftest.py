import pytest


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def started_browser(request, tmp_path_factory):
    from support import browsers  # which takes a while, and most tests need none

    browser = browsers.start(request.param, tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(started_browser):
    """Chromium, and then Firefox. No script may fail in it."""
    yield started_browser
    errors, started_browser.errors[:] = list(started_browser.errors), []
    assert errors == []
