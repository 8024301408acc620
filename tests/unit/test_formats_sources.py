"""What a FILE argument may be, and the faults and limits of a whole file."""

import gzip
import io
import json
import os
import tracemalloc

import pytest

from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions, read_json, read_sections
from sudokuq.formats.source import MAX_LINE_LENGTH
from sudokuq.models.job import MAX_JOB_BYTES
from tests.support.reading import DEFAULTS, A, B, blocks_in, outcomes, read, rows_of


def boards_from(source):
    return [board for _, _, board in outcomes(read_sections(source, DEFAULTS))]


class Endless(io.RawIOBase):
    def __init__(self, unit):
        self.unit, self.given = unit, 0

    def readable(self):
        return True

    def readinto(self, buffer):
        data = self.unit * (len(buffer) // len(self.unit))
        buffer[: len(data)] = data
        self.given += len(data)
        return len(data)


def give_stdin(monkeypatch, stream):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
def test_standard_input_and_pipes_are_read_without_seeking(monkeypatch, encode):
    data = encode(f"{A}\n{B}\n".encode())
    give_stdin(monkeypatch, io.BytesIO(data))
    assert boards_from("-") == [A, B]
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    assert boards_from(f"/dev/fd/{reading}") == [A, B]
    os.close(reading)


@pytest.mark.parametrize(
    "source",
    [
        A,
        f"{A[:10]} {A[10:]}",
        "\n".join(rows_of(A)),
        "/".join(rows_of(A)),
        json.dumps({"board": A}),
        json.dumps([list(row) for row in rows_of(A)]),
    ],
)
def test_an_argument_may_be_a_board(source):
    assert boards_from(source) == [A]


def test_a_nearly_right_argument_gets_the_boards_error():
    assert "80 cells" in boards_from(A[1:])[0]
    assert "r1c1" in boards_from("z" + A[1:])[0]


@pytest.mark.parametrize("name", ["boards", "a/b.txt", "20240115103000.txt", "[1].csv", ""])
def test_a_mistyped_name_is_no_such_file(name):
    with pytest.raises(MalformedJob, match="no such file"):
        boards_from(name)


def test_a_directory_is_refused(tmp_path):
    with pytest.raises(MalformedJob, match="is a directory"):
        boards_from(str(tmp_path))


@pytest.mark.parametrize(
    ("data", "name", "problem"),
    [
        (b"", "a.csv", "no board"),
        (b"[]", "a.json", "no board"),
        (b"# nothing\nbut words\n", "a.txt", "no board"),
        (b"puzzle,solution\n", "a.csv", "no board"),
        (A.encode("utf-16"), "a.txt", "save it as UTF-8"),
        (A.encode("utf-16-le"), "a.txt", "save it as UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00", "a.xlsx", "damaged workbook"),
        (b"plain", "a.gz", "bad gzip"),
        (b"[" * 100_000, "a.json", "nested too deeply"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_fault_of_the_whole_file_names_its_cause(data, name, problem):
    with pytest.raises(MalformedJob, match=problem):
        read(data, name=name)


def test_boards_before_a_fault_come_first():
    blocks = blocks_in(gzip.compress(f"{A}\n{B}\n{A[:16]}".encode())[:-8])
    assert next(blocks).items == [A, B]
    with pytest.raises(MalformedJob, match="truncated"):
        next(blocks)


@pytest.mark.parametrize("length", [MAX_LINE_LENGTH + 1, 5 * MAX_LINE_LENGTH])
@pytest.mark.parametrize(
    ("start", "end"),
    [(A, B), (f"id,puzzle\n1,{A}", f"2,{B}"), ("\n".join(rows_of(A)), "\n".join(rows_of(B)))],
    ids=["lines", "table", "grids"],
)
def test_a_line_that_is_too_long_affects_only_itself(start, end, length):
    first, (line, _, error), last = read(f"{start}\n{'1' * length}\n{end}")
    assert (first[2], last[0], last[2]) == (A, line + 1, B)
    assert error == f"error: line {start.count(chr(10)) + 2} is longer than 65,536 characters"


@pytest.mark.parametrize(
    ("unit", "problem", "limit"),
    [
        (b"1", "longer than", MAX_JOB_BYTES),
        (b"\0", "binary", 2**20),
        (b"[", "larger than 64 MiB", MAX_JOB_BYTES),
    ],
)
def test_endless_input_is_refused(monkeypatch, unit, problem, limit):
    give_stdin(monkeypatch, io.BufferedReader(endless := Endless(unit)))
    with pytest.raises(MalformedJob, match=problem):
        boards_from("-")
    assert endless.given < limit + 2**20


def test_sections_are_full_and_their_lines_run_on():
    blocks = list(blocks_in(f"{A}\n" * 2500, block_size=1000))
    assert [len(block.items) for block in blocks] == [1000, 1000, 500]
    assert [line for block in blocks for line in block.lines] == list(range(1, 2501))


def test_memory_stays_flat_when_boards_are_large():
    data = ("1" * 625 + "\n").encode() * 40_000
    tracemalloc.start()
    sizes = [len(block.items) for block in blocks_in(data, block_size=100_000)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sum(sizes) == 40_000
    assert peak < 8 * 2**20


def test_a_small_json_document_is_read_up_to_its_limit(tmp_path):
    path = tmp_path / "rules.json"
    path.write_text('{"diagonal": true}', encoding="utf-8-sig")
    assert read_json(path) == {"diagonal": True}
    for text, problem in [("{", "bad JSON"), (" " * 2**20 + "1", "larger than 1 MiB")]:
        path.write_text(text)
        with pytest.raises(MalformedJob, match=problem):
            read_json(path)


@pytest.mark.parametrize("rows", [1, 2000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_that_is_not_utf8_affects_only_a_row_that_needs_it(rows, end):
    lines = [
        "Café",
        "id,puzzle,note",
        *[f"Ann,{A},é"] * rows,
        f"José,{A},",
        f"Bo,·{A[1:]},",
        f"Cy,{B},",
    ]
    *intact, ref, board, last = read(end.join(lines).encode("cp1252"))
    assert [found for _, _, found in [*intact, last]] == [*[A] * rows, B]
    assert [(line, "CSV UTF-8" in error) for line, _, error in (ref, board)] == [
        (rows + 3, True),
        (rows + 4, True),
    ]


def test_an_argument_in_letters_may_end_like_a_file_name():
    (block,) = read_sections("A..D.D....D.D.BC", ReadOptions(symbols="ABCD"))
    assert block.items == ["A..D.D....D.D.BC"]
