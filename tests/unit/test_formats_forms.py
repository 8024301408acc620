"""Each form gives back the boards that were written in it, however it was saved."""

import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sudokuq.core.board import SYMBOLS
from sudokuq.errors import MalformedJob
from sudokuq.formats import FORMATS, ReadOptions
from tests.support.files import (
    FORMS,
    MORE_FORMS,
    SAVINGS,
    numbers,
    opensudoku,
    pencil_marks,
    saved_game,
    sheet,
)
from tests.support.reading import SOLVED, A, B, C, boards_in, items_in, read, rows_of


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


@pytest.mark.parametrize("saving", sorted(SAVINGS.keys() - {"fenced"}))
@pytest.mark.parametrize("form", MORE_FORMS)
def test_each_form_of_classic_boards_is_read_back(form, saving):
    boards = [A, "." * 9 + B[9:], C]
    assert boards_in(SAVINGS[saving](MORE_FORMS[form](boards))) == boards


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
        (f"{A}:2", None),
        (f'"{A}"', None),
        (" ".join(rows_of(A)), None),
        (" ".join(A), None),
        (" ".join([*rows_of(A), "easy"]), None),
        (" ".join(["17", *rows_of(A), "2.5"]), "17"),
    ],
)
def test_the_text_before_a_board_is_its_ref(line, ref):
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
def test_what_programs_put_around_a_grid_is_skipped(above, below):
    assert boards_in("\n".join([above, *rows_of(A), below])) == [A]


@pytest.mark.parametrize("index", range(1, 26))
def test_a_stray_empty_line_changes_no_drawn_grid(index):
    lines = FORMS["drawn"]([A, B]).split("\n")
    assert boards_in("\n".join([*lines[:index], "", *lines[index:]])) == [A, B]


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


LARGE = "".join(SYMBOLS[(index * 7) % 16] if index % 3 else "." for index in range(256))


@pytest.mark.parametrize("form", ["bare", "spaced", "drawn"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_large_grid_reads_the_same_whatever_its_checksum(form, gap):
    random = Random(1)
    for length in (8, 32, 40, 64):
        for marks in ("0", "0123456789", "0123456789a", "0123456789ABCDEF", "abcdef", "qZ7+/"):
            checksum = "".join(random.choices(marks, k=length))
            for line in (checksum, f"md5: {checksum}\n"):
                assert boards_in(FORMS[form]([LARGE]) + gap + line) == [LARGE], line


def test_a_saved_game_is_its_state_checked_against_its_puzzle():
    state = A.replace(".", "2", 1)
    assert items_in(saved_game(A, state)) == [{"board": state, "puzzle": A}]
    line = f":0300:2:{A.replace('.', '+2', 1)}:314 315:226::"
    assert items_in(line) == [{"board": state, "puzzle": A, "ref": "0300:2"}]
    cells = "".join(
        f"{s.replace('.', '0')}|-|{int(p == '.')}|" for p, s in zip(A, state, strict=True)
    )
    (game,) = items_in(opensudoku([f"version: 1&#10;{cells}"]))
    assert ["".join(game[field]).replace("0", ".") for field in ("board", "puzzle")] == [state, A]


def test_boxes_may_have_spaces_for_blanks():
    rows = [" ".join(row.replace(".", " ")) for row in rows_of(A)]
    assert boards_in("\n".join(f"║ {row[:5]} │ {row[6:11]} │ {row[12:]} ║" for row in rows)) == [A]


def test_pencil_marks_become_constraints():
    marks = pencil_marks(A)
    marks = marks[:9] + ".23......" * 2 + marks[27:]
    constraint = {"type": "candidates", "cells": [[0, 1], [0, 2]], "values": [2, 3]}
    item = {"board": A, "rules": {"constraints": [constraint]}}
    assert items_in(marks) == items_in(f'["{marks}"]') == [item]
    assert items_in(f"puzzle,solution\n{marks},{SOLVED}") == [item | {"board": SOLVED, "puzzle": A}]
    assert "r1c1 has no candidate" in boards_in("." * 9 + marks[9:])[0]
    assert "729 cells" in boards_in(A * 9)[0]


@pytest.mark.parametrize(
    ("mark", "flag"), [("X", "--blanks X"), ("?", "--blanks '?'"), ("-1", "--blanks=-1")]
)
@pytest.mark.parametrize(
    "write",
    [
        lambda cells: " ".join(cells),
        lambda cells: "id,puzzle\nx-1," + " ".join(cells),
        lambda cells: "\n".join(" ".join(row) for row in rows_of(cells)),
        lambda cells: "\n".join("\t".join(row) for row in rows_of(cells)),
        lambda cells: "\n".join(cells),
        lambda cells: json.dumps([int(cell) if cell[-1].isdigit() else cell for cell in cells]),
        lambda cells: json.dumps({"Puzzle": rows_of(cells), "level": 1}),
    ],
)
def test_an_error_suggests_the_blanks_that_make_a_board_readable(write, mark, flag):
    text = write([mark if cell == "." else cell for cell in A])
    assert boards_in(text)[0].endswith(f"give {flag}")
    ((_, ref, board),) = read(text, ReadOptions(blanks=(mark,)))
    assert (ref, board) in [(None, A), ("x-1", A)]


@pytest.mark.parametrize("letters", ["ABCDEFGHI", "abcdefghi", "SUDOKWRTZ", "一二三四五六七八九"])
@pytest.mark.parametrize("form", ["lines", "labelled", "csv", "apart", "drawn", "sheet"])
@pytest.mark.parametrize("board", [B, SOLVED], ids=["puzzle", "full"])
def test_a_board_in_another_alphabet_is_reported(board, form, letters):
    board = board[9:] + board[:9]
    if form == "sheet":
        other = sheet(board).translate(str.maketrans("123456789", letters))
        text = "\n\n".join([sheet(A), other, sheet(C)])
    else:
        text = FORMS[form]([A, board.translate(str.maketrans("123456789", letters)), C])
    first, *errors, last = boards_in(text)
    assert (first, last) == (A, C)
    assert errors
    assert all(error.startswith("error") for error in errors)


@pytest.mark.parametrize("ref", ["#1", "Puzzle #12"])
def test_a_number_sign_before_a_board_is_no_comment(ref):
    assert read(f"# {C}\n#{C}\n{ref} {A}\n{ref} {B}") == [(3, ref, A), (4, ref, B)]


TIMES = [
    "2024-03-05 10:11:12.123456789 +0100 CET m=+0.000012345",
    "2024-03-05T10:11:12.123456Z",
    "2024-03-05T10:11:12+01:00",
    "2024/03/05 10:11:12",
    "05.03.2024 10:11",
    "3/5/2024 10:11:12 AM",
    "20240305T101112",
    "1709633472123",
]


@pytest.mark.parametrize("header", [*TIMES, f"Made on {TIMES[0]}", "100 4", "9 9", "3 3 2", "2"])
@pytest.mark.parametrize("form", ["lines", "bare", "spaced", "drawn", "sheet", "csv"])
@pytest.mark.parametrize("boards", [[A, B], ["1.3..4.22.4..3.1"] * 2], ids=["9×9", "4×4"])
def test_a_time_or_a_count_above_the_boards_is_no_board(boards, form, header):
    assert boards_in(f"{header}\n{FORMS[form](boards)}") == boards


@pytest.mark.parametrize("time", [*TIMES, "1709633472123456"])
def test_a_time_beside_the_records_of_a_wrapper_is_no_board(time):
    assert boards_in(json.dumps({"made": time, "puzzles": [A, B]})) == [A, B]


@pytest.mark.parametrize(
    "rows", [["12 34", "34 12", "21 43", "43 21"], ["1234", "3412", "2143", "4321"]]
)
def test_a_first_row_of_numbers_is_no_header(rows):
    assert boards_in("\n".join(rows)) == ["1234341221434321"]
