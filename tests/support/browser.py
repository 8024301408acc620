"""Chromium, and what a person does in the page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
# It reaches loopback, under any name that ends in .test, and nothing else.
_FLAGS = [
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-gpu",
]

expect.set_options(timeout=30_000)


def find_chromium():
    return next(filter(None, map(shutil.which, [*_NAMES, _MACOS])), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)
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


def figure(page, name):
    return page.locator(f'dt:text-is("{name}") + dd')


def alert(page):
    return page.get_by_role("alert").filter(has=page.locator(".notice"))
