"""What the solver answers with. Kept apart so that naming an answer does not load the solver."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

Solutions: TypeAlias = Literal["none", "one", "many", "unknown"]

# Arrays and stored results hold an answer's place in this list.
ANSWERS: tuple[Solutions | None, ...] = (None, "none", "one", "many", "unknown")
NOT_ASKED, NO_SOLUTION, ONE, MANY, UNKNOWN = range(5)

EXCLUDE = 32  # To the solver, a cell of NOT + v holds any value but v.

# Work on one board. A step of the search costs n on an n×n board.
DEFAULT_BUDGET = 300_000
MAX_BUDGET = 1_000_000


class Goal(NamedTuple):
    """A search stops after so many steps, or at the answer `enough`. It reports its steps."""

    steps: int
    stop_at: int = MANY
    spend: Callable[[float], None] = lambda steps: None
