"""Decide which text is cells, rows or boards, and which is the words around them.

These tests are lenient on purpose. Text that only resembles a board is still treated as one, so
that a damaged board gets an error and is not skipped as a title.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import isqrt

from sudokuq.core.board import BLANKS, MAX_SIZE, SIZE_OF_LENGTH, SYMBOLS
from sudokuq.core.notation import Notation, plain_notation
from sudokuq.formats.boilerplate import is_unix_time, without_comment, without_timestamps
from sudokuq.formats.options import ReadOptions

TEXT_BLANKS = frozenset(BLANKS + "-")  # Outside JSON, a dash is a blank too.
# The most cells that a line can have and still count as a row. It allows for a few too many.
MAX_ROW_CELLS = MAX_SIZE + 5
# A number such as `4.3E+78`, which is what a spreadsheet makes of a board of digits.
EXPONENT = re.compile(r"(?<!\w)\d([.,]\d+)?[eE]\+\d{2,3}(?!\w)")

# Text with fewer cells than this, three quarters of a 4×4 board, does not resemble a board.
_MIN_BOARD_CELLS = 12
# With more cells than this, a board is larger than 9×9, so letters may be among its values.
_MAX_CELLS_WITHOUT_LETTERS = 90
# Other characters that people use for blanks. They count when deciding what resembles a board. A
# dash is also read as a blank, and the rest are only with --blanks.
_OTHER_BLANKS = "-?xX"
_LETTERS = "ABCDEFGHI"
# `{`, or `[` followed by a JSON value. A heading such as `[Puzzle]` does not match.
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[\]{"0-9]|-\d|null|$))')
# A hex digest (MD5, SHA-1 or SHA-256) with at least three letters, or a UUID.
_HASH = re.compile(r"(?=(\d*[a-f]){3})([\da-f]{32,40}|[\da-f]{64})|\w{8}(-\w{4}){3}-\w{12}", re.I)
# A word of prose: it is in lower case after its first letter, and has a letter that is neither a
# default symbol (A to P) nor the blank x.
_PROSE_WORD = re.compile(r"(?<!\S)(?=[A-Za-z]*[q-wyz])[A-Za-z][a-z]{2,}(?!\S)")
# A cell written as a number, such as `12` or `12.0`.
_NUMBER_CELL = re.compile(r"\d\d?(\.0+)?")


def starts_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def keeps_givens(puzzle: Sequence[str], answer: Sequence[str]) -> bool:
    """Whether an answer has the puzzle's size, and each of its givens in the same place."""
    pairs = zip(puzzle, answer, strict=False)
    is_kept = all(given == cell or given in TEXT_BLANKS for given, cell in pairs)
    return len(puzzle) == len(answer) and is_kept


class CellSyntax(Notation):
    """Splits text into cells, and recognises rows and boards.

    It knows which characters are values, blanks and separators, given `--symbols` and `--blanks`.
    `blanks` is a pattern for the `--blanks`, or None if there are none.
    """

    def __init__(self, options: ReadOptions) -> None:
        super().__init__(options.symbols or "")
        user_symbols = self.symbols + self.symbols.swapcase()
        self._plain = "0123456789" + BLANKS + user_symbols
        self._letters = "" if self.symbols else SYMBOLS + SYMBOLS.lower()
        # Tables for str.translate that delete cell characters, leaving only the unexpected ones.
        self._without_digits = dict.fromkeys(map(ord, self._plain + _OTHER_BLANKS))
        self._without_letters = self._without_digits | dict.fromkeys(map(ord, self._letters))
        blanks = sorted(options.blanks, key=len, reverse=True)
        # A numeric blank such as -1 must be a whole number, so that it does not match in -12.
        patterns = [
            rf"(?<![\d.]){b}(\.0)?(?!\d)" if b[-1].isdigit() else re.escape(b) for b in blanks
        ]
        self.blanks = re.compile("|".join(patterns), re.IGNORECASE) if blanks else None

    def replace_blanks(self, text: str) -> str:
        """Replace each of the `--blanks` in the text with a dot."""
        return self.blanks.sub(".", text) if self.blanks else text

    def plain_characters(self, length: int) -> str:
        """Return the characters that the core reads as they are, in a board of `length` cells."""
        return self._plain + (self._letters if length > _MAX_CELLS_WITHOUT_LETTERS else "")

    def value_symbols(self, length: int) -> str:
        """Return the symbols for values, in both cases, in a board of `length` cells."""
        symbols = self.symbols or SYMBOLS[: SIZE_OF_LENGTH.get(length, MAX_SIZE)]
        return symbols + symbols.swapcase()

    def cell_run(self, length: int, min_length: int = 0) -> re.Pattern[str]:
        """Return a pattern for a run of cell characters, for boards of `length` cells.

        The run is at least `min_length` long, by default a whole board. The pattern finds a board
        even where no separator comes between it and other text.
        """
        return re.compile(
            f"[{re.escape(self.value_symbols(length) + BLANKS)}-]{{{min_length or length},}}"
        )

    def plain_boards(self, texts: list[str], length: int) -> list[str] | None:
        """Return the texts with `--blanks` replaced, if each is `length` plain cell characters.

        Otherwise return None. All the texts are tested in one step, for speed.
        """
        texts = [*map(self.replace_blanks, texts)] if self.blanks else texts
        if set(map(len, texts)) != {length}:
            return None
        others = (
            "".join(texts)
            .encode(errors="replace")
            .translate(None, self.plain_characters(length).encode())
        )
        return None if others else texts

    def cells(self, text: str) -> Sequence[str]:
        return super().cells(self.replace_blanks(text))

    def are_mostly_cells(self, cells: Sequence[str], letters: bool) -> bool:
        """Whether at least three in four of the cells are values or blanks.

        `letters` says whether letters count as values, as they do above 9×9.
        """
        table = self._without_letters if letters else self._without_digits
        if not isinstance(cells, str):
            unexpected = sum(
                (len(cell) > 2 and not _NUMBER_CELL.fullmatch(cell)) or bool(cell.translate(table))
                for cell in cells
            )
        elif unexpected := len(others := cells.translate(table)):
            counts = Counter(char for char in others if not char.isdigit())
            repeats = max(counts.values(), default=0)
            # A character that occurs three times or more is probably an unusual blank.
            unexpected = counts.total() - (repeats if repeats >= 3 else 0)
        return 4 * unexpected <= len(cells) or _is_lettered("".join(cells), len(cells))

    def resembles_board(self, text: str) -> bool:
        """Whether text is probably meant as a board, even a damaged one."""
        if EXPONENT.search(text):
            return True
        cells = self.cells(without_timestamps(text))
        if len(cells) < _MIN_BOARD_CELLS or is_unix_time(text):
            return False
        if not self.symbols and _HASH.fullmatch(text.strip()):
            return False
        has_word = _PROSE_WORD.search(plain_notation(text))
        if self.are_mostly_cells(cells, len(cells) > _MAX_CELLS_WITHOUT_LETTERS and not has_word):
            return True
        # In any alphabet, a board has far fewer distinct characters than a sentence of its length.
        is_sized = len(cells) in SIZE_OF_LENGTH or len(cells) > MAX_ROW_CELLS
        return (
            is_sized and len(set(cells)) <= isqrt(len(cells)) + 1 and not (has_word and " " in text)
        )

    def is_whole_board(self, text: str) -> bool:
        """Whether text resembles a board and has the number of cells of one.

        A grid of pencil marks counts, and so does a board that a spreadsheet turned into `4.3E+78`.
        """
        is_whole = len(self.cells(text)) in (*SIZE_OF_LENGTH, 9**3) or EXPONENT.fullmatch(text)
        return bool(is_whole) and self.resembles_board(text)

    def row(self, line: str) -> Sequence[str] | None:
        """Return the cells of a line that resembles a row of a grid, or else None."""
        cells = self.cells(line := without_timestamps(without_comment(line)))
        if not 3 <= len(cells) <= MAX_ROW_CELLS:
            return None
        if not self.are_mostly_cells(cells, letters=len(cells) > 9):
            return None
        # A title, or a small board with an ID or a label, can be as long as a large grid's row.
        if len(cells) > 9 and len(words := self.words(line := plain_notation(line))) > 1:
            has_board = any(len(word) in SIZE_OF_LENGTH for word in words)
            return None if has_board or (_PROSE_WORD.search(line) and not self.symbols) else cells
        return cells


def _is_lettered(text: str, cell_count: int) -> bool:
    """Whether text uses the letters A to I as values, in one case and with one kind of blank.

    The letters in alphabetical order do not count, because that is a row of column names.
    """
    letters = _LETTERS[:cell_count]
    if len(blanks := {char for char in text if char in _OTHER_BLANKS or not char.isalnum()}) == 1:
        text = text.replace(min(blanks), ".")
    is_one_case = text.isupper() or text.islower()
    return is_one_case and text.upper() != letters and not text.upper().strip(letters + BLANKS)
