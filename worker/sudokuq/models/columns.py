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
    if (numbers := _whole_numbers(given)) is not None:
        return numbers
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
    puzzles = as_column(given, "puzzles")
    kinds = set() if isinstance(puzzles, np.ndarray) else set(map(type, puzzles))
    if missing := {kind for kind in kinds if kind is float or kind.__name__ == "NAType"}:
        return [None if type(p) in missing and str(p) in ("nan", "<NA>") else p for p in puzzles]
    return puzzles


def _whole_numbers(given: Any) -> NDArray[Any] | None:
    """The array behind an Arrow or Polars column of lists of one length, unless it has a null."""
    if hasattr(getattr(given, "dtype", None), "inner") and hasattr(given.dtype, "shape"):
        numbers = np.asarray(given)
    elif hasattr(getattr(given, "type", None), "list_size"):
        given = given.combine_chunks() if hasattr(given, "chunks") else given
        shape = [len(given)]
        while hasattr(given.type, "list_size") and not given.null_count:
            shape, given = [*shape, given.type.list_size], given.flatten()
        numbers = np.asarray(given).reshape(shape)
    else:
        return None
    return numbers if numbers.dtype.kind in "iu" else None


def as_list(column: Column) -> Sequence[Any]:
    return column.tolist() if isinstance(column, np.ndarray) else column


def check_lengths(boards: Column, puzzles: Column | None) -> None:
    if puzzles is not None and len(puzzles) != len(boards):
        message = f"there are {len(boards):,} boards, but {len(puzzles):,} puzzles"
        raise MalformedJob(message, "/puzzles")
