"""Files uploaded to `/v1/files` and `/v1/files/preview`."""

import gzip
import json

import pytest

from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED, mixed_boards
from tests.support.files import BINARY_FORMS, MORE_FORMS, numbers, xlsx
from tests.support.requests import connect, problem, rows_of

BOARDS = [PUZZLE, CLASHING, SOLVED]
FORMS = MORE_FORMS | BINARY_FORMS


def upload(http, content, key=None, **flags):
    headers = {"Idempotency-Key": key} if key else {}
    return http.post("/v1/files", content=content, params=flags, headers=headers)


@pytest.mark.parametrize("form", ["boxed", "opensudoku", "wrapped", "npy", "parquet", "xlsx"])
def test_each_reader_runs_within_the_limits_of_an_upload(http, form):
    rows = rows_of(http, upload(http, FORMS[form](BOARDS)))
    assert [row["valid"] for row in rows] == [True, False, True]


@pytest.mark.on_cluster
def test_rows_keep_their_lines_and_refs_and_the_job_is_named_for_the_file(http):
    table = f"My book\n\nID;Puzzle\na;{PUZZLE}\n\nb;{CLASHING}\nc;123\n".encode("utf-8-sig")
    response = upload(http, gzip.compress(table), name="../März <b>.csv.gz")
    rows, reply = rows_of(http, response), response.json()
    assert [(row["line"], row["ref"], row.get("valid")) for row in rows] == [
        (4, "a", True),
        (6, "b", False),
        (7, "c", None),
    ]
    assert (reply["boards"], reply["error"]) == (3, None)
    assert [job["ref"] for job in reply["jobs"]] == ["../März <b>.csv.gz"]
    assert reply["readings"][0]["choices"]["column"] == "the boards are in column 'puzzle'"


def test_the_commands_flags_are_parameters(http):
    table = f"first,second\n{SOLVED},{PUZZLE.replace('.', 'X')}\n"
    flags = "column=second&puzzle-column=none&blanks=X&solutions&include=hint,difficulty"
    (row,) = rows_of(http, http.post(f"/v1/files?{flags}", content=table))
    assert (row["solutions"], row["complete"]) == ("one", False)
    assert row["hint"]
    assert row["difficulty"]
    (row,) = rows_of(http, upload(http, SMALL, rules='{"diagonal": true}', format="LINES"))
    assert {conflict["rule"] for conflict in row["conflicts"]} == {"diagonal"}


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (b"", {}, "no board found"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "PNG image"),
        (b"PK\3\4 cut short", {"name": "book.xlsx"}, "zip"),
        (f"a,b\n{SMALL},{SMALL}", {"column": "c"}, "'c'"),
        (SMALL, {"box": "wide"}, "--box"),
        (SMALL, {"rules": "{"}, "--rules"),
        (SMALL, {"colum": "a"}, "colum"),
        (SMALL, {"include": "hints"}, "hint"),
        (SMALL, {"notify": "true"}, "webhook"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(http, content, flags, expected):
    detail = problem(upload(http, content, **flags), 422)["detail"]
    assert expected in detail
    assert "sudokuq-" not in detail


def test_a_row_names_the_flag_that_would_fix_it(http):
    (_, row) = rows_of(http, upload(http, f"{PUZZLE}\n{PUZZLE.replace('.', '?')}\n"))
    assert "--blanks" in row["error"]["message"]


def test_the_boards_before_a_read_error_are_kept(http):
    packed = gzip.compress("\n".join(mixed_boards(30_000)).encode())
    reply = upload(http, packed[: len(packed) // 2]).json()
    (job,) = reply["jobs"]
    http.get(f"/v1/jobs/{job['id']}?wait=60")
    (last,) = http.get(f"/v1/jobs/{job['id']}/results?offset={reply['boards']}").json()["rows"]
    assert last["error"]["message"].startswith("the rest of the file could not be read")
    assert 10_000 < reply["boards"] < 20_000
    assert "gzip" in reply["error"]["message"]


def test_jobs_in_a_file_keep_their_own_rules_and_their_ids_name_their_rows(http):
    jobs = [
        {"id": "a", "board": SMALL},
        {"id": "b", "board": SMALL, "rules": {"diagonal": True}},
        {"id": "c", "board": PUZZLE, "check": "solutions"},
    ]
    rows = rows_of(http, upload(http, "\n".join(map(json.dumps, jobs))))
    assert [(row["ref"], row["valid"], row["solutions"]) for row in rows] == [
        ("a", True, None),
        ("b", False, None),
        ("c", True, "one"),
    ]


def test_each_sheet_is_a_job_and_a_key_makes_a_retry_harmless(http):
    book = xlsx([["puzzle"], [PUZZLE]], [["puzzle"], [CLASHING]])
    first, again = (upload(http, book, "book-1", name="b.xlsx").json()["jobs"] for _ in "12")
    assert [(job["id"], job["ref"]) for job in first] == [
        ("book-1", "b.xlsx[Sheet] (part 1 of 2)"),
        ("book-1.2", "b.xlsx[Page 2] (part 2 of 2)"),
    ]
    assert [job["submitted_at"] for job in again] == [job["submitted_at"] for job in first]
    assert problem(upload(http, SMALL, "book-1"), 409)["job_ids"] == ["book-1"]


def test_a_file_over_the_queues_limit_goes_in_by_retries_under_one_key(deploy):
    live = deploy(queue_limit=100)
    text = "\n".join(mixed_boards(250))
    with connect(live.gateway()) as http:
        assert problem(upload(http, text, "big"), 503)["job_ids"] == ["big", "big.2", "big.3"]
        live.worker()
        for job_id in ("big", "big.2"):
            live.client.wait(job_id, 60)
            response = upload(http, text, "big")
        assert [row["line"] for row in rows_of(http, response)] == [*range(1, 251)]


def test_a_small_file_that_unpacks_to_too_much_is_refused(http):
    packed = gzip.compress(f"{SMALL}\n".encode() * 1_000_001)
    assert "1,000,000 boards" in problem(upload(http, packed), 413)["detail"]


def test_a_preview_has_the_first_board_and_submits_nothing(http):
    before = http.get("/v1/jobs?limit=1").json()["jobs"]
    table = f"id,puzzle,answer\nfirst,{PUZZLE},{SOLVED}\nsecond,{PUZZLE},{PUZZLE}\n"
    preview = http.post("/v1/files/preview", content=table).json()
    assert preview["boards"] == 2
    assert preview["first"] == {"board": numbers(SOLVED), "puzzle": numbers(PUZZLE), "ref": "first"}
    assert [job["id"] for job in http.get("/v1/jobs?limit=1").json()["jobs"]] == [
        job["id"] for job in before
    ]
    assert "cells" in problem(http.post("/v1/files/preview", content=PUZZLE[:80]), 422)["detail"]
