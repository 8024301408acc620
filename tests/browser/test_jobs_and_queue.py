import re

from playwright.sync_api import expect

from tests.support.boards import CLASHING, PUZZLE, mixed_boards
from tests.support.browser import alert, figure, press
from tests.support.processes import eventually


def test_the_latest_jobs_are_listed_and_one_is_cancelled(visit, deploy):
    live = deploy()
    for number in range(30):
        live.client.submit({"boards": [PUZZLE], "ref": f"book {number}", "id": f"b:{number:02}"})
    page = visit(live.gateway(), "#/jobs")
    expect(page.get_by_role("listitem")).to_have_count(25)
    expect(page.get_by_role("listitem").first).to_contain_text("book 29")
    press(page, "Older jobs")
    page.get_by_role("link", name="b:00").click()
    press(page, "Cancel the job")
    expect(page.locator("#state")).to_contain_text("cancelled")
    assert live.client.get("b:00").state == "cancelled"

    page.go_back()
    page.get_by_label("State").select_option("cancelled")
    expect(page.get_by_role("listitem")).to_have_text([re.compile("book 0")])


def test_a_job_is_opened_by_its_id_and_outlasts_a_reload(visit, service, gateway):
    service.client.submit({"board": CLASHING, "id": "daily:1", "include": ["job"]})
    page = visit(gateway, "#/jobs")
    page.get_by_label("A job's ID").fill(" daily:1 ")
    press(page, "Open")
    for _ in range(2):
        expect(page.locator("article")).to_contain_text("Row 1 repeats 5 at r1c1 and r1c9.")
        expect(page.locator("article svg")).to_be_visible()
        page.reload()


def test_an_expired_job_says_so_and_leads_on(visit, deploy):
    live = deploy(result_ttl=0.5)
    live.worker()
    job_id = live.client.submit(PUZZLE)
    eventually(lambda: live.client.get_many([job_id]) == [None])
    page = visit(live.gateway(), f"#/jobs/{job_id}")
    expect(alert(page)).to_contain_text("The job has expired")
    page.get_by_role("link", name="Check the file again").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Check a file")


def test_the_queue_is_kept_current(visit, deploy):
    live = deploy(tenant="press")
    page = visit(live.gateway(), "#/queue")
    expect(figure(page, "Boards waiting")).to_have_text("0")
    live.client.submit({"boards": mixed_boards(1_234)})
    expect(figure(page, "Boards waiting")).to_have_text("1,234")
    expect(figure(page, "Oldest job")).to_have_text(re.compile(r"\d s"))
    expect(page.get_by_role("row", name="press")).to_contain_text("1,234")
    expect(page.locator("#warnings")).to_contain_text("no worker")
    expect(page.locator("#warnings")).to_contain_text("set appendonly yes")

    live.worker(processes=2)
    expect(figure(page, "Boards a second")).to_have_text(re.compile("^[1-9]"))
    expect(figure(page, "Boards waiting")).to_have_text("0")
    expect(figure(page, "Workers")).to_have_text("1")
    expect(page.locator("#workers td").first).to_have_text("2")
    expect(page.locator("#warnings")).not_to_contain_text("no worker")
