"""Tell from its text that a value holds a grid, a map of regions or lists of cells."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from string import ascii_letters

from sudokuq.core.board import BLANKS, SIZE_OF_LENGTH, SYMBOLS
from sudokuq.core.rules import box_height
from sudokuq.formats.marks import Marks
from sudokuq.formats.remarks import is_epoch, without_timestamps

_CELL = r"""(?: \b r\d\d?c\d\d? | [\[(] \s* \d\d? \s*,\s* \d\d? \s* [\])]
    | \{ \s* ["'] (?:row|r|x|y|col|column|c) ["'] \s*:\s* \d\d? \s*,[^{}]{1,40} \} )"""
_CELLS = re.compile(
    rf"""(?= [r\[({{"'] )  # This only makes the search faster.
    (?: {_CELL} (?: \W{{0,8}}? {_CELL} | r\d\d?c\d )
      | \[ \s* ["']? {_CELL}
      | \[ \s* (?: ["'] [a-i]\d ["'] \s* [,\]] \s* ){{2}}
      | ["'] cells ["'] \s*:\s* \[ \s* [^\]\s] )""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"[\w.*?]+|(?<!-)-(?!-)")
_NO_VALUE = {"none", "null", "nan"}
_PROSE_LETTERS = {letter for letter in ascii_letters if letter.lower() not in "".join(_NO_VALUE)}
_DECIMAL = re.compile(r"\d+\.\d{1,20}")
_ALL_BUT_NUL_TO_X = b"\0" + b"x" * 255
# Turns each digit into 0 and each opening bracket into [, so that `r1C2` is found as `r0c0`.
_SHAPES = bytes.maketrans(b"123456789C{(", b"000000000c[[")


def holds_cells(text: str) -> bool:
    """Whether text lists cells, as `[[0, 1], [0, 2]]`, `r1c2 r1c3` or `{"row": 0, "col": 1}`."""
    return _CELLS.search(text) is not None


def fewest_cells(size: int) -> int:
    """How much of a grid is taken for one. A model's answer is often a few cells short."""
    return max(16, 3 * size**2 // 4)


def are_plain_labels(texts: Sequence[str], size: int) -> bool:
    """Whether texts are too short to hold a grid and have no sign of cells, at C speed."""
    shapes = "\0".join(texts).encode(errors="replace").translate(_SHAPES)
    has_cells = b"[" in shapes or any(
        start + b"0c0" in shapes for start in (b"r", b"r0", b"R", b"R0") if start[:1] in shapes
    )
    may_be_long = b"x" * fewest_cells(size) in shapes.translate(_ALL_BUT_NUL_TO_X)
    has_own_nul = shapes.count(0) >= max(len(texts), 1)  # That would hide a text's length.
    return not (has_cells or may_be_long or has_own_nul)


def holds_grid(text: str, size: int, marks: Marks) -> bool:
    """Whether most of a grid of this size is in the text, whatever is around its rows."""
    if len(text) < fewest_cells(size) or is_epoch(text):
        return False
    text = marks.fill(text).replace("\\n", " ")
    symbols = marks.givens(size**2)
    alphabet = symbols + BLANKS + "?xX-" + (SYMBOLS[:9] if size > 9 else "")
    # Most words of prose have a letter that no cell has, so only the text between them counts.
    # NUL keeps the class of characters from being empty.
    letters = "".join(sorted(_PROSE_LETTERS - set(alphabet)))
    between = " word ".join(re.findall(rf"(?<!\w)[^\0{letters}]{{{size},}}(?!\w)", text))
    words = _WORD.findall(without_timestamps(between))
    counts = (_cells_in(word, size, alphabet) for word in words)
    runs = (sum(run) for is_run, run in groupby(counts, bool) if is_run)
    has_enough = sum(cells for cells in runs if cells >= size) >= fewest_cells(size)
    has_givens = 2 * sum(map(text.count, set(symbols))) >= size
    return has_givens and (has_enough or marks.stretch(size**2).search(text) is not None)


def _cells_in(word: str, size: int, alphabet: str) -> int:
    """Count a word's cells if it is one cell, one row of a box, or whole rows. Else return 0."""
    if word.casefold() in _NO_VALUE or (len(word) <= 4 and word.endswith(".0")):
        return 1
    if word.strip(alphabet) or (_DECIMAL.fullmatch(word) and len(word) % size):
        return 0
    if len(word) <= 2:
        return 1 if size > 9 else len(word)
    return len(word) if len(word) == size // box_height(size) or len(word) >= size - 1 else 0


def is_region_map(cells: Sequence[object]) -> bool:
    """Whether cells are the labels of connected regions. No puzzle has so many equal neighbours.

    Rows, columns and 4×4 boxes of one value each are left out: people type those as wrong boards.
    """
    size = SIZE_OF_LENGTH.get(len(cells), 0)
    if not size or cells[0] not in (cells[1], cells[size]):
        return False
    counts = Counter(map(str, cells))
    if len(counts) != size or max(counts.values()) > size + 1:
        return False
    across = sum(cells[at] == cells[at - 1] for at in range(size**2) if at % size)
    down = sum(cells[at] == cells[at - size] for at in range(size, size**2))
    is_plain = not across or not down or (size, across, down) == (4, 8, 8)
    return across + down >= size * (size - 1) and not is_plain
