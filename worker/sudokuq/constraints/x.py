"""The `x` constraint: the Roman numeral X, drawn between two cells that add up to 10."""

from typing import Literal

from sudokuq.constraints.base import SumMark


class X(SumMark):
    """The two values add up to 10."""

    noun, conflict_text = "X", "between {cells} adds up to {total}, not 10"
    total = 10
    type: Literal["x"]
