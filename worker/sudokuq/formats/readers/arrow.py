"""Parquet and Arrow files with a board a row. A board's line is its row, from 1."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from sudokuq.formats.binary import failing_as, needing_tables
from sudokuq.formats.findings import Found, Reading
from sudokuq.formats.marks import Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.columns import Header
from sudokuq.formats.readers.rows import RowReader
from sudokuq.formats.source import Source

if TYPE_CHECKING:
    from sudokuq.formats.readers.arrow_files import ArrowFile

_STARTS = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow"}


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    kind = next((kind for start, kind in _STARTS.items() if source.start.startswith(start)), None)
    if not kind or b"\0" not in source.start:  # A line of text may start with those letters too.
        return None
    with needing_tables(f"reading {kind}"):
        from sudokuq.formats.readers.arrow_files import IpcFile, ParquetFile
    with ExitStack() as stack, failing_as(f"{kind} file"):
        path = stack.enter_context(source.on_disk())
        file = ParquetFile(path) if kind == "Parquet" else IpcFile(path)
        sample = file.first_rows()
        rows = RowReader(
            Header(file.names, sample, Marks(options)).choose(options), sample, options
        )
        boards = _read(file, rows, options, f"{kind} file", stack.pop_all())
    return Reading(f"a table in {kind}", boards, rows.choices)


def _read(
    file: "ArrowFile", rows: RowReader, options: ReadOptions, what: str, opened: ExitStack
) -> Iterator[Found]:
    others = [at for at in (rows.columns.ref, *rows.columns.kept) if at is not None]
    first = 1
    with opened, failing_as(what):
        for count, columns in file.read(rows.used, others, options):
            lines = range(first, first + count)
            first += count
            if run := rows.run(lines, columns.__getitem__):
                yield run
                continue
            for line, *values in zip(lines, *columns.values(), strict=True):
                cells: dict[int, Any] = dict(zip(columns, values, strict=True))
                yield rows.entry(line, cells.__getitem__)
