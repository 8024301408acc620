"""Notice a board that a spreadsheet took for a number.

It keeps 15 digits of a number and makes the others 0, which would read as blanks.
"""

import re
from collections.abc import Sequence

_KEPT_DIGITS = 15
_ROUNDED = re.compile(rf"0*([1-9]\d{{0,{_KEPT_DIGITS - 1}}}?)0+")
# A board with a few givens in its first row is likelier to be somebody's test.
_FEWEST_TELLING_DIGITS = 10
_SMALL_ROUNDED, _SMALL_FULL = re.compile("[1-4]{15}0"), re.compile("[1-4]{16}")


class Rounding:
    """`sample` holds a file's first boards, which mostly have `length` cells."""

    def __init__(self, sample: Sequence[str], length: int) -> None:
        # Every rounded board ends in this. No board ends in a space.
        self.ending = "0" * (length // 2)
        if length == 16:  # Only the last digit is lost, so it takes several boards to tell.
            is_rounded = sum(map(bool, map(_SMALL_ROUNDED.fullmatch, sample))) >= 3
            self.ending = "0" if is_rounded and not any(map(_SMALL_FULL.fullmatch, sample)) else " "
        self._fewest = _FEWEST_TELLING_DIGITS
        if any(map(self.has_spoilt, sample)):
            self._fewest = 1

    def has_spoilt(self, board: str) -> bool:
        found = board.endswith(self.ending) and _ROUNDED.fullmatch(board)
        if not found or (len(board) == 16 and board.startswith("0")):  # That was kept as text.
            return False
        return len(found[1]) >= self._fewest

    def may_have_spoilt(self, boards: list[str]) -> bool:
        """Look at many boards at once, at C speed."""
        return self.ending in "".join(boards) and any(map(self.has_spoilt, boards))
