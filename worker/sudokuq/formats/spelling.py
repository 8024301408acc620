"""Turn the text of one board into what the core reads, or say what happened to it."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence

from sudokuq.core.board import SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import EXPONENT, Marks
from sudokuq.formats.options import ReadOptions

# With thousands separators, or with a decimal point.
_AS_NUMBER = re.compile(r"[1-9]\d{0,2}([.,]\d{3}){4,}|[1-9]\d{11,}[.,]00?")
_LOST_ZEROS = re.compile(r"[1-9]+0\d*")
FROM_ZERO = "has 0 beside another blank: number the values from 1, and use one kind of blank"
_KEEP_AS_TEXT = "import the column as text, and save it again"


def counts_from_zero(board: str | list[str]) -> bool:
    """Whether spaced numbers have 0 beside another blank. The core would read both as blank."""
    return isinstance(board, list) and "." in board and "0" in board and "10" in board


class Speller:
    """Spells the boards of one file, which mostly have `length` cells."""

    def __init__(self, options: ReadOptions, samples: Iterable[str] = ()) -> None:
        self.marks = Marks(options.symbols)
        self._size = options.size
        size = options.known_size
        self.length = size**2 if size else _usual_length(map(self.marks.cells, samples))

    def spell(self, text: str, field: str = "board") -> str | list[str]:
        """Raises MalformedJob for damage that the core would misread, or could not explain."""
        cells = self.marks.cells(text)
        board = self.marks.spell(cells)
        if problem := FROM_ZERO if counts_from_zero(board) else self._damage(text, cells):
            raise MalformedJob(f"{field} {problem}", f"/{field}")
        return board

    def _damage(self, text: str, cells: Sequence[str]) -> str | None:
        size = SIZE_OF_LENGTH.get(len(cells))
        if EXPONENT.search(text) or (size is None and _AS_NUMBER.fullmatch(text)):
            return f"is {reprlib.repr(text)}: a spreadsheet made a number of it; {_KEEP_AS_TEXT}"
        if len(cells) == self.length or self.length not in SIZE_OF_LENGTH:
            return None
        usual = SIZE_OF_LENGTH[self.length]
        count = f"has {len(cells)} cells, but a {usual}×{usual} board has {self.length}"
        if size and self._size:
            return f"{count}, and --size is {usual}"
        # A real puzzle shows all its values but one at most, and a fragment seldom does.
        if size and (size > usual or size - 1 <= len(self.marks.values(cells)) <= size):
            return None
        if "  " in text and (len(text) <= self.length or len(text) in SIZE_OF_LENGTH):
            return f"has {len(cells)} cells, and spaces are not blanks: write a blank as . or 0"
        if len(cells) < self.length and _LOST_ZEROS.fullmatch(text):
            return f"{count}: if a spreadsheet dropped its leading zeros, {_KEEP_AS_TEXT}"
        if size:
            return f"{count}: if it is a whole {size}×{size} board, give it a file of its own"
        return count


def _usual_length(boards: Iterable[Sequence[str]]) -> int:
    """The commonest length, a damaged board counting for the one that it is nearest to."""
    votes: Counter[int] = Counter()
    for length, count in Counter(map(len, boards)).items():
        nearest = min(SIZE_OF_LENGTH, key=lambda whole: abs(whole - length))
        votes[nearest] += count * (100 if nearest == length else 1)
    return max(votes, key=lambda length: (votes[length], length), default=81)
