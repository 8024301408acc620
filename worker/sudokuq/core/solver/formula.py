"""A SAT solver together with the numbering of its variables."""

from collections.abc import Iterable

from pysat.solvers import Minicard


class Formula:
    """Variable `cell * size + value` says that the cell holds the value. Others come after.

    Minicard takes "at most k" as one constraint. As pairwise clauses, a 25×25 board would
    need over half a million.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.solver = Minicard()
        self.variables, self.clauses = size**3, 0

    def new_variable(self) -> int:
        self.variables += 1
        return self.variables

    def holds(self, cells: Iterable[int], value: int) -> list[int]:
        """The variables that put `value` in each of `cells`."""
        return [cell * self.size + value for cell in cells]

    def any_of(self, *literals: int) -> None:
        self.clauses += 1
        self.solver.add_clause(literals)

    def at_most(self, count: int, literals: list[int]) -> None:
        self.solver.add_atmost(literals, count)

    def exactly(self, count: int, literals: list[int]) -> None:
        self.at_most(count, literals)
        if count == 1:
            self.any_of(*literals)
        else:
            self.at_most(len(literals) - count, [-literal for literal in literals])
