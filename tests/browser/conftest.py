"""The page in Chromium and in Firefox. `make browser` installs their driver, and runs these."""

from contextlib import ExitStack

import pytest

from tests.support.browser import find_browser, launch


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    if not find_browser(request.param):
        pytest.skip(f"install {request.param.title()} to run these tests")
    with launch(request.param) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open a gateway's page in a new profile. A script error or a breach of its policy fails."""
    faults = []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_page(gateway, screen="", **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("console", note)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.goto(f"{gateway.url}/{screen}")
            return page

        yield open_page
    assert faults == []


@pytest.fixture
def page(visit, gateway):
    return visit(gateway)
