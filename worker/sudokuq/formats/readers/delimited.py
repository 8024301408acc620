"""Split lines into CSV records, so that an unclosed quote damages only its own line.

Given a whole file, the `csv` module would let a stray quote swallow the lines after it. Here, lines
are joined into one record only if the quote closes soon and no board is in between.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

from sudokuq.formats.cell_syntax import MAX_ROW_CELLS, CellSyntax
from sudokuq.formats.source import MAX_LINE_LENGTH, NumberedLines

DELIMITERS = ",;\t"
# A quote that stays open for this many lines is taken for a stray one.
MAX_RECORD_LINES = 100

Record: TypeAlias = list[str]


class Records:
    """A chunk of CSV records, split on demand, with the number of the line on which each starts."""

    def __init__(self, numbers: Sequence[int], texts: list[str], delimiter: str) -> None:
        self.numbers, self._texts, self._delimiter = numbers, texts, delimiter
        # A cell of just "\n" marks the end of each record, for `columns`.
        self._joined = f"{delimiter}\n{delimiter}".join(texts)
        # With no quotes and no spaces, `str.split` gives the same as csv in a quarter of the time.
        self._is_simple = '"' not in self._joined and " " not in self._joined

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        return zip(self.numbers, self.rows, strict=True)

    @cached_property
    def rows(self) -> list[Record]:
        """The cells of each record."""
        if self._is_simple:
            return [text.split(self._delimiter) for text in self._texts]
        with suppress(csv.Error):
            if len(rows := list(_reader(self._texts, self._delimiter))) == len(self._texts):
                return rows
        return [split_record(text, self._delimiter) for text in self._texts]

    def columns(self, width: int) -> list[list[str]] | None:
        """Return the cells column by column, splitting the whole chunk in one step.

        Returns None if the chunk has quotes or spaces, or if some record does not have `width`
        cells.
        """
        if not self._is_simple:
            return None
        cells, count = self._joined.split(self._delimiter), len(self._texts)
        has_even_ends = cells[width :: width + 1] == ["\n"] * (count - 1)
        if len(cells) != count * (width + 1) - 1 or not has_even_ends:
            return None
        return [cells[index :: width + 1] for index in range(width)]


def split_record(line: str, delimiter: str) -> Record:
    """Return the cells of one record, without the spaces around them."""
    return [cell.strip() for cell in next(_reader([line[:MAX_LINE_LENGTH]], delimiter))]


def read_records(
    chunks: Iterable[NumberedLines], delimiter: str, syntax: CellSyntax
) -> Iterator[Records]:
    """Yield the records in each chunk of lines, joining the lines of a quoted multi-line cell."""
    unclosed: dict[int, str] = {}  # The lines of a record whose quote is still open.
    for chunk in chunks:
        if not unclosed and '"' not in "".join(chunk.lines):
            yield Records(*chunk, delimiter)
            continue
        done: dict[int, str] = {}
        for number, line in zip(*chunk, strict=True):
            if line.count('"') % 2 == 0:
                # The line continues an open record, or else is a whole record.
                (unclosed or done)[number] = line
            elif unclosed and _is_one_record(
                text := "\n".join([*unclosed.values(), line]), delimiter, syntax
            ):
                done[min(unclosed)], unclosed = text, {}
            else:
                done |= unclosed
                unclosed = {number: line}
            if len(unclosed) >= MAX_RECORD_LINES:
                done |= unclosed
                unclosed = {}
        yield Records([*done], [*done.values()], delimiter)
    yield Records([*unclosed], [*unclosed.values()], delimiter)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[Record]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _is_one_record(text: str, delimiter: str, syntax: CellSyntax) -> bool:
    """Whether lines make up one record. If not, their quotes are strays that would hide a board."""
    try:
        cells = [cell for record in _reader([text], delimiter, strict=True) for cell in record]
    except csv.Error:
        return False
    later_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return len(text) <= MAX_LINE_LENGTH and not any(
        _holds_a_board(line, delimiter, syntax) for line in later_lines
    )


def _holds_a_board(line: str, delimiter: str, syntax: CellSyntax) -> bool:
    """Whether a line inside a quoted cell has a board in it, and so may be a record itself."""
    for text in line.split(delimiter):
        if len(syntax.cells(text)) > MAX_ROW_CELLS:
            if syntax.resembles_board(text):
                return True
        # Alone on its line, text as short as a small board is a row of a large one.
        elif delimiter in line and syntax.is_whole_board(text):
            return True
    return False
