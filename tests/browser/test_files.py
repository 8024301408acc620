import csv
import gzip
import json

from playwright.sync_api import expect

from tests.support.boards import CLASHING, PUZZLE, SMALL, mixed_boards
from tests.support.browser import alert, check_only_rules, choose_file, download, figure, press
from tests.support.files import xlsx

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def titles(page):
    return page.locator("article h3")


def lines(numbers):
    return [f"Line {number:,}" for number in numbers]


def test_a_file_is_watched_paged_through_and_downloaded(visit, deploy):
    live = deploy()
    page = visit(live.gateway(), "#/file")
    check_only_rules(page)
    choose_file(page, "book.txt", "\n".join(mixed_boards(240)))
    expect(page.get_by_role("heading", level=1)).to_have_text("book.txt")
    expect(page.locator("#state")).to_have_text("queued 0 of 240 boards judged")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("No problems")).to_have_count(0)

    live.worker()
    expect(page.locator("#state")).to_have_text("done 240 of 240 boards judged")
    expect(figure(page, "Invalid")).to_have_text("24")
    expect(titles(page)).to_have_text(lines(range(1, 120, 10)))
    expect(page.locator("article svg")).to_have_count(12)
    press(page, "Next")
    expect(titles(page)).to_have_text(lines(range(121, 240, 10)))
    expect(page.get_by_role("button", name="Next")).to_be_hidden()
    press(page, "Previous")
    expect(titles(page).first).to_have_text("Line 1")
    page.get_by_label("Show every board").check()
    expect(titles(page)).to_have_text(lines(range(1, 13)))

    rows = [
        *csv.DictReader(download(page, "Download CSV").text.removeprefix("\ufeff").splitlines())
    ]
    assert [row["line"] for row in rows] == [*map(str, range(1, 241))]
    assert json.loads(download(page, "JSON lines").text.splitlines()[0])["valid"] is False


def test_a_dropped_workbook_is_one_screen_at_an_address_that_can_be_shared(visit, gateway):
    page = visit(gateway, "#/file")
    book = xlsx([["puzzle"], [PUZZLE], ["." * 81]], [["puzzle"], [CLASHING]])
    page.evaluate(DROP, ["b.xlsx", [*book]])
    expected = ["b.xlsx[Sheet] · Line 3", "b.xlsx[Page 2] · Line 2"]
    expect(titles(page)).to_have_text(expected)
    expect(figure(page, "Many solutions")).to_have_text("1")
    expect(page.get_by_role("heading", level=1)).to_have_text("b.xlsx")
    for address in (page.url, f"{page.url}.2"):
        colleague = visit(gateway, address.removeprefix(f"{gateway.url}/"))
        expect(titles(colleague)).to_have_text(expected)


def test_a_file_over_the_queues_limit_goes_in_by_itself_and_is_read_as_one(visit, deploy):
    live = deploy(queue_limit=100)
    page = visit(live.gateway(), "#/file")
    choose_file(page, "book.txt", "\n".join(mixed_boards(250)))
    expect(alert(page)).to_contain_text("100 of 250 boards are in")
    live.worker()
    expect(page.locator("#state")).to_have_text("done 250 of 250 boards judged")
    assert len(live.client.list_jobs().jobs) == 3
    expect(titles(page)).to_have_text(lines(range(1, 120, 10)))
    press(page, "Next")
    expect(titles(page)).to_have_text(lines(range(121, 240, 10)))
    assert len(download(page, "JSON lines").text.splitlines()) == 250

    live.client.forget(f"{figure(page, 'ID').inner_text()}.2")
    page.reload()
    expect(page.get_by_text("This is only part of the file")).to_be_visible()
    expect(figure(page, "Invalid")).to_have_text("15")
    gap = "ncomplete, with 1 part of the file not included"
    assert gap in download(page, "HTML report").text
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("listitem").first).to_contain_text(gap)


def test_cancel_stops_all_of_a_files_batches(visit, deploy):
    live = deploy()
    page = visit(live.gateway(), "#/file")
    choose_file(page, "b.xlsx", xlsx([["puzzle"], [PUZZLE]], [["puzzle"], [CLASHING]]))
    press(page, "Cancel the job")
    expect(page.get_by_text("2 boards not judged")).to_be_visible()
    assert [job.state for job in live.client.list_jobs().jobs] == ["cancelled"] * 2
    report = download(page, "HTML report").text
    assert report.count("with 1 of 1 board not judged") == 2
    assert "Incomplete, with 2 boards not judged" in report


def test_a_slow_page_of_rows_never_overwrites_a_newer_one(visit, service, gateway):
    job_id = service.client.submit({"boards": mixed_boards(240)})
    service.client.wait(job_id)
    page, held = visit(gateway, f"#/jobs/{job_id}"), []
    expect(titles(page)).to_have_count(12)
    page.route("**/drawings?*", lambda route: held.append((route, route.fetch())), times=1)
    page.get_by_label("Show every board").check()
    while not held:
        page.wait_for_timeout(20)
    expect(page.get_by_role("button", name="Next")).to_be_hidden()
    page.get_by_label("Show every board").uncheck()
    expect(titles(page).last).to_have_text("Board 111")
    ((route, response),) = held
    route.fulfill(response=response)
    page.wait_for_timeout(500)
    expect(titles(page).last).to_have_text("Board 111")


def test_an_unreadable_file_says_why_and_can_be_tried_again(visit, gateway):
    page = visit(gateway, "#/file")
    choose_file(page, "old.csv", f"puzzle\n{PUZZLE}\n".encode("utf-16"))
    expect(alert(page)).to_contain_text("old.csv: ")
    expect(alert(page)).to_contain_text("save it as UTF-8")

    choose_file(page, "two.csv", f"left,right\n{SMALL},1{SMALL[:-1]}\n")
    expect(alert(page)).to_contain_text("“Column of the boards”")
    page.get_by_label("Column of the boards").fill("right")
    press(page, "Try again")
    expect(figure(page, "Invalid")).to_have_text("1")


def test_a_file_over_the_size_limit_says_so(visit, gateway):
    page = visit(gateway, "#/file")
    choose_file(page, "huge.txt", f"{PUZZLE}\n" * 250_000)
    expect(alert(page)).to_contain_text("2,000,000")


def test_a_file_that_breaks_off_says_so_to_everyone(visit, gateway):
    page = visit(gateway, "#/file")
    packed = gzip.compress("\n".join(mixed_boards(3_000)).encode())
    choose_file(page, "cut.gz", packed[:-1_000])
    expect(page.locator("#faults")).to_contain_text("gzip")
    colleague = visit(gateway, page.url.removeprefix(f"{gateway.url}/"))
    expect(figure(colleague, "Malformed")).to_have_text("1")
    assert "the rest of the file could not be read" in download(colleague, "HTML report").text


def test_a_hundred_thousand_boards_cost_the_page_no_more_than_a_hundred(visit, service):
    gateway = service.gateway()
    page = visit(gateway, "#/file")

    def cost_of(count):
        page.get_by_role("link", name="File").click()
        check_only_rules(page)
        page.evaluate("performance.clearResourceTimings()")
        choose_file(page, "many.txt", "\n".join(mixed_boards(count)))
        expect(page.locator("#state")).to_contain_text(f"done {count:,} of", timeout=120_000)
        expect(page.locator("article svg")).to_have_count(12)
        replies = "performance.getEntriesByType('resource').map(each => each.decodedBodySize)"
        return page.locator("*").count(), max(page.evaluate(replies))

    small, large = cost_of(120), cost_of(100_000)
    assert all(many < 1.2 * few for few, many in zip(small, large, strict=True))
    expect(figure(page, "Invalid")).to_have_text("10,000")
    press(page, "Next")
    expect(titles(page).first).to_have_text("Line 121")
    gateway.kill()
