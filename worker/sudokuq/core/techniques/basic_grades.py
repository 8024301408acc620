"""Grades many puzzles in one call of a kernel, with the basic techniques alone.

Those solve most puzzles, and in less time than it takes Python to prepare a call.
"""

from typing import TypeAlias

import numpy as np

from sudokuq.core.board import Cells
from sudokuq.core.kernels import IntArray, Kernel, check_in, read_only
from sudokuq.core.rules import RuleSet
from sudokuq.core.techniques.catalog import TECHNIQUES, Technique
from sudokuq.core.techniques.grid import BLANKS, RATING, TECHNIQUE, WORK, Grid, new_grid
from sudokuq.core.techniques.layout import Layout, layout_of
from sudokuq.core.techniques.stepping import WORK_PER_CALL, apply_step, find_step, set_up

Grade: TypeAlias = tuple[Technique, int | None]  # The hardest technique, and the highest rating.

_CELLS_PER_CALL = 5_000
_SECONDS_PER_CELL = 0.0001  # If the kernel is interpreted.


class BasicGrader:
    """Grades the puzzles of a stack when they are asked for, each along with the next few."""

    def __init__(self, rules: RuleSet, puzzles: Cells) -> None:
        self._rules, self._puzzles = rules, puzzles
        self._grades: dict[int, list[int]] = {}

    def grade(self, index: int) -> Grade | None:
        """Return a puzzle's grade, or None if the basic techniques do not solve it."""
        if index not in self._grades:
            layout = layout_of(self._rules)
            puzzles = self._puzzles[index : index + _CELLS_PER_CALL // layout.cell_count]
            grades = np.empty((len(puzzles), 2), np.int32)
            done = _grade(
                layout,
                new_grid(layout),
                read_only(puzzles),
                grades.ravel(),
                seconds=puzzles.size * _SECONDS_PER_CELL,
            )
            self._grades = dict(enumerate(grades[:done].tolist(), index))
        technique, rating = self._grades[index]
        return None if technique < 0 else (TECHNIQUES[technique], rating)


@Kernel
def _grade(layout: Layout, grid: Grid, puzzles: IntArray, grades: IntArray) -> int:
    """Write each puzzle's technique, or -1, and its rating. Return how many there was time for."""
    done = grid.tally[WORK] = 0
    while 2 * done < len(grades) and grid.tally[WORK] < WORK_PER_CALL:
        for cell in range(layout.cell_count):
            grid.board[cell], grid.marks[cell] = puzzles[done * layout.cell_count + cell], -1
        set_up(layout, grid)
        technique = rating = 0
        while grid.tally[BLANKS] and find_step(layout, grid, True):
            check_in()
            technique = max(technique, grid.tally[TECHNIQUE])
            rating = max(rating, grid.tally[RATING])
            apply_step(layout, grid)
        grades[2 * done], grades[2 * done + 1] = -1 if grid.tally[BLANKS] else technique, rating
        done += 1
    return done
