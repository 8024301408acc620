"""Turn the text of one board into what the core reads, or say what happened to it."""

import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence

from sudokuq.core import samurai
from sudokuq.core.board import SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import are_candidates
from sudokuq.formats.marks import EXPONENT, TEXT_BLANKS, Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.rounding import Rounding

# With thousands separators, or with a decimal point.
_AS_NUMBER = re.compile(r"[1-9]\d{0,2}([.,]\d{3}){4,}|[1-9]\d{11,}[.,]00?")
_LOST_ZEROS = re.compile(r"[1-9]+0\d*")
_KEEP_AS_TEXT = "import the column as text, and save it again"


class Speller:
    """Spells the boards of one file, which mostly have `length` cells."""

    def __init__(self, options: ReadOptions, samples: Iterable[str] = ()) -> None:
        self.marks = Marks(options)
        self._is_strict, samples = bool(options.size), [*samples]
        self.size = options.known_size or _usual_size(map(self.marks.cells, samples))
        self.length = self.size**2
        self.stretch = self.marks.stretch(self.length)
        self.rounding = Rounding(samples, self.length)
        plain = re.escape(self.marks.fill(self.marks.plain(self.length)))
        # A bare board of the usual size, which needs no closer look.
        self.plain = re.compile(f"[{plain}]{{{self.length}}}(?<!{self.rounding.ending})")

    def plain_boards(self, texts: list[str]) -> list[str] | None:
        """Return the texts if each is a plain board once its blanks are dots, at C speed."""
        boards = self.marks.plain_boards(texts, self.length)
        return None if not boards or self.rounding.may_have_spoilt(boards) else boards

    def spell(self, text: str, field: str = "board") -> str | list[str]:
        """Raises MalformedJob for damage that the core would misread, or could not explain."""
        cells = self.marks.cells(text)
        if problem := self._damage(text, cells):
            raise MalformedJob(f"{field} {problem}", f"/{field}")
        return self.spell_cells(cells, field)

    def spell_cells(self, cells: Sequence[str], field: str = "board") -> str | list[str]:
        board = self.marks.spell(cells)
        if isinstance(board, list) and {".", "0", "10"} <= set(board):
            advice = "number the values from 1, and use one kind of blank"
            raise MalformedJob(f"{field} has 0 beside another blank: {advice}", f"/{field}")
        return board

    def _damage(self, text: str, cells: Sequence[str]) -> str | None:
        size, usual = SIZE_OF_LENGTH.get(len(cells)), self.size
        if EXPONENT.search(text) or (size is None and _AS_NUMBER.fullmatch(text)):
            return f"is {reprlib.repr(text)}: a spreadsheet made a number of it; {_KEEP_AS_TEXT}"
        if self.rounding.has_spoilt(text):
            return (
                f"has only zeros after {len(text.strip('0'))} digits, as when a spreadsheet rounds "
                f"a number: {_KEEP_AS_TEXT}, or write its blanks as dots if it is right"
            )
        if len(cells) == samurai.CELLS:
            return None  # The core knows it by name.
        if size == usual or self.length not in SIZE_OF_LENGTH or are_candidates(cells):
            return None
        count = f"has {len(cells)} cells, but a {usual}×{usual} board has {self.length}"
        if size and self._is_strict:
            return f"{count}, and --size is {usual}"
        # A real puzzle shows all its values but one at most, and a fragment seldom does.
        values = set(cells) - (TEXT_BLANKS - set(self.marks.symbols))
        if size and (size > usual or size - 1 <= len(values) <= size):
            return None
        if "  " in text and (len(text) <= self.length or len(text) in SIZE_OF_LENGTH):
            return f"has {len(cells)} cells, and spaces are not blanks: write a blank as . or 0"
        if len(cells) < self.length and _LOST_ZEROS.fullmatch(text):
            return f"{count}: if a spreadsheet dropped its leading zeros, {_KEEP_AS_TEXT}"
        whole = f": if it is a whole {size}×{size} board, give it a file of its own"
        return count + whole if size else count


def _usual_size(boards: Iterable[Sequence[str]]) -> int:
    """The commonest size, a damaged board counting for the one that it is nearest to."""
    votes: Counter[int] = Counter()
    for length in (81 if are_candidates(board) else len(board) for board in boards):
        nearest = min(SIZE_OF_LENGTH, key=lambda whole: abs(whole - length))
        votes[SIZE_OF_LENGTH[nearest]] += 100 if nearest == length else 1
    return max(votes, key=lambda size: (votes[size], size), default=9)
