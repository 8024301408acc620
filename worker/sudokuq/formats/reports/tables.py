"""Reports that are tables: CSV, Parquet and Excel.

Each keeps text as text, so that a spreadsheet neither rounds a board as a number nor runs a ref as
a formula.
"""

import csv
import io
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from sudokuq.formats.reports.base import Report, ReportRow
from sudokuq.formats.reports.cells import COLUMNS, RATING_COLUMN, cells_of
from sudokuq.presentation.text import printable

# Matches the position where a formula could start: before =, +, - or @, or their full-width forms,
# with any spaces and quotes in front. That is at the start of a cell or after a ";", because in
# some countries a spreadsheet also splits a CSV file at semicolons.
_BEFORE_FORMULA = re.compile('(?:^|(?<=;))(?=[ "]*[=+\\-@\uff1d\uff0b\uff0d\uff20])')
# A negative number, such as -3, -0.5 or -1e-9.
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?")
_ANSWERS_WITH_VALUES = ("ambiguity", "hint", "steps", "candidates")


class TableReport(Report):
    """A report with columns, which are fixed by `include` and by the `extra` of the first row."""

    row_separator = ""  # What goes between the rows of a board in a cell.
    header: Sequence[str] = ()

    def add(self, report_row: ReportRow) -> None:
        row, line, extra, parse_case = report_row
        self._start_once(extra)
        answers = row.model_extra or {}
        self.left_out.update(answers.keys() - {*self._answers, "unanswered"})
        # Only these cells show values in the board's own symbols, for which it must be parsed.
        needs_symbols = row.valid is False or any(map(answers.get, _ANSWERS_WITH_VALUES))
        case = parse_case() if needs_symbols else None
        cells = cells_of(
            row, line, self._answers, case.symbols if case else None, self.row_separator
        )
        self._append([*cells, *extra.values()])

    def finish(self) -> None:
        self._start_once({})
        self._end()

    def _start_once(self, extra: Mapping[str, object]) -> None:
        """Choose the columns and start the file, unless that has been done."""
        if not self.header:
            self._answers = [*self.include, "unanswered"] if self.include else []
            self._answers += [RATING_COLUMN] if "difficulty" in self.include else []
            self.header = [*COLUMNS, *self._answers, *extra]
            self._start()

    @abstractmethod
    def _start(self) -> None:
        """Begin the file with `header`."""

    @abstractmethod
    def _append(self, cells: Sequence[object]) -> None:
        """Add a row, which has a cell for each name in `header`."""

    @abstractmethod
    def _end(self) -> None:
        """Write whatever remains of the file."""


class CsvReport(TableReport):
    row_separator = " "  # Without spaces, a spreadsheet would round a board as a number.

    def _start(self) -> None:
        self._text = io.TextIOWrapper(self.file, "utf-8", newline="")
        self._csv = csv.writer(self._text)
        self._ref_column = self.header.index("ref")
        self._append(self.header)

    def _append(self, cells: Sequence[object]) -> None:
        """Write a row, with an apostrophe before any text that a spreadsheet would run as a
        formula.

        A negative number gets no apostrophe, unless it is a ref, which must stay text.
        """
        self._csv.writerow(
            _BEFORE_FORMULA.sub("'", printable(cell))
            if type(cell) is str
            and (column == self._ref_column or not _NEGATIVE_NUMBER.fullmatch(cell))
            else cell
            for column, cell in enumerate(cells)
        )

    def _end(self) -> None:
        self._text.close()


class ParquetReport(TableReport):
    libraries = ("pyarrow.parquet",)
    _ROWS_PER_GROUP = 20_000

    def _start(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        numeric = {"line": pa.int64(), "index": pa.int64()}
        types = [numeric.get(name, pa.string()) for name in self.header]
        if RATING_COLUMN in self._answers:
            types[self.header.index(RATING_COLUMN)] = pa.float64()
        self._writer = pq.ParquetWriter(self.file, pa.schema(zip(self.header, types, strict=True)))
        self._rows: list[Sequence[object]] = []

    def _append(self, cells: Sequence[object]) -> None:
        self._rows.append(cells)
        if len(self._rows) == self._ROWS_PER_GROUP:
            self._write_group()

    def _end(self) -> None:
        self._write_group()
        self._writer.close()

    def _write_group(self) -> None:
        """Write the buffered rows as one Parquet row group."""
        import pyarrow as pa

        if not self._rows:
            return
        columns, self._rows = [*zip(*self._rows, strict=True)], []
        if "file" in self.header:  # A file's name need not be valid Unicode, but Parquet text must.
            index = self.header.index("file")
            columns[index] = tuple(name and printable(str(name)) for name in columns[index])
        self._writer.write_table(pa.table(columns, schema=self._writer.schema))


class WorkbookReport(TableReport):
    """An Excel workbook. Rows that do not fit on one sheet continue on the next."""

    libraries = ("openpyxl",)
    ROWS_PER_SHEET = 2**20 - 1  # Excel's limit, less the header.
    _MAX_CELL_LENGTH = 32_767  # Excel's limit.

    def _start(self) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell

        self._book, self._new_cell = Workbook(write_only=True), WriteOnlyCell
        self._add_sheet()

    def _append(self, cells: Sequence[object]) -> None:
        if self._rows == self.ROWS_PER_SHEET:
            self._add_sheet()
        self._rows += 1
        self._sheet.append([*map(self._cell, cells)])

    def _end(self) -> None:
        self._book.save(self.file)

    def _add_sheet(self) -> None:
        self._sheet, self._rows = self._book.create_sheet("Verdicts"), 0
        self._sheet.freeze_panes = "A2"
        self._sheet.append([*map(self._cell, self.header)])

    def _cell(self, value: object) -> Any:
        """Return what to give openpyxl for a value, so that text is stored as text."""
        if not isinstance(value, str):
            return value
        if len(text := printable(value)) > self._MAX_CELL_LENGTH:
            text = text[: self._MAX_CELL_LENGTH - 1] + "…"
        if not text or text[0].isalpha():  # It cannot be taken for a number or a formula.
            return text or None
        # Type "s" is a string, and the format "@" keeps the cell text when somebody edits it.
        cell = self._new_cell(self._sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell
