"""A grid reads the same in any brackets and separators: as lines, in a cell and in JSON."""

import csv
import io
import json

import numpy as np
import pytest

from sudokuq.formats import ReadOptions
from tests.support.files import drawn, numbers, typed
from tests.support.reading import A, B, boards_in, rows_of

LARGE = "".join("123456789ABCDEFG"[(index * 7) % 16] if index % 3 else "." for index in range(256))


def listed(rows):
    return "[" + ",\n ".join(map(str, rows)) + "]"


def in_braces(board):
    return listed(numbers(board)).replace("[", "{").replace("]", "}")


NOTATIONS = {
    "C": in_braces,
    "C with a declaration": lambda board: f"int grid[9][9] = {in_braces(board)};",
    "Java": lambda board: f"int[][] grid = new int[][] {in_braces(board)};",
    "Python with None": lambda board: listed(typed(board)),
    "Python with a name": lambda board: f"board = {listed(numbers(board))}",
    "Python with a last comma": lambda board: listed(numbers(board))[:-1] + ",\n]",
    "tuples": lambda board: listed(map(tuple, numbers(board))),
    "quoted cells": lambda board: listed([str(v or "") for v in row] for row in numbers(board)),
    "rows alone": lambda board: listed(numbers(board))[1:-1],
    "NumPy": lambda board: str(np.array(numbers(board))),
    "NumPy's repr": lambda board: repr(np.array(numbers(board), np.int8)),
    "NumPy's floats": lambda board: str(np.array(numbers(board), float)),
    "floats": lambda board: listed(np.array(typed(board), float).tolist()),
    "drawn": drawn,
}


def in_a_cell(text):
    csv.writer(file := io.StringIO()).writerows([["board", "level"], [text, "easy"]])
    return file.getvalue()


PLACES = {
    "a file": str,
    "a cell": in_a_cell,
    "a job": lambda text: json.dumps({"board": text}),
    "a record": lambda text: json.dumps([{"puzzle": text, "level": "easy"}]),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_grid_reads_the_same_in_any_notation(notation, place):
    assert boards_in(PLACES[place](NOTATIONS[notation](A))) == [A]


@pytest.mark.parametrize("notation", [name for name in NOTATIONS if name != "drawn"])
def test_a_grid_in_any_notation_may_stand_on_one_line(notation):
    lines = [NOTATIONS[notation](board).replace("\n", " ") for board in (A, B)]
    assert boards_in("\n".join(["Two boards", *lines])) == [A, B]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("notation", ["C", "Python with None", "tuples"])
def test_a_large_grid_keeps_its_numbers_whole(notation, place):
    assert boards_in(PLACES[place](NOTATIONS[notation](LARGE))) == [LARGE]


@pytest.mark.parametrize("place", ["a cell", "a job", "a record"])
def test_a_list_that_lost_a_cell_is_refused_for_that(place):
    (error,) = boards_in(PLACES[place](str(typed(A)).replace("None, ", "", 1)))
    assert "has 80 cells" in error


def test_an_error_gives_the_alphabet_and_the_blank_together():
    letters = LARGE.translate(str.maketrans(".123456789ABCDEFG", "+abcdefghijklmnop"))
    text, symbols = "\n".join(map(",".join, rows_of(letters))), "ABCDEFGHIJKLMNOP"
    assert boards_in(text)[0].endswith(f"give --symbols {symbols} --blanks +")
    assert boards_in(text, ReadOptions(symbols=symbols))[0].endswith("give --blanks +")
    assert boards_in(text, ReadOptions(symbols=symbols, blanks=("+",))) == [LARGE]
