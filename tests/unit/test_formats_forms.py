"""Each form gives back the boards that were written in it, however it was saved."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sudokuq.core.board import SYMBOLS
from sudokuq.errors import MalformedJob
from sudokuq.formats import FORMATS, ReadOptions
from tests.support.reading import SOLVED, A, B, C, boards_in, read, rows_of


def numbers(board):
    return [[SYMBOLS.find(mark) + 1 for mark in row] for row in rows_of(board)]


def drawn(board):
    rows = rows_of(board)
    band = {4: 2, 6: 2, 9: 3, 12: 3, 16: 4, 25: 5}[len(rows)]
    wide = len(rows) // band
    lines = []
    for at, row in enumerate(rows):
        if at % band == 0:
            lines.append("+" + ("-" * (2 * wide + 1) + "+") * band)
        boxes = [" ".join(row[start : start + wide]) for start in range(0, len(row), wide)]
        lines.append(f"| {' | '.join(boxes)} |")
    return "\n".join([*lines, lines[0]])


def spaced(board):
    return "\n".join(" ".join(f"{value or '-':>2}" for value in row) for row in numbers(board))


def sheet(board):
    return "\n".join(",".join(str(value or "") for value in row) for row in numbers(board))


def each(write, between="\n"):
    return lambda boards: between.join(map(write, boards)) + "\n"


FORMS = {
    "lines": each(str),
    "labelled": each("0a1b2c3d4e5f {}  7.2 hard # note".format),
    "counted": each("{0}:1:{0}".format),
    "zeros": each(lambda board: board.replace(".", "0") if len(board) != 256 else board),
    "cells on a line": each(lambda board: sheet(board).replace("\n", ",")),
    "bare": each(lambda board: "\n".join(rows_of(board))),
    "apart": each(lambda board: "\n".join(rows_of(board.replace(".", "*"))), "\n\n"),
    "dashes": each(lambda board: "\n".join(rows_of(board.replace(".", "-"))), "\n\n"),
    "titled": each(lambda board: "\n".join(["Grid 01", *rows_of(board.replace(".", "_"))])),
    "drawn": each(drawn, "\n\n"),
    "spaced": each(spaced, "\n\n"),
    "sheet": each(sheet, "\n\n"),
    "tab sheet": each(lambda board: sheet(board).replace(",", "\t"), "\n\n"),
    "csv": lambda boards: "id,puzzle,rating\n" + each("7,{},3".format)(boards),
    "tsv": lambda boards: "Quizzes\tSolutions\n" + each("{0}\t{0}".format)(boards),
    "json": json.dumps,
    "json rows": lambda boards: json.dumps([numbers(board) for board in boards], indent=1),
    "json batch": lambda boards: json.dumps({"boards": boards}),
    "jsonl": each(lambda board: json.dumps({"board": rows_of(board)})),
}
SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "empty lines": lambda text: f"\n \n{text}\n\n".encode(),
    "fenced": lambda text: f"```\n{text}\n```\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@st.composite
def collections(draw):
    size, random = (
        draw(st.sampled_from([4, 6, 9, 12, 16, 25])),
        draw(st.randoms(use_true_random=True)),
    )
    marks = SYMBOLS[:size] + "." * draw(st.integers(0, size))
    return ["".join(random.choices(marks, k=size**2)) for _ in range(draw(st.integers(1, 3)))]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=25)
@given(boards=collections(), saving=st.sampled_from(list(SAVINGS)))
def test_random_boards_are_read_back(form, boards, saving):
    assert boards_in(SAVINGS[saving](FORMS[form](boards))) == boards


FRAGMENTS = [A, SOLVED, A[:9], A[:40], "1.3.", "1234341221434321", "puzzle", "solution", "4.3E+78"]
FRAGMENTS += [*'\n\n\n,,;\t "[]{}:|#-.0\0é', '"board"', '"boards"', "null", "---", "\\ud800", "12"]


@given(
    data=st.binary() | st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join),
    form=st.sampled_from([None, None, *FORMATS]),
    size=st.sampled_from([None, None, 4, 16]),
    column=st.sampled_from([None, None, None, "2", "puzzle"]),
)
@pytest.mark.parametrize("start", ["", "puzzle,solution\n", "1,,3,\n" * 3, "[", "1.3.\n" * 3])
def test_arbitrary_bytes_give_rows_or_a_refusal(start, data, form, size, column):
    data = start.encode() + (data.encode() if isinstance(data, str) else data)
    try:
        outcome = read(data, ReadOptions(form, size, column))
    except MalformedJob as error:
        outcome = str(error)
    assert outcome


@pytest.mark.parametrize(
    ("line", "ref"),
    [
        (f"d41d8cd98f00b204e9800998ecf8427e {A} 7.2", "d41d8cd98f00b204e9800998ecf8427e"),
        (f"{'0a1b2c3d' * 8} {A}", "0a1b2c3d" * 8),
        (f"1234123412341234\t{A}", "1234123412341234"),
        (f"daily/2024-01-15: {A}", "daily/2024-01-15"),
        (f"17,{A},easy", "17"),
        (f"{A}:1:{SOLVED}", None),
        (f'"{A}"', None),
        (" ".join(rows_of(A)), None),
        (" ".join(A), None),
        (" ".join([*rows_of(A), "easy"]), None),
        (" ".join(["17", *rows_of(A), "2.5"]), "17"),
    ],
)
def test_what_leads_a_line_is_its_ref(line, ref):
    assert read(line) == [(1, ref, A)]


def test_titles_dates_rules_and_a_count_are_not_boards():
    text = f"2\nMy favourite puzzles\n{'=' * 81}\n2024-01-15\n{A}\n{'-' * 16}\nHard ones:\n{B}\n"
    assert read(text) == [(5, None, A), (8, None, B)]


def test_boards_of_several_sizes_and_forms_may_share_a_file():
    small = "1.3..4.22.4..3.1"
    assert boards_in(f"{A}\n{small}\n{B}") == [A, small, B]
    text = "\n".join([*rows_of(A), "", *rows_of(small), "", B, *rows_of(C)])
    assert boards_in(text) == [A, small, B, C]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("#AAuthor\n#B01-02-2024", ""),
        ("[Puzzle]", ""),
        ("1000", ""),
        ("*-----------*", "*-----------*\n\nI001\nE450023"),
        ("┌───┬───┬───┐", "└───┴───┴───┘"),
        ("- - - - - - - - -", "_________"),
        ("", "0123456789abcdef0123456789abcdef"),
    ],
)
def test_what_programs_put_around_a_grid_is_passed_over(above, below):
    assert boards_in("\n".join([above, *rows_of(A), below])) == [A]


@pytest.mark.parametrize("at", range(1, 26))
def test_a_stray_empty_line_changes_no_drawn_grid(at):
    lines = FORMS["drawn"]([A, B]).split("\n")
    assert boards_in("\n".join([*lines[:at], "", *lines[at:]])) == [A, B]


@pytest.mark.parametrize("row", [0, 4, 8])
def test_an_empty_row_of_a_sheet_has_no_givens(row):
    board = A[: 9 * row] + "." * 9 + A[9 * row + 9 :]
    assert boards_in(sheet(board)) == [board]


@pytest.mark.parametrize(
    "text",
    [
        f"Sudoku,,,,,,,,\n,,,,,,,,\n{sheet(A)}\n,,,,,,,,\n",
        "sep=;\n" + sheet(A).replace(",", ";"),
        sheet(A).replace("\n", ",\n") + ",",
        sheet(A).replace("5", "5.0").replace(",", ", "),
        "A,B,C,D,E,F,G,H,I\n" + sheet(A),
        ",0,1,2,3,4,5,6,7,8\n" + "\n".join(f"{n},{row}" for n, row in enumerate(sheet(A).split())),
    ],
)
def test_a_sheet_is_read_without_its_margins_and_labels(text):
    assert boards_in(text, name="sheet.csv") == [A]


def test_a_board_may_use_the_given_symbols():
    options = ReadOptions(symbols="WXYZ")
    assert boards_in("Words\nWX..\n..WX\nx...\n...Y\n", options) == ["12....122......3"]


@pytest.mark.parametrize("line", ["{n} {board}", "{n},{board}", "{n} {board} 7.5", "{board} easy"])
def test_small_boards_with_labels_are_not_rows_of_a_large_grid(line):
    board = "1.3..4.22.4..3.1"
    assert boards_in("\n".join(line.format(n=n, board=board) for n in range(18))) == [board] * 18


@pytest.mark.parametrize("title", ["Hard problem done", "------------ Puzzle 1 ------------"])
def test_a_title_is_no_row_even_where_letters_are_symbols(title):
    assert boards_in("\n".join([title, *[SYMBOLS] * 25])) == [SYMBOLS * 25]


def test_a_board_may_have_a_column_for_each_cell():
    header = ",".join(f"c{n}" for n in range(81))
    assert boards_in(f"{header}\n{','.join(A)}\n{','.join(B)}", name="wide.csv") == [A, B]


def test_one_line_of_sixteen_cells_is_a_small_board_and_no_sheet():
    assert boards_in("1,,,2,3,3,4,,1,1,,3,,1,3,") == ["1..2334.11.3.13."]


def test_a_long_sentence_is_not_a_large_board():
    assert boards_in("A fine collection of puzzles, compiled in Denmark. " * 3 + f"\n{A}") == [A]


@pytest.mark.parametrize("header", [False, True])
def test_an_empty_cell_of_a_markdown_table_is_a_blank(header):
    lines = ["|   " * 9 + "|"] * header
    lines += [f"| {' | '.join(row.replace('.', ' '))} |" for row in rows_of(A)]
    lines.insert(1, "|---" * 9 + "|")
    assert boards_in("\n".join(lines)) == [A]


@pytest.mark.parametrize("frame", ["board = [\n    {},\n]", "board = [{}]"])
def test_a_grid_may_be_a_list_in_a_program(frame):
    assert boards_in(frame.format(",\n    ".join(map(str, numbers(A))))) == [A]


def test_each_grid_has_its_own_blank():
    sparse = "." * 9 + A[9:36] + "." * 9 + A[45:]
    grids = ["\n".join(rows_of(board)) for board in (sparse.replace(".", "-"), B, C)]
    assert boards_in("\n\n".join(grids)) == [sparse, B, C]
