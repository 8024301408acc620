"""A file's summary, which must hide no problem, and the controls around it."""

import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from sudokuq import draw
from tests.support.boards import HARD, PUZZLE, SOLVED, mixed_boards
from tests.support.browser import alert, choose_file, download, figure, press
from tests.support.command import sudokuq

UNSOLVABLE = "531" + PUZZLE[3:]
BOOK = f"{PUZZLE}\n{UNSOLVABLE}\n{PUZZLE[::-1]}\n{HARD[0]}\n"
HEADLINE = "2 problems in 4 boards (checked: rules, solutions, mistakes, duplicates and difficulty)"


def headline(page):
    return page.locator("#summary")


def test_the_page_the_list_the_report_and_the_command_share_one_summary(visit, gateway, tmp_path):
    page = visit(gateway, "#/file")
    page.get_by_label("Grade difficulty").check()
    choose_file(page, "book.txt", BOOK)
    expect(headline(page).locator(".is-problem")).to_have_text(HEADLINE)
    for name in ("Duplicates", "No solution"):
        expect(figure(page, name)).to_have_text("1")
    expect(page.locator("article .is-problem")).to_have_text("no solution")
    lines = page.locator("#details li").all_text_contents()
    assert "difficulty: 2 easy, 1 extreme" in lines
    assert "the same puzzle: line 1 and line 3" in lines
    assert any(line.startswith("no solution: line 2, because of r1c") for line in lines)

    (tmp_path / "book.txt").write_text(BOOK)
    flags = ["--include", "mistakes,culprits,canonical,difficulty"]
    printed = sudokuq("check", tmp_path / "book.txt", *flags).stdout
    assert "\n".join([HEADLINE, *lines]) in printed
    report = download(page, "HTML report").text
    assert all(line in report for line in [HEADLINE, *lines])
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("listitem").first).to_contain_text(HEADLINE)


def test_wrong_answers_that_break_no_rule_are_problems(visit, gateway):
    page = visit(gateway, "#/file")
    page.get_by_label("Find duplicates").uncheck()
    rows = [f"{PUZZLE},{board}\n" for board in [SOLVED, UNSOLVABLE] * 15]
    choose_file(page, "answers.csv", "".join(["puzzle,board\n", *rows]))
    expect(headline(page)).to_contain_text("15 problems in 30 boards")
    expect(figure(page, "With mistakes")).to_have_text("15")


def test_replies_are_extracted_and_grouped_and_a_column_is_ignored(visit, gateway):
    page = visit(gateway, "#/file")
    page.get_by_label("Take grids out of text").check()
    page.get_by_label("Group by").fill("model")
    replies = {"a": f"It is {SOLVED}.", "b": "I give up."}
    rows = [
        {"model": model, "puzzle": PUZZLE, "response": reply, "cages": "r1c1 r1c2"}
        for model, reply in replies.items()
    ]
    choose_file(page, "runs.jsonl", "\n".join(map(json.dumps, rows)))
    expect(page.locator("article").first).to_contain_text("“Parts to ignore” cages")
    page.get_by_role("link", name="check the file again").click()
    page.get_by_text("How to read the file").click()
    page.get_by_label("Parts to ignore").fill("cages")
    choose_file(page, "runs.jsonl", "\n".join(map(json.dumps, rows)))
    expect(page.locator("#groups tbody th")).to_have_text(["a", "b", "all"])
    expect(page.locator("#groups tbody tr").first).to_contain_text("100")
    assert '<th scope="row">a</th>' in download(page, "HTML report").text


def test_the_choices_are_kept_for_the_next_run(visit, gateway):
    page = visit(gateway, "#/file")
    page.get_by_label("Grade difficulty").check()
    for go_back in (page.go_back, page.get_by_role("link", name="File", exact=True).click):
        choose_file(page, "book.txt", BOOK)
        expect(headline(page)).to_have_text(HEADLINE)
        go_back()
        expect(page.get_by_label("Grade difficulty")).to_be_checked()


@pytest.mark.parametrize("by", ["the sender", "a colleague"])
def test_a_file_that_is_stopped_while_it_is_sent_goes_no_further(visit, deploy, by):
    live = deploy(queue_limit=100)
    gateway = live.gateway()
    page = visit(gateway, "#/file")
    choose_file(page, "book.txt", "\n".join(mixed_boards(250)))
    expect(alert(page)).to_contain_text("100 of 250 boards are in")
    if by == "the sender":
        press(page, "Stop")
        expect(page.get_by_text("book.txt was stopped.")).to_be_visible()
    else:
        (job,) = live.client.list_jobs().jobs
        press(visit(gateway, f"#/jobs/{job.id}"), "Cancel the job")
        expect(alert(page)).to_contain_text("the rest of the file was not submitted")
    assert [job.state for job in live.client.list_jobs().jobs] == ["cancelled"]


def test_a_download_is_named_after_its_file_and_excel_can_read_its_accents(visit, gateway):
    page = visit(gateway, "#/file")
    choose_file(page, "été.csv", f"id,puzzle\nnuméro 1,{PUZZLE}\n")
    name, text = download(page, "Download CSV")
    assert name == "été-checked.csv"
    assert text.startswith("\ufeffline,")
    assert "numéro 1" in text


def test_the_queue_leads_to_its_jobs_and_a_pasted_address_to_its_job(visit, deploy):
    live = deploy()
    gateway, job_id = live.gateway(), live.client.submit({"boards": [PUZZLE], "ref": "my book"})
    page = visit(gateway, "#/queue")
    page.get_by_role("link", name="See the queued jobs").click()
    expect(page.get_by_role("listitem")).to_contain_text("my book")
    page.get_by_label("A job's ID").fill(f"{gateway.url}/#/jobs/{job_id}")
    press(page, "Open")
    expect(page.get_by_role("heading", level=1)).to_have_text("my book")


def ods(text):
    """Return an OpenDocument spreadsheet with one cell."""
    kind, space = (
        "application/vnd.oasis.opendocument.spreadsheet",
        "urn:oasis:names:tc:opendocument:xmlns",
    )
    names = " ".join(f'xmlns:{each}="{space}:{each}:1.0"' for each in ("office", "table", "text"))
    cell = f"<table:table-cell><text:p>{text}</text:p></table:table-cell>"
    table = f"<table:table><table:table-row>{cell}</table:table-row></table:table>"
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    entries = "".join(
        f'<m:file-entry m:full-path="{path}" m:media-type="{media}"/>'
        for path, media in (("/", kind), ("content.xml", "text/xml"))
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr("mimetype", kind)
        file.writestr(
            "content.xml", f"<office:document-content {names}>{body}</office:document-content>"
        )
        file.writestr(
            "META-INF/manifest.xml",
            f'<m:manifest xmlns:m="{space}:manifest:1.0">{entries}</m:manifest>',
        )
    return buffer.getvalue()


def test_a_pdf_a_picture_and_an_ods_file_are_each_named_for_what_they_are(browser, visit, gateway):
    with browser.new_page() as printed:
        printed.set_content(draw(PUZZLE))
        files = {
            "a.pdf": (printed.pdf(), "it is a PDF file"),
            "a.png": (printed.screenshot(), "it is a PNG image"),
            "a.ods": (ods(PUZZLE), "it is an .ods"),
        }
    page = visit(gateway, "#/file")
    for name, (content, message) in files.items():
        choose_file(page, name, content)
        expect(alert(page)).to_contain_text(f"{name}: {message}")
