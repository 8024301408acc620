"""The constraint `thermo`."""

from collections.abc import Iterable
from itertools import combinations, pairwise
from typing import Literal

import numpy as np

from sudokuq.core.blocks import Block, Distinct, Pairs, Truths, Values
from sudokuq.core.rules import RuleSet
from sudokuq.models.constraints.base import Relation
from sudokuq.models.constraints.fields import check_no_longer_than_a_row


class Thermo(Relation):
    """The values rise strictly, from the bulb on."""

    noun, complaint = "thermometer", "does not rise at {last}"
    type: Literal["thermo"]

    def fit(self, size: int) -> None:
        super().fit(size)
        check_no_longer_than_a_row(self.cells, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return first < second

    def pairs(self) -> Iterable[tuple[int, int]]:
        return combinations(range(len(self.cells)), 2)  # So that a blank hides nothing.

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.numbers(rules)
        return Pairs([*pairwise(cells)], np.less), Distinct(cells)
