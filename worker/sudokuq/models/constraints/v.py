"""The constraint `v`."""

from typing import Literal

import numpy as np

from sudokuq.core.blocks import Truths, Values
from sudokuq.core.rules import RuleSet
from sudokuq.models.constraints.base import Mark
from sudokuq.models.constraints.checks import Faults, wrong_sum


class V(Mark):
    """Two values that add up to 5."""

    noun, complaint = "V", "between {cells} adds up to {total}, not 5"
    type: Literal["v"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first, 5 - second)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        return wrong_sum(values, 5, rules.size)
