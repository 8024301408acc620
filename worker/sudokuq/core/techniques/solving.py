"""Grade a puzzle, or list the steps that solve it.

The basic techniques go first, on their own. Only if they get stuck does the work start over with
all techniques, so a puzzle is never graded by an advanced technique that it can do without.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sudokuq.core.board import Cells
from sudokuq.core.rules import RuleSet
from sudokuq.core.solver.trials import OutOfBudget
from sudokuq.core.techniques.basic_grades import Grade
from sudokuq.core.techniques.catalog import (
    BASIC_TECHNIQUES,
    DEADLY_LOOP,
    GRAVE,
    METHODS,
    TECHNIQUES,
    Technique,
)
from sudokuq.core.techniques.grid import (
    BLANKS,
    DEADLY_CELLS,
    MAX_WORK,
    METHOD,
    PLACED,
    RATING,
    TECHNIQUE,
    WORK,
    new_grid,
)
from sudokuq.core.techniques.layout import layout_of
from sudokuq.core.techniques.stepping import (
    NOT_SET_UP,
    OUT_OF_WORK,
    PAUSED,
    SOLVED,
    STUCK,
    take_steps,
)

_WORK_PER_BUDGET = 300  # A unit of work is about one candidate turned off, or one subset tried.
_MOST_WORK = 2**30  # The tally is of 32-bit integers.
_ALL_STEPS = 2**20


class Step(NamedTuple):
    """One step, in the terms of layout.py. `options` are all the requirements' from before it.

    `premises` has each requirement that the step reasons about, with the options that it may have.
    For a deadly pattern, the first `deadly_cells` of them are its cells.
    """

    technique: Technique
    search: int | None  # None for "beyond".
    rating: int
    placed: int | None
    removals: list[int]
    premises: list[tuple[int, int]]
    named: list[int]
    options: list[int]
    deadly_cells: int = 0


def hardest(ratings: Iterable[tuple[Technique, int]]) -> Technique:
    """Return the advanced technique with the highest rating, or else the last basic one."""

    def rank(each: tuple[Technique, int]) -> tuple[bool, int, int]:
        technique, rating = each
        rating = 0 if technique in BASIC_TECHNIQUES else rating
        return technique == "beyond", rating, TECHNIQUES.index(technique)

    return max(ratings, key=rank, default=("single", 0))[0]


class StepSolver:
    """Works on boards that agree with one solution. Each method may raise OutOfBudget.

    `checkpoint` is called after each slice of work, and may raise an exception to stop it.
    """

    def __init__(
        self, rules: RuleSet, solution: Cells, budget: int, checkpoint: Callable[[], None]
    ) -> None:
        self.layout, self._checkpoint = layout_of(rules), checkpoint
        self._grid, self._cells = new_grid(self.layout), slice(len(solution))
        self._grid.solution[self._cells] = solution
        self._grid.tally[WORK] = 0
        self._grid.tally[MAX_WORK] = min(budget * _WORK_PER_BUDGET, _MOST_WORK)

    def grade(self, puzzle: Cells) -> Grade:
        """Grade a puzzle that the basic techniques cannot solve (basic_grades.py)."""
        self._start(puzzle, None)
        if self._run(_ALL_STEPS, is_basic_only=False) != SOLVED:
            return "beyond", None
        ratings = self._grid.ratings[: len(TECHNIQUES)].tolist()
        used = [each for each in zip(TECHNIQUES, ratings, strict=True) if each[1]]
        return hardest(used), max(ratings)

    def steps(self, board: Cells, marks: ArrayLike | None, placements: int) -> list[Step]:
        """Return the steps up to this many placements, from `marks` (a bitmask for each cell)."""
        steps = self._try_steps(board, marks, placements, is_basic_only=True)
        return steps or self._try_steps(board, marks, placements, is_basic_only=False)

    def _try_steps(
        self, board: Cells, marks: ArrayLike | None, placements: int, is_basic_only: bool
    ) -> list[Step]:
        """Return no steps if the basic techniques alone are to be used, and get stuck."""
        self._start(board, marks)
        steps: list[Step] = []
        while placements:
            options = self._grid.options[: len(self.layout.members)].tolist()
            if self._run(1, is_basic_only) != STUCK:
                steps.append(self._latest_step(options))
            elif is_basic_only:
                return []
            else:
                steps.append(self._reveal(options))
            placements -= steps[-1].placed is not None
        return steps

    def _latest_step(self, options: list[int]) -> Step:
        grid = self._grid
        method, technique, rating, placed = grid.tally[[METHOD, TECHNIQUE, RATING, PLACED]].tolist()
        removals, premises, allowed, named = (
            items[1 : items[0] + 1].tolist()
            for items in (grid.removals, grid.premises, grid.allowed, grid.named)
        )
        return Step(
            TECHNIQUES[technique],
            METHODS[method].search,
            rating,
            None if placed < 0 else placed,
            sorted(removals),
            list(zip(premises, allowed, strict=True)),
            named,
            options,
            grid.tally.item(DEADLY_CELLS) if METHODS[method].search in (DEADLY_LOOP, GRAVE) else 0,
        )

    def _reveal(self, options: list[int]) -> Step:
        """Fill in a cell with the fewest candidates from the solution."""
        blanks = np.flatnonzero(self._grid.board[self._cells] == 0).tolist()
        cell = min(blanks, key=lambda blank: options[blank].bit_count())
        value = self._grid.board[cell] = self._grid.solution.item(cell)
        self._start(self._grid.board[self._cells], options[self._cells])
        return Step("beyond", None, 0, 16 * cell + value - 1, [], [], [], options)

    def _start(self, board: ArrayLike, marks: ArrayLike | None) -> None:
        self._grid.board[self._cells] = board
        self._grid.marks[self._cells] = (1 << self.layout.size) - 1 if marks is None else marks
        self._grid.tally[BLANKS] = NOT_SET_UP
        self._run(0, is_basic_only=True)

    def _run(self, most_steps: int, is_basic_only: bool) -> int:
        seconds = 1 if most_steps > 1 else 0.0002 if is_basic_only else 0.02  # If interpreted.
        while True:
            outcome = take_steps(
                self.layout, self._grid, most_steps, is_basic_only, seconds=seconds
            )
            if outcome == OUT_OF_WORK:
                raise OutOfBudget
            if not is_basic_only:
                self._checkpoint()
            if outcome != PAUSED or most_steps <= 1:
                return outcome
