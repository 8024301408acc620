"""The `v` constraint: the Roman numeral V, drawn between two cells that add up to 5."""

from typing import Literal

from sudokuq.constraints.base import SumMark


class V(SumMark):
    """The two values add up to 5."""

    noun, conflict_text = "V", "between {cells} adds up to {total}, not 5"
    total = 5
    type: Literal["v"]
