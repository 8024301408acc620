"""Write a row for each board, for programs and spreadsheets."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Self

from sudokuq.errors import MalformedJob
from sudokuq.formats.binary import needing_tables
from sudokuq.formats.reports.cells import COLUMNS, cells_of
from sudokuq.formats.reports.tables import CsvTable, ParquetTable, Table, WorkbookTable
from sudokuq.formats.reports.text import json_line
from sudokuq.models import Row, VerdictRow
from sudokuq.models.answers import INCLUDES

_KINDS: dict[str, type[Table] | None] = {
    ".csv": CsvTable,
    ".jsonl": None,
    ".parquet": ParquetTable,
    ".xlsx": WorkbookTable,
}
_OWN_NAMES = {*COLUMNS, *VerdictRow.model_fields, *INCLUDES, "unanswered", "file", "id"}


class Report:
    """A file with a row for each board. Raises MalformedJob if it cannot be written.

    A table's columns are settled by `include` and `extra` as they are at its first row.
    """

    def __init__(self, file: BinaryIO, kind: type[Table] | None, include: Sequence[str]) -> None:
        self.include = include
        self.left_out: set[str] = set()  # Answers that rows had, but for which there is no column.
        self._file, self._kind = file, kind
        self._table: Table | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            with self._file:
                if self._kind:
                    (self._table or self._start(self._kind, {})).finish()
        except OSError as error:
            raise _unwritable(error) from None

    def write(
        self, row: Row, line: int | None, extra: Mapping[str, object], symbols: str | None = None
    ) -> None:
        try:
            if self._kind is None:
                self._file.write(f"{json_line(row, line, extra)}\n".encode())
                return
            table = self._table or self._start(self._kind, extra)
            if row.model_extra:
                self.left_out.update(row.model_extra.keys() - {*self._answers, "unanswered"})
            cells = cells_of(row, line, self._answers, symbols, table.row_gap)
            table.write([*cells, *extra.values()])
        except OSError as error:
            raise _unwritable(error) from None

    def _start(self, kind: type[Table], extra: Mapping[str, object]) -> Table:
        self._answers = [*self.include, "unanswered"] if self.include else []
        self._table = kind(self._file, [*COLUMNS, *self._answers, *extra])
        return self._table


def open_report(path: Path, include: Sequence[str] = ()) -> Report:
    """Start a file of the kind that its name says. Use the report as a context manager."""
    if (suffix := path.suffix.lower()) not in _KINDS:
        names = ".parquet, .xlsx, .csv or .jsonl"
        raise MalformedJob(f"--output needs a file name that ends in {names}")
    kind = _KINDS[suffix]
    with needing_tables(f"writing {suffix}"):
        for library in kind.libraries if kind else ():
            import_module(library)
    try:
        return Report(path.open("wb"), kind, include)
    except OSError as error:
        raise _unwritable(error) from None


def kept_name(column: str) -> str:
    """The name in a report of one of the input's columns."""
    return f"input_{column}" if column.lower() in _OWN_NAMES else column


def _unwritable(error: OSError) -> MalformedJob:
    return MalformedJob(f"--output cannot be written: {(error.strerror or str(error)).lower()}")
