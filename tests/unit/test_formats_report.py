"""The files that --output writes, and text for a terminal."""

import csv
import json

import pytest

from sudokuq import validate
from sudokuq.errors import MalformedJob
from sudokuq.formats.reports import open_report
from sudokuq.formats.reports.text import json_line
from sudokuq.models import ErrorInfo, ErrorRow, VerdictRow
from sudokuq.presentation.text import printable

UNSAFE = "a\x1b[2J\n\x7f\x9b\u202e\u2066é"


def row_of(board, ref=None, **fields):
    return VerdictRow(**{**validate(board).model_dump(), **fields}, index=7, ref=ref)


def error_row(code):
    return ErrorRow(index=7, error=ErrorInfo(code=code, message="why"))


def written(path, rows):
    """Write the rows to a report, and return the file's lines."""
    with open_report(path) as report:
        for line, row in enumerate(rows, 1):
            report.write(row, line, {"file": "in.txt"})
    return path.read_text(encoding="utf-8").splitlines()


def test_a_csv_report_has_a_row_for_each_board(tmp_path):
    solution = [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]]
    rows = [
        row_of(solution, "a"),
        row_of(".234341221434321", solutions="one", solution=solution),
        row_of("11" + "." * 14),
        error_row("malformed"),
        error_row("failed"),
    ]
    assert written(tmp_path / "out.CSV", rows) == [
        "line,ref,verdict,conflicts,solutions,solution,error,file",
        "1,a,solved,,,,,in.txt",
        "2,,valid,,one,1234 3412 2143 4321,,in.txt",
        "3,,invalid,row 1: 1 at r1c1 r1c2; box 1: 1 at r1c1 r1c2,,,,in.txt",
        "4,,malformed,,,,why,in.txt",
        "5,,failed,,,,why,in.txt",
    ]


def test_an_empty_csv_report_still_has_its_header(tmp_path):
    assert written(tmp_path / "out.csv", []) == [
        "line,ref,verdict,conflicts,solutions,solution,error"
    ]


@pytest.mark.parametrize("ref", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_ref_like_a_formula_stays_text(tmp_path, ref):
    (row,) = csv.DictReader(written(tmp_path / "out.csv", [row_of("." * 16, ref)]))
    assert row["ref"] == f"'{ref}"


def test_a_json_line_keeps_the_ref_but_holds_no_control_character(tmp_path):
    row = row_of("11" + "." * 14, UNSAFE)
    (text,) = written(tmp_path / "out.jsonl", [row])
    assert text.isprintable()
    expected = row.model_dump(mode="json", exclude={"index"})
    assert json.loads(text) == {**expected, "line": 1, "file": "in.txt"}


def test_a_json_line_has_an_index_only_from_the_extras():
    assert json.loads(json_line(error_row("failed"), 3, {"index": 0, "file": "\udcff"})) == {
        "line": 3,
        "ref": None,
        "error": {"code": "failed", "message": "why", "pointer": None},
        "index": 0,
        "file": "\\udcff",
    }


def test_printable_spells_out_what_a_terminal_would_act_on():
    assert printable(UNSAFE) == "a\\x1b[2J\\n\\x7f\\x9b\\u202e\\u2066é"


@pytest.mark.parametrize(
    ("name", "problem"), [("out.txt", ".csv or .jsonl"), ("a/b.csv", "written")]
)
def test_a_report_that_cannot_be_written_is_refused(tmp_path, name, problem):
    with pytest.raises(MalformedJob, match=problem):
        open_report(tmp_path / name)
