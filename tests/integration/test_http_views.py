"""Drawings and reports from the gateway."""

import csv
import json

import pytest

from sudokuq import draw
from tests.support.boards import CLASHING, PUZZLE, SMALL, mixed_boards
from tests.support.command import sudokuq
from tests.support.gallery import ANSWERS
from tests.support.requests import connect, problem


def judged(http, **job):
    """Submit a job, wait for it to end, and return its ID."""
    return http.post("/v1/jobs?wait=60", json=job).json()["id"]


def test_a_board_is_drawn_and_explained_while_redis_is_down(deploy):
    live = deploy()
    with connect(live.gateway()) as http:
        live.redis.kill()
        drawn = http.post("/v1/drawings", json={"board": "1..1 .... .... ...."}).json()
    assert drawn["svg"] == draw("1..1 .... .... ....")
    assert (drawn["headline"], drawn["is_problem"]) == ("invalid, 1 conflict", True)
    assert drawn["sentences"] == ["Row 1 repeats 1 at r1c1 and r1c4."]


@pytest.mark.parametrize(
    "job",
    [{"boards": [SMALL]}, {"board": SMALL, "check": "solutions"}, ANSWERS["hint"]],
)
def test_a_job_that_needs_a_worker_is_not_drawn_at_once(http, job):
    assert "submit the job" in problem(http.post("/v1/drawings", json=job), 422)["detail"]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_job_is_drawn_as_the_draw_function_draws_it(http, name):
    job = ANSWERS[name] | {"include": [*ANSWERS[name].get("include", []), "job"]}
    page = http.get(f"/v1/jobs/{judged(http, **job)}/drawings").json()
    assert ([each["svg"] for each in page["drawings"]], page["next"]) == ([draw(job)], None)


def test_a_batchs_problems_are_drawn_in_pages(http):
    boards = [*mixed_boards(30), "bad"]
    drawings = f"/v1/jobs/{judged(http, boards=boards, include=['job'])}/drawings?only=problems"
    first = http.get(f"{drawings}&limit=2").json()
    assert [each["svg"] for each in first["drawings"]] == [draw(boards[0]), draw(boards[10])]
    rest = http.get(f"{drawings}&offset={first['next']}").json()
    assert [(each["row"]["index"], bool(each["svg"])) for each in rest["drawings"]] == [
        (20, True),
        (30, False),
    ]


def test_a_row_whose_board_was_not_kept_has_words_only(http):
    (drawn,) = http.get(f"/v1/jobs/{judged(http, board=CLASHING)}/drawings").json()["drawings"]
    assert drawn["svg"] is None
    assert "Row 1 repeats value 5 at r1c1 and r1c9." in drawn["sentences"]


@pytest.mark.on_cluster
def test_a_report_holds_the_rows_of_several_jobs(http):
    batch = judged(http, boards=mixed_boards(12_000), ref="=book", include=["job"])
    single = judged(http, board=CLASHING, include=["job"])

    def report(kind):
        return http.post(f"/v1/reports?format={kind}", json={"ids": [batch, single]}).text

    rows = [*csv.DictReader(report("csv").splitlines())]
    assert [row["index"] for row in rows] == [*map(str, range(12_000)), ""]
    assert (rows[0]["file"], rows[-1]["id"]) == ("'=book", single)
    assert "job" not in rows[0]
    assert sum(not json.loads(line)["valid"] for line in report("jsonl").splitlines()) == 1_201
    assert "<svg" in report("html")


def test_a_report_needs_jobs_that_have_ended(deploy):
    live = deploy()
    job_id = live.client.submit(PUZZLE)
    with connect(live.gateway()) as http:
        assert "queued" in problem(http.post("/v1/reports", json={"ids": [job_id]}), 422)["detail"]
        problem(http.post("/v1/reports", json={"ids": ["unknown"]}), 404)
        live.client.cancel(job_id)
        assert "the job is cancelled" in http.post("/v1/reports", json={"ids": [job_id]}).text


def test_a_report_has_a_column_for_each_answer_of_any_job(http, service, tmp_path):
    ids = [
        judged(http, board=PUZZLE),
        judged(http, boards=[PUZZLE], include=["difficulty"]),
        judged(http, board=PUZZLE, include=["hint"]),
    ]
    sudokuq("result", *ids, "--output", file := tmp_path / "out.csv", url=service.url)
    for text in (http.post("/v1/reports?format=csv", json={"ids": ids}).text, file.read_text()):
        rows = [*csv.DictReader(text.splitlines())]
        filled = [{name.partition("_")[0] for name in row if row[name]} for row in rows]
        assert [names & {"difficulty", "hint"} for names in filled] == [
            set(),
            {"difficulty"},
            {"hint"},
        ]
