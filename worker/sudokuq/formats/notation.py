"""Take out of a board's text what a programming language or a drawing has put around its cells."""

import re

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH
from sudokuq.formats.drawings import is_box_line, with_blanks

BRACKETS = "[]{}()"

_MAY_BE_CODE = re.compile(r"""[\[{(=]|[Nn][ouaOUA]|''|""|\.0""")
_DECLARATION = re.compile(
    r"""^ [\w\s.:*<>\[\],]{1,80} = \s* (new \s \w+ [\[\]\d]*)? (?= \s* ([\w.]*[\[{(] | $))
    | \b [\w.]{0,20} (array|tensor|matrix|vec!) (?=[(\[])
    | \b dtype=[\w.]+""",
    re.VERBOSE,
)
_MISSING = re.compile(r"""\b(none|null|nil|nan)\b|(?<![\w.'"])(''|"")(?![\w.'"])""", re.IGNORECASE)
_DECIMAL = re.compile(r"(?<![\w.])(\d\d?)\.0*(?![\w.])")
_NOT_DECIMAL = re.compile(r"(?<![\w.])\d+(?![\d.])|\.\.|\.0*[1-9]")
_VALUE = re.compile(r"""[\w.*-]+|''|"\"""")
_EMPTY_CELL = re.compile(r"(?<![^,;])(?=\s{0,3}([,;]|$))")
_BETWEEN_CELLS = re.compile(r"[\s,;]+")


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
    if len(_VALUE.findall(text)) >= MIN_SIZE:  # In fewer words, `None` stands for a whole board.
        text = _MISSING.sub(".", text)
    # In a 4×4 board's boxes, `5.` is a value and a blank. Only NumPy writes a number so.
    if (".0" in text or "[" in text) and not _NOT_DECIMAL.search(text):
        text = _DECIMAL.sub(r"\1", text)
    return text


def _with_empty_cells(text: str) -> str:
    """Between the commas of a whole board, an empty cell is a blank."""
    filled = _EMPTY_CELL.sub(".", text)
    cells = _BETWEEN_CELLS.split(filled.strip())
    if filled == text or max(map(len, cells)) > 4:  # Two characters, and their quotes.
        return text
    return filled if len(cells) in SIZE_OF_LENGTH or text.count(",,") > MAX_SIZE else text


def _without_box_lines(lines: list[str]) -> list[str]:
    """A line of dashes that is as long as the others is a row with no givens."""
    lines = [line for line in map(str.strip, lines) if line]
    rows = [line for line in lines if not is_box_line(line)]
    return lines if set(map(len, lines)) == {len(lines)} else rows
