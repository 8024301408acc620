"""Find the board among the words of a line."""

import re
from itertools import groupby
from typing import NamedTuple

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.formats.marks import EXPONENT, Marks
from sudokuq.formats.notation import plain_notation
from sudokuq.formats.remarks import without_comment, without_timestamps

_LONGEST_NUMERIC_ID = 23
_RULE = re.compile(r"[-=+~\u2500-\u257f]+|\*+|_+")
_LIST = re.compile(r"(?<=\s)[\[{(].{30,}[\]})]")  # After an ID.
_CELL_NAME = re.compile(r"[A-Za-z_]++\d\w*")


class LineParts(NamedTuple):
    ref: str | None
    board: str
    tail: str = ""


def find_board(line: str, marks: Marks) -> LineParts | None:
    """None for a title."""
    words = marks.words(without_timestamps(line := without_comment(line)))
    if all(map(_RULE.fullmatch, words)) or are_cell_names(words):
        return None
    if EXPONENT.match(line):
        return LineParts(None, line)
    cells = marks.words(plain_notation(marks.fill(line)))
    lengths = set(map(len, cells)) or {0}
    are_one_board = max(lengths) <= 2 or (len(lengths) == 1 and len(cells) >= max(lengths))
    if are_one_board and marks.resembles_board(line):  # The words are its cells, boxes or rows.
        return LineParts(None, line)
    if (listed := _LIST.search(line)) and marks.is_whole_board(listed[0]):
        return _around(listed[0], line, listed[0])
    if rows := _rows_among(words, marks):
        return _around(" ".join(rows), line, rows[0])
    boards = {word for word in words if marks.resembles_board(word) and not _RULE.fullmatch(word)}
    dotted = {word for word in words if _is_dotted(word, marks)}
    if not boards and not dotted:
        is_fragment = len(some := marks.cells(" ".join(words))) >= MIN_SIZE and marks.mostly(
            some, False
        )
        return LineParts(None, line) if is_fragment or marks.resembles_board(line) else None
    # The first board counts, damaged or not, so a solution after it never stands in for it.
    enough = min(max(map(len, boards), default=0) - 2, _LONGEST_NUMERIC_ID + 1)
    chosen = {word for word in boards if len(word) >= enough or EXPONENT.search(word)} | dotted
    board = next(word for word in words if word in chosen)
    return _around(board, line, board)


def are_cell_names(words: list[str]) -> bool:
    """The header of a file with a column for each cell."""
    return len(words) > MAX_SIZE and all(map(_CELL_NAME.fullmatch, words))


def _around(board: str, line: str, start: str) -> LineParts:
    ref = line[: line.index(start)].strip(" \t,;:|\"'[]\ufeff")
    return LineParts(ref or None, board, line.partition(board)[2])


def _rows_among(words: list[str], marks: Marks) -> list[str] | None:
    """The words that are one board's rows, if the others are too few to hold another board."""
    for size, group in groupby(words, len):
        if MIN_SIZE <= size <= len(rows := list(group)) and sum(map(len, words)) < 2 * size**2:
            return rows if marks.resembles_board("".join(rows)) else None
    return None


def _is_dotted(word: str, marks: Marks) -> bool:
    """Whether blanks among digits show a word to be part of a board, however short."""
    return ".." in word and 2 < word.count(".") < len(word) and marks.mostly(word, letters=False)
