"""The browsers, and what a person does in the page."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import eventually

_PROGRAMS = {
    "chromium": (
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ),
    "firefox": ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"),
}
# Each browser reaches loopback, also under any name that ends in .test, and nothing else.
_OPTIONS = {
    "chromium": {
        "args": [
            "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--no-proxy-server",
            "--disable-gpu",
        ]
    },
    "firefox": {
        "channel": "moz-firefox",  # Mozilla's own build, driven over WebDriver BiDi.
        "firefox_user_prefs": {"network.dns.forceResolve": "127.0.0.1", "network.proxy.type": 0},
    },
}

_downloads = {}  # The folder of each running browser.

# Playwright cannot emulate touch or dark mode in Firefox.
only_in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

expect.set_options(timeout=30_000)


class Saved(NamedTuple):
    name: str
    text: str


def find_browser(name):
    return next(filter(None, map(shutil.which, _PROGRAMS[name])), None)


@contextmanager
def launch(name):
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        browser = playwright[name].launch(
            executable_path=find_browser(name), downloads_path=folder, **_OPTIONS[name]
        )
        _downloads[browser] = Path(folder)
        yield browser
        browser.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def cell(page, name):
    return page.get_by_label(name, exact=True)


def paste(page, text):
    page.get_by_label("Paste a board").fill(text)
    press(page, "Load")


def choose_file(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("Drop a file").set_input_files(file)


def download(page, button):
    """Press a button, and return the file that the browser saves."""
    browser = page.context.browser
    if browser.browser_type.name == "chromium":
        with page.expect_download() as saving:
            press(page, button)
        return Saved(saving.value.suggested_filename, saving.value.path().read_text("utf-8"))

    # Playwright does not see Firefox's downloads. An empty file holds the name until one is whole.
    folder = _downloads[browser]
    press(page, button)

    def whole_files():
        return [each for each in folder.iterdir() if each.suffix != ".part" and each.stat().st_size]

    eventually(whole_files)
    (file,) = whole_files()
    saved = Saved(file.name, file.read_text("utf-8"))
    file.unlink()
    return saved


def figure(page, name):
    return page.locator(f'dt:text-is("{name}") + dd')


def alert(page):
    return page.get_by_role("alert").filter(has=page.locator(".notice"))


def verdict(page):
    return page.locator("#verdict")


def board_on(page):
    values = page.locator(".cells input").evaluate_all("all => all.map(each => each.value)")
    return "".join(value or "." for value in values)


def choose_mode(page, name):
    page.get_by_label(name).check()


def check_only_rules(page):
    for name in ("Count solutions", "Find duplicates"):
        page.get_by_label(name).uncheck()
