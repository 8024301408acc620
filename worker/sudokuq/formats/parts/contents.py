"""Detect from a value's text that it holds a grid, a map of regions or a list of cells."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from string import ascii_letters

from sudokuq.core.board import BLANKS, SIZE_OF_LENGTH, SYMBOLS
from sudokuq.core.rules import box_height
from sudokuq.formats.boilerplate import is_unix_time, without_timestamps
from sudokuq.formats.cell_syntax import CellSyntax

# One cell's coordinates: `r1c2`, `[0, 1]`, `(0, 1)` or `{"row": 0, ...}`.
_CELL = r"""(?: \b r\d\d?c\d\d? | [\[(] \s* \d\d? \s*,\s* \d\d? \s* [\])]
    | \{ \s* ["'] (?:row|r|x|y|col|column|c) ["'] \s*:\s* \d\d? \s*,[^{}]{1,40} \} )"""
# A list of cells. The alternatives are two cells close together, a list that starts with a cell, a
# list such as `["a1", "a2"]`, and a key `cells` with a list that is not empty.
_CELLS = re.compile(
    rf"""(?= [r\[({{"'] )  # This only makes the search faster.
    (?: {_CELL} (?: \W{{0,8}}? {_CELL} | r\d\d?c\d )
      | \[ \s* ["']? {_CELL}
      | \[ \s* (?: ["'] [a-i]\d ["'] \s* [,\]] \s* ){{2}}
      | ["'] cells ["'] \s*:\s* \[ \s* [^\]\s] )""",
    re.VERBOSE | re.IGNORECASE,
)
# A word that may be made of cells, or a single dash, which may be a blank.
_WORD = re.compile(r"[\w.*?]+|(?<!-)-(?!-)")
_NO_VALUE = {"none", "null", "nan"}
# The letters that show a word to be prose: all but those that spell a missing value.
_PROSE_LETTERS = {letter for letter in ascii_letters if letter.lower() not in "".join(_NO_VALUE)}
_DECIMAL = re.compile(r"\d+\.\d{1,20}")
# A table for bytes.translate, after which the length of NUL-separated texts can be searched for.
_ALL_BUT_NUL_TO_X = b"\0" + b"x" * 255
# Turns each digit into 0 and each opening bracket into [, so that `r1C2` is found as `r0c0`.
_SHAPES = bytes.maketrans(b"123456789C{(", b"000000000c[[")


def holds_cells(text: str) -> bool:
    """Whether text lists cells, as `[[0, 1], [0, 2]]`, `r1c2 r1c3` or `{"row": 0, "col": 1}`."""
    return _CELLS.search(text) is not None


def _min_grid_cells(size: int) -> int:
    """Return how many cells it takes for text to count as a grid of this size.

    Three quarters are enough, because a language model's answer is often a few cells short.
    """
    return max(16, 3 * size**2 // 4)


def are_plain_labels(texts: Sequence[str], size: int) -> bool:
    """Whether every text is too short to hold a grid and shows no sign of cell coordinates.

    This fast path tests all the texts at once. False means only that they need a closer look.
    """
    shapes = "\0".join(texts).encode(errors="replace").translate(_SHAPES)
    has_cells = b"[" in shapes or any(
        start + b"0c0" in shapes for start in (b"r", b"r0", b"R", b"R0") if start[:1] in shapes
    )
    may_be_long = b"x" * _min_grid_cells(size) in shapes.translate(_ALL_BUT_NUL_TO_X)
    # A NUL inside a text would look like a separator, and so hide the text's length.
    has_own_nul = shapes.count(0) >= max(len(texts), 1)
    return not (has_cells or may_be_long or has_own_nul)


def holds_grid(text: str, size: int, syntax: CellSyntax) -> bool:
    """Whether most of a grid of this size is in the text, whatever is around its rows."""
    if len(text) < _min_grid_cells(size) or is_unix_time(text):
        return False
    text = syntax.replace_blanks(text).replace("\\n", " ")
    symbols = syntax.value_symbols(size**2)
    alphabet = symbols + BLANKS + "?xX-" + (SYMBOLS[:9] if size > 9 else "")
    # Most words of prose have a letter that no cell has, so only the text between such words is
    # counted. The NUL in the pattern keeps its character class from being empty.
    letters = "".join(sorted(_PROSE_LETTERS - set(alphabet)))
    between = " word ".join(re.findall(rf"(?<!\w)[^\0{letters}]{{{size},}}(?!\w)", text))
    words = _WORD.findall(without_timestamps(between))
    counts = (_cells_in(word, size, alphabet) for word in words)
    runs = (sum(run) for is_run, run in groupby(counts, bool) if is_run)
    has_enough = sum(cells for cells in runs if cells >= size) >= _min_grid_cells(size)
    has_givens = 2 * sum(map(text.count, set(symbols))) >= size
    return has_givens and (has_enough or syntax.cell_run(size**2).search(text) is not None)


def _cells_in(word: str, size: int, alphabet: str) -> int:
    """Return how many cells a word holds, or 0 if it is not made of cells.

    A word counts if it is one cell, one row of a box, or about a whole row or more.
    """
    if word.casefold() in _NO_VALUE or (len(word) <= 4 and word.endswith(".0")):
        return 1
    if word.strip(alphabet) or (_DECIMAL.fullmatch(word) and len(word) % size):
        return 0
    if len(word) <= 2:
        return 1 if size > 9 else len(word)
    return len(word) if len(word) == size // box_height(size) or len(word) >= size - 1 else 0


def is_region_map(cells: Sequence[object]) -> bool:
    """Whether the cells are a jigsaw's map, which gives for each cell the name of its region.

    A map is recognised by how many neighbouring cells are equal, which is far more than in any
    puzzle. A board whose rows, columns or 4×4 boxes each repeat one value does not count, because
    people type those as examples of wrong boards.
    """
    size = SIZE_OF_LENGTH.get(len(cells), 0)
    # Regions are connected, so the corner cell shares its region with one of its two neighbours.
    if not size or cells[0] not in (cells[1], cells[size]):
        return False
    counts = Counter(map(str, cells))
    if len(counts) != size or max(counts.values()) > size + 1:
        return False
    equal_across = sum(cells[index] == cells[index - 1] for index in range(size**2) if index % size)
    equal_down = sum(cells[index] == cells[index - size] for index in range(size, size**2))
    is_rows_columns_or_boxes = (
        not equal_across or not equal_down or (size, equal_across, equal_down) == (4, 8, 8)
    )
    # A connected region of `size` cells has at least `size - 1` pairs of neighbours.
    return equal_across + equal_down >= size * (size - 1) and not is_rows_columns_or_boxes
