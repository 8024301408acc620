"""The conflicts of many boards, as columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

NONE = -1  # In place of an index or a value.
HEAD = np.dtype(
    [("board", "<u4"), ("rule", "u1"), ("index", "<i2"), ("value", "<i2"), ("cells", "<u2")]
)
CELL = np.dtype("<u2")


class Conflicts(NamedTuple):
    """In order of board. Each head owns the next `head["cells"]` entries of `cells`."""

    heads: NDArray[Any]
    cells: NDArray[np.uint16]

    @classmethod
    def of(cls, cells: NDArray[Any], boards: NDArray[Any], *columns: ArrayLike) -> Self:
        """`columns` are the rest of HEAD's, each an array or one number for all."""
        heads = np.empty(len(boards), HEAD)
        for name, column in zip(HEAD.names or (), (boards, *columns), strict=True):
            heads[name] = column
        return cls(heads, cells.astype(CELL))

    @classmethod
    def join(cls, parts: Sequence["Conflicts"], starts: Sequence[int] = ()) -> "Conflicts":
        """Put `parts` end to end. `starts` are added to the numbers of their boards."""
        if not starts and len(parts := [part for part in parts if len(part.heads)]) < 2:
            return parts[0] if parts else NO_CONFLICTS
        heads, at = np.concatenate([part.heads.view(np.uint8) for part in parts]).view(HEAD), 0
        for start, part in zip(starts, parts, strict=False):
            heads["board"][at : at + len(part.heads)] += start
            at += len(part.heads)
        return cls(heads, np.concatenate([part.cells for part in parts]))

    @classmethod
    def merge(cls, parts: Sequence["Conflicts"]) -> "Conflicts":
        """Sort `parts` together. A board's conflicts keep their order."""
        heads, cells = joined = cls.join(parts)
        if any(joined is part for part in parts) or not len(heads):
            return joined
        owners = np.repeat(heads["board"], heads["cells"])
        return cls(
            heads[np.argsort(heads["board"], kind="stable")],
            cells[np.argsort(owners, kind="stable")],
        )

    def renumbered(self, boards: NDArray[Any]) -> "Conflicts":
        """With another `board` for each head."""
        heads = self.heads.view(np.uint8).copy().view(HEAD)  # NumPy copies records field by field.
        heads["board"] = boards
        return Conflicts(heads, self.cells)

    def before(self, board: int) -> "Conflicts":
        heads = self.heads[: np.searchsorted(self.heads["board"], board)]
        return Conflicts(heads, self.cells[: heads["cells"].sum()])


NO_CONFLICTS = Conflicts(np.empty(0, HEAD), np.empty(0, CELL))
