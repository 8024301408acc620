"""`include` on every way in."""

import csv
import json

import httpx
import pytest
from click.testing import CliRunner

from sudokuq import Verdict, validate
from sudokuq.cli import main
from sudokuq.models.answers import INCLUDES
from tests.support.boards import CLASHING, HARD, PUZZLE, SMALL, SOLVED
from tests.support.their_app import make_app

SLIP = "531" + PUZZLE[3:]
TWO_WAYS = ".." + PUZZLE[2:71] + "." + PUZZLE[72:]
ITEMS = [{"board": board} for board in (PUZZLE, CLASHING, TWO_WAYS, SMALL, HARD[0])]
ITEMS.append({"board": SLIP, "puzzle": PUZZLE})
ITEMS.append({"board": PUZZLE, "marks": [[[1, 2]] * 9] * 9})
JOBS = [item | {"include": [*INCLUDES]} for item in ITEMS]


@pytest.fixture(scope="module")
def verdicts():
    found = [*map(validate, JOBS)]
    assert all(any(getattr(verdict, name) for verdict in found) for name in INCLUDES)
    return found


def invoke(*args, url=None):
    env = {"SUDOKUQ_REDIS_URL": url}
    return CliRunner().invoke(main, [*map(str, args)], env=env, catch_exceptions=False)


def run(*args, url=None):
    return invoke(*args, url=url).stdout


def test_as_jobs_and_as_a_batch(service, verdicts):
    client = service.client
    assert [status.result for status in client.wait_many(client.submit_many(JOBS))] == verdicts
    job_id = client.submit({"boards": [*ITEMS, "bad"] * 50}, include=INCLUDES)
    rows = client.collect(job_id)
    assert [Verdict(**row.model_dump()) for row in rows if not row.error] == verdicts * 50
    assert list(client.results(job_id)) == list(rows)


def test_a_job_that_needs_no_count_gets_none(service):
    status = service.client.wait(service.client.submit(PUZZLE, include=["canonical"]))
    assert status.result == validate(PUZZLE, include=["canonical"])
    assert (status.result.solutions, len(status.result.canonical)) == (None, 81)


@pytest.mark.parametrize("symbols", ["ABCD", "0.*_"])
def test_the_answer_job_has_all_that_makes_the_board(service, symbols):
    spelt = SMALL.translate(str.maketrans("1234", symbols))
    rules = {"diagonal": True, "constraints": [{"type": "thermo", "cells": [[0, 0], [0, 1]]}]}
    fields = {"puzzle": [1] + [0] * 15, "symbols": symbols, "rules": rules}
    expected = fields | {
        "board": [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]],
        "puzzle": [[1, 0, 0, 0], *[[0] * 4] * 3],
    }
    client, fields = service.client, fields | {"include": ["job"]}
    assert client.wait(client.submit(spelt, **fields)).result.job == expected
    batch = {"boards": [spelt, {"board": spelt, "rules": {"anti_king": True}}]}
    shared, own = client.collect(client.submit(batch, **fields))
    assert (shared.job, own.job) == (expected, expected | {"rules": {"anti_king": True}})
    assert validate(shared.job).conflicts == shared.conflicts != []


def test_large_boards_end_within_the_time_limit(deploy):
    live = deploy(time_limit=5)
    live.worker()
    job_id = live.client.submit({"boards": ["." * 625, "1".ljust(625, ".")]}, include=INCLUDES)
    assert [row.unanswered for row in live.client.collect(job_id)] == [["ambiguity"]] * 2


def test_over_http(gateway, verdicts):
    reply = httpx.post(f"{gateway.url}/v1/jobs?wait=30", json=JOBS[0]).json()
    assert reply["result"] == verdicts[0].model_dump(mode="json")
    batch = httpx.post(
        f"{gateway.url}/v1/jobs?wait=30", json={"boards": ITEMS, "include": INCLUDES}
    )
    page = httpx.get(f"{gateway.url}/v1/jobs/{batch.json()['id']}/results").json()
    assert [Verdict(**row) for row in page["rows"]] == verdicts
    schemas = httpx.get(f"{gateway.url}/openapi.json").json()["components"]["schemas"]
    for schema in schemas["Verdict"], schemas["VerdictRow"]:
        assert set(INCLUDES) <= schema["properties"].keys() - schema["required"]


def test_from_a_celery_caller(service, verdicts):
    with make_app(service.url) as app:
        reply = app.send_task("sudokuq.validate", [JOBS[2]], queue="sudokuq").get(30)
    assert Verdict(**reply) == verdicts[2]


@pytest.mark.parametrize(
    ("job", "on_the_grid", "words"),
    [
        (ITEMS[0], "*.*", "Hint, marked * *: r1c6 is the only place left for 8 in box 2."),
        (ITEMS[0], "(5)(3)", "22 givens could go, one at a time, marked ( ): r1c1, r1c2,"),
        (ITEMS[1], "<5>", "Givens that cannot all stand, marked < >: r1c"),
        (ITEMS[2], " ?  ?  ? ", "Solutions differ in 6 cells, marked ?: r1c1,"),
        (ITEMS[5], "!1!", "1 mistake, marked ! !: r1c3."),
    ],
)
def test_one_board_is_drawn_with_its_answers_marked(job, on_the_grid, words):
    lines = run("check", json.dumps(job), "--include", ",".join(INCLUDES).upper()).splitlines()
    assert on_the_grid in lines[1]
    assert any(line.startswith(words) for line in lines)


@pytest.mark.parametrize("command", ["check", "submit --wait", "submit --wait --batch"])
def test_files_get_a_column_each_and_a_summary_across_them(service, tmp_path, command, verdicts):
    one, two, output = tmp_path / "one.txt", tmp_path / "two.txt", tmp_path / "out.csv"
    one.write_text(f"{PUZZLE}\n{HARD[0]}\n{TWO_WAYS}\nbad{SOLVED[3:]}\n")
    two.write_text(f"{HARD[1]}\n{PUZZLE[::-1]}\n")
    flags = ["--include", "difficulty, canonical", "--include", "ambiguity", "--output", output]
    lines = run(*command.split(), one, two, *flags, url=service.url).splitlines()
    assert lines[-3].startswith("difficulty: 2 easy, ")
    assert lines[-2].startswith("not graded: 1 board.")
    assert lines[-1] == f"the same puzzle: {one} line 1 and {two} line 2"
    first, _, third, *_ = csv.DictReader(output.read_text().splitlines())
    assert (first["difficulty"], first["canonical"]) == ("easy: single", verdicts[0].canonical)
    assert third["ambiguity"].startswith("r1c1 r1c2 r1c3 r9c1 r9c2 r9c3; repair: r")


def test_a_job_keeps_its_own_include_and_json_has_the_answers(service):
    job = json.dumps({"board": SLIP, "puzzle": PUZZLE, "include": ["mistakes"]})
    row = json.loads(run("check", job, "--json", "--include", "difficulty"))
    assert (row["mistakes"], row["difficulty"]["level"], "hint" in row) == ([[0, 2]], "easy", False)
    job_id = service.client.wait(service.client.submit(json.loads(job))).id
    assert "1 mistake: r1c3." in run("result", job_id, url=service.url)


def test_in_a_long_file_a_board_with_a_mistake_is_listed(tmp_path):
    rows = [f"{PUZZLE},{board}\n" for board in [SOLVED] * 30 + [SLIP]]
    (tmp_path / "answers.csv").write_text("".join(["puzzle,board\n", *rows]))
    lines = run("check", tmp_path / "answers.csv", "--include", "mistakes").splitlines()
    assert lines[0] == "line 32: valid, exactly one solution  1 mistake: r1c3."
    assert "with mistakes: 1 board" in lines


def test_a_mistake_is_a_problem_of_a_batch_and_result_sums_up_its_answers(service):
    batch = {"boards": [SOLVED, SLIP], "puzzle": PUZZLE, "include": ["mistakes", "canonical"]}
    job_id = service.client.wait(service.client.submit(batch)).id
    assert [row.index for row in service.client.results(job_id, only_problems=True)] == [1]
    shown = invoke("result", job_id, url=service.url)
    assert shown.stdout.startswith("board 2: valid, exactly one solution  1 mistake: r1c3.")
    assert shown.stdout.endswith("the same puzzle: board 1 and board 2\n")
    assert shown.exit_code == invoke("result", job_id, "--json", url=service.url).exit_code == 1


def test_a_page_of_large_answers_ends_early(service):
    job_id = service.client.submit({"boards": ["." * 625] * 2_000, "include": ["board"]})
    page = service.client.page(service.client.wait(job_id).id, limit=10_000)
    assert 100 < len(page.rows) == page.next < 200


def test_a_hint_is_in_the_boards_symbols(tmp_path):
    board, output = PUZZLE.translate(str.maketrans("123456789", "012345678")), tmp_path / "o.csv"
    words = "r1c6 is the only place left for 7 in box 2."
    assert words in run("check", board, "--symbols=012345678", "--include=hint", "--output", output)
    assert f"r1c6=7: {words}" in output.read_text()


def test_an_answer_that_came_too_late_for_a_column_is_reported(tmp_path):
    jobs = [{"board": SMALL}] * 2_500 + [{"board": PUZZLE, "include": ["difficulty"]}]
    (tmp_path / "jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    done = invoke("check", tmp_path / "jobs.jsonl", "--output", tmp_path / "out.csv")
    assert "add --include difficulty" in done.stderr
