"""The `sudokuq` command, run in this process against the shared service."""

import csv
import json
import subprocess

import pytest

from sudokuq import validate
from sudokuq.cli.local import free_port
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED, mixed_boards
from tests.support.command import objects, sudokuq, word
from tests.support.processes import SUDOKUQ, environment, run_command


def test_one_board_is_drawn_with_its_clashes_marked(judge):
    result = judge("a..a .... .... ....", "--symbols", "abcd")
    assert result.exit_code == 1
    assert result.stdout.endswith(
        "+------+------+\n"
        "|[a] . | . [a]|\n"
        "| .  . | .  . |\n"
        "+------+------+\n"
        "| .  . | .  . |\n"
        "| .  . | .  . |\n"
        "+------+------+\n"
        "Row 1 repeats a at r1c1 and r1c4.\n"
        "invalid, 1 conflict\n"
    )


def test_every_kind_of_conflict_has_a_sentence(write):
    rules = {"diagonal": True, "anti_knight": True, "cages": [{"sum": 1, "cells": [[1, 2]]}]}
    job = {"board": "2.....2........2", "puzzle": ".3" + "." * 14}
    result = sudokuq("check", json.dumps(job), "--rules", write([json.dumps(rules)], "r.json"))
    assert result.stdout.splitlines()[-6:] == [
        "The main diagonal repeats 2 at r1c1 and r4c4.",
        "r1c1 and r2c3 both hold 2, a knight's move apart.",
        "r2c3 and r4c4 both hold 2, a knight's move apart.",
        "Cage 1 (r2c3) adds up to 2, which is not its sum.",
        "The given 3 at r1c2 was not kept.",
        "invalid, 5 conflicts",
    ]


@pytest.mark.parametrize(
    ("args", "status"),
    [
        ([PUZZLE], 0),
        ([PUZZLE, "--solutions"], 0),
        (["." * 81, "--solutions"], 1),
        ([PUZZLE, CLASHING], 1),
        ([CLASHING, PUZZLE[:-1]], 2),
        (["no-such-file.txt", PUZZLE], 2),
        (["142536253614361425415263526341634152"], 1),
        (["142536253614361425415263526341634152", "--box", "3X2"], 0),
        ([PUZZLE, "--box", "three"], 2),
        ([PUZZLE, "--box", "2x3"], 2),
        ([PUZZLE, "--symbols", "aa"], 2),
        ([PUZZLE, "--rules", "no-such-file.json"], 2),
        ([PUZZLE, "--output", "verdicts.ods"], 2),
    ],
)
def test_the_highest_exit_status_applies(judge, args, status):
    assert judge(*args).exit_code == status


def test_json_has_an_object_per_board_in_input_order(judge, write):
    file = write([f"first {CLASHING}", "# note", f"second {PUZZLE[:-1]}", SOLVED])
    result = judge(file, "--json")
    rows = objects(result)
    assert [(row["line"], row["ref"], word(row)) for row in rows] == [
        (1, "first", "invalid"),
        (3, "second", "malformed"),
        (4, None, "solved"),
    ]
    assert validate(CLASHING).model_dump(mode="json").items() <= rows[0].items()
    assert result.exit_code == 2


def test_a_large_file_gives_a_summary_its_invalid_lines_and_a_report(judge, write, tmp_path):
    result = judge(write(mixed_boards(30_000)), "--output", tmp_path / "out.csv")
    lines = result.stdout.splitlines()
    assert [line.partition(":")[0] for line in lines[:2]] == ["line 1", "line 11"]
    assert lines[-3:] == [
        "... and 2,900 more: --output lists them all",
        "3,000 problems in 30,000 boards (checked: only the rules)",
        "30,000 boards: 27,000 valid, 3,000 invalid; 27,000 solved",
    ]
    report = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    invalid = [int(row["line"]) for row in report if row["verdict"] == "invalid"]
    assert (len(report), invalid) == (30_000, list(range(1, 30_000, 10)))


def test_an_input_is_never_overwritten_by_the_report(write):
    file = write(["board", SMALL], "boards.csv")
    assert sudokuq("check", file, "--output", file).exit_code == 2
    assert SMALL in file.read_text()


def test_control_characters_never_reach_the_terminal(judge, write):
    jobs = [{"board": CLASHING, "ref": "\x1b]0;x\x07\x9b"}, {"board": SMALL, "\x1b[2J": 1}]
    file = write(map(json.dumps, jobs), "\x1b[2J.jsonl")
    for flags in ([], ["--json"]):
        output = judge(file, file, *flags).output
        assert "]0;x" in output
        assert output.replace("\n", "").isprintable()


def test_an_ambiguous_board_names_the_flag(judge):
    assert "--symbols" in judge("0" * 255 + "1").output


def test_submit_prints_ids_that_result_understands(service, write):
    submitted = sudokuq("submit", write([SOLVED, SOLVED[:-1], CLASHING]), url=service.url)
    assert (submitted.exit_code, "line 2: malformed" in submitted.stderr) == (2, True)
    result = sudokuq("result", "-", "--wait", "--json", stdin=submitted.stdout, url=service.url)
    assert [(row["id"], word(row)) for row in objects(result)] == list(
        zip(submitted.stdout.split(), ["solved", "invalid"], strict=True)
    )
    assert result.exit_code == 1


def test_a_batch_has_one_id_and_its_malformed_lines_are_named_at_once(service, write):
    file = write([SOLVED, "x" + SOLVED[1:], CLASHING])
    submitted = sudokuq("submit", "--batch", file, url=service.url)
    assert (submitted.exit_code, "line 2: malformed" in submitted.stderr) == (2, True)
    (batch,) = submitted.stdout.split()
    result = sudokuq("result", batch, "--wait", url=service.url)
    assert result.stdout.endswith("done, 3 boards: 1 valid, 1 invalid, 1 malformed; 1 solved\n")
    rows = objects(sudokuq("result", batch, "--json", url=service.url))
    assert [(row["index"], word(row)) for row in rows] == [
        (0, "solved"),
        (1, "malformed"),
        (2, "invalid"),
    ]


def test_a_json_job_keeps_its_own_id_and_an_id_conflict_affects_only_that_job(service, write):
    jobs = [
        {"id": "own-1", "board": SMALL},
        {"id": "own-1", "board": SOLVED},
        {"id": "own-2", "boards": [SMALL, CLASHING]},
    ]
    result = sudokuq("submit", "--wait", "--json", write(map(json.dumps, jobs)), url=service.url)
    assert [(row["id"], word(row)) for row in objects(result)] == [
        ("own-1", "solved"),
        (None, "malformed"),
        ("own-2", "solved"),
        ("own-2", "invalid"),
    ]
    assert result.exit_code == 2


def test_jobs_without_a_result_exit_4(deploy):
    url = deploy().url
    (job,) = objects(sudokuq("submit", SMALL, "--json", url=url))
    assert "1 board in 1 message" in sudokuq("status", url=url).stdout
    assert sudokuq("status", "--here", url=url).exit_code == 3
    for args, words in [
        (["result", job["id"]], "queued"),
        (["result", job["id"], "--wait", "--timeout", 0.1], "queued"),
        (["submit", SMALL, "--wait", "--timeout", 0.1], "No worker is running"),
        (["result", "unknown"], "not found"),
        (["cancel", "unknown", job["id"]], "cancelled"),
        (["result", job["id"]], "cancelled"),
    ]:
        result = sudokuq(*args, url=url)
        assert (result.exit_code, words in result.output) == (4, True)


def test_a_full_queue_exits_3_after_printing_what_was_accepted(deploy, write):
    result = sudokuq("submit", write([SOLVED] * 5), url=deploy().url, queue_limit=3)
    assert (result.exit_code, len(result.stdout.split())) == (3, 3)
    assert "queue is full" in result.stderr


@pytest.mark.parametrize("boards", [500, 5_000], ids=["jobs", "batches"])
def test_waiting_outlasts_a_queue_smaller_than_the_file(service, write, boards):
    result = sudokuq(
        "submit", "--wait", write(mixed_boards(boards)), url=service.url, queue_limit=150
    )
    valid = f"{boards * 9 // 10:,}"
    assert result.stdout.endswith(f"{valid} valid, {boards // 10} invalid; {valid} solved\n")


def test_with_redis_down_or_a_bad_setting_there_is_one_clear_line():
    down = sudokuq("submit", SMALL, url=f"redis://:hunter2@127.0.0.1:{free_port()}", timeout=0.1)
    assert (down.exit_code, len(down.output.splitlines())) == (3, 1)
    assert "hunter2" not in down.output
    bad = sudokuq("status", result_ttl="a day")
    assert (bad.exit_code, "SUDOKUQ_RESULT_TTL" in bad.stderr) == (2, True)


def test_json_is_utf_8_in_any_locale():
    ascii_only = environment() | {"PYTHONIOENCODING": "ascii"}
    done = run_command("check", "--json", SMALL[:-1] + "9", env=ascii_only)
    assert "4×4" in json.loads(done.stdout)["error"]["message"]


@pytest.mark.parametrize("field", ["board", "boards"])
def test_flags_add_to_a_json_jobs_own_rules(judge, write, field):
    board = "1......1" + "." * 28
    job = {field: board if field == "board" else [board], "rules": {"diagonal": True}}
    king = write(['{"anti_king": true, "diagonal": false}'], "rules.json")
    (row,) = objects(judge(json.dumps(job), "--json", "--box", "3x2", "--rules", king))
    assert [conflict["rule"] for conflict in row["conflicts"]] == ["box", "diagonal", "king"]

    job[field] = "1.......1" + "." * 27 if field == "board" else ["1.......1" + "." * 27]
    assert judge(json.dumps(job)).exit_code == 1
    assert judge(json.dumps(job), "--box", "3x2").exit_code == 0


def test_a_batch_whose_id_is_taken_does_not_affect_other_jobs(service, write):
    service.client.submit({"id": "taken-batch", "boards": [SMALL]})
    jobs = [CLASHING, {"id": "taken-batch", "boards": [SOLVED]}, SOLVED]
    file = write(map(json.dumps, jobs), "jobs.jsonl")
    result = sudokuq("submit", "--wait", "--json", file, url=service.url)
    assert [word(row) for row in objects(result)] == ["invalid", "malformed", "solved"]
    assert (result.exit_code, "the batch on line 2" in result.stderr) == (2, True)


def test_a_report_has_the_boards_own_symbols_and_the_errors_of_whole_files(judge, tmp_path):
    report = tmp_path / "out.csv"
    job = json.dumps({"board": "55" + "." * 253 + "0", "ref": "a;=1+1"})
    judge(job, "no-such-file.txt", "--output", report)
    written = report.read_text()
    board, file_error = csv.DictReader(written.splitlines())
    assert (board["ref"], board["conflicts"][:22]) == ("a;'=1+1", "row 1: 5 at r1c1 r1c2;")
    assert "no such file" in file_error["error"]

    judge("no-such-file.txt", "--output", report)
    assert report.read_text() == written


@pytest.mark.parametrize(("stdin", "status"), [(b"", 2), (b"\xff\xfe1\n", 4)])
def test_empty_or_garbled_ids_on_standard_input_are_an_error(service, stdin, status):
    assert sudokuq("result", "-", stdin=stdin, url=service.url).exit_code == status


def test_a_closed_output_pipe_is_not_reported_as_an_invalid_board(write):
    command = [*SUDOKUQ, "check", "--json", write([SOLVED] * 5_000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 141)


def test_a_crash_is_not_reported_as_an_invalid_board(monkeypatch):
    monkeypatch.setattr("sudokuq.cli.check.judge", None)
    assert sudokuq("check", SMALL).exit_code == 70


def test_puzzles_beside_one_board_is_an_error_and_not_ignored(write):
    result = sudokuq("check", write([json.dumps({"board": SMALL, "puzzles": ["2" + "." * 15]})]))
    assert (result.exit_code, "puzzles goes with boards" in result.output) == (2, True)
