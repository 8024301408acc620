"""The `entropic` constraint: a line that cycles through low, middle and high values."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from sudokuq.constraints.base import Relation
from sudokuq.constraints.checks import pairs_in_window
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Block, Pairs, Truths, Values
from sudokuq.core.rules import RuleSet
from sudokuq.errors import MalformedJob
from sudokuq.schema import CellField


class Entropic(Relation):
    """Any 3 successive cells hold a low, a middle and a high value: on 9×9, 1–3, 4–6 and 7–9."""

    noun, conflict_text = "entropic line", "repeats low, middle or high at {cells}"
    may_repeat_cells = True
    max_board_size = 24  # The largest size that is a multiple of 3.
    type: Literal["entropic"]
    cells: tuple[CellField, ...] = with_length(at_least=2)

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        if size % 3:
            raise MalformedJob(f"1 to {size} has no thirds, which an entropic line needs", "/type")

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.not_equal((first - 1) // (size // 3), (second - 1) // (size // 3))

    def pairs(self) -> Iterable[tuple[int, int]]:
        return pairs_in_window(len(self.cells), 3)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        yield from super().blocks(rules)
        cells = self.cell_numbers(rules)
        # Cells 3 apart are in the same third. The blocks above imply this, but stating it lets the
        # solver rule out values sooner.
        pairs = [*zip(cells, cells[3:], strict=False)]
        yield Pairs(pairs, lambda a, b: ~self.holds(a, b, rules.size))

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "peach", "E", self.noun)
