"""Split lines into CSV records, so that an unclosed quote spoils only its own line."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

from sudokuq.formats.marks import WIDEST_ROW, Marks
from sudokuq.formats.source import MAX_LINE, Page

DELIMITERS = ",;\t"
MAX_RECORD_LINES = 100

_LIST_SYNTAX = re.compile(r"^\s*\w+\s*=\s*(?=\[)|[\[\]]")

Record: TypeAlias = list[str]


def split_record(line: str, delimiter: str) -> Record:
    """The cells of one record, without the spaces around them."""
    return [cell.strip() for cell in next(_reader([line[:MAX_LINE]], delimiter))]


def split_sheet_row(line: str, delimiter: str) -> Record:
    """The cells of a sheet's row, which may be written as a list in a program."""
    return split_record(_LIST_SYNTAX.sub("", line), delimiter)


def read_records(
    pages: Iterable[Page], delimiter: str, marks: Marks
) -> Iterator[tuple[Sequence[int], list[Record]]]:
    """Yield records a page at a time, with the line on which each starts."""
    for numbers, lines in _join_quoted_lines(pages, delimiter, marks):
        if lines:
            yield numbers, _split_page(lines, delimiter)


def _split_page(lines: list[str], delimiter: str) -> list[Record]:
    text = "".join(lines)
    if '"' not in text and " " not in text:  # Then csv gives the same, in four times as long.
        return [line.split(delimiter) if line else [] for line in lines]
    with suppress(csv.Error):
        if len(records := list(_reader(lines, delimiter))) == len(lines):
            return records
    return [split_record(line, delimiter) for line in lines]


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[Record]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _join_quoted_lines(pages: Iterable[Page], delimiter: str, marks: Marks) -> Iterator[Page]:
    """Make one line of those that a quoted cell runs over."""
    opened: list[tuple[int, str]] = []
    for page in pages:
        if not opened and '"' not in "".join(page.lines):
            yield page
            continue
        done: list[tuple[int, str]] = []
        for number, line in zip(*page, strict=True):
            if line.count('"') % 2 == 0:
                (opened or done).append((number, line))
            elif opened and (record := _one_record([*opened, (number, line)], delimiter, marks)):
                done.append(record)
                opened = []
            else:
                done += opened
                opened = [(number, line)]
            if len(opened) >= MAX_RECORD_LINES:
                done += opened
                opened = []
        yield _page(done)
    yield _page(opened)


def _one_record(
    lines: list[tuple[int, str]], delimiter: str, marks: Marks
) -> tuple[int, str] | None:
    """Join the lines, unless their quotes are strays that would swallow a board."""
    text = "\n".join(line for _, line in lines)
    try:
        cells = [cell for record in _reader([text], delimiter, strict=True) for cell in record]
    except csv.Error:
        return None
    swallowed = (line for cell in cells for line in cell.split("\n")[1:])
    if len(text) > MAX_LINE or any(_holds_board(line, delimiter, marks) for line in swallowed):
        return None
    return lines[0][0], text


def _holds_board(line: str, delimiter: str, marks: Marks) -> bool:
    # Alone on its line, what is as short as a small board is a row of a large one.
    return any(
        marks.resembles_board(cell)
        if len(marks.cells(cell)) > WIDEST_ROW
        else delimiter in line and marks.is_whole_board(cell)
        for cell in line.split(delimiter)
    )


def _page(lines: list[tuple[int, str]]) -> Page:
    return Page([number for number, _ in lines], [line for _, line in lines])
