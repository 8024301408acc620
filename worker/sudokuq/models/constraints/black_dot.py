"""The constraint `black_dot`."""

from typing import Literal

import numpy as np

from sudokuq.core.blocks import Truths, Values
from sudokuq.models.constraints.base import Mark
from sudokuq.models.constraints.fields import Value, check_range


class BlackDot(Mark):
    """Two values, one of them `ratio` times the other."""

    noun, complaint = "black dot", "between {cells} has the wrong ratio"
    type: Literal["black_dot"]
    ratio: Value = 2

    def fit(self, size: int) -> None:
        super().fit(size)
        check_range("ratio", self.ratio, size, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first * self.ratio, second) | np.equal(first, second * self.ratio)
