"""Boards and a reader that the tests of the formats share."""

import tempfile
from math import isqrt
from pathlib import Path

from sudokuq.core.board import to_text
from sudokuq.errors import MalformedJob
from sudokuq.formats import ReadOptions, read_sections
from sudokuq.formats.advice import add_advice
from sudokuq.judge import judge
from sudokuq.models import parse_job

SOLVED = "".join(
    str((3 * row + row // 3 + column) % 9 + 1) for row in range(9) for column in range(9)
)
A, B, C = (
    "".join(mark if at % step in (0, 3) else "." for at, mark in enumerate(SOLVED))
    for step in (5, 7, 4)
)
DEFAULTS = ReadOptions()


def rows_of(board):
    size = isqrt(len(board))
    return [board[start : start + size] for start in range(0, len(board), size)]


def blocks_in(data, options=DEFAULTS, name="boards", block_size=5000):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        yield from read_sections(str(path), options, block_size)


def outcomes(blocks, options=DEFAULTS):
    """Each board's line and ref, then the board as the core reads it, or `error: ...`."""
    for block in blocks:
        batch = parse_job({"boards": block.items, "symbols": options.symbols, **block.fields})
        rows = judge(batch, block.items)
        for row, line, item in zip(rows, block.lines, block.items, strict=True):
            error = block.errors.get(row.index) or row.error
            error = error and add_advice(error, item, batch.symbols)
            found = f"error: {error.message}" if error else to_text(batch.case_of(item).board)
            yield line, block.refs.get(row.index, row.ref), found


def read(data, options=DEFAULTS, name="boards"):
    return list(outcomes(blocks_in(data, options, name), options))


def items_in(data, name="boards", **options):
    return [item for block in blocks_in(data, ReadOptions(**options), name) for item in block.items]


def boards_in(data, options=DEFAULTS, name="boards"):
    return [board for _, _, board in read(data, options, name)]


def errors_in(data, **options):
    """The errors of a file's boards, or that of the whole file."""
    try:
        return [text for text in boards_in(data, ReadOptions(**options)) if text[:6] == "error:"]
    except MalformedJob as error:
        return [str(error)]
