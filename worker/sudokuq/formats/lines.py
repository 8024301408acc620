"""A board a line, perhaps with an ID before it and labels after it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median_low

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import EXPONENT, NO_VALUE, Marks, is_remark, without_comment
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found, Run, item_of
from sudokuq.formats.source import Text
from sudokuq.formats.spelling import Speller

_LONGEST_NUMERIC_ID = 23
_SHORTEST_FRAGMENT = 4
_IF_TITLE = "if this is a title, start it with #"
_AROUND_ID = " \t,;:|\"'[]\ufeff"
_RULE = re.compile(r"[-=+~\u2500-\u257f]+|\*+|_+")
_LETTERS = re.compile(r"[^\W\d_]{2}|[^\W\x00-\xff]")
_CONTENT = re.compile(r"[^\W_]|\.")
_CELL_NAME = re.compile(r"[A-Za-z_]++\d\w*")
_COUNT = re.compile(r"\s*[1-9]\d{0,7}\s*")
_EMPTY_CELL = re.compile(r"(?<![^,;])(?=\s{0,3}([,;]|$))")


class LineReader:
    """Reads the lines of one file. The first ones, `head`, show what a sound line holds."""

    def __init__(self, options: ReadOptions, head: Sequence[str]) -> None:
        self._marks = marks = Marks(options.symbols)
        found = [(line, *find_board(line, marks)) for line in head if not is_remark(line)]
        boards = [(line, ref, board) for line, ref, board in found if board]
        self._speller = Speller(options, [board for _, _, board in boards])
        length = self._speller.length
        self._stretch = marks.stretch(length)
        self._solved = re.compile(f"[{re.escape(marks.givens(length))}]{{{length}}}")
        self._has_boards = bool(boards)
        ids = [_shape(marks.words(ref)) for _, ref, _ in boards if ref]
        self._id_shapes = set(ids) if 2 * len(ids) >= len(boards) else set()
        tails = [_after(board, line) for line, _, board in boards]
        self._usual_extras = median_low([len(self._stretch.findall(tail)) for tail in tails] or [0])
        # For each way in which lines give a solution, the number of labels after it.
        self._after_solution = {
            len(marks.words(tail[solution.end() :]))
            for tail in tails
            if (solution := self._solved.search(tail))
        }
        self._usual = self._usual_line(length)

    def _usual_line(self, length: int) -> re.Pattern[str]:
        """Matches the commonest sound lines in one step, giving the ID and the board."""
        word = r"\w{1,12}+"
        gap = r"[\s,;:]++"
        board = f"[{re.escape(self._marks.plain(length))}]{{{length}}}"
        # Labels too short to hide a board. Words as short as a 4×4 board may be one board's rows.
        labels = f".{{0,{length - 1}}}" if length > MAX_SIZE else r"\S{0,11}"
        if self._after_solution:
            solved = self._solved.pattern
            board = f"(?!{solved}){board}"
            labels += rf"|(?:{word}{gap})?{solved}(?:{gap}\S{{0,11}})?"
        return re.compile(f"(?:({word}){gap})?({board})(?:{gap}(?:{labels}))?$")

    def read(self, text: Text) -> Iterator[Found]:
        for numbers, lines in text.pages():
            if not self._after_solution and self._marks.all_plain(lines, self._speller.length):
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
        if is_remark(line) or (number == 1 and not self._id_shapes and _COUNT.fullmatch(line)):
            return None
        ref, board = find_board(line, self._marks)
        if board is None:
            return self._without_board(number, line) if self._has_boards else None
        try:
            spelt = self._speller.spell(board)
            self._check_neighbours(board, line)
        except MalformedJob as error:
            return Damaged(number, error, ref)
        return Entry(number, item_of(spelt, ref))

    def _check_neighbours(self, board: str, line: str) -> None:
        """Raise if the line has one board too few or too many, so the wrong one may be judged."""
        tail = _after(board, line)
        extras = self._stretch.findall(tail)
        is_solved = self._solved.fullmatch(board)
        if not extras:
            labels = len(self._marks.words(tail))
            if is_solved and (labels in self._after_solution or line.startswith(":")):
                raise MalformedJob("the line has a solution, but no puzzle before it", "/board")
            return
        has_solution = not is_solved and self._solved.fullmatch(extras[0])
        allowed = max(self._usual_extras, 1 if has_solution else 0)
        if len(extras) > allowed or max(map(len, extras)) > self._speller.length:
            raise MalformedJob(
                "another board follows on the same line: a line break may be lost", "/board"
            )

    def _without_board(self, number: int, line: str) -> Damaged | None:
        """Pass over a title or a decoration. Anything else is what is left of a board's line."""
        text = line.strip() if NO_VALUE.match(line.strip()) else without_comment(line)
        words = self._marks.words(text)
        is_lost = NO_VALUE.search(line) and len(self._marks.words(NO_VALUE.sub("", text))) < 2
        for shape in sorted(self._id_shapes, key=len, reverse=True):
            # An ID with a digit is known by its shape. One of letters is, if no title goes on.
            rest = words[len(shape) :]
            is_title = "0" not in shape and not is_lost and _LETTERS.search(" ".join(rest))
            if _shape(words[: len(shape)]) == shape and not is_title:
                error = MalformedJob(f"no board follows the ID; {_IF_TITLE}", "/board")
                return Damaged(number, error, " ".join(words[: len(shape)]))
        is_cells = not text.strip(self._marks.plain(self._speller.length))
        is_words = _LETTERS.search(text) and not is_cells and not is_lost
        if is_words or not _CONTENT.search(text) or _are_cell_names(words):
            return None
        problem = f"the line holds {text[:40]!r}, which is not a board; {_IF_TITLE}"
        return Damaged(number, MalformedJob(problem, "/board"))


def _shape(words: list[str]) -> str:
    """A character for each word: `0` if it has a digit, `a` if letters only, else `-`."""
    return "".join(
        "0" if any(map(str.isdigit, word)) else "a" if any(map(str.isalpha, word)) else "-"
        for word in words
    )


def _after(board: str, line: str) -> str:
    return without_comment(line).partition(board)[2]


def find_board(line: str, marks: Marks) -> tuple[str | None, str | None]:
    """Return a line's ID and the text of its board. A title has neither."""
    line = without_comment(line)
    words = marks.words(line)
    if _is_rule(words) or _are_cell_names(words):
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
    if rows := _rows_among(words, marks):
        return line[: line.index(rows[0])].strip(_AROUND_ID) or None, " ".join(rows)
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


def _are_cell_names(words: list[str]) -> bool:
    return len(words) > MAX_SIZE and all(map(_CELL_NAME.fullmatch, words))


def _rows_among(words: list[str], marks: Marks) -> list[str] | None:
    """The words that are one board's rows, if the others are too few to hold another board."""
    for size, group in groupby(words, len):
        rows = list(group)
        if MIN_SIZE <= size <= len(rows) and sum(map(len, words)) < 2 * size**2:
            return rows if marks.resembles_board("".join(rows)) else None
    return None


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
