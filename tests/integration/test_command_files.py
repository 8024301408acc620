"""Files in each format, read by the command with and without the queue, and their reports."""

import csv
import json

import openpyxl
import pyarrow.parquet as pq
import pytest

from sudokuq import Client
from sudokuq.formats.reports.tables import WorkbookReport
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED
from tests.support.command import objects, sudokuq, word
from tests.support.files import BINARY_FORMS, MORE_FORMS


def test_each_form_gives_its_answer(judge, tmp_path):
    for name, write in (MORE_FORMS | BINARY_FORMS).items():
        data = write([PUZZLE, CLASHING])
        (file := tmp_path / "boards").write_bytes(data.encode() if isinstance(data, str) else data)
        assert [*map(word, objects(judge(file, "--json")))] == ["valid", "invalid"], name


def test_a_board_that_the_flags_do_not_fit_does_not_affect_the_others(judge, write):
    jobs = write([f'{{"boards": ["{PUZZLE}"]}}', f'{{"board": "{"." * 36}"}}'])
    assert [*map(word, objects(judge(jobs, "--box", "2x3", "--json")))] == ["malformed", "valid"]


def test_explain_gives_each_decision_with_its_flag(write):
    file = write(["Weekly list", "ID;Quiz;Guess", f"7;{PUZZLE};{SOLVED}"])
    result = sudokuq("check", file, "--explain", "--column", "guess")
    assert result.stdout.splitlines()[:5] == [
        f"{file}: read as a table with a header on line 2, split at ';' (--format)",
        "  the boards are in column 'guess' (--column)",
        "  their givens are in column 'quiz' (--puzzle-column)",
        "  their refs are in column 'id' (--ref-column)",
        "  the boards are 9×9 (--size)",
    ]
    assert [*map(word, objects(sudokuq("check", file, "--explain", "--json")))] == ["malformed"]


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--blanks", "5"], "another meaning"),
        (["--blanks", " "], "cannot be a blank"),
        (["--keep", "level"], "need columns"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(flags, problem):
    result = sudokuq("check", PUZZLE, *flags)
    assert (result.exit_code, problem in result.output) == (2, True)


def sheets_of(path):
    """Return the rows of each sheet of a workbook, and check that no cell is a formula."""
    book = openpyxl.load_workbook(path)
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    return [[*sheet.values] for sheet in book]


def rows_of(path):
    """Return the rows of a Parquet or Excel report as dicts."""
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    header, *rows = sheets_of(path)[0]
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx"])
def test_a_report_keeps_text_as_text(judge, write, tmp_path, suffix):
    zeros = "0" + SOLVED[1:]
    file = write(["id,puzzle,line", f"007,{zeros},=1+1", "@x,12,-3"])
    judge(file, "--solutions", "--keep", "puzzle,line", "-o", report := tmp_path / f"out{suffix}")
    names = ("line", "ref", "verdict", "solution", "puzzle", "input_line")
    assert [[row[name] for name in names] for row in rows_of(report)] == [
        [2, "007", "valid", SOLVED, zeros, "=1+1"],
        [3, "@x", "malformed", None, "12", "-3"],
    ]


def test_rows_past_the_end_of_a_sheet_go_on_the_next(write, tmp_path, monkeypatch):
    monkeypatch.setattr(WorkbookReport, "ROWS_PER_SHEET", 2)
    sudokuq("check", write([SMALL] * 3), "-o", report := tmp_path / "out.xlsx")
    assert [[row[0] for row in sheet] for sheet in sheets_of(report)] == [
        ["line", 1, 2],
        ["line", 3],
    ]


def test_a_batch_that_was_not_waited_for_keeps_its_lines_and_errors(service, write, tmp_path):
    file = write(["# Monday", SOLVED, "", f"b {SOLVED[:-1]}", CLASHING])
    (batch,) = sudokuq("submit", "--batch", file, url=service.url).stdout.split()
    report = tmp_path / "out.csv"
    result = sudokuq("result", batch, "unknown", "--wait", "-o", report, url=service.url)
    assert "line 5: invalid" in result.stdout
    with report.open() as rows:
        found = [(row["line"], row["ref"], row["id"], row["error"]) for row in csv.DictReader(rows)]
    assert found[:3] == [
        ("2", "", batch, ""),
        ("4", "b", batch, "board has 80 cells, but a 9×9 board has 81"),
        ("5", "", batch, ""),
    ]
    assert found[3][2] == "unknown"
    with Client(service.url) as client:
        assert client.collect(batch).to_arrow()["line"].to_pylist() == [2, 4, 5]


@pytest.mark.parametrize(
    ("field", "own", "more"),
    [
        ("constraints", {"type": "even", "cells": [[0, 0]]}, {"type": "odd", "cells": [[0, 1]]}),
        ("cages", {"sum": 9, "cells": [[0, 0], [0, 1]]}, {"sum": 3, "cells": [[0, 2], [0, 3]]}),
        ("groups", [[0, 0], [1, 2]], [[0, 1], [1, 3]]),
    ],
)
def test_the_rules_flag_adds_to_the_rules_of_a_job(judge, write, field, own, more):
    job = json.dumps({"board": "1234341221434321", "rules": {field: [own]}})
    rules = write([json.dumps({field: [more, own]})], "rules.json")
    (row,) = objects(judge(job, "--rules", rules, "--json"))
    assert [conflict["index"] for conflict in row["conflicts"]] == [0, 1]
