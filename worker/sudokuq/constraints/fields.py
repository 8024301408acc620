"""Field types that several constraints share, and checks of those fields against a board's size."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from sudokuq.core.board import MAX_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.schema import CellField, WholeNumber

# A cell's value, and a sum of values. Both limits are those of the largest board.
Value = Annotated[WholeNumber, Field(ge=1, le=MAX_SIZE)]
Total = Annotated[WholeNumber, Field(ge=1, le=MAX_SIZE**3)]


def with_length(at_least: int, at_most: int = MAX_SIZE**2) -> Any:
    """Declare a required list field, with limits on its number of items."""
    return Field(min_length=at_least, max_length=at_most)


def check_values(values: Sequence[int], size: int) -> None:
    """Raise MalformedJob if the field `values` has a value that is too large for the board."""
    for position, value in enumerate(values):
        if value > size:
            raise MalformedJob(
                f"{value} is out of range for a {size}×{size} board", f"/values/{position}"
            )


def check_range(name: str, number: int | None, maximum: int, size: int) -> None:
    """Raise MalformedJob if `number`, the value of the field `name`, is above `maximum`."""
    if number is not None and number > maximum:
        message = (
            f"a {name} of {number} is out of range on a {size}×{size} board (at most {maximum})"
        )
        raise MalformedJob(message, f"/{name}")


def check_no_longer_than_a_row(cells: Sequence[CellField], size: int) -> None:
    """Raise MalformedJob if there are too many cells for all of them to hold different values."""
    if len(cells) > size:
        message = f"it has {len(cells)} cells; without a repeat it can have at most {size}"
        raise MalformedJob(message, "/cells")
