"""The constraint `greater`."""

from typing import Literal

from sudokuq.core.blocks import Truths, Values
from sudokuq.models.constraints.base import Mark


class Greater(Mark):
    """Two values, the first of them larger."""

    noun, complaint = "greater-than sign", "between {cells} points the wrong way"
    type: Literal["greater"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return first > second
