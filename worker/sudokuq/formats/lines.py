"""A board a line, perhaps with an ID before it and labels after it."""

import re
from collections.abc import Iterator, Sequence

from sudokuq.core.board import MAX_SIZE, SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import EXPONENT, Marks, is_remark, without_comment
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found, Run, item_of
from sudokuq.formats.source import Text
from sudokuq.formats.spelling import Speller

_LONGEST_NUMERIC_ID = 23
_SHORTEST_FRAGMENT = 4
_AROUND_ID = " \t,;:|\"'[]\ufeff"
_RULE = re.compile(r"[-=+~\u2500-\u257f]+|\*+|_+")
_ID_FIELD = re.compile(r"([A-Za-z_-]*+\d[\w-]*+)[,;\t]")
_CELL_NAME = re.compile(r"[A-Za-z_]++\d\w*")
_COUNT = re.compile(r"\s*[1-9]\d{0,7}\s*")
_EMPTY_CELL = re.compile(r"(?<![^,;])(?=\s{0,3}([,;]|$))")


class LineReader:
    """Reads the lines of one file, of which `head` are the first."""

    def __init__(self, options: ReadOptions, head: Sequence[str]) -> None:
        self._marks = marks = Marks(options.symbols)
        found = [find_board(line, marks) for line in head if not is_remark(line)]
        self._speller = Speller(options, [board for _, board in found if board])
        self._has_ids = 2 * sum(bool(ref) for ref, _ in found) >= max(len(found), 1)
        length = self._speller.length
        # The commonest lines, in one step. Words as short as a 4×4 board may be one board's rows.
        board = f"[{re.escape(marks.plain(length))}]{{{length}}}"
        labels = "" if length > MAX_SIZE else r"\S{0,11}$"
        self._usual = re.compile(rf"(?:(\w{{1,12}}+)[\s,;:]++)?({board})(?:$|[\s,;:]++{labels})")

    def read(self, text: Text) -> Iterator[Found]:
        for numbers, lines in text.pages():
            if self._marks.all_plain(lines, self._speller.length):
                yield Run(numbers, lines)
                continue
            items = [
                item_of(found[2], found[1]) for found in map(self._usual.match, lines) if found
            ]
            if len(items) == len(lines):
                yield Run(numbers, items)
            else:
                yield from filter(None, map(self.read_line, numbers, lines))

    def read_line(self, number: int, line: str) -> Entry | Damaged | None:
        if usual := self._usual.match(line):
            return Entry(number, item_of(usual[2], usual[1]))
        # Some collections start with the number of their boards.
        if is_remark(line) or (number == 1 and _COUNT.fullmatch(line)):
            return None
        ref, board = find_board(line, self._marks)
        if board is None:
            if self._has_ids and (alone := _ID_FIELD.match(line)):
                return Damaged(number, MalformedJob("no board follows the ID", "/board"), alone[1])
            return None
        try:
            return Entry(number, item_of(self._speller.spell(board), ref))
        except MalformedJob as error:
            return Damaged(number, error, ref)


def find_board(line: str, marks: Marks) -> tuple[str | None, str | None]:
    """Return a line's ID and the text of its board. A title has neither."""
    line = without_comment(line)
    words = marks.words(line)
    if _is_rule(words) or (len(words) > MAX_SIZE and all(map(_CELL_NAME.fullmatch, words))):
        return None, None
    if EXPONENT.match(line):
        return None, line
    if _is_spaced_out(words):
        # With a comma between cells, an empty one is a blank.
        filled = _EMPTY_CELL.sub(".", line)
        if len(marks.words(filled)) in SIZE_OF_LENGTH:
            line = filled
        if marks.resembles_board(line):
            return None, line
    boards = {word for word in words if marks.resembles_board(word) and not _is_rule([word])}
    if not boards and not any(_is_dotted(word, marks) for word in words):
        cells = marks.cells(line)
        is_fragment = len(cells) >= _SHORTEST_FRAGMENT and marks.mostly(cells, letters=False)
        return None, line if is_fragment or marks.resembles_board(line) else None
    # The first board counts, damaged or not, so a solution after it never stands in for it.
    enough = min(max(map(len, boards), default=0) - 2, _LONGEST_NUMERIC_ID + 1)
    board = next(
        word
        for word in words
        if (word in boards and len(word) >= enough)
        or EXPONENT.search(word)
        or _is_dotted(word, marks)
    )
    return line[: line.index(board)].strip(_AROUND_ID) or None, board


def _is_rule(words: list[str]) -> bool:
    return all(map(_RULE.fullmatch, words))


def _is_dotted(word: str, marks: Marks) -> bool:
    """Whether blanks among digits show a word to be part of a board, however short."""
    return (
        ".." in word
        and word.count(".") > 2
        and word.strip(".") != ""
        and marks.mostly(word, letters=False)
    )


def _is_spaced_out(words: list[str]) -> bool:
    """Whether the words are one board's cells, boxes or rows."""
    lengths = set(map(len, words))
    return max(lengths) <= 2 or (len(lengths) == 1 and len(words) >= max(lengths))
