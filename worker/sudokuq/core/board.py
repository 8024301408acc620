"""Turn every spelling of a board into one form: a byte a cell, row by row, 0 for blank."""

import re
import reprlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isqrt
from operator import length_hint
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sudokuq.core import samurai
from sudokuq.errors import MalformedJob

Board: TypeAlias = bytes
Cells: TypeAlias = NDArray[np.uint8]
"""Many boards of one size, one in each row."""

MIN_SIZE = 4
MAX_SIZE = 25
MAX_TEXT = 16_384
SYMBOLS = "123456789ABCDEFGHIJKLMNOP"
HEX_SYMBOLS = "0123456789ABCDEF"
BLANKS = ".0*_"
UNREADABLE = 255
SIZE_OF_LENGTH = {size * size: size for size in range(MIN_SIZE, MAX_SIZE + 1)}

# By a board's length. A 16×16 board may be in either of two alphabets.
_USUAL_SYMBOLS = {length: SYMBOLS[:size] for length, size in SIZE_OF_LENGTH.items() if size != 16}
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}(\.0+)?")
_TO_TEXT = bytes.maketrans(bytes(range(MAX_SIZE + 1)), b"." + SYMBOLS.encode())


def size_of(board: Board) -> int:
    return isqrt(len(board))


def cell_name(row: int, column: int) -> str:
    """Name a cell as people do, counting from 1."""
    return f"r{row + 1}c{column + 1}"


def to_text(board: Board) -> str:
    """Spell a board in the default alphabet, with dots for blanks."""
    return board.translate(_TO_TEXT).decode()


def to_rows(board: Board) -> list[list[int]]:
    size = size_of(board)
    return [list(board[start : start + size]) for start in range(0, len(board), size)]


def parse_boards(
    board: object, puzzle: object = None, symbols: str | None = None
) -> tuple[Board, Board | None, str]:
    """Read a board and its givens, and return them with the alphabet that they share."""
    if type(board) is str and puzzle is None and symbols is None:  # The usual case, in one step.
        usual = _USUAL_SYMBOLS.get(len(board))
        if usual and UNREADABLE not in (values := translate(board, usual)):
            return values, None, usual
    cells = _flatten(board, "board")
    givens = None if puzzle is None else _flatten(puzzle, "puzzle")
    size = SIZE_OF_LENGTH[len(cells)]
    if givens is not None and len(givens) != len(cells):
        other = SIZE_OF_LENGTH[len(givens)]
        raise MalformedJob(f"puzzle is {other}×{other}, but board is {size}×{size}", "/puzzle")
    if symbols is None:
        symbols = _alphabet_for_16([*cells, *(givens or ())]) if size == 16 else SYMBOLS[:size]
    return (
        _read(cells, _fitting(symbols, size), board, "board"),
        None if givens is None else _read(givens, symbols, puzzle, "puzzle"),
        symbols,
    )


def puzzle_size(puzzle: object, symbols: str | None) -> int:
    """Check givens whose boards are still to come, and return their size."""
    cells = _flatten(puzzle, "puzzle")
    size = SIZE_OF_LENGTH[len(cells)]
    # The boards may yet settle on 0-F, and all of that reads as 1-G too.
    _read(cells, _fitting(symbols, size) if symbols else SYMBOLS[:size], puzzle, "puzzle")
    return size


@lru_cache(maxsize=64)
def symbol_values(symbols: str) -> Mapping[str, int]:
    """Map each mark to its value. A symbol wins over a blank and over another's letter case."""
    values = dict.fromkeys(("", *BLANKS), 0)
    values |= {symbol.swapcase(): value for value, symbol in enumerate(symbols, 1)}
    return values | {symbol: value for value, symbol in enumerate(symbols, 1)}


@lru_cache(maxsize=64)
def _byte_table(symbols: str) -> bytes:
    # "?" stands in for whatever is not ASCII, so it is never read here, even as a symbol.
    values = {**symbol_values(symbols), "?": UNREADABLE}
    return bytes(values.get(chr(byte), UNREADABLE) for byte in range(256))


def translate(text: str, symbols: str) -> bytes:
    """Read plain ASCII text at C speed, leaving UNREADABLE where a closer look is needed."""
    return text.encode("ascii", "replace").translate(_byte_table(symbols))


def _flatten(spelling: object, field: str) -> Sequence[object]:
    """Return the n² cells of any spelling: a string if they are all text, else a list."""
    if isinstance(spelling, bytes):
        spelling = spelling.decode(errors="replace")
    if isinstance(spelling, str):
        return _square(_squeeze(spelling, field), field)
    spelling = _as_list(spelling)
    if not isinstance(spelling, list | tuple):
        message = f"{field} must be a string or a list, not {reprlib.repr(spelling)}"
        raise MalformedJob(message, f"/{field}")
    return _join_rows(spelling, field) if _has_rows(spelling) else _square(spelling, field)


def _as_list(value: object) -> object:
    """Let NumPy's arrays and numbers in."""
    return value.tolist() if hasattr(value, "tolist") else value


def _squeeze(text: str, field: str) -> str:
    if len(text) > MAX_TEXT:
        message = f"{field} is {len(text):,} characters long; the limit is {MAX_TEXT:,}"
        raise MalformedJob(message, f"/{field}")
    return "".join(text.split())


def _square(cells: Sequence[object], field: str) -> Sequence[object]:
    if len(cells) == samurai.CELLS:
        raise MalformedJob(f"{field} has the {len(cells)} cells of {samurai.REFUSAL}", f"/{field}")
    if len(cells) not in SIZE_OF_LENGTH:
        size = SIZE_OF_LENGTH[min(SIZE_OF_LENGTH, key=lambda length: abs(length - len(cells)))]
        message = f"{field} has {len(cells)} cells, but a {size}×{size} board has {size * size}"
        raise MalformedJob(message, f"/{field}")
    return cells


def _has_rows(items: Sequence[object]) -> bool:
    """Tell rows from cells by the majority: 16 items may be either, and one may be damaged."""
    if len(items) > MAX_SIZE + 1:
        return bool(items) and isinstance(items[0], list | tuple)
    rows = sum(
        len(item.strip()) >= MIN_SIZE if isinstance(item, str) else hasattr(item, "__len__")
        for item in items
    )
    return 2 * rows > len(items)


def _join_rows(rows: Sequence[object], field: str) -> Sequence[object]:
    size = len(rows)
    if not MIN_SIZE <= size <= MAX_SIZE:
        message = f"{field} has {size} rows, but a board has {MIN_SIZE} to {MAX_SIZE}"
        raise MalformedJob(message, f"/{field}")
    cells: list[object] = []
    for number, spelling in enumerate(rows):
        row = _squeeze(spelling, field) if isinstance(spelling, str) else _as_list(spelling)
        if not isinstance(row, str | list | tuple):
            message = f"{field} row {number + 1} must be a string or a list of cells"
            raise MalformedJob(message, f"/{field}/{number}")
        if len(row) != size:
            if samurai.are_ragged_rows([*map(_width, rows)]):
                raise MalformedJob(f"{field} has the rows of {samurai.REFUSAL}", f"/{field}")
            message = f"{field} row {number + 1} has {len(row)} cells, but there are {size} rows"
            raise MalformedJob(message, f"/{field}/{number}")
        cells += row
    return "".join(map(str, cells)) if all(isinstance(row, str) for row in rows) else cells


def _width(row: object) -> int:
    return len("".join(row.split())) if isinstance(row, str) else length_hint(row)


def _fitting(symbols: str, size: int) -> str:
    if len(symbols) != size:
        message = f"symbols has {len(symbols)} symbols, but a {size}×{size} board needs {size}"
        raise MalformedJob(message, "/symbols")
    return symbols


def _alphabet_for_16(cells: list[object]) -> str:
    """Choose between 1-G and 0-F, both of which are in common use."""
    marks = {cell.strip().upper() for cell in cells if isinstance(cell, str)}
    if "0" not in marks or "G" in marks or any(len(mark) > 1 for mark in marks):
        return SYMBOLS[:16]
    if marks & {"", ".", "*", "_"} or any(cell is None for cell in cells):
        return HEX_SYMBOLS
    raise MalformedJob(
        "on this 16×16 board 0 may be a value or a blank: set symbols to "
        f"{HEX_SYMBOLS} if it is a value, or to {SYMBOLS[:16]} if it is a blank",
        "/symbols",
    )


def _read(cells: Sequence[object], symbols: str, spelling: object, field: str) -> Board:
    size = len(symbols)
    is_text = isinstance(cells, str)
    if isinstance(cells, str) and UNREADABLE not in (board := translate(cells, symbols)):
        return board
    marks = symbol_values(symbols)
    values = bytearray()
    try:
        for cell in cells:
            if type(cell) is int and 0 <= cell <= size:
                values.append(cell)
            elif type(cell) is str and cell in marks:
                values.append(marks[cell])
            else:
                values.append(_unusual_value(cell, symbols, is_text))
    except ValueError as error:
        row, column = divmod(len(values), size)
        where = cell_name(row, column) if field == "board" else f"{field} {cell_name(row, column)}"
        raise MalformedJob(
            f"{where}: {error}", f"/{field}{_path_to(row, column, size, spelling)}"
        ) from None
    return bytes(values)


def _unusual_value(cell: object, symbols: str, is_text: bool) -> int:
    size = len(symbols)
    cell = _as_list(cell)
    if cell is None:
        return 0
    if isinstance(cell, str):
        mark = cell.strip()
        if (value := symbol_values(symbols).get(mark)) is not None:
            return value
        # Beside an alphabet of other digits, a stray digit is a slip, not a place in it.
        stray = len(mark) == 1 and (is_text or any(map(str.isdigit, symbols)))
        if stray or not _WHOLE_NUMBER.fullmatch(mark):
            raise ValueError(
                f"{reprlib.repr(cell)} is not a symbol of a {size}×{size} board "
                f"(use {symbols}, or a blank)"
            )
        cell = int(float(mark))
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    if isinstance(cell, bool) or not isinstance(cell, int):
        raise ValueError(f"{reprlib.repr(cell)} is not a whole number, a symbol or a blank")
    if not 0 <= cell <= size:
        shown = cell if abs(cell) < 10**12 else "the number"
        raise ValueError(f"{shown} is out of range for a {size}×{size} board")
    return cell


def _path_to(row: int, column: int, size: int, spelling: object) -> str:
    """The end of a JSON Pointer to a cell, as deep as this spelling lets it go."""
    items = _as_list(spelling)
    if not isinstance(items, list | tuple):
        return ""
    if len(items) != size:
        return f"/{row * size + column}"
    return f"/{row}" if isinstance(items[row], str) else f"/{row}/{column}"
