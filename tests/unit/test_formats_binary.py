"""Parquet, Arrow, NumPy and Excel files, and small files that unpack to huge ones."""

import bz2
import gzip
import io
import sys
import zipfile
import zlib
from collections import deque
from functools import partial
from random import Random

import numpy as np
import pyarrow as pa
import pytest

from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions, read_sections
from tests.support.files import (
    BINARY_FORMS,
    arrow,
    edited,
    npy,
    numbers,
    opensudoku,
    parquet,
    typed,
    xlsx,
)
from tests.support.reading import DEFAULTS, SOLVED, A, B, C, blocks_in, boards_in, outcomes, read

ENTITIES = '<!DOCTYPE x [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;&a;&a;&a;&a;">]>'


@pytest.mark.parametrize("form", BINARY_FORMS)
def test_each_form_is_read_back_from_a_file_and_gzipped_from_a_pipe(form, monkeypatch):
    data = BINARY_FORMS[form]([A, B, C])
    assert boards_in(data) == [A, B, C]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(data))))
    assert [board for _, _, board in outcomes(read_sections("-", DEFAULTS))] == [A, B, C]


@pytest.mark.parametrize("write", [parquet, arrow])
def test_a_typed_table_gives_the_rows_of_the_same_csv_file(write):
    rows = [(n, A, SOLVED) for n in range(4500)]
    rows[2100], rows[4400] = (2100, A, None), (None, B[1:], SOLVED)
    text = "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    columns = dict(zip(["id", "question", "answer"], zip(*rows, strict=True), strict=True))
    from_csv = [(line - 1, *rest) for line, *rest in read(f"id,question,answer\n{text}")]
    assert read(write(columns)) == from_csv
    assert sum(board != SOLVED for _, _, board in from_csv) == 2


def test_a_bad_board_in_an_array_affects_only_itself():
    stack = np.array([*map(numbers, (A, B, C))])
    stack[1, 0, 1] = 10
    for data in (npy(stack), npy(np.asfortranarray(stack)), parquet({"grid": stack.tolist()})):
        error = "error: r1c2: 10 is out of range for a 9×9 board"
        assert read(data) == [(1, None, A), (2, None, error), (3, None, C)]


@pytest.mark.parametrize("shape", [(9, 9), (81,), (1, 81), (1, 9, 9, 1), (1, 1, 9, 9)])
def test_an_array_may_hold_one_board(shape):
    cells = np.array(numbers(A)).reshape(shape)
    assert boards_in(npy(cells)) == [A]
    assert boards_in(npy(np.where(cells, cells, -1)), ReadOptions(blanks=("-1",))) == [A]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (npy(np.zeros((2, 2, 9, 9))), r"shape \(2, 2, 9, 9\)"),
        (npy(np.array([{}])), "Python objects"),
        (npy(np.zeros((3, 9, 9)))[:-9], "damaged NumPy file"),
        (parquet({"puzzle": [A]})[:-9], "damaged Parquet file"),
        (parquet({"a": [1], "b": ["x"]}), "'a' and 'b' hold no boards"),
        (xlsx([[A]], left=2000), "more than 2,000 columns"),
        (xlsx([[*row, None, *row] for row in typed(A)]), "beside the 9×9 grid"),
        (xlsx([]), "no board found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, problem):
    with pytest.raises(MalformedJob, match=problem):
        read(data)


@pytest.mark.parametrize(("top", "left"), [(0, 0), (1, 1), (3, 2), (0, 7)])
@pytest.mark.parametrize("board", [A, A[:36] + "." * 9 + A[45:], "1..4.4....4.4..1"])
def test_a_grid_may_be_typed_anywhere_on_a_sheet(board, top, left):
    assert read(xlsx(typed(board), top=top, left=left)) == [(top + 1, None, board)]


@pytest.mark.parametrize("empty", [range(9), range(72, 81), range(0, 81, 9), range(8, 81, 9)])
def test_an_empty_edge_is_a_blank_row_at_the_corner_and_ambiguous_elsewhere(empty):
    board = "".join("." if index in empty else cell for index, cell in enumerate(A))
    try:
        (found,) = boards_in(xlsx(typed(board), top=1, left=1))
    except MalformedJob as error:
        found = str(error)
    assert "put a 0 in it" in found
    if 80 in empty:
        assert boards_in(xlsx(typed(board))) == [board]


def test_a_board_that_a_workbook_holds_as_a_number_is_an_error():
    found = boards_in(xlsx([["puzzle"], [float(SOLVED)], [1234341221434320], [A]]))
    assert ["a spreadsheet made a number of it" in text for text in found] == [True, True, False]


def test_a_sheet_of_notes_needs_no_column():
    assert boards_in(xlsx([["By Ann"]], [["mine"], [A]]), ReadOptions(column="mine")) == [A]


def test_every_sheet_is_read_unless_one_is_chosen():
    book = xlsx([["Read me first"]], [["puzzle"], [A]], [[B, C]], typed(C))
    blocks = list(blocks_in(book))
    assert [(block.sheet, block.items) for block in blocks] == [
        ("Page 2", [A]),
        ("Page 3", [None]),
        ("Page 4", [C]),
    ]
    assert "--column" in blocks[1].errors[0].message
    assert boards_in(book, ReadOptions(records="page 4")) == [C]


@pytest.mark.parametrize(("form", "library"), [("parquet", "pyarrow"), ("xlsx", "openpyxl")])
def test_without_the_extra_the_message_says_what_to_install(monkeypatch, form, library):
    data = BINARY_FORMS[form]([A])
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, "sudokuq.formats.readers.arrow_files", raising=False)
    with pytest.raises(MalformedJob, match=r"pip install 'sudokuq\[tables\]'"):
        read(data)


def with_sheet(change):
    """A workbook whose sheet's XML has been changed."""
    return edited(xlsx([[A]]), {"sheet1.xml": change})


BOMBS = {
    "gzip": lambda: zlib.compress(b"1\n" * 2**23, wbits=31) * 256,
    "workbook": lambda: with_sheet(lambda xml: xml + b" " * 2**25),
    "parquet rows": lambda: parquet({"puzzle": pa.nulls(2**24, pa.string())}),
    "parquet lists": lambda: parquet(
        {"grid": pa.chunked_array([pa.array([np.zeros(2**22, np.int8)])] * 17)}
    ),
    "arrow": lambda: arrow(
        pa.Table.from_batches([pa.record_batch({"puzzle": ["1" * 2**24]})] * 40), compression="zstd"
    ),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_before_any_row(kind):
    with pytest.raises(MalformedJob, match="it unpacks to over"):
        next(blocks_in(BOMBS[kind](), block_size=1))


@pytest.mark.slow
def test_the_empty_cells_that_a_workbook_leaves_out_count_too():
    def spread(xml):
        return xml.replace(b'"A1" t', b'"BXX1" t').replace(b"</row>", b'</row><row r="1000000"/>')

    with pytest.raises(MalformedJob, match="it unpacks to over"):
        read(with_sheet(spread))


@pytest.mark.parametrize("write", [arrow, partial(parquet, store_schema=False)])
@pytest.mark.slow
def test_a_long_text_that_a_table_repeats_counts_each_time(write):
    notes = pa.DictionaryArray.from_arrays(np.zeros(4000, np.int8), ["x" * 2**20])
    blocks = blocks_in(write({"puzzle": [A] * 4000, "note": notes}), ReadOptions(keep=("note",)))
    with pytest.raises(MalformedJob, match="it unpacks to over"):
        deque(blocks, 0)


@pytest.mark.parametrize(
    "data",
    [
        opensudoku([A]).replace("<opensudoku>", f"{ENTITIES}<opensudoku>&b;"),
        with_sheet(lambda xml: ENTITIES.encode() + xml),
    ],
    ids=["opensudoku", "workbook"],
)
def test_xml_with_entities_is_refused(data):
    with pytest.raises(MalformedJob, match=r"(?i)entities"):
        read(data)


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, A)
    return file.getvalue()


NUMBERS = b"".join(b"%010d 00000 n\n" % index for index in range(300))
FOREIGN = {
    "PDF file: save the boards as plain text": b"%PDF-1.4\n" + NUMBERS,
    "PNG image: sudokuq does not read pictures": b"\x89PNG\r\n\x1a\n" + NUMBERS,
    "JPEG image": b"\xff\xd8\xff\xe0\n" + NUMBERS,
    r"\.xls .* save it as \.xlsx or CSV": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + NUMBERS,
    r"\.ods .* save it as \.xlsx or CSV": zipped("mimetype", "content.xml"),
    "Word document": zipped("[Content_Types].xml", "word/document.xml"),
    "it is an archive": zipped("boards.txt"),
    "archive: unpack it": bz2.compress(A.encode()),
    "HTML": f"<!DOCTYPE html>\n<p>{A}</p>".encode(),
    "binary file of no known form": b"DATA\n" + Random(1).randbytes(5000),
}


@pytest.mark.parametrize("problem", FOREIGN)
def test_a_file_of_another_kind_is_refused_before_any_row(problem):
    with pytest.raises(MalformedJob, match=problem):
        next(blocks_in(FOREIGN[problem], block_size=1))
