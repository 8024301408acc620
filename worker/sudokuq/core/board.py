"""Parses a board into bytes: one per cell, row by row, with 0 for a blank.

A board may be a string ("12.. ..1. 2..3 .3.."), a flat list of cells, or a list of rows, each of
which is a string or a list. Its *alphabet*, the `symbols` argument, lists the characters that stand
for the values 1 to n. Bad input raises MalformedJob, with a JSON Pointer to the fault.
"""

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
"""One board: a byte per cell, row by row, with 0 for a blank."""
Cells: TypeAlias = NDArray[np.uint8]
"""The same values in NumPy: one board as a flat array, or many of one size with a row each."""

MIN_SIZE = 4
MAX_SIZE = 25
MAX_TEXT = 16_384  # Characters in the text of one board, including whitespace.
SYMBOLS = "123456789ABCDEFGHIJKLMNOP"
HEX_SYMBOLS = "0123456789ABCDEF"
BLANKS = ".0*_"
UNREADABLE = 255  # What `translate` gives for a character that is neither a symbol nor a blank.
# The side of a board, by its number of cells.
SIZE_OF_LENGTH = {size * size: size for size in range(MIN_SIZE, MAX_SIZE + 1)}

# The default alphabet, by number of cells. 16×16 is left out, because it may use 1-G or 0-F.
_DEFAULT_SYMBOLS = {length: SYMBOLS[:size] for length, size in SIZE_OF_LENGTH.items() if size != 16}
# An integer of up to nine digits, perhaps written as a float: "12", "-1" or "12.0".
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}(\.0+)?")
# A table for bytes.translate(), from values to default symbols.
_TO_TEXT = bytes.maketrans(bytes(range(MAX_SIZE + 1)), b"." + SYMBOLS.encode())


def size_of(board: Board) -> int:
    return isqrt(len(board))


def cell_name(row: int, column: int) -> str:
    """Return a name such as "r1c4", which counts from 1, for a row and column counted from 0."""
    return f"r{row + 1}c{column + 1}"


def to_text(board: Board) -> str:
    """Return a board as text in the default alphabet, with dots for blanks."""
    return board.translate(_TO_TEXT).decode()


def to_rows(board: Board) -> list[list[int]]:
    size = size_of(board)
    return [list(board[start : start + size]) for start in range(0, len(board), size)]


def parse_boards(
    board: object, puzzle: object = None, symbols: str | None = None
) -> tuple[Board, Board | None, str]:
    """Parse a board and its optional puzzle. Return both, and the alphabet that they share."""
    if type(board) is str and puzzle is None and symbols is None:  # A fast path for plain text.
        alphabet = _DEFAULT_SYMBOLS.get(len(board))
        if alphabet and UNREADABLE not in (values := translate(board, alphabet)):
            return values, None, alphabet
    cells = _flatten(board, "board")
    givens = None if puzzle is None else _flatten(puzzle, "puzzle")
    size = SIZE_OF_LENGTH[len(cells)]
    if givens is not None and len(givens) != len(cells):
        other = SIZE_OF_LENGTH[len(givens)]
        raise MalformedJob(f"puzzle is {other}×{other}, but board is {size}×{size}", "/puzzle")
    if symbols is None:
        symbols = _alphabet_for_16([*cells, *(givens or ())]) if size == 16 else SYMBOLS[:size]
    return (
        _read_values(cells, _check_alphabet_size(symbols, size), board, "board"),
        None if givens is None else _read_values(givens, symbols, puzzle, "puzzle"),
        symbols,
    )


def puzzle_size(puzzle: object, symbols: str | None) -> int:
    """Validate a puzzle without its boards, such as a batch's shared one, and return its size."""
    cells = _flatten(puzzle, "puzzle")
    size = SIZE_OF_LENGTH[len(cells)]
    # At 16×16 the alphabet depends on the boards too. Checking against 1-G is safe, because every
    # symbol of 0-F is also readable there, with 0 as a blank.
    _read_values(
        cells, _check_alphabet_size(symbols, size) if symbols else SYMBOLS[:size], puzzle, "puzzle"
    )
    return size


@lru_cache(maxsize=64)
def symbol_values(symbols: str) -> Mapping[str, int]:
    """Map each accepted character to its value, and each way to write a blank to 0.

    Letters are accepted in either case. Where a character could be read in two ways, an exact
    symbol wins over a blank, and over the other case of another symbol.
    """
    values = dict.fromkeys(("", *BLANKS), 0)
    values |= {symbol.swapcase(): value for value, symbol in enumerate(symbols, 1)}
    return values | {symbol: value for value, symbol in enumerate(symbols, 1)}


@lru_cache(maxsize=64)
def _byte_table(symbols: str) -> bytes:
    """Return `symbol_values` as a table for bytes.translate()."""
    # `translate` replaces non-ASCII characters with "?", so "?" must be unreadable here even if the
    # alphabet has it.
    values = {**symbol_values(symbols), "?": UNREADABLE}
    return bytes(values.get(chr(byte), UNREADABLE) for byte in range(256))


def translate(text: str, symbols: str) -> bytes:
    """Convert text to values at C speed, one per character.

    Anything but an ASCII symbol or blank becomes UNREADABLE, and needs the cell-by-cell parser.
    """
    return text.encode("ascii", "replace").translate(_byte_table(symbols))


def _flatten(raw: object, field: str) -> Sequence[object]:
    """Return the n² unparsed cells of a board: a string if it was written as text, else a list.

    `field` is "board" or "puzzle", and is used in errors.
    """
    if isinstance(raw, bytes):
        raw = raw.decode(errors="replace")
    if isinstance(raw, str):
        return _check_cell_count(_remove_whitespace(raw, field), field)
    raw = _from_numpy(raw)
    if not isinstance(raw, list | tuple):
        message = f"{field} must be a string or a list, not {reprlib.repr(raw)}"
        raise MalformedJob(message, f"/{field}")
    return _join_rows(raw, field) if _has_rows(raw) else _check_cell_count(raw, field)


def _from_numpy(value: object) -> object:
    """Convert a NumPy array or number to a Python one, and return anything else unchanged."""
    return value.tolist() if hasattr(value, "tolist") else value


def _remove_whitespace(text: str, field: str) -> str:
    """Return `text` without whitespace. Raise MalformedJob if it is too long."""
    if len(text) > MAX_TEXT:
        message = f"{field} is {len(text):,} characters long; the limit is {MAX_TEXT:,}"
        raise MalformedJob(message, f"/{field}")
    return "".join(text.split())


def _check_cell_count(cells: Sequence[object], field: str) -> Sequence[object]:
    """Return `cells`. Raise MalformedJob if no supported board has that many."""
    if len(cells) == samurai.CELLS:
        raise MalformedJob(f"{field} has the {len(cells)} cells of {samurai.REFUSAL}", f"/{field}")
    if len(cells) not in SIZE_OF_LENGTH:
        size = SIZE_OF_LENGTH[min(SIZE_OF_LENGTH, key=lambda length: abs(length - len(cells)))]
        message = f"{field} has {len(cells)} cells, but a {size}×{size} board has {size * size}"
        raise MalformedJob(message, f"/{field}")
    return cells


def _has_rows(items: Sequence[object]) -> bool:
    """Return whether `items` are the rows of a board, rather than its cells.

    The majority decides, because 16 items may be either, and one of them may be malformed.
    """
    if len(items) > MAX_SIZE + 1:
        # Too many items for a board's rows, unless they are plainly lists.
        return bool(items) and isinstance(items[0], list | tuple)
    row_count = sum(
        len(item.strip()) >= MIN_SIZE if isinstance(item, str) else hasattr(item, "__len__")
        for item in items
    )
    return 2 * row_count > len(items)


def _join_rows(rows: Sequence[object], field: str) -> Sequence[object]:
    """Return the cells of all rows end to end. Raise MalformedJob unless they form a square."""
    size = len(rows)
    if not MIN_SIZE <= size <= MAX_SIZE:
        message = f"{field} has {size} rows, but a board has {MIN_SIZE} to {MAX_SIZE}"
        raise MalformedJob(message, f"/{field}")
    cells: list[object] = []
    for number, raw_row in enumerate(rows):
        row = (
            _remove_whitespace(raw_row, field) if isinstance(raw_row, str) else _from_numpy(raw_row)
        )
        if not isinstance(row, str | list | tuple):
            message = f"{field} row {number + 1} must be a string or a list of cells"
            raise MalformedJob(message, f"/{field}/{number}")
        if len(row) != size:
            if samurai.are_ragged_rows([*map(_row_width, rows)]):
                raise MalformedJob(f"{field} has the rows of {samurai.REFUSAL}", f"/{field}")
            message = f"{field} row {number + 1} has {len(row)} cells, but there are {size} rows"
            raise MalformedJob(message, f"/{field}/{number}")
        cells += row
    return "".join(map(str, cells)) if all(isinstance(row, str) for row in rows) else cells


def _row_width(row: object) -> int:
    return len("".join(row.split())) if isinstance(row, str) else length_hint(row)


def _check_alphabet_size(symbols: str, size: int) -> str:
    """Return `symbols`. Raise MalformedJob unless there is one symbol for each value."""
    if len(symbols) != size:
        message = f"symbols has {len(symbols)} symbols, but a {size}×{size} board needs {size}"
        raise MalformedJob(message, "/symbols")
    return symbols


def _alphabet_for_16(cells: list[object]) -> str:
    """Return the alphabet of a 16×16 board: 1-G or 0-F, both of which are in common use.

    Raise MalformedJob if the cells do not show whether 0 is a value or a blank.
    """
    tokens = {cell.strip().upper() for cell in cells if isinstance(cell, str)}
    if "0" not in tokens or "G" in tokens or any(len(token) > 1 for token in tokens):
        return SYMBOLS[:16]
    if tokens & {"", ".", "*", "_"} or any(cell is None for cell in cells):
        return HEX_SYMBOLS  # Blanks are written some other way, so 0 is a value.
    raise MalformedJob(
        "on this 16×16 board 0 may be a value or a blank: set symbols to "
        f"{HEX_SYMBOLS} if it is a value, or to {SYMBOLS[:16]} if it is a blank",
        "/symbols",
    )


def _read_values(cells: Sequence[object], symbols: str, raw: object, field: str) -> Board:
    """Convert cells to values. Raise MalformedJob, naming the cell, if one is unreadable.

    `raw` is the board as the user wrote it, which the error's pointer refers to.
    """
    size = len(symbols)
    is_text = isinstance(cells, str)
    if isinstance(cells, str) and UNREADABLE not in (board := translate(cells, symbols)):
        return board
    value_of = symbol_values(symbols)
    values = bytearray()
    try:
        for cell in cells:
            if type(cell) is int and 0 <= cell <= size:
                values.append(cell)
            elif type(cell) is str and cell in value_of:
                values.append(value_of[cell])
            else:
                values.append(_parse_cell(cell, symbols, is_text))
    except ValueError as error:
        row, column = divmod(len(values), size)
        where = cell_name(row, column) if field == "board" else f"{field} {cell_name(row, column)}"
        raise MalformedJob(
            f"{where}: {error}", f"/{field}{_pointer_to_cell(row, column, size, raw)}"
        ) from None
    return bytes(values)


def _parse_cell(cell: object, symbols: str, is_text: bool) -> int:
    """Return the value of a cell that is not a plain int or symbol, or raise ValueError.

    This accepts None, padded symbols, numeric strings, whole floats and NumPy numbers.
    """
    size = len(symbols)
    cell = _from_numpy(cell)
    if cell is None:
        return 0
    if isinstance(cell, str):
        token = cell.strip()
        if (value := symbol_values(symbols).get(token)) is not None:
            return value
        # A list may give a value as a numeric string, such as "12". But a single unknown character
        # is a typing error if the board is text, or if the alphabet has digits of its own.
        is_typo = len(token) == 1 and (is_text or any(map(str.isdigit, symbols)))
        if is_typo or not _WHOLE_NUMBER.fullmatch(token):
            raise ValueError(
                f"{reprlib.repr(cell)} is not a symbol of a {size}×{size} board "
                f"(use {symbols}, or a blank)"
            )
        cell = int(float(token))
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    if isinstance(cell, bool) or not isinstance(cell, int):
        raise ValueError(f"{reprlib.repr(cell)} is not a whole number, a symbol or a blank")
    if not 0 <= cell <= size:
        shown = cell if abs(cell) < 10**12 else "the number"
        raise ValueError(f"{shown} is out of range for a {size}×{size} board")
    return cell


def _pointer_to_cell(row: int, column: int, size: int, raw: object) -> str:
    """Return the end of a JSON Pointer to a cell, or to its row if the row is a string."""
    items = _from_numpy(raw)
    if not isinstance(items, list | tuple):
        return ""
    if len(items) != size:
        return f"/{row * size + column}"
    return f"/{row}" if isinstance(items[row], str) else f"/{row}/{column}"
