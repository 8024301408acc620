"""Drawings, summaries and reports from the gateway."""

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


@pytest.mark.on_cluster
def test_a_summary_covers_several_jobs_and_finds_duplicates_among_them(http):
    include = ["canonical", "difficulty", "culprits"]
    ids = [
        judged(http, boards=[PUZZLE, "531" + PUZZLE[3:]], ref="one", include=include),
        judged(http, boards=[CLASHING, PUZZLE[::-1]], ref="two", include=include),
    ]
    summary = http.post("/v1/summaries", json={"ids": ids}).json()
    assert summary["headline"] == (
        "3 problems in 4 boards (checked: rules, solutions, duplicates and difficulty)"
    )
    assert (summary["duplicates"], summary["difficulty"]) == (1, {"easy": 2})
    assert "the same puzzle: one board 1 and two board 2" in summary["lines"]
    assert http.post("/v1/summaries", json={"ids": ids}).json() == summary


def test_a_summary_needs_jobs_that_have_ended_and_counts_what_was_not_judged(deploy):
    live = deploy()
    ids = {"ids": [live.client.submit({"boards": [PUZZLE] * 3})]}
    with connect(live.gateway()) as http:
        assert "queued" in problem(http.post("/v1/summaries", json=ids), 422)["detail"]
        live.client.cancel(*ids["ids"])
        assert http.post("/v1/summaries", json=ids).json()["unjudged"] == 3
        live.client.forget(*ids["ids"])
        problem(http.post("/v1/summaries", json=ids), 404)


def test_the_limit_on_a_body_can_be_read_before_one_is_sent(http):
    limit = http.get("/v1/limits").json()["max_body"]
    job = json.dumps({"board": PUZZLE})
    assert http.post("/v1/jobs", content=job.ljust(limit)).status_code == 202
    problem(http.post("/v1/jobs", content=job.ljust(limit + 1)), 413)


def test_groups_with_long_names_stay_apart(http):
    rows = [f"{'x' * 100}{name},{PUZZLE}\n" for name in "ab"]
    reply = http.post("/v1/files?name=a.csv&by=model", content="".join(["model,board\n", *rows]))
    ids = {"ids": [job["id"] for job in reply.json()["jobs"]]}
    http.post("/v1/jobs/lookup?wait=60", json=ids)
    table = http.post("/v1/summaries", json=ids).json()["table"]
    assert [row[1] for row in table] == ["boards", "1", "1", "2"]


def test_a_wrong_entry_in_a_score_and_wrong_marks_are_problems(http):
    marks = [[[] for _ in range(9)] for _ in range(9)]
    marks[0][2] = [1]
    wrong = {"board": "531" + PUZZLE[3:], "puzzle": PUZZLE}
    for board, answer in (wrong, "score"), ({"board": PUZZLE, "marks": marks}, "wrong_marks"):
        ids = [judged(http, **job, include=[answer]) for job in (board, {"boards": [board]})]
        assert http.post("/v1/summaries", json={"ids": ids}).json()["problems"] == 2
