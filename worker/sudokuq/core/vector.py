"""The rule check for many boards at once, in NumPy, from the same table as `check`.

Each value becomes one bit and boards lie along the last axis, so that one array operation
advances every group of every board by a cell.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.rules import CageSum, Group, Rule, RuleSet

Boards: TypeAlias = NDArray[np.uint8]
"""A board a row."""

RULES: tuple[Rule, ...] = get_args(Rule)
NO_NUMBER = -1
CLASH = np.dtype(
    [("board", "<u4"), ("rule", "u1"), ("number", "<i2"), ("value", "<u2"), ("cells", "u1")]
)
CELL = np.dtype("<u2")

# Working arrays of about this many elements stay in the processor's cache.
_STEP_ELEMENTS = 160_000


class Clashes(NamedTuple):
    """The conflicts of many boards. Each head owns the next `head["cells"]` entries of `cells`."""

    heads: NDArray[Any]
    cells: NDArray[np.uint16]

    @classmethod
    def merge(cls, parts: Sequence["Clashes"]) -> "Clashes":
        """Join `parts` and order them by board. A board's own conflicts keep their order."""
        heads = np.concatenate([np.empty(0, CLASH), *(part.heads for part in parts)])
        cells = np.concatenate([np.empty(0, CELL), *(part.cells for part in parts)])
        owner = np.repeat(heads["board"], heads["cells"])
        return cls(
            heads[np.argsort(heads["board"], kind="stable")],
            cells[np.argsort(owner, kind="stable")],
        )


class _Table(NamedTuple):
    """Groups as arrays. `cells` is padded to the longest group; `real` marks what is no padding."""

    rule: NDArray[np.intp]
    number: NDArray[np.intp]
    cells: NDArray[np.intp]
    real: NDArray[np.bool_]


def find_invalid(rules: RuleSet, boards: Boards, givens: Boards | None = None) -> NDArray[np.bool_]:
    """Say which boards have a conflict."""
    invalid = np.empty(len(boards), np.bool_)
    step = max(_STEP_ELEMENTS // max(len(rules.groups), rules.size**2), 16)
    for start in range(0, len(boards), step):
        some = boards[start : start + step]
        found = _repeats(rules, some).any(axis=0)
        if rules.sums:
            found |= _cage_totals(rules, some)[1].any(axis=1)
        invalid[start : start + step] = found
    if givens is not None:
        invalid |= _changed(boards, givens).any(axis=1)
    return invalid


def find_all_clashes(rules: RuleSet, boards: Boards, givens: Boards | None = None) -> Clashes:
    """Find what `check.find_clashes` finds, in its order, with no Python object for any board."""
    (invalid,) = find_invalid(rules, boards, givens).nonzero()
    if not len(invalid):
        return Clashes.merge([])
    boards = boards[invalid]
    parts = [_repeat_clashes(rules, boards)]
    if rules.sums:
        parts.append(_sum_clashes(rules, boards))
    if givens is not None:
        parts.append(_given_clashes(boards, givens[invalid]))
    clashes = Clashes.merge(parts)
    clashes.heads["board"] = invalid[clashes.heads["board"]]
    return clashes


def _repeats(rules: RuleSet, boards: Boards) -> NDArray[Any]:
    """For each group (longest first) and board, the values that repeat, as bits from bit 0."""
    word = np.uint16 if rules.size < 16 else np.uint32
    bits = np.left_shift(word(1), np.ascontiguousarray(boards.T), dtype=word)
    first, *later = _columns(rules)[0]
    seen = bits[first]
    repeated = np.zeros_like(seen)
    for cells in later:
        value, groups = bits[cells], slice(len(cells))
        repeated[groups] |= seen[groups] & value
        seen[groups] |= value
    repeated >>= 1  # Blanks may repeat.
    return repeated


def _cage_totals(rules: RuleSet, boards: Boards) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """For each board and cage, the total so far, and whether it is wrong."""
    cells = np.concatenate([cage.cells for cage in rules.sums])
    starts = np.cumsum([0, *(len(cage.cells) for cage in rules.sums[:-1])])
    wanted = np.array([cage.total for cage in rules.sums])
    values = boards[:, cells]
    totals = np.add.reduceat(values, starts, axis=1, dtype=np.uint16)
    full = np.minimum.reduceat(values, starts, axis=1) > 0
    return totals, (totals > wanted) | (full & (totals < wanted))


def _changed(boards: Boards, givens: Boards) -> NDArray[np.bool_]:
    changed: NDArray[np.bool_] = (givens != 0) & (givens != boards)
    return changed


def _repeat_clashes(rules: RuleSet, boards: Boards) -> Clashes:
    table = _group_table(rules)
    repeated = _repeats(rules, boards)[_columns(rules)[1]].T
    board, group = repeated.nonzero()
    place, bit = (repeated[board, group, None] >> np.arange(rules.size, dtype="u1") & 1).nonzero()
    board, group, value = board[place], group[place], bit + 1
    members = table.cells[group]
    holds = (boards[board[:, None], members] == value[:, None]) & table.real[group]
    heads = _heads(board, table.rule[group], table.number[group], value, holds.sum(axis=1))
    return Clashes(heads, members[holds].astype(CELL))


def _sum_clashes(rules: RuleSet, boards: Boards) -> Clashes:
    table = _table(rules.sums)
    totals, wrong = _cage_totals(rules, boards)
    board, cage = wrong.nonzero()
    real = table.real[cage]
    heads = _heads(board, table.rule[cage], table.number[cage], totals[wrong], real.sum(axis=1))
    return Clashes(heads, table.cells[cage][real].astype(CELL))


def _given_clashes(boards: Boards, givens: Boards) -> Clashes:
    board, cell = _changed(boards, givens).nonzero()
    heads = _heads(board, RULES.index("given"), NO_NUMBER, givens[board, cell], 1)
    return Clashes(heads, cell.astype(CELL))


def _heads(board: NDArray[np.intp], *columns: NDArray[Any] | int) -> NDArray[Any]:
    heads = np.empty(len(board), CLASH)
    for name, column in zip(CLASH.names or (), (board, *columns), strict=True):
        heads[name] = column
    return heads


def _table(groups: Sequence[Group] | Sequence[CageSum]) -> _Table:
    lengths = np.array([len(group.cells) for group in groups])
    real = np.arange(lengths.max()) < lengths[:, None]
    cells = np.zeros(real.shape, np.intp)
    cells[real] = [cell for group in groups for cell in group.cells]
    rules = [group.rule if isinstance(group, Group) else "cage_sum" for group in groups]
    numbers = [NO_NUMBER if group.number is None else group.number for group in groups]
    return _Table(np.array([RULES.index(rule) for rule in rules]), np.array(numbers), cells, real)


@lru_cache(maxsize=32)
def _group_table(rules: RuleSet) -> _Table:
    return _table(rules.groups)


@lru_cache(maxsize=32)
def _columns(rules: RuleSet) -> tuple[list[NDArray[np.intp]], NDArray[np.intp]]:
    """The first, second, ... cell of each group, and how to get back to the table's order.

    Longest groups come first, so that those which have a given column are a leading slice.
    """
    table = _group_table(rules)
    order = np.argsort(-table.real.sum(axis=1), kind="stable")
    columns = zip(table.cells[order].T, table.real[order].T, strict=True)
    return [cells[real] for cells, real in columns], np.argsort(order)
