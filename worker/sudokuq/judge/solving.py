"""Counts solutions and computes the answers to `include`, in input order, while time remains."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import itemgetter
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
    """Unwinds out of the solver when judging has to stop early."""


@dataclass
class SolvingStage:
    """Adds solution counts and answers to `results`, whose rule check is already done.

    With a budget of 0, no solutions are counted.
    """

    results: Results
    budget: int
    time_is_up: Callable[[], bool]
    job_at: Callable[[int], dict[str, Any]]
    _done: int = 0  # The number of leading rows that are finished.

    def run(self, stacks: list[BoardStack]) -> Results:
        """Fill in the results and return them. If time runs out, return only the leading rows."""
        # Stacks interleave in the input. Going in input order keeps the finished rows a prefix.
        spans = [
            (stack.positions[span.start], span, stack)
            for stack in stacks
            for span in _consecutive_spans(stack)
        ]
        spans.sort(key=itemgetter(0))
        try:
            for first, span, (rules, _, cells, givens) in spans:
                self._solve(first, rules, cells[span], None if givens is None else givens[span])
        except _TimeIsUp:
            return self.results.head(self._done)
        return self.results

    def _solve(self, first: int, rules: RuleSet, boards: Cells, givens: Cells | None) -> None:
        """Fill in the rows of consecutive boards, the first of which is row `first`."""
        puzzles, has_puzzle = boards if givens is None else givens, givens is not None
        counts, solved, stored = np.zeros(len(puzzles), np.uint8), np.zeros_like(puzzles), 0
        for done in self._count(rules, puzzles, counts, solved):
            new, rows = slice(stored, done), slice(first + stored, first + done)
            if (solutions := self.results.solved_cells) is not None:
                self.results.row_heads["solutions"][rows] = counts[new]
                # A solution is kept only if it is the only one.
                solutions[rows, : rules.size**2] = solved[new] * (counts[new, None] == ONE)
            if answers := self.results.answers:
                # Imported late, because building its lookup tables takes a while.
                from sudokuq.core.techniques.basic_grades import BasicGrader
                from sudokuq.judge.answers import Question, answer_all

                grader = BasicGrader(rules, puzzles[:done])
                for index in range(stored, done):
                    question = Question(
                        rules,
                        boards[index],
                        puzzles[index],
                        has_puzzle,
                        counts.item(index),
                        solved[index],
                        self.budget,
                        self._checkpoint,
                        partial(self.job_at, first + index),
                        partial(grader.grade, index),
                    )
                    answers[first + index] = answer_all(question, self.results.include)
                    self._checkpoint(first + index + 1)
            stored = done
            self._checkpoint(first + done)

    def _count(
        self, rules: RuleSet, puzzles: Cells, counts: NDArray[np.uint8], solved: Cells
    ) -> Iterator[int]:
        """Fill in `counts` and `solved`. The iterator yields how many puzzles are finished."""
        if self.budget and (solver := Solver(rules, self.budget)).is_encoded:
            return solver.count(puzzles, counts, solved)
        if self.budget:
            # The rules are too costly for the solver, but the rule check can still settle a puzzle
            # that is full or has a conflict.
            heads = find_conflicts(rules, puzzles).heads
            counts[:], solved[:] = np.where(puzzles.all(axis=1), ONE, UNKNOWN), puzzles
            counts[heads["board"][heads["rule"] != RULE_CODES["blank"]]] = NO_SOLUTION
        return iter([len(puzzles)])

    def _checkpoint(self, done: int = 0) -> None:
        """Record that `done` rows are finished. Raise _TimeIsUp if time is up and any row is."""
        self._done = max(self._done, done)
        if self.time_is_up() and self._done:
            raise _TimeIsUp


def _consecutive_spans(stack: BoardStack) -> list[slice]:
    """Split a stack into slices whose boards are consecutive in the input."""
    gaps = np.flatnonzero(np.diff(stack.positions) > 1) + 1
    return [slice(*bounds) for bounds in pairwise([0, *gaps.tolist(), len(stack.positions)])]
