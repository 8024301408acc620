"""Split lines into CSV records, so that an unclosed quote spoils only its own line."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

from sudokuq.formats.marks import WIDEST_ROW, Marks
from sudokuq.formats.source import MAX_LINE, Page

DELIMITERS = ",;\t"
MAX_RECORD_LINES = 100

Record: TypeAlias = list[str]
Records: TypeAlias = tuple[Sequence[int], list[Record]]


def split_record(line: str, delimiter: str) -> Record:
    """The cells of one record, without the spaces around them."""
    return [cell.strip() for cell in next(_reader([line[:MAX_LINE]], delimiter))]


def read_records(pages: Iterable[Page], delimiter: str, marks: Marks) -> Iterator[Records]:
    """Yield records a page at a time, with the line on which each starts."""
    opened: dict[int, str] = {}  # The lines of a record whose quote is still open.
    for page in pages:
        if not opened and '"' not in "".join(page.lines):
            yield _split(*page, delimiter)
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
        yield _split([*done], [*done.values()], delimiter)
    yield _split([*opened], [*opened.values()], delimiter)


def _split(numbers: Sequence[int], lines: list[str], delimiter: str) -> Records:
    text = "".join(lines)
    if '"' not in text and " " not in text:  # Then csv gives the same, in four times as long.
        return numbers, [line.split(delimiter) for line in lines]
    with suppress(csv.Error):
        if len(records := list(_reader(lines, delimiter))) == len(lines):
            return numbers, records
    return numbers, [split_record(line, delimiter) for line in lines]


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
