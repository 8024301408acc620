"""A damaged board gets an error of its own, and an ambiguous file an error that names a flag."""

import json

import pytest

from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions
from sudokuq.formats.readers.grid_splitting import MAX_HELD_GRIDS
from tests.support.reading import SOLVED, A, B, C, boards_in, read, rows_of

SMALL = "1.3..4.22.4..3.1"
LARGE = "".join("123456789ABCDEFG"[(index * 7) % 16] if index % 3 else "." for index in range(256))
PLACES = pytest.mark.parametrize("place", [0, 1, 2])


def assert_only_one_is_damaged(found, place, problem=""):
    expected = [A, B, C]
    assert len(found) == 3
    assert found[place].startswith("error: ")
    assert problem in found[place]
    del found[place], expected[place]
    assert found == expected


@PLACES
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (A[:-1], "80 cells"),
        (A + "1", "82 cells"),
        (A[:40] + "q" + A[41:], "r5c5"),
        (A.replace(".", "x"), "'x' is not a symbol"),
        (A.replace(".", "·"), "'·' is not a symbol"),
        (A.replace(".", "o"), "'o' is not a symbol"),
        ("".join(chr(ord(mark) + 0xFEE0) for mark in SOLVED), "not a symbol"),
        (A[:7], "7 cells"),
        (f"daily-two {A[:7]}", "7 cells"),
        (A[:30] + " " + A[31:], "cells"),
        ("1 " + A[:-1], "80 cells"),
        (A + B, "162 cells"),
        ("." * 15 + "1", "16 cells, but a 9×9 board has 81"),
        (f"{A[:20]}:1:{SOLVED}", "20 cells"),
        ("4.3E+78", "spreadsheet"),
        ("4,30E+78", "spreadsheet"),
        (A.replace(".", "0")[3:], "leading zeros"),
    ],
)
def test_a_damaged_line_affects_only_itself(place, line, problem):
    lines = [A, B, C]
    lines[place] = line
    assert_only_one_is_damaged(boards_in("\n".join(lines)), place, problem)


def bands(rows, between):
    return "\n".join([*rows[:3], between, *rows[3:-3], between, *rows[-3:]])


LAYOUTS = {
    "apart": lambda rows: "\n".join(rows) + "\n",
    "titled": lambda rows: "\n".join(["Grid 01", *rows]),
    "ruled": lambda rows: "\n".join([*rows, "=" * 9]),
    "drawn": lambda rows: bands(rows, "---+---+---") + "\n",
    "spaced bands": lambda rows: bands(rows, "") + "\n",
    "sheet": lambda rows: "\n".join(",".join(row).replace(".", "") for row in rows) + "\n,,,,,,,,",
}
DAMAGE = {
    "row lost": lambda rows: rows[:4] + rows[5:],
    "row twice": lambda rows: rows[:5] + rows[4:],
    "cell lost": lambda rows: [rows[0][1:], *rows[1:]],
    "cell moved": lambda rows: [rows[0][:-1], rows[0][-1] + rows[1], *rows[2:]],
    "row of words": lambda rows: [*rows[:4], "unknown", *rows[5:]],
    "odd blanks": lambda rows: [row.replace(".", "·") for row in rows],
    "bad symbol": lambda rows: ["z" + rows[0][1:], *rows[1:]],
}


@PLACES
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_damaged_grid_leaves_the_others_aligned(layout, damage, place):
    grids = [rows_of(board) for board in (A, B, C)]
    grids[place] = DAMAGE[damage](grids[place])
    assert_only_one_is_damaged(boards_in("\n".join(map(LAYOUTS[layout], grids))), place)


def test_a_lost_row_and_an_extra_one_do_not_cancel_out():
    found = read("\n".join([*rows_of(A)[1:], "", *rows_of(B), B[:9]]))
    assert [(line, text.split(" has ")[1][:2]) for line, _, text in found] == [
        (1, "8 "),
        (10, "10"),
    ]


def test_grids_with_no_gaps_are_not_cut_by_guesswork():
    (found,) = boards_in("\n".join(rows_of(A)[1:] + rows_of(B) + rows_of(C)))
    assert "the 26 rows on lines 1 to 26 do not make whole 9×9 grids" in found


@pytest.mark.parametrize("layout", ["apart", "spaced bands"])
def test_grids_stay_aligned_past_what_the_reader_holds(layout):
    grids = [rows_of(A)[1:]] + [rows_of(B)] * (MAX_HELD_GRIDS + 5)
    first, *rest = boards_in("\n".join(map(LAYOUTS[layout], grids)))
    assert "has 8 rows, but a 9×9 board has 9" in first
    assert rest == [B] * (MAX_HELD_GRIDS + 5)


@pytest.mark.parametrize("end", [[], ["", *rows_of(C)]])
def test_no_verdict_follows_a_lost_row_in_a_long_run_with_no_gaps(end):
    count, after = 2 * MAX_HELD_GRIDS + 5, [C] if end else []
    rows = rows_of(A) + rows_of(B) * count
    assert boards_in("\n".join(rows + end)) == [A, *[B] * count, *after]
    error, *rest = boards_in("\n".join(rows[1:] + end))
    assert f"lines 1 to {len(rows) - 1} do not make whole grids" in error
    assert rest == after


def test_a_gap_before_a_long_run_does_not_vouch_for_the_run():
    first, run = [*rows_of(A), ""], rows_of(B) * (MAX_HELD_GRIDS + 200)
    assert boards_in("\n".join(first + run)) == [A, *[B] * (MAX_HELD_GRIDS + 200)]
    board, error = boards_in("\n".join(first + run[:5000] + run[5001:]))
    assert board == A
    assert "do not make whole" in error


def rounded(board):
    return board.replace(".", "0")[:15].ljust(len(board), "0")


@pytest.mark.parametrize("form", ["{}", "id7 {} hard", "puzzle,level\n{},3"])
def test_a_board_with_zeros_after_its_fifteenth_digit_is_not_judged(form):
    (error,) = boards_in(form.format(rounded(SOLVED)))
    assert "only zeros after 15 digits, as when a spreadsheet rounds" in error
    for board in (rounded(SOLVED).replace("0", "."), "11".ljust(81, "0"), "0" * 81):
        assert boards_in(form.format(board)) == [board.replace("0", ".")]


def test_one_rounded_board_casts_doubt_on_sparser_ones():
    found = boards_in(f"{rounded(SOLVED)}\n{'53007'.ljust(81, '0')}\n{A.replace('.', '0')}")
    assert ["spreadsheet" in text for text in found] == [True, True, False]


def test_small_solutions_that_all_lost_their_last_digit_are_not_judged():
    solutions = ["1234341221434321", "4132231434211243", "3421213442131342"]
    found = boards_in("\n".join(["solution", *map(rounded, solutions)]))
    assert ["spreadsheet" in text for text in found] == [True] * 3
    assert boards_in(f"{solutions[0]}\n{rounded(solutions[0])}")[1] == "123434122143432."


@PLACES
@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        (f"{A},1.23457E+80", "a spreadsheet made a number of it"),
        (f"{A},{SOLVED}.0", "a spreadsheet made a number of it"),
        (f"{B.replace('.', '0')[3:]},{SOLVED}", "leading zeros"),
        (f"{A},", "column 'answer' is empty"),
        (A, "column 'answer' is empty"),
        (f",{SOLVED}", "column 'puzzle' is empty"),
        (f"{A},#N/A", "not a board"),
        (f'"{A},{SOLVED}', ""),
        (f"{A},{A},{SOLVED}", "the row has 4 cells"),
    ],
)
def test_a_damaged_row_of_a_table_keeps_its_line_and_ref(place, cells, problem):
    rows = [f"{board},{board}" for board in (A, B, C)]
    rows[place] = cells
    found = read("id,puzzle,answer\n" + "\n".join(f"r{n},{row}" for n, row in enumerate(rows)))
    assert [(line, ref) for line, ref, _ in found] == [(2, "r0"), (3, "r1"), (4, "r2")]
    assert_only_one_is_damaged([board for _, _, board in found], place, problem)


def test_a_column_that_is_all_damaged_still_names_the_spreadsheet():
    found = boards_in("puzzle\n4.3E+78\n1.2E+80\n") + boards_in("103004022040031\n40020400301\n")
    assert ["spreadsheet" in error for error in found] == [True] * 4


@pytest.mark.parametrize("write", ["\n".join, json.dumps])
def test_sixteen_lines_of_sixteen_need_a_size(write):
    text = write([SMALL] * 16)
    with pytest.raises(MalformedJob, match="--size 16 or --size 4"):
        read(text)
    assert boards_in(text, ReadOptions(size=4)) == [SMALL] * 16
    assert boards_in(text, ReadOptions(size=16)) == [SMALL * 16]


def test_format_also_settles_sixteen_lines():
    text = "\n".join([SMALL] * 16)
    assert boards_in(text, ReadOptions(format="lines")) == [SMALL] * 16
    assert boards_in(text, ReadOptions(format="grid")) == [SMALL * 16]


def test_high_symbols_or_another_count_leave_one_reading():
    assert boards_in("\n".join(rows_of(LARGE))) == [LARGE]
    assert boards_in("\n".join([SMALL] * 17)) == [SMALL] * 17
    assert "has 15 rows" in boards_in("\n".join(rows_of(LARGE)[1:]))[0]


def test_zero_on_a_large_board_is_never_guessed():
    text = "\n".join(rows_of(LARGE.replace("G", "0").replace(".", "0")))
    assert "set symbols" in boards_in(text)[0]
    numbers = "\n".join([" ".join(["-", *map(str, range(15))])] * 16)
    assert "number the values from 1" in boards_in(numbers)[0]


def test_a_sheet_with_empty_edges_that_fit_two_sizes_needs_a_size():
    text = "\n".join(",".join(row).replace(".", "") + "," for row in rows_of(A)) + "\n" + "," * 9
    with pytest.raises(MalformedJob, match="--size 9 or --size 10"):
        read(text)
    assert boards_in(text, ReadOptions(size=9)) == [A]


def test_size_refuses_a_board_of_another_size():
    assert "--size is 9" in boards_in(f"{A}\n{SMALL}", ReadOptions(size=9))[1]


@PLACES
@pytest.mark.parametrize(
    ("intact", "line", "problem"),
    [
        ("7,{}", "2,n/a", "no board follows the ID"),
        ("7 {}", "2", "no board follows the ID"),
        ("a1 {}", "b2", "no board follows the ID"),
        ("a1 {}", "d4 N/A", "no board follows the ID"),
        ("a1 {}", "d4 missing", "no board follows the ID"),
        ("Puzzle 1: {}", "Puzzle 2:", "no board follows the ID"),
        ("bob,{}", "alice,", "no board follows the ID"),
        ("bob,{}", "alice,N/A", "no board follows the ID"),
        ("{}", "53.", "not a board"),
        ("{}", "..", "not a board"),
        ("{}", "#VALUE!", "not a board"),
        ("{}", "#N/A", "not a board"),
        ("{}", "NaN", "not a board"),
        ("{}", A.replace(".", " "), "spaces are not blanks"),
        ("{}", A[:30], "30 cells, but a 9×9 board has 81"),
        ("{}:1:" + SOLVED, f":1:{SOLVED}", "no puzzle"),
        ("{}:1:" + SOLVED, f"1:{SOLVED}", "no puzzle"),
        ("{}:0", f":1:{SOLVED}", "no puzzle"),
        ("a1 {} " + SOLVED, f"b2 {SOLVED}", "no puzzle"),
        ("{} 1.2", f"{A} 1.2{B} 3.4", "line break"),
        ("{} easy", f"{A} easy{B} hard", "line break"),
        ("a1 {} 1.2", f"a1 {A} 1.2b2 {B} 3.4", "line break"),
        ("{}:1:" + SOLVED, f"{A}:1:{SOLVED}{B}:1:{SOLVED}", "line break"),
    ],
    ids=lambda value: value[:12],
)
def test_a_line_that_has_lost_or_gained_a_board_is_an_error(place, intact, line, problem):
    lines = [intact.format(board) for board in (A, B, C)]
    lines[place] = line
    found = read("\n".join(lines), ReadOptions(ignore=("solution",) * (SOLVED in intact)))
    assert [number for number, _, _ in found] == [1, 2, 3]
    assert_only_one_is_damaged([board for _, _, board in found], place, problem)


@pytest.mark.parametrize("ref", ["a1", "bob"])
def test_a_title_among_lines_with_ids_is_skipped(ref):
    text = f"My puzzles\n{ref} {A}\n-----\nHard ones:\n{ref} {B}"
    assert read(text) == [(2, ref, A), (5, ref, B)]


@pytest.mark.parametrize("between", ["---+---+---", ""])
def test_banded_grids_with_nothing_between_them_are_never_spliced(between):
    a, b, c = (bands(rows_of(board), between) for board in (A, B, C))
    assert boards_in(f"{a}\n{b}") == [A, B]
    assert boards_in(f"{c}\n\n{a}\n{b}\n\n{c}") == [C, A, B, C]
    for text in (f"{a}\n{b}\n{c}", f"{a}\n{b}\n\n{c}\n\n{a}"):
        lines = text.split("\n")
        for index in range(len(lines)):
            found = boards_in("\n".join(lines[:index] + lines[index + 1 :]))
            assert {board for board in found if not board.startswith("error")} <= {A, B, C}


@pytest.mark.parametrize("stub", ["5", "53."])
def test_a_file_of_grids_that_was_cut_in_a_first_row_says_so(stub):
    first, second = read("\n".join([*rows_of(A), "", stub]))
    assert (first[2], second[0]) == (A, 11)
    assert "cut short" in second[2]
