"""By keyboard, on a phone, in the dark and without colour."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.boards import CLASHING, mixed_boards
from tests.support.browser import alert, choose_file, figure, only_in_chromium, press

AXE = Path(sys.prefix, "browser/node_modules/axe-core/axe.min.js")
VIOLATIONS = """async () => (await axe.run()).violations.map(
  ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`
)"""
IS_BEFORE_THE_FOCUS = """(element) =>
  document.activeElement.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_PRECEDING"""


def tab_to(page, target):
    expect(target).to_be_visible()
    is_behind = target.evaluate(IS_BEFORE_THE_FOCUS)
    for _ in range(40):
        page.keyboard.press("Shift+Tab" if is_behind else "Tab")
        if target.evaluate("element => element === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return
    pytest.fail(f"Tab does not reach {target}")


def activate(page, role, name):
    tab_to(page, page.get_by_role(role, name=name, exact=True))
    page.keyboard.press("Enter")


def test_the_keyboard_alone_does_it_all(page, tmp_path):
    tab_to(page, page.get_by_label("r1c1", exact=True))
    for key in ("3", "ArrowDown", "End", "ArrowLeft", "Home", "3"):
        page.keyboard.press(key)
    expect(page.locator("#verdict")).to_contain_text("Column 1 repeats 3 at r1c1 and r2c1.")
    activate(page, "button", "Count solutions")
    expect(page.locator("#verdict")).to_contain_text("no solution")

    activate(page, "link", "File")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    (tmp_path / "book.txt").write_text("\n".join(mixed_boards(130)))
    with page.expect_file_chooser() as chooser:
        tab_to(page, page.get_by_label("Drop a file"))
        page.keyboard.press("Enter")
    chooser.value.set_files(tmp_path / "book.txt")
    activate(page, "button", "Next")
    expect(page.locator("article h3")).to_have_text(["Line 121"])
    tab_to(page, page.get_by_role("button", name="Download CSV"))

    job_id = figure(page, "ID").inner_text()
    activate(page, "link", "Jobs")
    activate(page, "link", job_id)
    expect(figure(page, "Invalid")).to_have_text("13")
    activate(page, "link", "Queue")
    tab_to(page, page.get_by_role("region", name="Workers"))


@pytest.mark.parametrize("width", [360, 1200])
def test_each_screen_fits_and_axe_finds_nothing(visit, service, gateway, width):
    audit_each_screen(visit, service, gateway, "light", width)


@only_in_chromium
@pytest.mark.parametrize("width", [360, 1200])
def test_axe_finds_nothing_in_the_dark(visit, service, gateway, width):
    audit_each_screen(visit, service, gateway, "dark", width)


def audit_each_screen(visit, service, gateway, scheme, width):
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": 740}}

    def audit(shown):
        expect(shown.first).to_be_visible()
        page.evaluate(AXE.read_text())
        assert page.evaluate(VIOLATIONS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page = visit(gateway, **options)
    paper = {"light": "rgb(255, 255, 255)", "dark": "rgb(26, 32, 43)"}[scheme]
    expect(page.locator("svg > .paper-fill").first).to_have_css("fill", paper)
    press(page, "Thermometers")
    audit(page.locator("#verdict .is-problem"))
    press(page, "Classic")
    press(page, "Steps")
    audit(page.get_by_role("button", name="Next step"))
    page.goto(f"{gateway.url}/#/file")
    choose_file(page, "empty.txt", "")
    audit(alert(page))
    page.get_by_label("Group by").fill("size")
    choose_file(page, f"{'long' * 40}.txt", f"{CLASHING}\n{CLASHING[1:]}\n")
    expect(page.locator("#groups table")).to_be_visible()
    audit(page.locator("article svg"))
    page.goto(f"{gateway.url}/#/jobs")
    audit(page.get_by_role("listitem"))
    page.goto(f"{gateway.url}/#/jobs/unknown")
    audit(alert(page))
    page.goto(f"{gateway.url}/#/queue")
    audit(figure(page, "Workers"))

    guarded = service.gateway(api_token="secret")
    page = visit(guarded, **options)
    audit(page.get_by_role("dialog"))
    guarded.kill()
