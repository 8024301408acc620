"""Split the text of a grid or a row into cells, whatever syntax is around them.

`plain_notation` first removes what a programming language or an ASCII drawing has added. For
example, `grid = np.array([[5., None, ...` becomes `([[5, ., ...`.
"""

import re
from collections.abc import Sequence

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH
from sudokuq.core.box_drawing import BARS, is_box_line, with_blanks

SEPARATORS = ",;:!/\"'[]{}()" + BARS

# A quick test for program source: an opening bracket, `=`, the start of None, null or NaN, an empty
# string, or a float such as `5.0`.
_MAY_BE_CODE = re.compile(r"""[\[{(=]|[Nn][ouaOUA]|''|""|\.0""")
# Source code that is not cells. The three alternatives match an assignment (`int[][] grid = new
# int[9][9]`), a constructor (`np.array`, `vec!`), and `dtype=np.int8`.
_DECLARATION = re.compile(
    r"""^ [\w\s.:*<>\[\],]{1,80} = \s* (new \s \w+ [\[\]\d]*)? (?= \s* ([\w.]*[\[{(] | $))
    | \b [\w.]{0,20} (array|tensor|matrix|vec!) (?=[(\[])
    | \b dtype=[\w.]+""",
    re.VERBOSE,
)
# A missing value in source code: None, null, nil, NaN or an empty string.
_MISSING = re.compile(r"""\b(none|null|nil|nan)\b|(?<![\w.'"])(''|"")(?![\w.'"])""", re.IGNORECASE)
# A cell written as a float: `5.` or `5.0`.
_DECIMAL = re.compile(r"(?<![\w.])(\d\d?)\.0*(?![\w.])")
# Evidence that the dots are blanks and not decimal points: a number with no dot, two dots in a row,
# or a dot that is followed by a value.
_NOT_DECIMAL = re.compile(r"(?<![\w.])\d+(?![\d.])|\.\.|\.0*[1-9]")
# One item of a list: a word, a number, a blank or an empty string.
_VALUE = re.compile(r"""[\w.*-]+|''|"\"""")
# The position of an empty cell: after the start, a comma or a semicolon, and before the next comma,
# semicolon or the end.
_EMPTY_CELL = re.compile(r"(?<![^,;])(?=\s{0,3}([,;]|$))")
_BETWEEN_CELLS = re.compile(r"[\s,;]+")


class Notation:
    """Splits text into cells. `symbols` is the user's own alphabet, or empty for the default."""

    def __init__(self, symbols: str) -> None:
        self.symbols = symbols
        separators = set(SEPARATORS + "\ufeff") - set(symbols + symbols.swapcase())
        self._to_spaces = dict.fromkeys(map(ord, separators), " ")
        self._separator = re.compile(f"[{re.escape(''.join(sorted(separators)))}]")

    def words(self, text: str) -> list[str]:
        """Split text at white space and separators."""
        return text.translate(self._to_spaces).split()

    def cells(self, text: str) -> Sequence[str]:
        """Return the cells in the text of a grid or a row, whatever its brackets and separators.

        If the text is separated numbers of up to two digits, the result is a list of them.
        Otherwise it is a string with one character for each cell.
        """
        words = self.words(plain_notation(text))
        lengths = set(map(len, words))
        # A few words of two characters each are the boxes of a small grid: `12 34`.
        are_numbers = lengths == {1, 2} or (lengths == {2} and len(words) > 6)
        return words if are_numbers else "".join(words)

    def has_separators(self, text: str) -> bool:
        return self._separator.search(text) is not None

    def normalise(self, cells: Sequence[str]) -> str | list[str]:
        """Return cells as `board.py` parses them, with dots for dashes and empty cells.

        The result is a string, or a list if some cell has more than one character.
        """
        if isinstance(cells, str):
            return cells if "-" in self.symbols else cells.replace("-", ".")
        cells = [cell if cell in set(self.symbols) or cell.strip("-._") else "." for cell in cells]
        return text if len(text := "".join(cells)) == len(cells) else cells


def plain_notation(text: str) -> str:
    """Return text that holds only cells and separators, with a dot for each missing value."""
    if "\n" in text:
        return " ".join(plain_notation(line) for line in _without_box_lines(text.split("\n")))
    if _MAY_BE_CODE.search(text):
        text = _without_code(text)
    return with_blanks(_with_empty_cells(text) if "," in text or ";" in text else text)


def _without_code(text: str) -> str:
    """Drop a declaration such as `grid = np.array(`, and read `None` and `5.0` as cells."""
    text = _DECLARATION.sub("", text)
    # With fewer items than a row has, `None` stands for a missing board and not for a cell.
    if len(_VALUE.findall(text)) >= MIN_SIZE:
        text = _MISSING.sub(".", text)
    # Without brackets, `5.` may be a value and a blank in the box of a 4×4 board. Only NumPy writes
    # a number that way, and NumPy writes brackets.
    if (".0" in text or "[" in text) and not _NOT_DECIMAL.search(text):
        text = _DECIMAL.sub(r"\1", text)
    return text


def _with_empty_cells(text: str) -> str:
    """Put a dot in each empty cell of comma-separated text, as in `5,,3`.

    The text is returned unchanged unless the result looks like a whole board.
    """
    if text.count(",") + text.count(";") < MIN_SIZE**2 - 1:
        return text
    filled = _EMPTY_CELL.sub(".", text)
    cells = _BETWEEN_CELLS.split(filled.strip())
    # A cell is at most 4 long: two characters and their quotes.
    if filled == text or max(map(len, cells)) > 4:
        return text
    return filled if len(cells) in SIZE_OF_LENGTH or text.count(",,") > MAX_SIZE else text


def _without_box_lines(lines: list[str]) -> list[str]:
    """Return the lines that are neither empty nor a horizontal line between boxes.

    If the text is a square of characters, a line of dashes is kept: it is a row with no givens.
    """
    lines = [line for line in map(str.strip, lines) if line]
    rows = [line for line in lines if not is_box_line(line)]
    return lines if set(map(len, lines)) == {len(lines)} else rows
