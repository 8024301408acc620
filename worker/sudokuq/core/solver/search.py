"""Count one puzzle's solutions by clause learning: find one, forbid it, look for another."""

from sudokuq.core.board import Board
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import Count
from sudokuq.core.solver.encode import encode

# A step is one dead end or this many deductions, whichever comes first. Dead ends alone would
# be a poor measure: one takes a hundred times longer on a large killer than on a classic board.
_DEDUCTIONS_A_STEP = 200
# Python handles signals only between calls, so Ctrl-C waits for at most this many steps.
_STEPS_A_CALL = 2_000
# After this many steps on one puzzle, its givens are worth more as facts than the solver is warm.
_STEPS_AS_GUEST = 2_000
# Each puzzle leaves a variable and learnt clauses behind, which cost memory and time.
_PUZZLES_A_LIFE = 500


class Searcher:
    """A solver for one rule set, which takes puzzles one at a time until it is worn."""

    def __init__(self, rules: RuleSet) -> None:
        self._formula = encode(rules)
        self._solver = self._formula.solver
        self._puzzles_left = _PUZZLES_A_LIFE
        self._givens: list[int] = []
        self._spent = self._dead_ends = self._deductions = 0
        self.weight: int = self._formula.variables + self._solver.nof_clauses()

    @property
    def worn(self) -> bool:
        """It must not take another puzzle."""
        return self._puzzles_left <= 0

    def count(self, puzzle: Board, steps: int) -> Count:
        size = self._formula.size
        self._puzzles_left -= 1
        self._spent = 0
        # Givens are assumptions, so whatever is learnt under them holds for any board.
        self._givens = [cell * size + value for cell, value in enumerate(puzzle) if value]
        solvable = self._solve(steps)
        if not solvable:
            return Count("unknown" if solvable is None else "none")

        chosen = [literal for literal in self._solver.get_model()[: size**3] if literal > 0]
        # The ban on this solution binds only while its switch is assumed.
        switch = self._formula.new_variable()
        filled = (-literal for literal, given in zip(chosen, puzzle, strict=True) if not given)
        self._formula.any_of(-switch, *filled)
        another = self._solve(steps, switch)
        self._formula.any_of(-switch)
        if another is False:
            return Count("one", bytes([(literal - 1) % size + 1 for literal in chosen]))
        return Count("many" if another else "unknown")

    def _solve(self, steps: int, *assumed: int) -> bool | None:
        """Say whether there is a solution, or None if the puzzle's steps run out first."""
        answer: bool | None = None
        while answer is None and self._spent < steps:
            if self._spent >= _STEPS_AS_GUEST:
                self._commit()
            share = min(steps - self._spent, _STEPS_A_CALL)
            self._solver.conf_budget(share)
            self._solver.prop_budget(share * _DEDUCTIONS_A_STEP)
            # Without expect_interrupt, python-sat holds the GIL and answers Ctrl-C by jumping
            # out of the solver's code with an error of its own.
            answer = self._solver.solve_limited([*self._givens, *assumed], expect_interrupt=True)
            self._spent += self._new_steps()
        return answer

    def _commit(self) -> None:
        """Make the givens facts. Learnt clauses get far shorter, but hold for this puzzle only."""
        self._puzzles_left = 0
        while self._givens:
            self._formula.any_of(self._givens.pop())

    def _new_steps(self) -> int:
        totals = self._solver.accum_stats()
        dead_ends: int = totals["conflicts"] - self._dead_ends
        deductions: int = totals["propagations"] - self._deductions
        self._dead_ends += dead_ends
        self._deductions += deductions
        return max(dead_ends, deductions // _DEDUCTIONS_A_STEP, 1)
