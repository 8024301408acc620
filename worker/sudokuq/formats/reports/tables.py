"""The kinds of table that a report can be. In each, text stays text."""

import csv
import io
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from sudokuq.formats.reports.base import Report, ReportRow
from sudokuq.formats.reports.cells import COLUMNS, cells_of
from sudokuq.presentation.text import printable

# Where a formula could start: in some countries a spreadsheet also splits a CSV file at ";".
_BEFORE_FORMULA = re.compile('(?:^|(?<=;))(?=[ "]*[=+\\-@\uff1d\uff0b\uff0d\uff20])')
_NEGATIVE = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?")


class Table(Report):
    """Its columns are settled by `include` and `extra` as they are at its first row."""

    row_gap = ""
    header: Sequence[str] = ()

    def add(self, entry: ReportRow) -> None:
        row, line, extra, parsed = entry
        self._settle(extra)
        asked = row.model_extra or {}
        self.left_out.update(asked.keys() - {*self._answers, "unanswered"})
        names_values = row.valid is False or asked.get("ambiguity") or asked.get("hint")
        case = parsed() if names_values else None
        cells = cells_of(row, line, self._answers, case.symbols if case else None, self.row_gap)
        self._append([*cells, *extra.values()])

    def finish(self) -> None:
        self._settle({})
        self._end()

    def _settle(self, extra: Mapping[str, object]) -> None:
        if not self.header:
            self._answers = [*self.include, "unanswered"] if self.include else []
            self.header = [*COLUMNS, *self._answers, *extra]
            self._start()

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _append(self, cells: Sequence[object]) -> None: ...

    @abstractmethod
    def _end(self) -> None: ...


class CsvTable(Table):
    row_gap = " "  # Or else a spreadsheet rounds a board as a number.

    def _start(self) -> None:
        self._text = io.TextIOWrapper(self.file, "utf-8", newline="")
        self._csv, self._ref = csv.writer(self._text), self.header.index("ref")
        self._append(self.header)

    def _append(self, cells: Sequence[object]) -> None:
        """An apostrophe stops a formula. A negative number needs none, unless it is a ref."""
        self._csv.writerow(
            _BEFORE_FORMULA.sub("'", printable(cell))
            if type(cell) is str and (at == self._ref or not _NEGATIVE.fullmatch(cell))
            else cell
            for at, cell in enumerate(cells)
        )

    def _end(self) -> None:
        self._text.close()


class ParquetTable(Table):
    libraries = ("pyarrow.parquet",)
    _ROWS_A_GROUP = 20_000

    def _start(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        kinds = [pa.int64() if name in ("line", "index") else pa.string() for name in self.header]
        self._writer = pq.ParquetWriter(self.file, pa.schema(zip(self.header, kinds, strict=True)))
        self._rows: list[Sequence[object]] = []

    def _append(self, cells: Sequence[object]) -> None:
        self._rows.append(cells)
        if len(self._rows) == self._ROWS_A_GROUP:
            self._write_group()

    def _end(self) -> None:
        self._write_group()
        self._writer.close()

    def _write_group(self) -> None:
        import pyarrow as pa

        columns, self._rows = [*zip(*self._rows, strict=True)], []
        if columns and "file" in self.header:  # Its name need not be valid Unicode.
            at = self.header.index("file")
            columns[at] = tuple(name and printable(str(name)) for name in columns[at])
        if columns:
            self._writer.write_table(pa.table(columns, schema=self._writer.schema))


class WorkbookTable(Table):
    libraries = ("openpyxl",)
    ROWS_A_SHEET = 2**20 - 1  # Excel's limit, less the header.
    _LONGEST_CELL = 32_767

    def _start(self) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell

        self._book, self._new_cell = Workbook(write_only=True), WriteOnlyCell
        self._add_sheet()

    def _append(self, cells: Sequence[object]) -> None:
        if self._rows == self.ROWS_A_SHEET:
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
        if not isinstance(value, str):
            return value
        if len(text := printable(value)) > self._LONGEST_CELL:
            text = text[: self._LONGEST_CELL - 1] + "…"
        if not text or text[0].isalpha():
            return text or None
        # The format keeps it text when somebody edits it, too.
        cell = self._new_cell(self._sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell
