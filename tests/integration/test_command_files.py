"""Files of each form through the command, with and without the queue, and the reports on them."""

import csv
import json
from collections import Counter

import openpyxl
import pyarrow.parquet as pq
import pytest

from sudokuq import Client
from sudokuq.formats.reports.tables import WorkbookTable
from tests.support import corpus
from tests.support.boards import CLASHING, PUZZLE, SMALL, SOLVED
from tests.support.command import objects, sudokuq, word
from tests.support.files import BINARY_FORMS, MORE_FORMS
from tests.support.processes import ROOT

ANSWERS = {
    "puzzles.txt": {"valid": 3},
    "tdoku_test_puzzles.txt": {"valid": 43},
    "top95.txt": {"valid": 95},
    "hardest375.txt": {"valid": 375},
    "17clue.txt": {"valid": 1000},
    "diabolical.txt": {"valid": 1000},
    "d1_4x4_test.csv": {"solved": 500},
    "qqwing.csv": {"solved": 5},
    "titled_grids.txt": ["valid", "invalid", "valid"],
    "drawn.txt": ["valid", "invalid"],
    "commented.txt": ["valid", "invalid", "valid"],
    "answers.csv": ["solved", "invalid", "invalid"],
    "rated.csv": ["solved", "malformed", "solved"],
    "jobs.jsonl": ["valid", "invalid", "solved"],
    "evil.sdk": ["valid"],
    "forcingchain1.sdk": ["valid"],
    "top12.ss": ["valid"],
    "hexadoku_easy.txt": ["valid"],
    "cells.csv": ["valid"],
    "nested.json": ["valid"],
}


@pytest.mark.parametrize(
    "file",
    [ROOT / "examples" / "puzzles.txt", *corpus.board_files(*list(ANSWERS)[1:])],
    ids=lambda file: file.name,
)
def test_each_sample_file_gives_its_answer(judge, file):
    words, expected = [word(row) for row in objects(judge(file, "--json"))], ANSWERS[file.name]
    assert (Counter(words) if isinstance(expected, dict) else words) == expected


COUNTS = {
    "puzzles.txt": {"one": 2, "many": 1},
    "tdoku_test_puzzles.txt": {"one": 18, "none": 10, "many": 15},
    "d1_4x4_test.csv": {"one": 376, "many": 124},
    "top95.txt": {"one": 95},
}


@pytest.mark.parametrize(
    "file",
    [ROOT / "examples" / "puzzles.txt", *corpus.board_files(*list(COUNTS)[1:])],
    ids=lambda file: file.name,
)
def test_each_sample_file_gives_its_solution_counts(judge, file):
    rows = objects(judge(file, "--json", "--solutions"))
    assert Counter(row["solutions"] for row in rows) == COUNTS[file.name]


SAMPLES = {
    "dataset.json": "solved given solved",
    "wrapped.json": "valid invalid",
    "by_level.json": "valid invalid valid",
    "by_level.json --records /hard": "valid",
    "predictions.csv --column prediction": "solved given valid",
    "letters_between.txt": "valid --symbols valid",
    "folder.opensudoku": "valid invalid valid",
    "sections.sdk": "valid",
    "library.txt": "valid invalid",
    "unicode_boxes.txt": "invalid",
    "cell_a_line.txt": "valid",
    "x_blanks.txt": "--blanks",
    "x_blanks.txt --blanks X": "valid",
    "minus_one.txt --blanks=-1": "invalid",
    "timer_footer.csv": "valid valid",
    "candidates.txt --solutions": "one",
    "mixed_sizes.jsonl --box 2x3": "malformed valid",
    "number_ref.jsonl": "17",
    "thermo.fpuzzles.json --solutions": "one",
    "links.txt": "valid valid thermo malformed",
    "stack.npy": "valid invalid valid",
    "table.parquet": "solved given malformed",
    "book.xlsx": "solved given",
    "grid.xlsx": "invalid",
}


def words_for(row):
    rules = [conflict["rule"] for conflict in row.get("conflicts", ())]
    message = row.get("error", {}).get("message", "")
    return {word(row), row["ref"], row.get("solutions"), *rules, *message.split()}


def test_each_form_gives_its_answer(judge, tmp_path):
    for name, write in (MORE_FORMS | BINARY_FORMS).items():
        data = write([PUZZLE, CLASHING])
        (file := tmp_path / "boards").write_bytes(data.encode() if isinstance(data, str) else data)
        assert [*map(word, objects(judge(file, "--json")))] == ["valid", "invalid"], name
    for case, answer in SAMPLES.items() if corpus.FOLDER else ():
        name, *flags = case.split()
        rows = objects(judge(corpus.FOLDER / "samples" / name, *flags, "--json"))
        for row, expected in zip(rows, answer.split(), strict=True):
            assert expected in words_for(row), case


def test_a_board_that_the_flags_do_not_fit_spoils_only_itself(judge, write):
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
    book = openpyxl.load_workbook(path)
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    return [[*sheet.values] for sheet in book]


def rows_of(path):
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
    monkeypatch.setattr(WorkbookTable, "ROWS_A_SHEET", 2)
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
