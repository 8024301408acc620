"""The stored form of a batch's rows. Every later release must read it.

A chunk of results is the rows that one task judged. Packed, it is zlib over a line of JSON followed
by three little-endian arrays: the rows' marks, the conflicts' heads and the conflicts' cells.
"""

import zlib
from typing import NamedTuple, Self

import numpy as np
from pydantic_core import from_json, to_json

from sudokuq.core.board import SYMBOLS, to_text, translate
from sudokuq.core.vector import CELL, CLASH, Clashes
from sudokuq.models import ErrorInfo
from sudokuq.models.table import ROW, Table
from sudokuq.store.records import VERSION


class ResultChunk(NamedTuple):
    first: int
    table: Table

    @property
    def stop(self) -> int:
        return self.first + len(self.table)

    def pack(self) -> bytes:
        table = self.table
        header = {
            "v": VERSION,
            "first": self.first,
            "rows": len(table),
            "conflicts": len(table.clashes.heads),
            "refs": table.refs,
            "errors": list(table.errors.items()),
            "solutions": [(row, to_text(board)) for row, board in table.solutions.items()],
        }
        arrays = [array.tobytes() for array in (table.marks, *table.clashes)]
        return zlib.compress(b"".join([to_json(header), b"\n", *arrays]), level=1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        line, _, arrays = zlib.decompress(packed).partition(b"\n")
        header = from_json(line)
        marks = np.frombuffer(arrays, ROW, header["rows"])
        heads = np.frombuffer(arrays, CLASH, header["conflicts"], marks.nbytes)
        cells = np.frombuffer(arrays, CELL, -1, marks.nbytes + heads.nbytes)
        errors = {row: ErrorInfo(**error) for row, error in header["errors"]}
        solutions = {row: translate(text, SYMBOLS) for row, text in header["solutions"]}
        table = Table(marks, Clashes(heads, cells), header["refs"], errors, solutions)
        return cls(header["first"], table)
