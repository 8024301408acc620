"""The `palindrome` constraint: a line whose values are the same from either end."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from sudokuq.constraints.base import Relation
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Truths, Values


class Palindrome(Relation):
    """The line reads the same backwards."""

    noun, conflict_text = "palindrome", "is not mirrored at {cells}"
    may_repeat_cells = True
    type: Literal["palindrome"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first, second)

    def pairs(self) -> Iterable[tuple[int, int]]:
        last = len(self.cells) - 1
        return ((position, last - position) for position in range(len(self.cells) // 2))

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "grey", "P", self.noun)
