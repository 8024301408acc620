"""Detect a board that a spreadsheet has rounded, having taken its digits for a number.

A spreadsheet keeps the first 15 digits of a number and replaces the rest with zeros. Those zeros
would be read as blanks, so the board would get a verdict that it does not deserve.
"""

import re
from collections.abc import Sequence

_KEPT_DIGITS = 15
# Up to 15 significant digits, which are captured, and then only zeros.
_ROUNDED = re.compile(rf"0*([1-9]\d{{0,{_KEPT_DIGITS - 1}}}?)0+")
# With fewer significant digits, the board is more likely a test with a few givens in its first row
# than a rounded number.
_MIN_SIGNIFICANT_DIGITS = 10
# A solved 4×4 board with its 16th digit lost, and one that is intact.
_SMALL_ROUNDED, _SMALL_FULL = re.compile("[1-4]{15}0"), re.compile("[1-4]{16}")


class RoundingDetector:
    """Detects rounded boards in one file.

    `sample` holds the file's first boards, which mostly have `length` cells.
    """

    def __init__(self, sample: Sequence[str], length: int) -> None:
        # Every rounded board ends in this suffix. A space turns detection off, since no board ends
        # in one.
        self.rounded_suffix = "0" * (length // 2)
        # A 4×4 board loses only its last digit, so it takes several boards to be sure.
        if length == 16:
            has_rounded_boards = sum(map(bool, map(_SMALL_ROUNDED.fullmatch, sample))) >= 3
            self.rounded_suffix = (
                "0" if has_rounded_boards and not any(map(_SMALL_FULL.fullmatch, sample)) else " "
            )
        self._min_digits = _MIN_SIGNIFICANT_DIGITS
        # Once one board of the file is known to be rounded, shorter numbers are suspect too.
        if any(map(self.is_rounded, sample)):
            self._min_digits = 1

    def is_rounded(self, board: str) -> bool:
        """Whether a board looks like a rounded number."""
        found = board.endswith(self.rounded_suffix) and _ROUNDED.fullmatch(board)
        # A 4×4 board that still has its leading zero was stored as text.
        if not found or (len(board) == 16 and board.startswith("0")):
            return False
        return len(found[1]) >= self._min_digits

    def any_rounded(self, boards: list[str]) -> bool:
        """Whether any of the boards looks rounded. One substring search rules out most lists."""
        return self.rounded_suffix in "".join(boards) and any(map(self.is_rounded, boards))
