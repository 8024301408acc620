"""Each fault gets a clear message, and a way on."""

import pytest
from playwright.sync_api import expect

from tests.support.boards import CLASHING, mixed_boards
from tests.support.browser import (
    alert,
    cell,
    check_only_rules,
    choose_file,
    download,
    figure,
    press,
)
from tests.support.processes import answers

TOKEN = "correct-horse"


@pytest.fixture(scope="module")
def guarded(service):
    gateway = service.gateway(api_token=TOKEN)
    yield gateway
    gateway.kill()


def give_token(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    press(page, "Use this token")


def test_no_token_is_asked_for_where_none_is_needed(page):
    expect(page.locator("#verdict")).to_have_text("valid")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_wrong_token_is_asked_for_again_and_none_is_in_an_address(visit, guarded):
    page = visit(guarded, "#/file")
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    check_only_rules(page)
    choose_file(page, "book.txt", "\n".join(mixed_boards(30_000)))
    give_token(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("not accepted", use_inner_text=True)
    give_token(page, f" Bearer {TOKEN} ")
    expect(figure(page, "Invalid")).to_have_text("3,000")
    page.reload()
    assert download(page, "Download CSV").name == "book-checked.csv"
    page.get_by_role("link", name="Board").click()
    curl = page.get_by_label("The same from a terminal").input_value()
    assert "$SUDOKUQ_API_TOKEN" in curl
    assert not any(TOKEN in each for each in [*addresses, page.url, curl])

    press(page, "Forget the token")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_the_token_can_be_put_off(visit, guarded):
    page = visit(guarded, "#/board")
    press(page, "Not now")
    cell(page, "r1c1").press_sequentially("44")
    expect(alert(page)).to_contain_text("A token is needed")
    press(page, "Enter a token")
    give_token(page, TOKEN)
    expect(page.locator("#verdict")).to_contain_text("Row 1 repeats 4")


def test_each_screen_goes_on_once_redis_is_back(visit, deploy):
    live = deploy({"appendonly": "yes", "appendfsync": "always"})
    gateway, job_id = live.gateway(), live.client.submit(CLASHING)
    live.redis.kill()
    screens = ["board", "file", "jobs", f"jobs/{job_id}", "queue"]
    board, file, jobs, job, queue = pages = [visit(gateway, f"#/{each}") for each in screens]
    press(board, "Thermometers")
    expect(board.locator("#verdict")).to_contain_text("does not rise")
    press(board, "Mistakes")
    choose_file(file, "one.txt", CLASHING)
    for page in pages:
        expect(alert(page)).to_contain_text("Redis", timeout=60_000)

    live.redis.start()
    live.worker()
    expect(job.locator("#state")).to_contain_text("done")
    expect(figure(queue, "Workers")).to_have_text("1")
    expect(figure(file, "Invalid")).to_have_text("1")
    for page in (board, jobs):
        press(page, "Try again")
    expect(board.locator("#verdict")).to_contain_text("1 mistake")
    expect(jobs.get_by_role("link", name=job_id)).to_be_visible()
    for page in pages:
        expect(alert(page)).to_have_count(0)


def test_a_question_waits_for_a_worker_and_says_so(visit, deploy):
    live = deploy()
    page = visit(live.gateway())
    press(page, "Count solutions")
    expect(page.locator("#verdict")).to_contain_text("Waiting for a worker")
    live.worker()
    expect(page.locator("#verdict")).to_contain_text("more than one solution")


def test_what_is_typed_outlasts_the_gateway(visit, service):
    gateway = service.gateway()
    page = visit(gateway)
    expect(page.locator("#verdict")).to_have_text("valid")
    gateway.kill()
    cell(page, "r1c1").press_sequentially("44")
    expect(alert(page)).to_contain_text("The gateway cannot be reached")
    expect(page.locator("#verdict")).to_be_empty()
    expect(cell(page, "r1c2")).not_to_have_css("color", "rgba(0, 0, 0, 0)")
    gateway.start()
    gateway.wait_until(lambda: answers(f"{gateway.url}/healthz"))
    press(page, "Try again")
    expect(page.locator("#verdict")).to_contain_text("Row 1 repeats 4")
    gateway.kill()
