"""Split lines into CSV records, so that an unclosed quote spoils only its own line."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeAlias

from sudokuq.formats.marks import WIDEST_ROW, Marks
from sudokuq.formats.source import MAX_LINE, NumberedLines

DELIMITERS = ",;\t"
MAX_RECORD_LINES = 100

Record: TypeAlias = list[str]


class Records:
    """A page of records, and the line on which each starts."""

    def __init__(self, numbers: Sequence[int], texts: list[str], delimiter: str) -> None:
        self.numbers, self._texts, self._delimiter = numbers, texts, delimiter
        self._joined = f"{delimiter}\n{delimiter}".join(texts)
        # Then `str.split` gives the same as csv, in a quarter of the time.
        self._is_bare = '"' not in self._joined and " " not in self._joined

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        return zip(self.numbers, self.rows, strict=True)

    @cached_property
    def rows(self) -> list[Record]:
        if self._is_bare:
            return [text.split(self._delimiter) for text in self._texts]
        with suppress(csv.Error):
            if len(rows := list(_reader(self._texts, self._delimiter))) == len(self._texts):
                return rows
        return [split_record(text, self._delimiter) for text in self._texts]

    def columns(self, width: int) -> list[list[str]] | None:
        """Split the whole page in one step, if it is bare and each record has `width` cells."""
        if not self._is_bare:
            return None
        cells, count = self._joined.split(self._delimiter), len(self._texts)
        has_even_ends = cells[width :: width + 1] == ["\n"] * (count - 1)
        if len(cells) != count * (width + 1) - 1 or not has_even_ends:
            return None
        return [cells[at :: width + 1] for at in range(width)]


def split_record(line: str, delimiter: str) -> Record:
    """The cells of one record, without the spaces around them."""
    return [cell.strip() for cell in next(_reader([line[:MAX_LINE]], delimiter))]


def read_records(pages: Iterable[NumberedLines], delimiter: str, marks: Marks) -> Iterator[Records]:
    """Yield records a page at a time."""
    opened: dict[int, str] = {}  # The lines of a record whose quote is still open.
    for page in pages:
        if not opened and '"' not in "".join(page.lines):
            yield Records(*page, delimiter)
            continue
        done: dict[int, str] = {}
        for number, line in zip(*page, strict=True):
            if line.count('"') % 2 == 0:
                (opened or done)[number] = line
            elif opened and _is_one(text := "\n".join([*opened.values(), line]), delimiter, marks):
                done[min(opened)], opened = text, {}
            else:
                done |= opened
                opened = {number: line}
            if len(opened) >= MAX_RECORD_LINES:
                done |= opened
                opened = {}
        yield Records([*done], [*done.values()], delimiter)
    yield Records([*opened], [*opened.values()], delimiter)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[Record]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _is_one(text: str, delimiter: str, marks: Marks) -> bool:
    """Whether lines are one record. If not, their quotes are strays that would swallow a board."""
    try:
        cells = [cell for record in _reader([text], delimiter, strict=True) for cell in record]
    except csv.Error:
        return False
    # Alone on its line, what is as short as a small board is a row of a large one.
    return len(text) <= MAX_LINE and not any(
        marks.resembles_board(part)
        if len(marks.cells(part)) > WIDEST_ROW
        else delimiter in line and marks.is_whole_board(part)
        for cell in cells
        for line in cell.split("\n")[1:]
        for part in line.split(delimiter)
    )
