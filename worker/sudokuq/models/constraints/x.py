"""The constraint `x`."""

from typing import Literal

import numpy as np

from sudokuq.core.blocks import Truths, Values
from sudokuq.core.rules import RuleSet
from sudokuq.models.constraints.base import Mark
from sudokuq.models.constraints.checks import Faults, wrong_sum


class X(Mark):
    """Two values that add up to 10."""

    noun, complaint = "X", "between {cells} adds up to {total}, not 10"
    type: Literal["x"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first, 10 - second)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        return wrong_sum(values, 10, rules.size)
