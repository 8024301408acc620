"""Users' text stays text, and another site's page gets nothing."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.support.boards import SMALL
from tests.support.browser import alert, choose_file, download, paste, press
from tests.support.command import sudokuq

HTML = "</title><img src=x onerror=alert(1)>&amp;"
NAME = "<img src=x onerror=alert(2)>.jsonl"
JOBS = [
    {"board": "<<.. &... >... ....", "symbols": "<>&'", "ref": HTML},
    {"board": [["<img>", 0, 0, 0], *[[0] * 4] * 3]},
]
FILE = "\n".join(map(json.dumps, JOBS))


def assert_is_all_text(page, *texts):
    for text in texts:
        expect(page.locator(":root")).to_contain_text(text)
    expect(page.locator("main img, svg img, svg script, [onerror]")).to_have_count(0)


def test_markup_stays_text_on_the_page_and_in_its_report(visit, gateway, tmp_path):
    page = visit(gateway, "#/file")
    choose_file(page, NAME, "")
    expect(alert(page)).to_be_visible()
    assert_is_all_text(page, NAME)
    choose_file(page, NAME, FILE)
    expect(page.locator("svg title")).to_contain_text(HTML)
    assert_is_all_text(page, NAME, HTML, "<img>", "Row 1 repeats <")
    (report := tmp_path / "report.html").write_text(download(page, "HTML report").text)

    page.get_by_role("link", name="Jobs").click()
    assert_is_all_text(page, NAME)
    page.get_by_label("A job's ID").fill("<img>")
    press(page, "Open")
    expect(alert(page)).to_be_visible()
    assert_is_all_text(page)
    page.get_by_role("link", name="Board").click()
    paste(page, json.dumps(JOBS[1]))
    assert_is_all_text(page, "<img>")

    page.goto(report.as_uri())
    assert_is_all_text(page, NAME, HTML, "<img>")


def test_markup_stays_text_in_the_commands_drawing_and_report(page, tmp_path):
    for output, content in ("board.svg", json.dumps(JOBS[0])), ("report.html", FILE):
        (tmp_path / NAME).write_text(content)
        sudokuq("check", str(tmp_path / NAME), "--output", str(tmp_path / output))
        page.goto((tmp_path / output).as_uri())
        assert_is_all_text(page, HTML, "Row 1 repeats <")
    assert_is_all_text(page, NAME, "<img>")


def test_the_policy_stops_markup_and_requests_that_a_bug_might_let_in(browser, gateway):
    attempts = """async (elsewhere) => {
      const stopped = new Set();
      addEventListener("securitypolicyviolation", (event) => stopped.add(event.effectiveDirective));
      try { document.body.innerHTML = "<b>"; } catch {}
      document.body.setAttribute("style", "color: red");
      await fetch(elsewhere).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, 200));
      return [...stopped].sort();
    }"""
    with browser.new_page() as page:
        policy = page.goto(gateway.url).headers["content-security-policy"]
        stopped = page.evaluate(attempts, f"http://elsewhere.test:{gateway.port}/healthz")
    assert stopped == ["connect-src", "require-trusted-types-for", "style-src-attr"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|\*|http|data:", policy)


class Blank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


@pytest.fixture(params=["elsewhere.test", "127.0.0.1"])
def another_site(request, browser):
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server, browser.new_page() as page:
        Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://{request.param}:{server.server_port}/")
        yield page
        server.shutdown()


def test_another_sites_page_can_neither_submit_nor_read(another_site, service, gateway):
    fetch = "([url, options]) => fetch(url, options).then((reply) => reply.text(), () => '')"
    post_form = """([action, name]) => {
      const form = document.body.appendChild(document.createElement("form"));
      Object.assign(form, { action, method: "post", enctype: "text/plain" });
      form.append(Object.assign(document.createElement("input"), { name, value: '"}' }));
      form.submit();
    }"""
    jobs, job = f"{gateway.url}/v1/jobs", json.dumps({"board": SMALL, "id": "forged"})
    post = {"method": "POST", "mode": "no-cors", "body": job}
    assert another_site.evaluate(fetch, [jobs, {}]) == ""
    for url in (jobs, f"{gateway.url}/v1/files"):
        with another_site.expect_response(url) as reply:
            another_site.evaluate(fetch, [url, post])
        assert reply.value.status == 403
    with another_site.expect_response(jobs) as reply:
        another_site.evaluate(post_form, [jobs, f'{job[:-1]}, "ref": "'])
    assert reply.value.status == 403
    assert service.client.get_many(["forged"]) == [None]


def test_another_site_may_link_to_the_page(another_site, gateway):
    another_site.evaluate("url => location.assign(url)", gateway.url)
    expect(another_site.locator("#verdict")).to_have_text("valid")


def test_a_site_that_points_its_name_at_loopback_gets_nothing(browser, service, gateway):
    job_id = service.client.submit(SMALL)
    attempts = """(path) => Promise.all([
      fetch(path),
      fetch(path, { headers: { "Accept-Language": "" } }),
      fetch(path, { headers: { "Sec-Fetch-Mode": "cors" }, referrerPolicy: "no-referrer" }),
      fetch(path, { method: "DELETE" }),
    ].map(async (reply) => (await reply).status))"""
    with browser.new_page() as page:
        site = f"http://elsewhere.test:{gateway.port}/"
        if browser.browser_type.name == "firefox":  # It runs no script on the page of a refusal.
            page.route(site, lambda route: route.fulfill(content_type="text/html", body="<p>"))
        page.goto(site)
        assert page.evaluate(attempts, f"/v1/jobs/{job_id}") == [403] * 4
