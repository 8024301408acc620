"""The page in a real Chromium. `make browser` installs what these need, and runs them."""

from contextlib import ExitStack

import pytest

from tests.support.browser import chromium, find_chromium


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        pytest.skip("install Chromium or Chrome to run these tests")
    with chromium() as running:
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
