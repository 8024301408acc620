"""Normalise the text of one board to what `sudokuq.core` parses, or explain how it is damaged."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence

from sudokuq.core import samurai
from sudokuq.core.board import SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import are_candidates
from sudokuq.formats.cell_syntax import EXPONENT, TEXT_BLANKS, CellSyntax
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.rounding import RoundingDetector

# A board that a spreadsheet has formatted as a number: with thousands separators, or with a decimal
# point.
_AS_NUMBER = re.compile(r"[1-9]\d{0,2}([.,]\d{3}){4,}|[1-9]\d{11,}[.,]00?")
# Digits with zeros among them but none at the start, as when leading zeros were dropped.
_LOST_ZEROS = re.compile(r"[1-9]+0\d*")
_KEEP_AS_TEXT = "import the column as text, and save it again"


class Normaliser:
    """Normalises the boards of one file, and detects damaged ones.

    `size` is the file's usual board size, from the options or else from `samples`, and `length` is
    its number of cells. `cell_run` finds that many consecutive cell characters in a text, and
    `plain` matches a board that needs no normalising.
    """

    def __init__(self, options: ReadOptions, samples: Iterable[str] = ()) -> None:
        self.syntax = CellSyntax(options)
        self._is_size_given, samples = bool(options.size), [*samples]
        self.size = options.known_size or _usual_size(map(self.syntax.cells, samples))
        self.length = self.size**2
        self.cell_run = self.syntax.cell_run(self.length)
        self.rounding = RoundingDetector(samples, self.length)
        plain = re.escape(self.syntax.replace_blanks(self.syntax.plain_characters(self.length)))
        # The lookbehind leaves out a board that ends in so many zeros that it may be rounded.
        self.plain = re.compile(f"[{plain}]{{{self.length}}}(?<!{self.rounding.rounded_suffix})")

    def plain_boards(self, texts: list[str]) -> list[str] | None:
        """Return the texts with `--blanks` replaced by dots, or None if any needs more than that.

        This is the fast path for many boards at once.
        """
        boards = self.syntax.plain_boards(texts, self.length)
        return None if not boards or self.rounding.any_rounded(boards) else boards

    def normalise(self, text: str, field: str = "board") -> str | list[str]:
        """Return a board's text as the core parses it. `field` is what errors call the board.

        Raises MalformedJob for damage that the core would misread, or could not explain.
        """
        cells = self.syntax.cells(text)
        if problem := self._describe_damage(text, cells):
            raise MalformedJob(f"{field} {problem}", f"/{field}")
        return self.normalise_cells(cells, field)

    def normalise_cells(self, cells: Sequence[str], field: str = "board") -> str | list[str]:
        """Return a board's cells as the core parses them.

        Raises MalformedJob if the values seem to count from 0, since 0 would be read as a blank.
        """
        board = self.syntax.normalise(cells)
        if isinstance(board, list) and {".", "0", "10"} <= set(board):
            advice = "number the values from 1, and use one kind of blank"
            raise MalformedJob(f"{field} has 0 beside another blank: {advice}", f"/{field}")
        return board

    def _describe_damage(self, text: str, cells: Sequence[str]) -> str | None:
        """Describe what is wrong with a board, or return None to leave the board to the core."""
        size, usual = SIZE_OF_LENGTH.get(len(cells)), self.size
        if EXPONENT.search(text) or (size is None and _AS_NUMBER.fullmatch(text)):
            return f"is {reprlib.repr(text)}: a spreadsheet made a number of it; {_KEEP_AS_TEXT}"
        if self.rounding.is_rounded(text):
            return (
                f"has only zeros after {len(text.strip('0'))} digits, as when a spreadsheet rounds "
                f"a number: {_KEEP_AS_TEXT}, or write its blanks as dots if it is right"
            )
        if len(cells) == samurai.CELLS:
            return None  # The core has its own error for a samurai.
        if size == usual or self.length not in SIZE_OF_LENGTH or are_candidates(cells):
            return None
        mismatch = f"has {len(cells)} cells, but a {usual}×{usual} board has {self.length}"
        if size and self._is_size_given:
            return f"{mismatch}, and --size is {usual}"
        # A board of another size than usual is either a real puzzle or a line that was cut short. A
        # real puzzle uses all its values but one at most, and a fragment seldom does.
        values = set(cells) - (TEXT_BLANKS - set(self.syntax.symbols))
        if size and (size > usual or size - 1 <= len(values) <= size):
            return None
        if "  " in text and (len(text) <= self.length or len(text) in SIZE_OF_LENGTH):
            return f"has {len(cells)} cells, and spaces are not blanks: write a blank as . or 0"
        if len(cells) < self.length and _LOST_ZEROS.fullmatch(text):
            return f"{mismatch}: if a spreadsheet dropped its leading zeros, {_KEEP_AS_TEXT}"
        advice = f": if it is a whole {size}×{size} board, give it a file of its own"
        return mismatch + advice if size else mismatch


def _usual_size(boards: Iterable[Sequence[str]]) -> int:
    """Return the commonest size among boards, or 9 if there are none.

    A whole board has 100 votes. A damaged board has one, for the size that it is nearest to.
    """
    votes: Counter[int] = Counter()
    for length in (81 if are_candidates(board) else len(board) for board in boards):
        nearest = min(SIZE_OF_LENGTH, key=lambda whole: abs(whole - length))
        votes[SIZE_OF_LENGTH[nearest]] += 100 if nearest == length else 1
    return max(votes, key=lambda size: (votes[size], size), default=9)
