"""The answer `canonical`: the smallest text that a classic puzzle has in any disguise.

For each way up, first row and order of the columns, rows are added depth first for as long as they
are no larger than the best so far. A row is read as a number with 4 bits a cell. `labels` has 4
bits for each value, which hold its new name, and in its lowest 4 how many have one.
"""

from itertools import permutations, product

import numpy as np

from sudokuq.core.board import to_text
from sudokuq.core.kernels import (
    IntArray,
    Kernel,
    helper,
    highest_bit_index,
    lowest_bit_index,
    read_only,
)
from sudokuq.judge.answers.question import Question

_THREE = [*permutations(range(3))]
_ORDERS = np.array(
    sorted(
        [
            3 * stack + column
            for stack, inner in zip(stacks, inners, strict=True)
            for column in inner
        ]
        for stacks, *inners in product(_THREE, repeat=4)
    )
).ravel()
# By place: how many orders in a row agree up to it.
_AGREEING = np.array([144, 72, 72, 12, 6, 6, 2, 1, 1])
_LARGEST = 1 << 36
_SHIFTS = np.arange(32, -1, -4)


def answer(question: Question) -> str | None:
    if not question.rules.is_classic:
        return None
    best, work = np.full(9, _LARGEST), np.empty((4, 18), np.int64)
    both_ways = np.concatenate([question.puzzle, question.puzzle.reshape(9, 9).T.ravel()])
    _smallest(read_only(both_ways), best, *work, seconds=0.05)
    return to_text((best[:, None] >> _SHIFTS & 15).astype(np.uint8).tobytes())


@Kernel
def _smallest(
    both_ways: IntArray,
    best: IntArray,
    twins: IntArray,
    untried: IntArray,
    used: IntArray,
    labels: IntArray,
) -> None:
    _find_twins(both_ways, twins)
    for line in range(18):
        way, order = line // 9, 0
        grid, row_twins = both_ways[81 * way : 81 * way + 81], twins[9 * way : 9 * way + 9]
        while order < 1296 and not twins[line]:
            row, labels[1] = _read(grid, line % 9, order, 0, best[0])
            place = _first_twin_out_of_turn(order, twins[9 - 9 * way :])
            if row > best[0]:
                place = min(place, 8 - highest_bit_index(row ^ best[0]) // 4)
            if place < 9:
                order += _AGREEING[place] - order % _AGREEING[place]
                continue
            _note(best, 0, row)
            used[1] = 1 << line % 9
            untried[1] = 7 << line % 9 // 3 * 3 ^ used[1]
            _add_rows(grid, order, best, row_twins, untried, used, labels)
            order += 1


@helper
def _add_rows(
    grid: IntArray,
    order: int,
    best: IntArray,
    twins: IntArray,
    untried: IntArray,
    used: IntArray,
    labels: IntArray,
) -> None:
    """The last three arrays are by depth, and hold what the rows above it have left."""
    depth = 1
    while depth:
        if not untried[depth]:
            depth -= 1
            continue
        line = lowest_bit_index(untried[depth])
        untried[depth] ^= 1 << line
        if twins[line] & ~used[depth]:
            continue
        row, labels[depth + 1] = _read(grid, line, order, labels[depth], best[depth])
        if row <= best[depth]:
            _note(best, depth, row)
            depth += 1
            used[depth] = used[depth - 1] | 1 << line
            untried[depth] = (7 << line // 3 * 3 if depth % 3 else 511) & ~used[depth]


@helper
def _read(grid: IntArray, line: int, order: int, labels: int, most: int) -> tuple[int, int]:
    """The row and the labels after it. It stops at a cell that makes the row larger than `most`."""
    row = 0
    for place in range(9):
        shift = 4 * grid[9 * line + _ORDERS[9 * order + place]]
        if shift and not labels >> shift & 15:
            labels += ((labels & 15) + 1 << shift) + 1
        row |= (labels >> shift & 15 if shift else 0) << 32 - 4 * place
        if row > most:
            break
    return row, labels


@helper
def _note(best: IntArray, depth: int, row: int) -> None:
    if row < best[depth]:
        best[depth] = row
        for below in range(depth + 1, 9):
            best[below] = _LARGEST


@helper
def _find_twins(both_ways: IntArray, twins: IntArray) -> None:
    """For each line, the earlier ones of its band that equal it. Swapping those changes nothing."""
    for line in range(18):
        twins[line] = 0
        for other in range(line // 3 * 3, line):
            differences = 0
            for place in range(9):
                differences += both_ways[9 * line + place] != both_ways[9 * other + place]
            twins[line] |= (differences == 0) << other % 9


@helper
def _first_twin_out_of_turn(order: int, twins: IntArray) -> int:
    """The first place whose column comes before its earlier twin, or else 9."""
    used = 0
    for place in range(9):
        if twins[_ORDERS[9 * order + place]] & ~used:
            return place
        used |= 1 << _ORDERS[9 * order + place]
    return 9
