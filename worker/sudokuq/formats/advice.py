"""Add to a board's error the flag that would let it be read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import isqrt
from string import ascii_uppercase

from sudokuq.core.board import BLANKS, SYMBOLS
from sudokuq.formats.marks import Marks
from sudokuq.formats.names import flag_with
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.formulas import SAVE_AGAIN
from sudokuq.formats.readers.values import flat_text
from sudokuq.models import ErrorInfo

UNDECODED = "\ufffd"
NOT_UTF8 = 'this is not UTF-8 text: save it as UTF-8 (in Excel, "CSV UTF-8")'
_IS_ABOUT_A_CELL = re.compile("is not a symbol|is out of range")
_QUOTES_A_FORMULA = re.compile(r"""(: |holds )['"]=\w""")
_MARKS = Marks(ReadOptions())


def advised(error: ErrorInfo, item: object, symbols: str | None) -> ErrorInfo:
    """`symbols` is the alphabet that the board was read with, if it is not the default one."""
    field = "puzzle" if (error.pointer or "").startswith("/puzzle") else "board"
    board = item.get(field) if isinstance(item, dict) else item
    advice = ""
    if error.pointer == "/symbols":
        advice = " (--symbols)"
    elif UNDECODED in error.message and NOT_UTF8 not in error.message:
        advice = f"; {NOT_UTF8}"
    elif _QUOTES_A_FORMULA.search(error.message):
        advice = f"; {SAVE_AGAIN}"
    elif _IS_ABOUT_A_CELL.search(error.message) and isinstance(board, str | list):
        advice = _for_cells(_MARKS.cells(flat_text(board)), symbols)
    return error.model_copy(update={"message": error.message + advice}) if advice else error


def _for_cells(cells: Sequence[str], symbols: str | None) -> str:
    """One stray mark, used again and again, is a blank. Several are another alphabet."""
    size = isqrt(len(cells))
    strays = _strays(cells, symbols or [*SYMBOLS[:size], *map(str, range(size + 1))])
    if blank := _blanks_flag(strays):
        return f"; if it is a blank, give {blank}"
    if symbols or len(strays) < 2 or any(map(str.isdigit, set(cells) - set(BLANKS))):
        return ""
    strays = _strays(cells, letters := ascii_uppercase[:size])
    if strays and not _blanks_flag(strays):
        return "; for another alphabet, list its symbols in order with --symbols"
    return f"; for another alphabet, give --symbols {letters} {_blanks_flag(strays)}".rstrip()


def _strays(cells: Sequence[str], symbols: Iterable[str]) -> Counter[str]:
    known = {*map(str.upper, symbols), *BLANKS}
    return Counter(cell for cell in cells if cell.upper() not in known)


def _blanks_flag(strays: Counter[str]) -> str:
    if len(strays) != 1 or strays.total() < 2 or (mark := min(strays)).isdigit() or len(mark) > 4:
        return ""
    return flag_with("--blanks", mark)
