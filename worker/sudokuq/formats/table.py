"""CSV and TSV with a board a row."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from operator import itemgetter
from statistics import mode
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.columns import Columns, cell_text, names_of
from sudokuq.formats.marks import Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found, Run
from sudokuq.formats.records import Record, read_records
from sudokuq.formats.source import Text
from sudokuq.formats.spelling import Speller

# Dashes and colons make up the rule under a Markdown header, and a row of no units.
_FILLERS = " \t\xa0-:"
# A bare `#` is no comment here: it also starts an ID, and a spreadsheet's `#N/A`.
_COMMENT_STARTS = ("# ", "##", "//", "```")


class TableReader:
    def __init__(self, options: ReadOptions, columns: Columns) -> None:
        self._columns = columns
        self._used = [at for at in (columns.board, columns.puzzle) if at is not None]
        self._marks = marks = Marks(options.symbols)
        rows = columns.first_rows
        texts = (cell_text(row, at) for row in rows for at in self._used)
        self._speller = Speller(options, filter(marks.resembles_board, texts))
        self._stretch = marks.stretch(self._speller.length)
        # The rows that show where boards belong: those that fit the header, or else the usual.
        widths = [len(row) for row in rows] or [len(columns.names)]
        self._width = len(columns.names) or mode(widths)
        self._full = self._width if self._width in widths else min(mode(widths), self._width)
        places = [self._places(row) for row in rows if len(row) == self._full]
        self._usual_places = (
            mode(filter(None, places)) if any(places) else tuple(sorted(self._used))
        )

    def read(self, text: Text) -> Iterator[Found]:
        header_line = self._columns.header_line
        for numbers, records in read_records(text.pages(), self._columns.delimiter, self._marks):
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
        if lengths != {self._full} and any(map(self._is_shifted, records)):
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
        return texts if self._marks.all_plain(texts, self._speller.length) else None

    def _places(self, record: Record) -> tuple[int, ...]:
        """The columns in which a row has boards."""
        return tuple(
            at
            for at, cell in enumerate(record)
            if len(cell) >= self._speller.length
            and (self._stretch.search(cell) or self._marks.resembles_board(cell))
        )

    def _is_shifted(self, record: Record) -> bool:
        """Whether a delimiter or a line break, lost or stray, may have moved a board."""
        if "".join(record[self._width :]).strip():
            if any(self._used) and self._columns.names:
                return True
        elif len(record) >= self._full:
            return False
        return self._places(record) != self._usual_places

    def _is_filler(self, record: Record) -> bool:
        """An empty row, a comment, or the header again where two files were joined."""
        if not "".join(record).strip(_FILLERS) or names_of(record) == self._columns.names:
            return True
        # A board in its column is judged whatever comes before it, as in `_plain_items`.
        return record[0].lstrip().startswith(_COMMENT_STARTS) and not any(
            at and self._marks.resembles_board(cell_text(record, at)) for at in self._used
        )

    def _read_record(self, number: int, record: Record) -> Entry | Damaged:
        columns = self._columns
        ref = "" if columns.ref is None else "".join(record[columns.ref : columns.ref + 1]).strip()
        try:
            item = {"board": self._read_cell(record, columns.board, "board")}
            if columns.puzzle is not None:
                item["puzzle"] = self._read_cell(record, columns.puzzle, "puzzle")
            if self._is_shifted(record):
                raise self._misfit(record)
        except MalformedJob as error:
            return Damaged(number, error, None if self._stretch.search(ref) else ref)
        if ref:
            item["ref"] = ref
        return Entry(number, item if len(item) > 1 else item["board"])

    def _misfit(self, record: Record) -> MalformedJob:
        cause = (
            "a cell is missing, so its boards may be in the wrong columns"
            if len(record) < self._width
            else f"restore a lost line break, or quote a cell with {self._columns.delimiter!r}"
        )
        return MalformedJob(f"the row has {len(record)} cells, not {self._width}: {cause}")

    def _read_cell(self, record: Record, column: int, field: str) -> str | list[str]:
        text = cell_text(record, column)
        if self._marks.all_plain([text], self._speller.length):
            return text
        if self._marks.resembles_board(text):
            return self._speller.spell(text, field)
        name = "".join(self._columns.names[column : column + 1]) or column + 1
        found = f"holds {text[:40]!r}, which is not a board" if text else "is empty"
        if text.isascii() and text.isdigit():
            found += " (a spreadsheet drops leading zeros unless the column is text)"
        hint = "" if self._columns.puzzle is None else "; --column judges one column alone"
        raise MalformedJob(f"column {name!r} {found}{hint}", f"/{field}")
