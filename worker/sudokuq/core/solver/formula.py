"""Wraps a SAT solver, and numbers its variables."""

from collections.abc import Iterable

from pysat.solvers import Minicard


class Formula:
    """A SAT formula about one board, held in the Minicard solver.

    Variable `cell * size + value` is true if the cell holds the value. Auxiliary variables are
    numbered after those. A *literal* is a variable's number, or its negative for "not". `variables`
    and `clauses` count what has been added.

    Minicard takes "at most k" as a single constraint. Written as pairwise clauses, a 25×25 board
    would need over half a million.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.solver = Minicard()
        self.variables, self.clauses = size**3, 0

    def new_variable(self) -> int:
        self.variables += 1
        return self.variables

    def holds(self, cells: Iterable[int], value: int) -> list[int]:
        """Return, for each of `cells`, the variable that is true if it holds `value`."""
        return [cell * self.size + value for cell in cells]

    def any_of(self, *literals: int) -> None:
        """Add a clause: at least one literal is true. `any_of(-a, b)` means "a implies b"."""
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
