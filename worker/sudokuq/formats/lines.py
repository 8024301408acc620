"""A board a line, perhaps with an ID before it and labels after it."""

import re
from collections.abc import Iterator, Sequence

from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import EXPONENT, Marks, is_remark, without_comment
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found, Run, item_of
from sudokuq.formats.source import Text
from sudokuq.formats.spelling import Speller

_LONGEST_NUMERIC_ID = 23
_SHORTEST_FRAGMENT = 4
_AROUND_ID = " \t,;:|\"'[]\ufeff"
_RULE = re.compile(r"([-=+]+|\*+|_+)")
_COUNT = re.compile(r"\s*[1-9]\d{0,7}\s*")
_EMPTY_CELL = re.compile(r"(?<![^,;])(?=\s{0,3}([,;]|$))")


class LineReader:
    """Reads the lines of one file, of which `head` are the first."""

    def __init__(self, options: ReadOptions, head: Sequence[str]) -> None:
        self._marks = marks = Marks(options.symbols)
        found = [find_board(line, marks) for line in head if not is_remark(line)]
        self._speller = Speller(options, [board for _, board in found if board])
        length = self._speller.length
        # The commonest lines, in one step. `find_board` would say the same of them.
        self._usual = re.compile(
            rf"(?:(\w{{1,12}})[\s,;:]+)?([{re.escape(marks.plain(length))}]{{{length}}})"
            r"(?:$|[\s,;:]+\S{0,11}$)"
        ).match

    def read(self, text: Text) -> Iterator[Found]:
        for numbers, lines in text.pages():
            if self._marks.all_plain(lines, self._speller.length):
                yield Run(numbers, lines)
            else:
                yield from filter(None, map(self.read_line, numbers, lines))

    def read_line(self, number: int, line: str) -> Entry | Damaged | None:
        if usual := self._usual(line):
            return Entry(number, item_of(usual[2], usual[1]))
        # Some collections start with the number of their boards.
        if is_remark(line) or (number == 1 and _COUNT.fullmatch(line)):
            return None
        ref, board = find_board(line, self._marks)
        if board is None:
            return None
        try:
            return Entry(number, item_of(self._speller.spell(board), ref))
        except MalformedJob as error:
            return Damaged(number, error, ref)


def find_board(line: str, marks: Marks) -> tuple[str | None, str | None]:
    """Return a line's ID and the text of its board. A title has neither."""
    line = without_comment(line)
    words = marks.words(line)
    if _is_rule(words):
        return None, None
    if EXPONENT.match(line):
        return None, line
    if _is_spaced_out(words) and marks.resembles_board(line):
        return None, _EMPTY_CELL.sub(".", line) if _has_empty_cells(line, words) else line
    boards = [word for word in words if marks.resembles_board(word) and not _is_rule([word])]
    if not boards:
        cells = marks.cells(line)
        is_fragment = len(cells) >= _SHORTEST_FRAGMENT and marks.mostly(cells, letters=False)
        return None, line if is_fragment or marks.resembles_board(line) else None
    # The first board counts, damaged or not, so a solution after it never stands in for it.
    enough = min(max(map(len, boards)) - 2, _LONGEST_NUMERIC_ID + 1)
    board = next(
        word
        for word in words
        if (len(word) >= enough and word in boards)
        or EXPONENT.search(word)
        or (".." in word and marks.mostly(word, letters=False))
    )
    return line[: line.index(board)].strip(_AROUND_ID) or None, board


def _is_rule(words: list[str]) -> bool:
    return all(map(_RULE.fullmatch, words))


def _is_spaced_out(words: list[str]) -> bool:
    """Whether the words are one board's cells, boxes or rows."""
    lengths = set(map(len, words))
    return max(lengths) <= 2 or (len(lengths) == 1 and len(words) >= max(lengths))


def _has_empty_cells(line: str, words: list[str]) -> bool:
    return max(map(len, words)) <= 2 and (",," in line or ";;" in line)
