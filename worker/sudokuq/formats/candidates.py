"""Build batch items, and convert a board that is written as pencil marks to givens and rules.

A 9×9 grid of pencil marks has 729 characters, nine for each cell, with each candidate value in its
own position. So `1.3......` is a cell that can hold 1 or 3.
"""

import re
from collections import defaultdict
from textwrap import wrap
from typing import Any

from sudokuq.core.board import cell_name
from sudokuq.errors import MalformedJob

# 81 cells of nine positions, where position n holds the digit n or a blank.
_GRID = re.compile("(?:{}){{81}}".format("".join(f"[{value}.0*_-]" for value in range(1, 10))))


def are_candidates(board: object) -> bool:
    """Whether a value is a grid of pencil marks."""
    return isinstance(board, str) and len(board) == 9**3 and _GRID.fullmatch(board) is not None


def as_item(board: Any, puzzle: Any = None, ref: str | None = None) -> Any:
    """Return a batch item: the board alone if there is nothing else, or else a dict.

    A board or puzzle that is a grid of pencil marks is converted by `_read_pencil_marks`.
    """
    item, constraints = {"board": board, "puzzle": puzzle, "ref": ref or None}, []
    for field in ("puzzle", "board"):
        if are_candidates(item[field]):
            item[field], more = _read_pencil_marks(item[field], field)
            constraints += more
    item["rules"] = {"constraints": constraints} if constraints else None
    given = {name: value for name, value in item.items() if value is not None}
    return given if len(given) > 1 else item["board"]


def _read_pencil_marks(text: str, field: str) -> tuple[str, list[dict[str, Any]]]:
    """Return the board and the constraints that a grid of pencil marks stands for.

    A cell with one candidate is a given. A cell with two to eight gets a `candidates` constraint.
    """
    candidates = [re.sub("[^1-9]", "", cell) for cell in wrap(text, 9, break_on_hyphens=False)]
    cells_by_values = defaultdict(list)
    for index, values in enumerate(candidates):
        if not values:
            raise MalformedJob(f"{cell_name(*divmod(index, 9))} has no candidate", f"/{field}")
        if 1 < len(values) < 9:
            cells_by_values[values].append([*divmod(index, 9)])
    board = "".join(values if len(values) == 1 else "." for values in candidates)
    return board, [
        {"type": "candidates", "cells": positions, "values": [*map(int, values)]}
        for values, positions in cells_by_values.items()
    ]
