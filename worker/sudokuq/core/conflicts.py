"""Holds the conflicts (broken rules) of many boards in two NumPy arrays.

A batch can have a great many conflicts, so no Python object is made for one until a caller reads
it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

NONE = -1  # Stands for None in the `index` and `value` fields of a head.
# A head is the fixed-size part of one conflict. `board` is the board's position among those that
# were checked, `rule` is a code from RULE_CODES, `index` and `value` are as in the public Conflict
# model, and `cells` is how many cells are involved. Results are stored in this layout.
HEAD = np.dtype(
    [("board", "<u4"), ("rule", "u1"), ("index", "<i2"), ("value", "<i2"), ("cells", "<u2")]
)
CELL = np.dtype("<u2")  # A cell's number, counted row by row from 0.


class Conflicts(NamedTuple):
    """A list of conflicts, sorted by board.

    `heads` has one HEAD record for each conflict. `cells` has the cells of all the conflicts, one
    conflict after another: each takes the next `head["cells"]` entries.
    """

    heads: NDArray[Any]
    cells: NDArray[np.uint16]

    @classmethod
    def of(cls, cells: NDArray[Any], boards: NDArray[Any], *columns: ArrayLike) -> Self:
        """Build conflicts from their cells and from one column for each field of HEAD.

        `columns` are the rule, index, value and number of cells, in that order. Each is an array
        with an entry for each of `boards`, or one number that applies to all.
        """
        heads = np.empty(len(boards), HEAD)
        for name, column in zip(HEAD.names or (), (boards, *columns), strict=True):
            heads[name] = column
        return cls(heads, cells.astype(CELL))

    @classmethod
    def join(cls, parts: Sequence["Conflicts"], starts: Sequence[int] = ()) -> "Conflicts":
        """Concatenate `parts`. If `starts` is given, add each to the board numbers of its part."""
        if not starts:
            parts = [part for part in parts if len(part.heads)]
            if len(parts) < 2:
                return parts[0] if parts else NO_CONFLICTS
        # Copied as bytes, which is faster: NumPy copies records one field at a time.
        heads = np.concatenate([part.heads.view(np.uint8) for part in parts]).view(HEAD)
        offset = 0
        for start, part in zip(starts, parts, strict=False):
            heads["board"][offset : offset + len(part.heads)] += start
            offset += len(part.heads)
        return cls(heads, np.concatenate([part.cells for part in parts]))

    @classmethod
    def merge(cls, parts: Sequence["Conflicts"]) -> "Conflicts":
        """Combine `parts` and sort them by board. The conflicts of one board keep their order."""
        heads, cells = joined = cls.join(parts)
        if any(joined is part for part in parts) or not len(heads):
            return joined  # At most one part has any conflicts, so they are sorted already.
        board_of_cell = np.repeat(heads["board"], heads["cells"])
        return cls(
            heads[np.argsort(heads["board"], kind="stable")],
            cells[np.argsort(board_of_cell, kind="stable")],
        )

    def with_boards(self, boards: NDArray[Any]) -> "Conflicts":
        """Return the same conflicts, with `boards` as their board numbers."""
        heads = self.heads.view(np.uint8).copy().view(HEAD)  # As bytes, for speed: see `join`.
        heads["board"] = boards
        return Conflicts(heads, self.cells)

    def before(self, board: int) -> "Conflicts":
        """Return only the conflicts of boards whose number is less than `board`."""
        heads = self.heads[: np.searchsorted(self.heads["board"], board)]
        return Conflicts(heads, self.cells[: heads["cells"].sum()])


NO_CONFLICTS = Conflicts(np.empty(0, HEAD), np.empty(0, CELL))
