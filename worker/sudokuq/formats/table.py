"""CSV and TSV with a board a row."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.columns import Columns, cell_text, names_of
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found, Run
from sudokuq.formats.records import Record, read_records
from sudokuq.formats.source import Text
from sudokuq.formats.spelling import Speller

# Dashes and colons make up the rule under a Markdown header, and a row of no units.
_FILLERS = " \t\xa0-:"


class TableReader:
    def __init__(self, options: ReadOptions, columns: Columns) -> None:
        self._columns = columns
        self._speller = Speller(options, columns.samples)
        self._width = len(columns.names)

    def read(self, text: Text) -> Iterator[Found]:
        header_line = self._columns.header_line
        for numbers, records in read_records(text.pages(), self._columns.delimiter):
            start = bisect(numbers, header_line)
            numbers, records = numbers[start:], records[start:]
            if records and (items := self._plain_items(records)):
                yield Run(numbers, items)
                continue
            for number, record in zip(numbers, records, strict=True):
                if not self._is_filler(record):
                    yield self._read_record(number, record)

    def _plain_items(self, records: list[Record]) -> Sequence[Any] | None:
        """Read a page column by column, unless one of its records needs a closer look."""
        columns = self._columns
        lengths = set(map(len, records))
        if min(lengths) <= max(columns.board, columns.puzzle or 0, columns.ref or 0):
            return None
        if max(lengths) > self._width and any(map(self._is_shifted, records)):
            return None
        if not (boards := self._plain_column(records, columns.board)):
            return None
        items: list[dict[str, str]]
        if columns.puzzle is not None:
            if not (puzzles := self._plain_column(records, columns.puzzle)):
                return None
            items = [{"board": b, "puzzle": p} for b, p in zip(boards, puzzles, strict=True)]
        elif columns.ref is not None:
            items = [{"board": board} for board in boards]
        else:
            return boards
        if columns.ref is not None:
            for item, record in zip(items, records, strict=True):
                if ref := record[columns.ref].strip():
                    item["ref"] = ref
        return items

    def _plain_column(self, records: list[Record], column: int) -> list[str] | None:
        texts = list(map(itemgetter(column), records))
        if len(texts[0]) != self._speller.length:
            texts = list(map(str.strip, texts))
        return texts if self._speller.marks.all_plain(texts, self._speller.length) else None

    def _is_shifted(self, record: Record) -> bool:
        """A stray delimiter moves the cells after it, and may put another board in the column."""
        movable = self._width and (self._columns.board or self._columns.puzzle)
        return bool(movable and "".join(record[self._width :]).strip())

    def _is_filler(self, record: Record) -> bool:
        """An empty row, a comment, or the header again where two files were joined."""
        first = record[0].lstrip() if record else ""
        # A bare `#` is no comment here: it also starts an ID, and a spreadsheet's `#N/A`.
        return (
            not "".join(record).strip(_FILLERS)
            or first.startswith(("# ", "##", "//", "```"))
            or names_of(record) == self._columns.names
        )

    def _read_record(self, number: int, record: Record) -> Entry | Damaged:
        columns = self._columns
        ref = "" if columns.ref is None else "".join(record[columns.ref : columns.ref + 1]).strip()
        try:
            item = {"board": self._read_cell(record, columns.board, "board")}
            if columns.puzzle is not None:
                item["puzzle"] = self._read_cell(record, columns.puzzle, "puzzle")
            if self._is_shifted(record):
                raise MalformedJob(
                    f"the row has {len(record)} cells, but the header has {self._width}: "
                    f"put quotes around a cell that holds {columns.delimiter!r}"
                )
        except MalformedJob as error:
            return Damaged(number, error, ref)
        if ref:
            item["ref"] = ref
        return Entry(number, item if len(item) > 1 else item["board"])

    def _read_cell(self, record: Record, column: int, field: str) -> str | list[str]:
        text = cell_text(record, column)
        if self._speller.marks.all_plain([text], self._speller.length):
            return text
        if self._speller.marks.resembles_board(text):
            return self._speller.spell(text, field)
        name = "".join(self._columns.names[column : column + 1]) or column + 1
        found = f"holds {text[:40]!r}, which is not a board" if text else "is empty"
        if text.isascii() and text.isdigit():
            found += " (a spreadsheet drops leading zeros unless the column is text)"
        hint = "" if self._columns.puzzle is None else "; --column judges one column alone"
        raise MalformedJob(f"column {name!r} {found}{hint}", f"/{field}")
