"""Convert and inspect the values in a table's cells.

A value is text in a CSV file. In JSON, Parquet or a workbook it may also be a number, a list or
null.
"""

from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from sudokuq.core.board import MAX_SIZE, MAX_TEXT, SIZE_OF_LENGTH
from sudokuq.formats.cell_syntax import MAX_ROW_CELLS, CellSyntax
from sudokuq.formats.fpuzzles import PACKED_LINK


def as_text(value: object) -> str:
    """Return any value as text: `3.0` as "3", a list as JSON, and null or NaN as ""."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # From 2**53 up, a float no longer holds every digit.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return to_json(value, fallback=str, bytes_mode="hex").decode()
    return "" if value is None or value != value else str(value)  # Only NaN differs from itself.


def board_text(value: object) -> str:
    """Return a value as text, without the `'...` or `="..."` that marks text in a spreadsheet."""
    return as_text(value).strip().lstrip("=").strip("\"'")


def flat_text(value: object) -> str:
    """Return a value as the text of one board, with spaces between the items of a list.

    The result is empty for a list that cannot be a single board.
    """
    if not isinstance(value, list):
        return board_text(value)
    if len(value) > MAX_SIZE**2 or any(isinstance(v, str) and len(v) > 3 * MAX_SIZE for v in value):
        return ""
    cells = [cell for row in value for cell in (row if isinstance(row, list) else [row])]
    if any(isinstance(cell, list | dict | bool) for cell in cells):
        return ""
    return " ".join(as_text(cell) or "." for cell in cells)


def board_length(value: object, syntax: CellSyntax) -> int:
    """Return the length of a value's text if it is a whole board or a link, or else 0."""
    text = flat_text(value)
    return len(text) if syntax.is_whole_board(text) or is_link(text) else 0


def is_most_of_a_board(value: object, syntax: CellSyntax) -> bool:
    """Whether a value resembles a board, and is too long to be a row, a date or an ID."""
    text = flat_text(value)
    return len(text) > MAX_ROW_CELLS < len(syntax.cells(text)) and syntax.resembles_board(text)


def size_of_first(boards: Iterable[object], syntax: CellSyntax, default: int = 9) -> int:
    """Return the size of the first of these values that is a whole board, or else `default`."""
    sizes = (SIZE_OF_LENGTH.get(len(syntax.cells(flat_text(board)))) for board in boards)
    return next(filter(None, sizes), default)


def is_link(text: str) -> bool:
    """Whether text holds an f-puzzles link with a puzzle in it, whose data starts with N4Ig."""
    return "N4Ig" in text and PACKED_LINK.search(text) is not None


def as_board(value: Any, syntax: CellSyntax) -> Any:
    """Return a value as the core parses it: without separators, and with dots for `--blanks`."""
    if isinstance(value, str) and syntax.has_separators(value) and len(value) <= MAX_TEXT:
        cells = syntax.cells(value)
        # Remove separators only if that leaves a whole board, or if they come between most cells.
        # Otherwise one may be a typo, or a symbol of the job's own alphabet.
        if len(cells) in SIZE_OF_LENGTH or len(syntax.words(value)) >= len(cells) / 2 > 1:
            return syntax.normalise(cells)
    if isinstance(value, list) and (syntax.blanks or _are_rows_of_text(value)):
        return [as_board(each, syntax) for each in value]
    if not syntax.blanks or value is None or isinstance(value, dict):
        return value
    return blank if (blank := syntax.replace_blanks(text := as_text(value))) != text else value


def _are_rows_of_text(items: list[Any]) -> bool:
    return 0 < len(items) <= MAX_SIZE and isinstance(items[0], str)
