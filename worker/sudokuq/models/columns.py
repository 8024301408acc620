"""A column of boards or puzzles, from any of the containers that people keep them in."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sudokuq.errors import MalformedJob

Column: TypeAlias = Sequence[Any] | NDArray[Any]
"""An array here is one of numbers, with a board in each row."""


def as_column(given: Any, field: str) -> Column:
    """Only their methods are used, so pandas, Polars and Arrow are never imported."""
    if isinstance(given, list | tuple):
        return given
    if hasattr(given, "to_pylist"):
        return list(given.to_pylist())
    if hasattr(given, "to_list"):
        return list(given.to_list())
    if hasattr(given, "__array__") and (array := np.asanyarray(given)).ndim:
        is_plain = array.dtype.kind in "iuf" and not np.ma.isMaskedArray(array)
        return np.asarray(array) if is_plain and array.ndim > 1 else array.tolist()
    is_unordered = isinstance(given, Mapping | set | frozenset)
    if (
        is_unordered
        or isinstance(given, str | bytes | np.ndarray)
        or not isinstance(given, Iterable)
    ):
        raise MalformedJob(f"{field}: must be a list of boards", f"/{field}")
    return list(given)


def as_puzzles(given: Any) -> Column:
    """What pandas holds for a missing value means no puzzle, as None does."""
    if hasattr(given, "notna") and given.ndim == 1:
        given = given.astype(object).where(given.notna(), None)
    return as_column(given, "puzzles")


def as_list(column: Column) -> Sequence[Any]:
    return column.tolist() if isinstance(column, np.ndarray) else column


def check_lengths(boards: Column, puzzles: Column | None) -> None:
    if puzzles is not None and len(puzzles) != len(boards):
        message = f"there are {len(boards):,} boards, but {len(puzzles):,} puzzles"
        raise MalformedJob(message, "/puzzles")
