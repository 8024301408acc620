"""Add to a board's error the flag that would let it be read."""

import re
from collections import Counter
from math import isqrt
from string import ascii_uppercase

from sudokuq.core.board import BLANKS, SIZE_OF_LENGTH, SYMBOLS
from sudokuq.models import ErrorInfo

UNDECODED = "\ufffd"
NOT_UTF8 = 'this is not UTF-8 text: save it as UTF-8 (in Excel, "CSV UTF-8")'
_IS_ABOUT_A_CELL = re.compile("is not a symbol|is out of range")


def advised(error: ErrorInfo, item: object) -> ErrorInfo:
    field = "puzzle" if (error.pointer or "").startswith("/puzzle") else "board"
    board = item.get(field) if isinstance(item, dict) else item
    advice = ""
    if error.pointer == "/symbols":
        advice = " (--symbols)"
    elif UNDECODED in error.message and NOT_UTF8 not in error.message:
        advice = f"; {NOT_UTF8}"
    elif _IS_ABOUT_A_CELL.search(error.message) and isinstance(board, str | list):
        advice = _for_cells(_cells(board))
    return error.model_copy(update={"message": error.message + advice}) if advice else error


def _cells(board: object) -> list[str]:
    if not isinstance(board, list):
        return [*"".join(str(board).split())]
    is_flat = len(board) in SIZE_OF_LENGTH and all(len(str(cell)) < 5 for cell in board)
    return [*map(str, board)] if is_flat else [cell for row in board for cell in _row(row)]


def _row(row: object) -> list[str]:
    return [*map(str, row)] if isinstance(row, list) else _cells(row)


def _for_cells(cells: list[str]) -> str:
    """One stray mark, used again and again, is a blank. Several are another alphabet."""
    size = isqrt(len(cells))
    usual = {*SYMBOLS[:size], *BLANKS, *map(str, range(size + 1)), "", "NONE"}
    strays = Counter(cell for cell in cells if cell.upper() not in usual)
    if len(strays) == 1 and strays.total() > 1 and not (mark := min(strays)).isdigit():
        value = f" {mark}" if mark.isalpha() else "=-1" if mark == "-1" else f"={mark!r}"
        return f"; if it is a blank, give --blanks{value}" if len(mark) < 5 else ""
    if len(strays) < 3 or any(map(str.isdigit, set(cells) - set(BLANKS))):
        return ""
    letters = ascii_uppercase[:size]
    is_lettered = set("".join(strays).upper()) <= set(letters)
    return f"; for another alphabet, give --symbols{f' {letters}' if is_lettered else ''}"
