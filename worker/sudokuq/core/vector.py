"""The rule check for many boards at once, in NumPy, from the same table as `check`.

Each value becomes one bit, so a group has a repeat exactly when its sum differs from its OR.
Boards lie along the last axis, where one processor instruction covers many of them.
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
_STEP_ELEMENTS = 128_000
_STEP_REPEATS = 10_000


class Clashes(NamedTuple):
    """The conflicts of many boards. Each head owns the next `head["cells"]` entries of `cells`."""

    heads: NDArray[Any]
    cells: NDArray[np.uint16]

    @classmethod
    def join(cls, parts: Sequence["Clashes"]) -> "Clashes":
        """Put `parts` end to end."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([np.empty(0, CLASH), *(part.heads for part in parts)]),
            np.concatenate([np.empty(0, CELL), *(part.cells for part in parts)]),
        )

    @classmethod
    def merge(cls, parts: Sequence["Clashes"]) -> "Clashes":
        """Join `parts`, each in order of board, into one. A board's conflicts keep their order."""
        if len(parts) == 1:
            return parts[0]
        heads, cells = cls.join(parts)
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
    return _invalid(rules, boards, givens, _repeats(rules, boards))


def find_all_clashes(rules: RuleSet, boards: Boards, givens: Boards | None = None) -> Clashes:
    """Find what `check.find_clashes` finds, in its order, with no Python object for any board."""
    repeats = _repeats(rules, boards)
    (invalid,) = _invalid(rules, boards, givens, repeats).nonzero()
    # Finding cells takes a row of working space for each repeat, so take a few at a time.
    work = np.cumsum(np.count_nonzero(repeats[:, invalid], axis=0) + 1)
    bounds = np.flatnonzero(np.diff(work // _STEP_REPEATS)) + 1
    slices = []
    for some in np.split(invalid, bounds) if len(invalid) else ():
        parts = [_repeat_clashes(rules, boards[some], repeats[:, some])]
        if rules.sums:
            parts.append(_sum_clashes(rules, boards[some]))
        if givens is not None:
            parts.append(_given_clashes(boards[some], givens[some]))
        slices.append(Clashes.merge(parts))
        slices[-1].heads["board"] = some[slices[-1].heads["board"]]
    return Clashes.join(slices)


def _invalid(
    rules: RuleSet, boards: Boards, givens: Boards | None, repeats: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    invalid: NDArray[np.bool_] = np.logical_or.reduce(repeats)
    if rules.sums:
        invalid |= _cage_totals(rules, boards)[1].any(axis=1)
    if givens is not None:
        invalid |= _changed(boards, givens).any(axis=1)
    return invalid


def _repeats(rules: RuleSet, boards: Boards) -> NDArray[np.bool_]:
    """For each group and board, whether a value repeats."""
    word = np.uint16 if rules.size <= 12 else np.uint32  # Wide enough for a group's sum.
    by_length = _groups_by_length(rules)
    step = max(_STEP_ELEMENTS // sum(cells.size for _, cells in by_length), 16)
    repeats = np.empty((len(rules.groups), len(boards)), np.bool_)
    for start in range(0, len(boards), step):
        some = slice(start, start + step)
        bits = np.left_shift(word(1), np.ascontiguousarray(boards[some].T), dtype=word)
        bits >>= 1  # A blank has no bit.
        for groups, cells in by_length:
            members = bits.take(cells, axis=0)
            repeats[groups, some] = members.sum(axis=0, dtype=word) != np.bitwise_or.reduce(members)
    return repeats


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


def _repeat_clashes(rules: RuleSet, boards: Boards, repeats: NDArray[np.bool_]) -> Clashes:
    table, span = _group_table(rules), rules.size + 1
    board, group = repeats.T.nonzero()
    members = table.cells[group]
    values = boards.take(members + board[:, None] * rules.size**2) * table.real[group]
    # How often each value stands in each group that has a repeat.
    slots = values + np.arange(len(board))[:, None] * span
    tally = np.bincount(slots.ravel(), minlength=len(board) * span)
    tally[::span] = 0
    (slot,) = (tally > 1).nonzero()
    pair, value = np.divmod(slot, span)
    group = group[pair]
    heads = _heads(board[pair], table.rule[group], table.number[group], value, tally[slot])
    return Clashes(heads, members[pair][values[pair] == value[:, None]].astype(CELL))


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
def _groups_by_length(rules: RuleSet) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """For each length: which groups have it, and their cells, a column for each group."""
    table = _group_table(rules)
    lengths = table.real.sum(axis=1)
    return [
        (np.flatnonzero(lengths == length), table.cells[lengths == length, :length].T.copy())
        for length in set(lengths.tolist())
    ]
