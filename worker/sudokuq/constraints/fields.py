"""The fields that kinds of constraint share, and what makes them nonsense on a board."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from sudokuq.core.board import MAX_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.schema import CellField, WholeNumber

Value = Annotated[WholeNumber, Field(ge=1, le=MAX_SIZE)]
Total = Annotated[WholeNumber, Field(ge=1, le=MAX_SIZE**3)]


def with_length(at_least: int, at_most: int = MAX_SIZE**2) -> Any:
    return Field(min_length=at_least, max_length=at_most)


def check_values(values: Sequence[int], size: int) -> None:
    for at, value in enumerate(values):
        if value > size:
            raise MalformedJob(
                f"{value} is out of range for a {size}×{size} board", f"/values/{at}"
            )


def check_range(name: str, number: int | None, most: int, size: int) -> None:
    if number is not None and number > most:
        message = f"a {name} of {number} is out of range on a {size}×{size} board (at most {most})"
        raise MalformedJob(message, f"/{name}")


def check_no_longer_than_a_row(cells: Sequence[CellField], size: int) -> None:
    if len(cells) > size:
        message = f"it has {len(cells)} cells; without a repeat it can have at most {size}"
        raise MalformedJob(message, "/cells")
