"""Tell cells from the words around them.

These tests are generous on purpose. What only resembles a board is still taken for one, so that
it gets an error and is not passed over as a title.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import isqrt

from sudokuq.core.board import BLANKS, MAX_SIZE, SIZE_OF_LENGTH, SYMBOLS
from sudokuq.formats.drawings import BARS
from sudokuq.formats.notation import BRACKETS, plain_notation
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.remarks import is_epoch, without_comment, without_timestamps

SEPARATORS = ",;:!/\"'" + BRACKETS + BARS
TEXT_BLANKS = frozenset(BLANKS + "-")  # Outside JSON, a dash is a blank too.
WIDEST_ROW = MAX_SIZE + 5  # With room for some cells too many.
EXPONENT = re.compile(r"(?<!\w)\d([.,]\d+)?[eE]\+\d{2,3}(?!\w)")

_SHORTEST_BOARD = 12
_MOST_WITHOUT_LETTERS = 90  # With more cells than this, a board is larger than 9×9.
_OTHER_BLANKS = "-?xX"  # The dash is read as one, and the others only with --blanks.
_LETTERS = "ABCDEFGHI"
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[\]{"0-9]|-\d|null|$))')
_HASH = re.compile(r"(?=(\d*[a-f]){3})([\da-f]{32,40}|[\da-f]{64})|\w{8}(-\w{4}){3}-\w{12}", re.I)
# A word of a language, as its lower case and a letter that no default alphabet has show.
_WORD = re.compile(r"(?<!\S)(?=[A-Za-z]*[q-wyz])[A-Za-z][a-z]{2,}(?!\S)")
_NUMBER_CELL = re.compile(r"\d\d?(\.0+)?")


def starts_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def keeps_givens(puzzle: Sequence[str], answer: Sequence[str]) -> bool:
    """Whether an answer has the puzzle's size, and each of its givens in the same place."""
    pairs = zip(puzzle, answer, strict=False)
    is_kept = all(given == cell or given in TEXT_BLANKS for given, cell in pairs)
    return len(puzzle) == len(answer) and is_kept


class Marks:
    """The characters that stand for cells, under the default alphabet or the user's."""

    def __init__(self, options: ReadOptions) -> None:
        self.symbols = options.symbols or ""
        own = self.symbols + self.symbols.swapcase()
        self._plain = "0123456789" + BLANKS + own
        self._letters = "" if self.symbols else SYMBOLS + SYMBOLS.lower()
        self._without_digits = dict.fromkeys(map(ord, self._plain + _OTHER_BLANKS))
        self._without_letters = self._without_digits | dict.fromkeys(map(ord, self._letters))
        self._to_spaces = {ord(mark): " " for mark in SEPARATORS + "\ufeff" if mark not in own}
        self._separator = re.compile(f"[{re.escape(''.join(map(chr, self._to_spaces)))}]")
        blanks = sorted(options.blanks, key=len, reverse=True)
        whole = [rf"(?<![\d.]){b}(\.0)?(?!\d)" if b[-1].isdigit() else re.escape(b) for b in blanks]
        self.blanks = re.compile("|".join(whole), re.IGNORECASE) if blanks else None

    def fill(self, text: str) -> str:
        """With a dot for each of the user's blanks."""
        return self.blanks.sub(".", text) if self.blanks else text

    def plain(self, length: int) -> str:
        """The marks that need no second look in a board of `length` cells."""
        return self._plain + (self._letters if length > _MOST_WITHOUT_LETTERS else "")

    def givens(self, length: int) -> str:
        symbols = self.symbols or SYMBOLS[: SIZE_OF_LENGTH.get(length, MAX_SIZE)]
        return symbols + symbols.swapcase()

    def stretch(self, length: int, least: int = 0) -> re.Pattern[str]:
        """Finds enough cells on end for a board, even where they have run into other text."""
        return re.compile(f"[{re.escape(self.givens(length) + BLANKS)}-]{{{least or length},}}")

    def plain_boards(self, texts: list[str], length: int) -> list[str] | None:
        """The texts, if each is a bare board of `length` cells, at C speed."""
        texts = [*map(self.fill, texts)] if self.blanks else texts
        if set(map(len, texts)) != {length}:
            return None
        others = (
            "".join(texts).encode(errors="replace").translate(None, self.plain(length).encode())
        )
        return None if others else texts

    def words(self, text: str) -> list[str]:
        return text.translate(self._to_spaces).split()

    def cells(self, text: str) -> Sequence[str]:
        """Turn the text of a grid or of a row into cells, whatever its brackets and separators.

        They are its words if those are spaced numbers, or else its characters.
        """
        words = self.words(plain_notation(self.fill(text)))
        lengths = set(map(len, words))
        # A few words of two characters each are the boxes of a small grid: `12 34`.
        are_numbers = lengths == {1, 2} or (lengths == {2} and len(words) > 6)
        return words if are_numbers else "".join(words)

    def has_separators(self, text: str) -> bool:
        return self._separator.search(text) is not None

    def spell(self, cells: Sequence[str]) -> str | list[str]:
        """Spell cells for the core: as plain text, unless one is too wide for that."""
        if isinstance(cells, str):
            return cells if "-" in self.symbols else cells.replace("-", ".")
        cells = [cell if cell in set(self.symbols) or cell.strip("-._") else "." for cell in cells]
        return text if len(text := "".join(cells)) == len(cells) else cells

    def mostly(self, cells: Sequence[str], letters: bool) -> bool:
        """Whether at least three in four cells are marks."""
        table = self._without_letters if letters else self._without_digits
        if not isinstance(cells, str):
            strays = sum(
                (len(cell) > 2 and not _NUMBER_CELL.fullmatch(cell)) or bool(cell.translate(table))
                for cell in cells
            )
        elif strays := len(others := cells.translate(table)):
            counts = Counter(mark for mark in others if not mark.isdigit())
            repeats = max(counts.values(), default=0)
            strays = counts.total() - (repeats if repeats >= 3 else 0)  # That is somebody's blank.
        return 4 * strays <= len(cells) or _is_lettered("".join(cells), len(cells))

    def resembles_board(self, text: str) -> bool:
        if EXPONENT.search(text):
            return True
        cells = self.cells(without_timestamps(text))
        if len(cells) < _SHORTEST_BOARD or is_epoch(text):
            return False
        if not self.symbols and _HASH.fullmatch(text.strip()):
            return False
        has_word = _WORD.search(plain_notation(text))
        if self.mostly(cells, len(cells) > _MOST_WITHOUT_LETTERS and not has_word):
            return True
        # In any alphabet, a board has far fewer different marks than a sentence of its length.
        is_sized = len(cells) in SIZE_OF_LENGTH or len(cells) > WIDEST_ROW
        return (
            is_sized and len(set(cells)) <= isqrt(len(cells)) + 1 and not (has_word and " " in text)
        )

    def is_whole_board(self, text: str) -> bool:
        """Whether text resembles a board and has a board's length, or had until a spreadsheet."""
        is_whole = len(self.cells(text)) in (*SIZE_OF_LENGTH, 9**3) or EXPONENT.fullmatch(text)
        return bool(is_whole) and self.resembles_board(text)

    def row(self, line: str) -> Sequence[str] | None:
        """The cells of a line that resembles a row of a grid."""
        cells = self.cells(line := without_timestamps(without_comment(line)))
        if not 3 <= len(cells) <= WIDEST_ROW or not self.mostly(cells, letters=len(cells) > 9):
            return None
        # A title, or a small board with an ID or a label, can be as long as a large grid's row.
        if len(cells) > 9 and len(words := self.words(line := plain_notation(line))) > 1:
            has_board = any(len(word) in SIZE_OF_LENGTH for word in words)
            return None if has_board or (_WORD.search(line) and not self.symbols) else cells
        return cells


def _is_lettered(text: str, cells: int) -> bool:
    """Whether cells are in A to I, with one kind of blank. All nine in order name columns."""
    letters = _LETTERS[:cells]
    if len(blanks := {mark for mark in text if mark in _OTHER_BLANKS or not mark.isalnum()}) == 1:
        text = text.replace(min(blanks), ".")
    is_one_case = text.isupper() or text.islower()
    return is_one_case and text.upper() != letters and not text.upper().strip(letters + BLANKS)
