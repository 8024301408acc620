"""Add advice to the error of a malformed board, such as a flag that would let it be read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import isqrt
from string import ascii_uppercase

from sudokuq.core.board import BLANKS, SYMBOLS
from sudokuq.core.extraction import is_chat
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.encoding import NOT_UTF8, REPLACEMENT_CHARACTER
from sudokuq.formats.names import flag_with
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.contents import holds_grid
from sudokuq.formats.readers.formulas import SAVE_AGAIN
from sudokuq.formats.readers.values import flat_text
from sudokuq.models import ErrorInfo

# The parser's two messages for a cell that holds no valid value.
_IS_ABOUT_A_CELL = re.compile("is not a symbol|is out of range")
# A message that quotes a spreadsheet formula, such as `r1c1: '=A1' ...` or `... holds "=SUM(`.
_QUOTES_A_FORMULA = re.compile(r"""(: |holds )['"]=\w""")
_MAX_BLANK_LENGTH = 4  # A longer word is unlikely to stand for a blank.
_DEFAULT_SYNTAX = CellSyntax(ReadOptions())


def add_advice(error: ErrorInfo, item: object, symbols: str | None) -> ErrorInfo:
    """Return the error of a batch item, with advice added to its message if there is any.

    `symbols` is the alphabet that the board was read with, if it is not the default one.
    """
    field = "puzzle" if (error.pointer or "").startswith("/puzzle") else "board"
    board = item.get(field) if isinstance(item, dict) else item
    advice = ""
    if error.pointer == "/symbols":
        advice = " (--symbols)"
    elif REPLACEMENT_CHARACTER in error.message and NOT_UTF8 not in error.message:
        advice = f"; {NOT_UTF8}"
    elif _QUOTES_A_FORMULA.search(error.message):
        advice = f"; {SAVE_AGAIN}"
    elif _is_in_prose(board) and "--extract" not in error.message and "text" not in error.message:
        advice = "; --extract takes a grid out of other text"
    elif _IS_ABOUT_A_CELL.search(error.message) and isinstance(board, str | list):
        advice = _advice_on_cells(_DEFAULT_SYNTAX.cells(flat_text(board)), symbols)
    return error.model_copy(update={"message": error.message + advice}) if advice else error


def _is_in_prose(board: object) -> bool:
    """Whether a board is a chat, or is words with a 9×9 grid among them."""
    if not isinstance(board, str):
        return is_chat(board)
    syntax = _DEFAULT_SYNTAX
    return len(syntax.cells(board)) > 90 and holds_grid(board, 9, syntax) and not board.isupper()


def _advice_on_cells(cells: Sequence[str], symbols: str | None) -> str:
    """Return a suggestion of --blanks or --symbols for a board with unknown marks, or "".

    One unknown mark that is repeated is probably a blank. Several different ones, on a board with
    no digits, are probably another alphabet.
    """
    size = isqrt(len(cells))
    default_symbols = [*SYMBOLS[:size], *map(str, range(size + 1))]
    unknown = _unknown_marks(cells, symbols or default_symbols)
    if blanks_flag := _blanks_flag(unknown):
        return f"; if it is a blank, give {blanks_flag}"
    has_digits = any(map(str.isdigit, set(cells) - set(BLANKS)))
    if symbols or len(unknown) < 2 or has_digits:
        return ""

    # See whether the alphabet A, B, C, ... accounts for the marks, perhaps with one for a blank.
    letters = ascii_uppercase[:size]
    unknown = _unknown_marks(cells, letters)
    blanks_flag = _blanks_flag(unknown)
    if unknown and not blanks_flag:
        return "; for another alphabet, list its symbols in order with --symbols"
    return f"; for another alphabet, give --symbols {letters} {blanks_flag}".rstrip()


def _unknown_marks(cells: Sequence[str], symbols: Iterable[str]) -> Counter[str]:
    """Count the marks that are neither one of `symbols` nor a usual blank."""
    known = {*map(str.upper, symbols), *BLANKS}
    return Counter(cell for cell in cells if cell.upper() not in known)


def _blanks_flag(unknown: Counter[str]) -> str:
    """Return `--blanks X` if X is the only unknown mark and looks like a blank, or else ""."""
    if len(unknown) != 1:
        return ""
    ((mark, count),) = unknown.items()
    if count < 2 or mark.isdigit() or len(mark) > _MAX_BLANK_LENGTH:
        return ""
    return flag_with("--blanks", mark)
