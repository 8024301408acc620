"""Read Parquet and Arrow files that have a board in each row.

The "line" that is reported for a board is its row, counting from 1.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from sudokuq.formats.binary import reporting_damage_to, requiring_tables_extra
from sudokuq.formats.findings import Found, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.rule_names import may_state_a_rule
from sudokuq.formats.readers.columns import Header
from sudokuq.formats.readers.rows import RowReader
from sudokuq.formats.source import Source

if TYPE_CHECKING:
    from sudokuq.formats.readers.arrow_files import ArrowFile

# The magic bytes of Parquet, of an Arrow file and of an Arrow stream.
_MAGIC_BYTES = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow"}


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file is Parquet or Arrow. pyarrow is imported only then."""
    kind = next(
        (kind for start, kind in _MAGIC_BYTES.items() if source.start.startswith(start)), None
    )
    # A text file could start with the same letters, but would have no NUL byte.
    if not kind or b"\0" not in source.start:
        return None
    with requiring_tables_extra(f"reading {kind}"):
        from sudokuq.formats.readers.arrow_files import IpcFile, ParquetFile
    with ExitStack() as stack, reporting_damage_to(f"{kind} file"):
        path = stack.enter_context(source.on_disk())
        file = ParquetFile(path) if kind == "Parquet" else IpcFile(path)
        sample = file.first_rows()
        rows = RowReader(Header(file.names, sample, options), sample, options, "column")
        # Numbers and times cannot hold a grid, so such columns need not be read.
        rows.watched = [
            column
            for column in rows.watched
            if not file.is_scalar(column) or may_state_a_rule(file.names[column])
        ]
        boards = _read(file, rows, options, f"{kind} file", stack.pop_all())
    return Reading(f"a table in {kind}", boards, rows.choices)


def _read(
    file: "ArrowFile", rows: RowReader, options: ReadOptions, description: str, opened: ExitStack
) -> Iterator[Found]:
    """Yield the boards, a batch of rows at a time, and then close `opened`.

    `description` is what an error calls the file.
    """
    others = [column for column in (rows.columns.ref, *rows.columns.kept) if column is not None]
    others += rows.watched
    first = 1
    with opened, reporting_damage_to(description):
        for count, columns in file.read(rows.used, others, options):
            lines = range(first, first + count)
            first += count
            if run := rows.read_many(lines, columns.__getitem__):
                yield run
                continue
            for line, *values in zip(lines, *columns.values(), strict=True):
                cells: dict[int, Any] = dict(zip(columns, values, strict=True))
                yield rows.read_row(line, cells.__getitem__)
