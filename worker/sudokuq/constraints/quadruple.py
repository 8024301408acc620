"""The `quadruple` constraint: a circle, usually on a corner, listing values that its cells hold."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults, all_cells_faulty
from sudokuq.constraints.fields import Value, check_values, with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Automaton, Block, Line, Values
from sudokuq.core.board import MAX_SIZE
from sudokuq.core.rules import RuleSet
from sudokuq.errors import MalformedJob
from sudokuq.schema import CellField


class Quadruple(OnCells):
    """Each of `values` is among the cells, at least as often as it is listed."""

    noun, conflict_text = "quadruple", "lacks one of its values in {cells}"
    type: Literal["quadruple"]
    cells: tuple[CellField, ...] = with_length(at_least=1, at_most=MAX_SIZE)
    values: tuple[Value, ...] = with_length(at_least=1, at_most=9)

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_values(self.values, size)
        if len(self.values) > len(self.cells):
            raise MalformedJob("it has more values than cells", "/values")

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        yield Line(self.cell_numbers(rules), _QuadrupleAutomaton(tuple(sorted(self.values))))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame all the cells if too few are blank to supply the values that are still missing."""
        wanted = Counter(self.values).items()
        found = sum(np.minimum((values == value).sum(axis=0), times) for value, times in wanted)
        return all_cells_faulty(found + (values == 0).sum(axis=0) < len(self.values))

    def draw(self, pen: Pen) -> None:
        row, column = pen.place_mark(self.cells)
        pen.shape((row, column), 0.58, "paper", "ink", layer="clues")
        text = "".join(pen.symbols[value - 1] for value in self.values)
        lines = [text] if len(text) < 3 else [text[: len(text) // 2], text[len(text) // 2 :]]
        height = min(0.25, 0.65 / len(lines[-1]))
        for index, line in enumerate(lines):
            lines_below_centre = index - (len(lines) - 1) / 2
            pen.write((row + 0.9 * height * lines_below_centre, column), line, height)


@dataclass(frozen=True)
class _QuadrupleAutomaton(Automaton):
    """Accepts cells that contain all of `values`. The state is the values not yet read."""

    values: tuple[int, ...]

    def start(self) -> tuple[int, ...]:
        return self.values

    def step(self, missing: tuple[int, ...], value: int) -> tuple[int, ...]:
        if value not in missing:
            return missing
        position = missing.index(value)
        return missing[:position] + missing[position + 1 :]

    def accepts(self, missing: tuple[int, ...]) -> bool:
        return not missing
