"""What the solver answers with. Kept apart so that naming an answer does not load the solver."""

from typing import Literal, NamedTuple, TypeAlias

from sudokuq.core.board import Board

Solutions: TypeAlias = Literal["none", "one", "many", "unknown"]

# Work on one board. A step of the search costs n on an n×n board. The maximum keeps the slowest
# known boards to half of a task's time limit; docs/solutions.md gives the method.
DEFAULT_BUDGET = 300_000
MAX_BUDGET = 1_000_000


class Count(NamedTuple):
    """How many solutions a puzzle has, and the solution when there is exactly one."""

    solutions: Solutions
    solution: Board | None = None

# Arrays and stored results hold an answer's place in this list.
ANSWERS: tuple[Solutions | None, ...] = (None, "none", "one", "many", "unknown")
NOT_ASKED, NO_SOLUTION, ONE, MANY, UNKNOWN = range(5)
