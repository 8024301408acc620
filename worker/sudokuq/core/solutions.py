"""What the solver answers with. Kept apart so that naming an answer does not load the solver."""

from typing import Literal, NamedTuple, TypeAlias

from sudokuq.core.board import Board

Solutions: TypeAlias = Literal["none", "one", "many", "unknown"]

DEFAULT_BUDGET = 100_000
MAX_BUDGET = 300_000


class Count(NamedTuple):
    """How many solutions a puzzle has, and the solution when there is exactly one."""

    solutions: Solutions
    solution: Board | None = None
