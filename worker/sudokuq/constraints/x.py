"""The `x` constraint of XV Sudoku: the Roman numeral X between two cells."""

from typing import Literal

from sudokuq.constraints.base import SumMark


class X(SumMark):
    """The two values add up to 10."""

    noun, conflict_text = "X", "between {cells} adds up to {total}, not 10"
    total = 10
    type: Literal["x"]
