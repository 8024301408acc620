"""Tell cells from the words around them.

These tests are generous on purpose. What only resembles a board is still taken for one, so that
it gets an error and is not passed over as a title.
"""

import re
from collections import Counter
from collections.abc import Sequence

from sudokuq.core.board import BLANKS, MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH, SYMBOLS

# With room for some cells too many.
WIDEST_ROW = MAX_SIZE + 5
# Above this many cells a board is larger than 9×9, and so has letters.
_MOST_WITHOUT_LETTERS = 90
_SHORTEST_BOARD = 12
# Blanks that people use. The core refuses all but the dash, which the readers turn into a dot.
_OTHER_BLANKS = "-?xX"
_SEPARATORS = ",;:|!/\"'[]¦│┃║"

_FORMULA_ERROR = r"\#(N/A|NAME\?|(VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|DIV/0)!)"
# What programs write where a value is missing.
NO_VALUE = re.compile(rf"{_FORMULA_ERROR}|\b(N/A|n/a|NA|NaN|nan|NULL|null|None|undefined)\b")

_REMARK = re.compile(
    rf"(?!\s*{_FORMULA_ERROR})"
    r"""[\s\ufeff]* (
        $ | \# | // | ``` | sep=.$
        | ( \d{4}-\d\d-\d\d | \d\d?[./]\d\d?[./](19|20)\d\d ) ([ T][\d:]{5,8})? \s*$  # a date
        | [-=*~]{3,} \s+ [A-Za-z]{0,20} [q-wyz]  # a title between rules
        | [IE]\d{3,12} \s*$  # a move in Simple Sudoku's history
    )""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"\s(#|//)")
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[\]{"0-9]|null|$))')
_HASH = re.compile(r"(?=(\d*[a-f]){3})([\da-f]{32,40}|[\da-f]{64})|\w{8}(-\w{4}){3}-\w{12}", re.I)
# A word of a language, as its lower case and a letter that no default alphabet has show.
_WORD = re.compile(r"(?<!\S)(?=[A-Za-z]*[q-wyz])[A-Za-z][a-z]{2,}(?!\S)")
_NUMBER_CELL = re.compile(r"\d\d?(\.0+)?")
_BAR_A_CELL = re.compile(rf"\s*(\|(\s*+[^\W_]{{1,2}}\s*+|\s++)){{{MIN_SIZE},}}\|\s*")
_EMPTY_BETWEEN_BARS = re.compile(r"(?<=\|)\s+(?=\|)")
EXPONENT = re.compile(r"(?<!\w)\d([.,]\d+)?[eE]\+\d{2,3}(?!\w)")


def is_remark(line: str) -> bool:
    """An empty line, a comment, or what a program leaves around boards."""
    return _REMARK.match(line) is not None


def without_comment(line: str) -> str:
    return _COMMENT.split(line, maxsplit=1)[0].strip()


def starts_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


class Marks:
    """The characters that stand for cells, under the default alphabet or the user's."""

    def __init__(self, symbols: str | None) -> None:
        self.symbols = symbols or ""
        own = self.symbols + self.symbols.swapcase()
        self._plain = "0123456789" + BLANKS + own
        self._letters = "" if symbols else SYMBOLS + SYMBOLS.lower()
        self._without_digits = dict.fromkeys(map(ord, self._plain + _OTHER_BLANKS))
        self._without_letters = self._without_digits | dict.fromkeys(map(ord, self._letters))
        self._to_spaces = {ord(mark): " " for mark in _SEPARATORS + "\ufeff" if mark not in own}

    def plain(self, length: int) -> str:
        """The marks that need no second look in a board of `length` cells."""
        return self._plain + (self._letters if length > _MOST_WITHOUT_LETTERS else "")

    def givens(self, length: int) -> str:
        """The marks for the values in a board of `length` cells."""
        symbols = self.symbols or SYMBOLS[: SIZE_OF_LENGTH.get(length, MAX_SIZE)]
        return symbols + symbols.swapcase()

    def stretch(self, length: int) -> re.Pattern[str]:
        """Finds enough cells on end for a board, even where they have run into other text."""
        return re.compile(f"[{re.escape(self.givens(length) + BLANKS)}-]{{{length},}}")

    def all_plain(self, texts: Sequence[str], length: int) -> bool:
        """Whether each text is a bare board of `length` cells, at C speed."""
        if set(map(len, texts)) != {length}:
            return False
        return (
            not "".join(texts).encode(errors="replace").translate(None, self.plain(length).encode())
        )

    def words(self, text: str) -> list[str]:
        return text.translate(self._to_spaces).split()

    def cells(self, text: str) -> Sequence[str]:
        """Split text in cells: its words if they are spaced numbers, else its characters."""
        if "|" in text and _BAR_A_CELL.fullmatch(text) and self.words(text):
            text = _EMPTY_BETWEEN_BARS.sub(".", text)
        words = self.words(text)
        lengths = set(map(len, words))
        # A few words of two characters each are the boxes of a small grid: `12 34`.
        if lengths == {1, 2} or (lengths == {2} and len(words) > 6):
            return words
        return "".join(words)

    def spell(self, cells: Sequence[str]) -> str | list[str]:
        """Spell cells for the core: as plain text, unless one is too wide for that."""
        if isinstance(cells, str):
            return cells if "-" in self.symbols else cells.replace("-", ".")
        cells = [cell if cell in set(self.symbols) or cell.strip("-._") else "." for cell in cells]
        text = "".join(cells)
        return text if len(text) == len(cells) else cells

    def mostly(self, cells: Sequence[str], letters: bool) -> bool:
        """Whether at least three in four cells are marks."""
        table = self._without_letters if letters else self._without_digits
        if isinstance(cells, str):
            if not cells.translate(table):
                return True
            others = Counter(mark for mark in cells.translate(table) if not mark.isdigit())
            # One mark used over and over is somebody's blank.
            repeats = max(others.values(), default=0)
            strays = others.total() - (repeats if repeats >= 3 else 0)
        else:
            strays = sum(
                (len(cell) > 2 and not _NUMBER_CELL.fullmatch(cell)) or bool(cell.translate(table))
                for cell in cells
            )
        return 4 * strays <= len(cells)

    def resembles_board(self, text: str) -> bool:
        if EXPONENT.search(text):
            return True
        cells = self.cells(text)
        letters = len(cells) > _MOST_WITHOUT_LETTERS and not _WORD.search(text)
        return (
            len(cells) >= _SHORTEST_BOARD
            and self.mostly(cells, letters)
            and (bool(self.symbols) or not _HASH.fullmatch(text.strip()))
        )

    def is_whole_board(self, text: str) -> bool:
        """Whether text resembles a board and has a board's length, or had until a spreadsheet."""
        if not self.resembles_board(text):
            return False
        return len(self.cells(text)) in SIZE_OF_LENGTH or bool(EXPONENT.fullmatch(text))

    def row(self, line: str) -> Sequence[str] | None:
        """The cells of a line that resembles a row of a grid."""
        line = without_comment(line)
        cells = self.cells(line)
        if not 3 <= len(cells) <= WIDEST_ROW or not self.mostly(cells, letters=len(cells) > 9):
            return None
        # A title, or a small board with an ID or a label, can be as long as a large grid's row.
        if len(cells) > 9 and len(words := self.words(line)) > 1:
            has_board = any(len(word) in SIZE_OF_LENGTH for word in words)
            return None if has_board or (_WORD.search(line) and not self.symbols) else cells
        return cells

    def values(self, cells: Sequence[str]) -> set[str]:
        """The different cells that are not blank."""
        return set(cells) - ({"", *BLANKS, "-"} - set(self.symbols))
