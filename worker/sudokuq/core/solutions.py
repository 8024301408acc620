"""What the solver answers with. Kept apart so that naming an answer does not load the solver."""

from typing import Literal, TypeAlias

Solutions: TypeAlias = Literal["none", "one", "many", "unknown"]

# Arrays and stored results hold an answer's place in this list.
ANSWERS: tuple[Solutions | None, ...] = (None, "none", "one", "many", "unknown")
NOT_ASKED, NO_SOLUTION, ONE, MANY, UNKNOWN = range(5)

# Work on one board. A step of the search costs n on an n×n board.
DEFAULT_BUDGET = 300_000
MAX_BUDGET = 1_000_000
