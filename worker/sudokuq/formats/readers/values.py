"""The values in a table's cells: text, or in a typed table also numbers, lists and nulls."""

from typing import Any

from pydantic_core import to_json

from sudokuq.core.board import MAX_SIZE
from sudokuq.formats.fpuzzles import PACKED_LINK
from sudokuq.formats.marks import WIDEST_ROW, Marks


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return to_json(value, fallback=str, bytes_mode="hex").decode()
    return "" if value is None or value != value else str(value)  # The second is NaN.


def board_text(value: object) -> str:
    """Without the `'...` or `="..."` that keeps it text in a spreadsheet."""
    return as_text(value).strip().lstrip("=").strip("\"'")


def flat_text(value: object) -> str:
    """`board_text`, or a list's cells or rows spaced out. Empty for a list that is no one board."""
    if not isinstance(value, list):
        return board_text(value)
    if len(value) > MAX_SIZE**2 or any(isinstance(v, str) and len(v) > 3 * MAX_SIZE for v in value):
        return ""
    cells = [cell for row in value for cell in (row if isinstance(row, list) else [row])]
    if any(isinstance(cell, list | dict | bool) for cell in cells):
        return ""
    return " ".join(as_text(cell) or "." for cell in cells)


def board_length(value: object, marks: Marks) -> int:
    """The length of a value's text if it is a whole board, else 0."""
    text = flat_text(value)
    return len(text) if marks.is_whole_board(text) or is_link(text) else 0


def is_most_of_a_board(value: object, marks: Marks) -> bool:
    """Too much of one to be a date or an ID."""
    text = flat_text(value)
    return len(text) > WIDEST_ROW < len(marks.cells(text)) and marks.resembles_board(text)


def is_link(text: str) -> bool:
    return "N4Ig" in text and PACKED_LINK.search(text) is not None


def filled(value: Any, marks: Marks) -> Any:
    """A board of any spelling, with a dot for each of the user's blanks."""
    if not marks.blanks or value is None or isinstance(value, dict):
        return value
    if isinstance(value, list):
        return [filled(each, marks) for each in value]
    return blank if (blank := marks.fill(text := as_text(value))) != text else value
