"""Find the values that stand twice in a group.

A value is one bit, so a group has a repeat exactly when its sum differs from its OR. A first pass
tries that on many boards at once, and only those that fail it are looked at cell by cell.
"""

from functools import lru_cache
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.conflicts import NONE, Conflicts
from sudokuq.core.kernels import IntArray, Kernel, helper, lowest_bit_index, read_only
from sudokuq.core.rules import RULE_CODES, RuleSet

# Boards side by side in the first pass. Few stay in the cache, and many repay NumPy's calls.
_LANES, _INTERPRETED_LANES = 256, 4_000
_MOST_LISTED = 2**14  # Conflicts by one call. No board has as many.
_FEWEST_TO_SCREEN = 16
_SECONDS_A_CELL = 1e-7


def find_repeats(rules: RuleSet, boards: Cells) -> Conflicts:
    """In the order of the groups, and then by value."""
    starts, members, labels = _table(rules)
    cells, count = read_only(boards), len(boards)
    if count < _FEWEST_TO_SCREEN:
        suspects = np.arange(count)
    else:
        lanes = min(count, _LANES if _screen.is_compiled else _INTERPRETED_LANES)
        word = np.uint16 if rules.size <= 12 else np.uint32  # Wide enough for a group's sum.
        failed = np.zeros((1, count), word)
        bits = np.zeros((rules.size**2 + 3, lanes), word)
        seconds = count * len(members) * _SECONDS_A_CELL / 50
        _screen(cells.reshape(count, -1), starts, members, bits, failed, seconds=seconds)
        suspects = np.flatnonzero(failed != 0)

    parts, table = [], (rules.size**2, starts, members, labels)
    while len(suspects):
        room = min(len(suspects) * len(members) // 2, _MOST_LISTED) + len(members)
        heads, holders = np.empty(5 * room, np.int32), np.empty(2 * room, np.uint16)
        seconds = min(len(suspects), 4_000) * len(members) * _SECONDS_A_CELL
        done, listed, held = _list(cells, suspects, *table, heads, holders, seconds=seconds)
        if listed:
            parts.append(Conflicts.of(holders[:held], *heads[: 5 * listed].reshape(-1, 5).T))
        suspects = suspects[done:]
    return Conflicts.join(parts)


@lru_cache(maxsize=32)
def _table(rules: RuleSet) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int32]]:
    """Where each group starts among the members, those, and each group's rule and index."""
    groups = rules.groups
    labels = [(RULE_CODES[g.rule], NONE if g.number is None else g.number) for g in groups]
    return (
        np.array([0, *accumulate(len(group.cells) for group in groups)], np.uint32),
        np.array([*chain(*(group.cells for group in groups))], np.uint32),
        np.array(labels, np.int32).ravel(),
    )


@Kernel
def _screen(boards: Any, starts: IntArray, members: IntArray, bits: Any, failed: Any) -> None:
    """Whole rows at a time, so this is quick in NumPy too. `bits` has one a cell, and 3 more."""
    lanes = bits.shape[1]
    for block in range(0, len(boards), lanes):
        first = min(block, len(boards) - lanes)  # The last block overlaps the one before.
        _to_bits(boards[first : first + lanes], bits)
        _mark_repeats(bits, starts, members)
        np.positive(bits[-1], failed[0][first : first + lanes])


@helper
def _to_bits(boards: Any, bits: Any) -> None:
    for cell in range(boards.shape[1]):
        values = bits[cell]
        np.left_shift(np.uint32(1), boards[:, cell], values)
        np.right_shift(values, np.uint32(1), values)  # A blank has no bit.


@helper
def _mark_repeats(bits: Any, starts: IntArray, members: IntArray) -> None:
    total, union, failed = bits[-3], bits[-2], bits[-1]
    failed[:] = 0
    for group in range(len(starts) - 1):
        total[:] = 0
        union[:] = 0
        for place in range(starts[group], starts[group + 1]):
            np.add(total, bits[members[place]], total)
            np.bitwise_or(union, bits[members[place]], union)
        np.bitwise_xor(total, union, total)
        np.bitwise_or(failed, total, failed)


@Kernel
def _list(
    boards: IntArray,
    suspects: IntArray,
    length: int,
    starts: IntArray,
    members: IntArray,
    labels: IntArray,
    heads: IntArray,
    holders: IntArray,
) -> tuple[int, int, int]:
    """Go on while there is room. Returns how many boards, conflicts and cells that was."""
    done = listed = held = 0
    while done < len(suspects) and held + len(members) <= len(holders):
        board = boards[suspects[done] * length : (suspects[done] + 1) * length]
        for group in range(len(starts) - 1):
            cells = members[starts[group] : starts[group + 1]]
            repeated = _repeated(board, cells)
            while repeated:
                value, first = lowest_bit_index(repeated), held
                repeated &= repeated - 1
                for place in range(len(cells)):
                    if board[cells[place]] == value:
                        holders[held] = cells[place]
                        held += 1
                at = 5 * listed
                heads[at], heads[at + 3], heads[at + 4] = suspects[done], value, held - first
                heads[at + 1], heads[at + 2] = labels[2 * group], labels[2 * group + 1]
                listed += 1
        done += 1
    return done, listed, held


@helper
def _repeated(board: IntArray, cells: IntArray) -> int:
    seen = twice = 0
    for place in range(len(cells)):
        bit = 1 << board[cells[place]]
        twice |= seen & bit
        seen |= bit
    return twice & ~1
