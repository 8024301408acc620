"""Results as an Arrow table, column by column."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from sudokuq.core.conflicts import NONE
from sudokuq.core.rules import RULE_CODES
from sudokuq.core.solutions import ANSWERS, ONE

try:
    import pyarrow as pa
except ImportError:
    raise ImportError("to_arrow needs pyarrow: install sudokuq[tables]") from None

if TYPE_CHECKING:
    from sudokuq.models.results import Results

_ERROR = pa.struct([(name, pa.string()) for name in ("code", "message", "pointer")])
_TEXT, _NUMBERS = pa.string(), pa.large_list(pa.uint8())
_CELLS, _GIVEN = pa.large_list(_NUMBERS), {"cell": _NUMBERS, "value": pa.uint8()}
_ANSWERS = {
    **dict.fromkeys(["board", "mistakes", "culprits", "redundant"], _CELLS),
    "ambiguity": pa.struct({"cells": _CELLS, "repair": pa.large_list(pa.struct(_GIVEN))}),
    **dict.fromkeys(["job", "canonical"], _TEXT),
    "difficulty": pa.struct({"technique": _TEXT, "level": _TEXT}),
    "hint": pa.struct({**_GIVEN, "technique": _TEXT, "because": _CELLS, "text": _TEXT}),
    "unanswered": pa.large_list(_TEXT),
}


def to_arrow(results: "Results") -> pa.Table:
    """The columns are a row's fields. All but three are null where the row has an error."""
    sizes, answers = results.marks["size"].astype(np.intp), results.marks["solutions"]
    failed, errors = sizes == 0, results.errors
    error_at = np.zeros(len(results), np.intp)
    error_at[list(errors)] = np.arange(1, len(errors) + 1)
    index = results.places
    columns = {
        "index": np.arange(index.start, index.stop) if isinstance(index, range) else index,
        "ref": pa.array(results.refs or [None] * len(results), pa.string()),
        "valid": pa.array(results.valid, mask=failed),
        "complete": pa.array(results.complete, mask=failed),
        "solved": pa.array(results.solved, mask=failed),
        "conflicts": _conflicts(results, sizes),
        "solutions": pa.array(ANSWERS, pa.string()).take(np.array(answers)),
        "solution": _solutions(results, sizes * (answers == ONE)),
        "error": pa.array([None, *map(dict, errors.values())], _ERROR).take(error_at),
    }
    if results.lines is not None:
        columns["line"] = results.lines[columns["index"]]
    included = {**results.included}
    if "job" in included:  # As JSON, since rules have no one shape.
        included["job"] = [job and to_json(job) for job in included["job"]]
    answered = {name: pa.array(rows, _ANSWERS[name]) for name, rows in included.items()}
    return pa.table(columns | answered)


def _conflicts(results: "Results", sizes: NDArray[np.intp]) -> pa.Array:
    heads, cells = results.conflicts
    places = np.column_stack(np.divmod(cells, np.repeat(sizes[heads["board"]], heads["cells"])))
    names = {code: rule for rule, code in RULE_CODES.items()}
    fields = {
        "rule": pa.array([*map(names.get, range(256))], pa.string()).take(np.array(heads["rule"])),
        "index": pa.array(np.array(heads["index"]), mask=heads["index"] == NONE),
        "value": pa.array(np.array(heads["value"]), mask=heads["value"] == NONE),
        "cells": _lists(
            _lists(places.ravel().astype(np.uint8), np.full(len(cells), 2)), heads["cells"]
        ),
    }
    each = pa.StructArray.from_arrays([*fields.values()], [*fields])
    return _lists(each, np.bincount(heads["board"], minlength=len(sizes)), sizes == 0)


def _solutions(results: "Results", sizes: NDArray[np.intp]) -> pa.Array:
    cells = np.zeros(0, np.uint8) if results.solved_cells is None else results.solved_cells
    return _lists(_lists(cells[cells > 0], np.repeat(sizes, sizes)), sizes, sizes == 0)


def _lists(values: Any, lengths: NDArray[Any], null: NDArray[np.bool_] | None = None) -> pa.Array:
    offsets = np.concatenate([[0], lengths.cumsum(dtype=np.int64)])
    return pa.LargeListArray.from_arrays(
        offsets, values, mask=None if null is None else pa.array(null)
    )
