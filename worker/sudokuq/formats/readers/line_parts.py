"""Split a line of text into its board, the ID before the board, and the text after it.

For example, `p17 1..4.3....2.4... easy` has the ref `p17` and the tail ` easy`.
"""

import re
from itertools import groupby
from typing import NamedTuple

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.core.notation import plain_notation
from sudokuq.formats.boilerplate import without_comment, without_timestamps
from sudokuq.formats.cell_syntax import EXPONENT, CellSyntax

# A word of digits up to this long, before a longer board, is an ID and not a damaged board.
_MAX_NUMERIC_ID_LENGTH = 23
# A horizontal line that decorates the file.
_HORIZONTAL_LINE = re.compile(r"[-=+~\u2500-\u257f]+|\*+|_+")
# A board written as a list in brackets, after an ID.
_LIST = re.compile(r"(?<=\s)[\[{(].{30,}[\]})]")
# The name of a column that holds one cell, such as `r1c1` or `cell_12`.
_CELL_NAME = re.compile(r"[A-Za-z_]++\d\w*")


class LineParts(NamedTuple):
    """A line's board, with the text before it (`ref`) and after it (`tail`)."""

    ref: str | None
    board: str
    tail: str = ""


def find_board(line: str, syntax: CellSyntax) -> LineParts | None:
    """Split a line around its board, even a damaged one, or return None if the line is a title."""
    words = syntax.words(without_timestamps(line := without_comment(line)))
    if all(map(_HORIZONTAL_LINE.fullmatch, words)) or are_cell_names(words):
        return None
    if EXPONENT.match(line):
        return LineParts(None, line)
    cells = syntax.words(plain_notation(syntax.replace_blanks(line)))
    lengths = set(map(len, cells)) or {0}
    are_one_board = max(lengths) <= 2 or (len(lengths) == 1 and len(cells) >= max(lengths))
    if are_one_board and syntax.resembles_board(line):  # The words are its cells, boxes or rows.
        return LineParts(None, line)
    if (listed := _LIST.search(line)) and syntax.is_whole_board(listed[0]):
        return _split_around(listed[0], line, listed[0])
    if rows := _rows_among(words, syntax):
        return _split_around(" ".join(rows), line, rows[0])
    boards = {
        word
        for word in words
        if syntax.resembles_board(word) and not _HORIZONTAL_LINE.fullmatch(word)
    }
    dotted = {word for word in words if _is_dotted(word, syntax)}
    if not boards and not dotted:
        joined = syntax.cells(" ".join(words))
        is_fragment = len(joined) >= MIN_SIZE and syntax.are_mostly_cells(joined, letters=False)
        return LineParts(None, line) if is_fragment or syntax.resembles_board(line) else None
    # Take the first word that is nearly as long as the longest board, or too long for an ID. It
    # counts even if it is damaged, so that a solution after it is never judged in its place.
    min_length = min(max(map(len, boards), default=0) - 2, _MAX_NUMERIC_ID_LENGTH + 1)
    chosen = {word for word in boards if len(word) >= min_length or EXPONENT.search(word)} | dotted
    board = next(word for word in words if word in chosen)
    return _split_around(board, line, board)


def are_cell_names(words: list[str]) -> bool:
    """Whether words are the header of a file that has a column for each cell."""
    return len(words) > MAX_SIZE and all(map(_CELL_NAME.fullmatch, words))


def _split_around(board: str, line: str, start: str) -> LineParts:
    """Split a line around `board`, whose first word in the line is `start`."""
    ref = line[: line.index(start)].strip(" \t,;:|\"'[]\ufeff")
    return LineParts(ref or None, board, line.partition(board)[2])


def _rows_among(words: list[str], syntax: CellSyntax) -> list[str] | None:
    """Return the consecutive words that are one board's rows, or None if there are none.

    The other words must be too short to hold a second board.
    """
    for size, group in groupby(words, len):
        if MIN_SIZE <= size <= len(rows := list(group)) and sum(map(len, words)) < 2 * size**2:
            return rows if syntax.resembles_board("".join(rows)) else None
    return None


def _is_dotted(word: str, syntax: CellSyntax) -> bool:
    """Whether a word has enough dots among its digits to be part of a board, however short."""
    return (
        ".." in word
        and 2 < word.count(".") < len(word)
        and syntax.are_mostly_cells(word, letters=False)
    )
