"""The solver's possible answers, and the limits on its work.

They are outside the `solver` package so that other modules can import them without loading it.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

Solutions: TypeAlias = Literal["none", "one", "many", "unknown"]

# Arrays and stored results hold an answer as its index in this tuple. The names of the indexes
# follow. The searches count upwards from NO_SOLUTION, adding 1 for each solution that they find.
ANSWERS: tuple[Solutions | None, ...] = (None, "none", "one", "many", "unknown")
NOT_ASKED, NO_SOLUTION, ONE, MANY, UNKNOWN = range(5)

# In a puzzle given to the solver, a cell set to EXCLUDE + v may hold any value except v.
EXCLUDE = 32

# The budget limits the solver's work on one board. One search step costs n on an n×n board.
DEFAULT_BUDGET = 300_000
MAX_BUDGET = 1_000_000


class SearchLimits(NamedTuple):
    """When a search must stop, and where it reports its work.

    The search gives up after `steps` steps. It stops as soon as it reaches the answer `stop_at`:
    MANY to look for a second solution, or ONE to accept the first. It calls `spend` with the steps
    used.
    """

    steps: int
    stop_at: int = MANY
    spend: Callable[[float], None] = lambda steps: None
