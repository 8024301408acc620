"""Finds the canonical form of a classic 9×9 puzzle: one text that all equivalent ones share.

Two puzzles are equivalent if one becomes the other by relabelling the values, transposing, and
reordering the bands (three rows), the stacks (three columns) and the lines within them. The
canonical form is the equivalent puzzle with the smallest text.

The search is branch and bound. For each orientation, first row and column order, it adds rows depth
first for as long as they are no larger than those of the best form so far.

A row is *packed* into an integer with 4 bits per cell, first cell highest, so that rows compare as
numbers. A relabelling is packed into `labels`: the 4 bits from bit 4 * v hold the new label of
value v, or 0 if it has none yet. The lowest 4 bits count the labels given out.
"""

from itertools import permutations, product

import numpy as np

from sudokuq.core.board import Cells, to_text
from sudokuq.core.kernels import (
    IntArray,
    Kernel,
    helper,
    highest_bit_index,
    lowest_bit_index,
    read_only,
)

_PERMUTATIONS_OF_3 = [*permutations(range(3))]
# Every allowed order of the nine columns, sorted, end to end. An order permutes the three stacks,
# and the three columns within each.
_ORDERS = np.array(
    sorted(
        [
            3 * stack + column
            for stack, inner in zip(stacks, inners, strict=True)
            for column in inner
        ]
        for stacks, *inners in product(_PERMUTATIONS_OF_3, repeat=4)
    )
).ravel()
_ORDER_COUNT = 6**4
# For each position, how many consecutive orders have the same columns up to and including it. When
# a position rules an order out, the rest of those orders are skipped too.
_ORDERS_WITH_SAME_PREFIX = np.array([144, 72, 72, 12, 6, 6, 2, 1, 1])
_NO_ROW = 1 << 36  # Larger than any packed row.
_SHIFTS = np.arange(32, -1, -4)  # Where each cell is in a packed row.


def classic_form(puzzle: Cells) -> str:
    best, scratch = np.full(9, _NO_ROW), np.empty((4, 18), np.int64)
    orientations = np.concatenate([puzzle, puzzle.reshape(9, 9).T.ravel()])
    _find_smallest(read_only(orientations), best, *scratch, seconds=0.05)
    return to_text(((best[:, None] >> _SHIFTS) & 15).astype(np.uint8).tobytes())


@Kernel
def _find_smallest(
    orientations: IntArray,
    best: IntArray,
    duplicates: IntArray,
    untried: IntArray,
    used: IntArray,
    labels: IntArray,
) -> None:
    """Write the nine packed rows of the canonical form to `best`.

    `orientations` holds the puzzle and then its transpose, which makes 18 lines of nine cells. The
    other four arrays are scratch space.
    """
    _find_duplicates(orientations, duplicates)
    for line in range(18):
        orientation, order = line // 9, 0
        grid = orientations[81 * orientation : 81 * orientation + 81]
        row_duplicates = duplicates[9 * orientation : 9 * orientation + 9]
        while order < _ORDER_COUNT and not duplicates[line]:
            row, labels[1] = _relabel_row(grid, line % 9, order, 0, best[0])
            # Find the first position that rules this order out, or 9. The columns of this
            # orientation are the rows of the other.
            position = _first_swapped_duplicate(order, duplicates[9 - 9 * orientation :])
            if row > best[0]:
                position = min(position, 8 - highest_bit_index(row ^ best[0]) // 4)
            if position < 9:
                same_prefix = _ORDERS_WITH_SAME_PREFIX[position]
                order += same_prefix - order % same_prefix
                continue
            _update_best(best, 0, row)
            used[1] = 1 << (line % 9)
            # The second row must come from the same band as the first.
            untried[1] = (7 << (line % 9 // 3 * 3)) ^ used[1]
            _add_rows(grid, order, best, row_duplicates, untried, used, labels)
            order += 1


@helper
def _add_rows(
    grid: IntArray,
    order: int,
    best: IntArray,
    duplicates: IntArray,
    untried: IntArray,
    used: IntArray,
    labels: IntArray,
) -> None:
    """Try every allowed order of the rows after the first, and keep the smallest result in `best`.

    The last three arrays are indexed by depth, the number of rows already chosen. They hold a
    bitmask of the rows still to try at that depth, a bitmask of the rows chosen, and the labels so
    far.
    """
    depth = 1
    while depth:
        if not untried[depth]:
            depth -= 1
            continue
        line = lowest_bit_index(untried[depth])
        untried[depth] ^= 1 << line
        # Identical rows are only tried in their original order.
        if duplicates[line] & ~used[depth]:
            continue
        row, labels[depth + 1] = _relabel_row(grid, line, order, labels[depth], best[depth])
        if row <= best[depth]:
            _update_best(best, depth, row)
            depth += 1
            used[depth] = used[depth - 1] | (1 << line)
            # Finish the current band. After that, any unused row (511 is all nine) may come next.
            untried[depth] = (7 << (line // 3 * 3) if depth % 3 else 511) & ~used[depth]


@helper
def _relabel_row(grid: IntArray, line: int, order: int, labels: int, limit: int) -> tuple[int, int]:
    """Return a line as a packed row, reordered and relabelled, together with the updated labels.

    Stop early at a cell that makes the row larger than `limit`.
    """
    row = 0
    for position in range(9):
        shift = 4 * grid[9 * line + _ORDERS[9 * order + position]]
        if shift and not (labels >> shift) & 15:
            # The value is new: give it the next label, and add 1 to the count of labels.
            labels += (((labels & 15) + 1) << shift) + 1
        row |= ((labels >> shift) & 15 if shift else 0) << (32 - 4 * position)
        if row > limit:
            break
    return row, labels


@helper
def _update_best(best: IntArray, depth: int, row: int) -> None:
    """If `row` beats the best row at this depth, store it and discard the best rows below it."""
    if row < best[depth]:
        best[depth] = row
        for below in range(depth + 1, 9):
            best[below] = _NO_ROW


@helper
def _find_duplicates(orientations: IntArray, duplicates: IntArray) -> None:
    """Set `duplicates[line]` to a bitmask of the earlier, identical lines of the same band.

    Swapping identical lines changes nothing, so the search tries them in only one order.
    """
    for line in range(18):
        duplicates[line] = 0
        for other in range(line // 3 * 3, line):
            differences = 0
            for position in range(9):
                differences += (
                    orientations[9 * line + position] != orientations[9 * other + position]
                )
            duplicates[line] |= (differences == 0) << (other % 9)


@helper
def _first_swapped_duplicate(order: int, duplicates: IntArray) -> int:
    """Return the first position whose column precedes an earlier duplicate of itself, or 9."""
    used = 0
    for position in range(9):
        if duplicates[_ORDERS[9 * order + position]] & ~used:
            return position
        used |= 1 << _ORDERS[9 * order + position]
    return 9
