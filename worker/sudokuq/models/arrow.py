"""Builds the Arrow table that `Results.to_arrow` returns.

The columns are made from the NumPy arrays of a Results, without a Python object for each row.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from sudokuq.core.board import Cells
from sudokuq.core.conflicts import NONE, Conflicts
from sudokuq.core.rules import RULES_BY_CODE
from sudokuq.core.solutions import ANSWERS, ONE
from sudokuq.errors import MissingDependency
from sudokuq.models.verdict import ErrorInfo

try:
    import pyarrow as pa
except ImportError:
    raise MissingDependency("to_arrow needs pyarrow: install it, or sudokuq[tables]") from None

_TEXT = pa.string()
_ERROR = pa.struct({"code": _TEXT, "message": _TEXT, "pointer": _TEXT})
_NUMBERS = pa.large_list(pa.uint8())  # A cell as [row, column], or one row of a board.
_NUMBER_LISTS = pa.large_list(_NUMBERS)  # A list of cells, or a whole board.
_GIVEN_FIELDS = {"cell": _NUMBERS, "value": pa.uint8()}
_GIVENS = pa.large_list(pa.struct(_GIVEN_FIELDS))
_REASON_FIELDS = {"because": _NUMBER_LISTS, "text": _TEXT}
_STEPS = pa.large_list(
    pa.struct({"technique": _TEXT, "place": _GIVENS, "remove": _GIVENS, **_REASON_FIELDS})
)
# The Arrow type of each field of `Answers`.
_ANSWER_TYPES = {
    "board": _NUMBER_LISTS,
    "job": _TEXT,
    "candidates": pa.large_list(_NUMBER_LISTS),
    "mistakes": _NUMBER_LISTS,
    "wrong_marks": _NUMBER_LISTS,
    "score": pa.struct(dict.fromkeys(("blanks", "right", "wrong"), pa.int16())),
    "ambiguity": pa.struct({"cells": _NUMBER_LISTS, "repair": _GIVENS}),
    "culprits": _NUMBER_LISTS,
    "redundant": _NUMBER_LISTS,
    "canonical": _TEXT,
    "symmetry": pa.large_list(_TEXT),
    "difficulty": pa.struct({"technique": _TEXT, "level": _TEXT, "rating": pa.float64()}),
    "hint": pa.struct({**_GIVEN_FIELDS, "technique": _TEXT, **_REASON_FIELDS, "steps": _STEPS}),
    "steps": _STEPS,
    "unanswered": pa.large_list(_TEXT),
}


def build_table(
    *,
    indexes: range | NDArray[np.intp],
    refs: Sequence[str | None] | None,
    lines: NDArray[np.int64] | None,
    row_heads: NDArray[Any],
    valid: NDArray[np.bool_],
    conflicts: Conflicts,
    solved_cells: Cells | None,
    errors: Mapping[int, ErrorInfo],
    included: Mapping[str, list[Any]],
) -> pa.Table:
    """Return a table with a row for each board, and a column for each field of a result row.

    The arguments are the attributes of a Results, which describes them. In a row that has an
    error, every column is null except `index`, `ref`, `line` and `error`.
    """
    sizes, solution_codes = row_heads["size"].astype(np.intp), np.array(row_heads["solutions"])
    has_error, complete = sizes == 0, np.array(row_heads["complete"])
    columns = {
        "index": np.arange(indexes.start, indexes.stop) if isinstance(indexes, range) else indexes,
        "ref": pa.array(refs or [None] * len(row_heads), _TEXT),
        "valid": pa.array(valid, mask=has_error),
        "complete": pa.array(complete, mask=has_error),
        "solved": pa.array(valid & complete, mask=has_error),
        "conflicts": _conflicts_column(conflicts, sizes),
        "solutions": pa.array(ANSWERS, _TEXT).take(solution_codes),
        "solution": _solution_column(solved_cells, sizes * (solution_codes == ONE)),
        "error": _error_column(errors, len(row_heads)),
    }
    if lines is not None:
        columns["line"] = lines[columns["index"]]
    for name, answers in included.items():
        if name == "job":  # Written as JSON text, because rules have no fixed shape.
            answers = [job and to_json(job) for job in answers]
        columns[name] = pa.array(answers, _ANSWER_TYPES[name])
    return pa.table(columns)


def _conflicts_column(conflicts: Conflicts, sizes: NDArray[np.intp]) -> pa.Array:
    """Return each board's list of conflicts, or null where its size is 0."""
    heads, cells = conflicts
    board_size_of_cell = np.repeat(sizes[heads["board"]], heads["cells"])
    rows_and_columns = np.column_stack(np.divmod(cells, board_size_of_cell))
    coordinates = _split(rows_and_columns.ravel().astype(np.uint8), np.full(len(cells), 2))
    rule_names = pa.array([*map(RULES_BY_CODE.get, range(256))], _TEXT)  # A code is one byte.
    fields = {
        "rule": rule_names.take(np.array(heads["rule"])),
        "index": pa.array(np.array(heads["index"]), mask=heads["index"] == NONE),
        "value": pa.array(np.array(heads["value"]), mask=heads["value"] == NONE),
        "cells": _split(coordinates, heads["cells"]),
    }
    structs = pa.StructArray.from_arrays([*fields.values()], [*fields])
    return _split(structs, np.bincount(heads["board"], minlength=len(sizes)), sizes == 0)


def _solution_column(solved_cells: Cells | None, sizes: NDArray[np.intp]) -> pa.Array:
    """Return each board's solution as a list of rows. `sizes` is 0 for a board that has none."""
    cells = np.zeros(0, np.uint8) if solved_cells is None else solved_cells
    rows = _split(cells[cells > 0], np.repeat(sizes, sizes))  # The zeros are padding.
    return _split(rows, sizes, sizes == 0)


def _error_column(errors: Mapping[int, ErrorInfo], row_count: int) -> pa.Array:
    null_then_errors = pa.array([None, *map(dict, errors.values())], _ERROR)
    choices = np.zeros(row_count, np.intp)
    choices[list(errors)] = np.arange(1, len(errors) + 1)
    return null_then_errors.take(choices)


def _split(
    values: Any, lengths: NDArray[Any], is_null: NDArray[np.bool_] | None = None
) -> pa.Array:
    """Cut `values` into consecutive lists of the given lengths, and return the array of lists."""
    offsets = np.concatenate([[0], lengths.cumsum(dtype=np.int64)])
    return pa.LargeListArray.from_arrays(
        offsets, values, mask=None if is_null is None else pa.array(is_null)
    )
