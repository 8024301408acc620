"""Count solutions and give answers, row by row in input order, for as long as there is time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.check import find_conflicts
from sudokuq.core.rules import RULE_CODES, RuleSet
from sudokuq.core.solutions import NO_SOLUTION, ONE, UNKNOWN
from sudokuq.core.solver import Solver
from sudokuq.judge.parsing import BoardStack
from sudokuq.models import Results


class _TimeIsUp(Exception):
    pass


@dataclass
class SolvingStage:
    """Fills in `results`. A budget of 0 counts nothing."""

    results: Results
    budget: int
    time_is_up: Callable[[], bool]
    job_at: Callable[[int], dict[str, Any]]
    _done: int = 0

    def of(self, stacks: list[BoardStack]) -> Results:
        """If the time is up first, only the leading rows."""
        runs = [(each.positions[run.start], run, each) for each in stacks for run in _runs(each)]
        try:
            for first, run, (rules, _, cells, givens) in sorted(runs, key=lambda each: each[0]):
                self._solve(first, rules, cells[run], (cells if givens is None else givens)[run])
        except _TimeIsUp:
            return self.results.head(self._done)
        return self.results

    def _solve(self, first: int, rules: RuleSet, boards: Cells, puzzles: Cells) -> None:
        counted, solved, kept = np.zeros(len(puzzles), np.uint8), np.zeros_like(puzzles), 0
        for done in self._count(rules, puzzles, counted, solved):
            new, rows = slice(kept, done), slice(first + kept, first + done)
            if (solutions := self.results.solved_cells) is not None:
                self.results.marks["solutions"][rows] = counted[new]
                solutions[rows, : rules.size**2] = solved[new] * (counted[new, None] == ONE)
            if answers := self.results.answers:
                from sudokuq.judge.answers import Question, answer_all  # Its tables take a while.

                for at in range(kept, done):
                    facts = boards[at], puzzles[at], counted.item(at), solved[at]
                    job = partial(self.job_at, first + at)
                    question = Question(rules, *facts, self.budget, self._pause, job)
                    answers[first + at] = answer_all(question, self.results.include)
                    self._pause(first + at + 1)
            kept = done
            self._pause(first + done)

    def _count(
        self, rules: RuleSet, puzzles: Cells, counted: NDArray[np.uint8], solved: Cells
    ) -> Iterator[int]:
        if self.budget and (solver := Solver(rules, self.budget)).is_encoded:
            return solver.count(puzzles, counted, solved)
        if self.budget:  # The check still settles a puzzle that is full or has a conflict.
            heads = find_conflicts(rules, puzzles).heads
            counted[:], solved[:] = np.where(puzzles.all(axis=1), ONE, UNKNOWN), puzzles
            counted[heads["board"][heads["rule"] != RULE_CODES["blank"]]] = NO_SOLUTION
        return iter([len(puzzles)])

    def _pause(self, done: int = 0) -> None:
        self._done = max(self._done, done)
        if self.time_is_up() and self._done:
            raise _TimeIsUp


def _runs(boards: BoardStack) -> list[slice]:
    """Those of its boards that follow each other in the input."""
    gaps = np.flatnonzero(np.diff(boards.positions) > 1) + 1
    return [slice(*bounds) for bounds in pairwise([0, *gaps.tolist(), len(boards.positions)])]
