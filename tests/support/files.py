"""Writers for each form of file, and the ways in which people save one."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from sudokuq.core.board import SYMBOLS
from tests.support.reading import rows_of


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


def boxed(board):
    """With Unicode's lines around each cell, and a space for a blank."""
    rows = [row.replace(".", " ") for row in rows_of(board)]
    rule = "┠" + "┼".join(["───"] * len(rows)) + "┨"
    return "\n".join([rule, *(f"┃ {' │ '.join(row)} ┃\n{rule}" for row in rows)])


def pencil_marks(board):
    return "".join("".join(d if cell in (".", d) else "." for d in "123456789") for cell in board)


def saved_game(puzzle, state):
    marks = ",12,,,,,,45,\n" * 9
    grids = ["\n".join(rows_of(board)) for board in (puzzle, state, "." * 80 + "1")]
    return "#A me\n[Puzzle]\n{}\n[State]\n{}\n[PencilMarks]\n{marks}[Colours]\n{}\n".format(
        *grids, marks=marks
    )


def opensudoku(boards):
    games = "".join(f'<game data="{board}" />\n' for board in boards)
    return f'<?xml version="1.0"?>\n<opensudoku>\n<name>Mine</name>\n{games}</opensudoku>\n'


def _bytes_of(write):
    write(file := io.BytesIO())
    return file.getvalue()


def npy(array):
    return _bytes_of(lambda file: np.save(file, array))


def parquet(columns, **options):
    return _bytes_of(lambda file: pq.write_table(pa.table(columns), file, **options))


def arrow(columns, **options):
    return _bytes_of(lambda file: feather.write_feather(pa.table(columns), file, **options))


def arrow_stream(columns):
    def write(file):
        with pa.ipc.new_stream(file, pa.table(columns).schema) as writer:
            writer.write(pa.table(columns))

    return _bytes_of(write)


def xlsx(*sheets, top=0, left=0):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        page = book.create_sheet(f"Page {number + 1}") if number else book.active
        for r, row in enumerate(rows, top + 1):
            for c, value in enumerate(row, left + 1):
                if value is not None:
                    page.cell(r, c, value)
    return _bytes_of(book.save)


def edited(workbook, changes):
    """A workbook in which a function has changed each of the named parts."""
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as original,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as changed,
    ):
        for name in original.namelist():
            change = changes.get(name.rpartition("/")[2], bytes)
            changed.writestr(name, change(original.read(name)))
    return file.getvalue()


def typed(board):
    return [[value or None for value in row] for row in numbers(board)]


def _records(boards):
    return [{"ID": n, "Puzzle": board, "level": "easy"} for n, board in enumerate(boards)]


# These are for 9×9 boards.
MORE_FORMS = {
    "boxed": each(boxed, "\n\n"),
    "a cell a line": each("\n".join, "\n\n"),
    "library": each(":0000:x:{}:::".format),
    "pencil marks": each(pencil_marks),
    "saved games": each(lambda board: saved_game(board, board)),
    "opensudoku": opensudoku,
    "data set": lambda boards: json.dumps(_records(boards), indent=1),
    "data set in lines": lambda boards: each(json.dumps)(_records(boards)),
    "wrapped": lambda boards: json.dumps({"v": 2, "tags": ["a"], "all": {"of": _records(boards)}}),
}
BINARY_FORMS = {
    "npy": lambda boards: npy(np.array([*map(numbers, boards)], np.int8)),
    "npy of floats": lambda boards: npy(np.array([*map(numbers, boards)], float).reshape(-1, 81)),
    "npy of text": lambda boards: npy(np.array(boards, "S")),
    "parquet": lambda boards: parquet({"n": range(len(boards)), "puzzle": boards}),
    "parquet of rows": lambda boards: parquet({"Grid": [*map(numbers, boards)]}),
    "parquet with nulls": lambda boards: parquet({"Grid": [*map(typed, boards)]}),
    "arrow": lambda boards: arrow({"x": pa.array(boards).dictionary_encode()}),
    "arrow stream": lambda boards: arrow_stream({"quiz": boards}),
    "xlsx": lambda boards: xlsx([["My list"], [], ["n", "Puzzle"], *enumerate(boards)], left=1),
    "xlsx of a column": lambda boards: xlsx([[board] for board in boards]),
    "xlsx of cells": lambda boards: xlsx(*map(typed, boards), top=1, left=1),
}
