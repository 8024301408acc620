"""The search for classic 9×9 puzzles, on bitboards.

A *band* is three rows, and so 27 bits, 9 to a row. A grid is 57 such words:

    3 * digit + band    where the digit may still stand in that band
    SEEN + the same     what that word was when it was last looked at
    OPEN + band         the cells that have no digit yet

A *triad* is the three cells that a row and a box share. A digit takes one in each row and each box
of a band, so tables can say at once which triads it may still use.
"""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.kernels import IntArray, Kernel, bit_count, helper, lowest_bit_index, read_only
from sudokuq.core.solutions import EXCLUDE, NO_SOLUTION, ONE, UNKNOWN, Goal

_MOST_GUESSES = 5_000  # Some sparse boards need millions, and SAT answers those at once.
_GUESSES_A_CALL = 2_000
_GUESSES_A_STEP = 32  # Where many puzzles share a budget.
_SECONDS_A_PUZZLE = 0.005

_SEEN, _OPEN, _GRID = 27, 54, 57
_BAND, _ROW = 2**27 - 1, 2**9 - 1
_DOWN = 1 | 1 << 9 | 1 << 18  # A column, and what copies a row's bits to all three.


_NINE = np.arange(512)
_IN_BOX = np.array([_NINE & 7 << 3 * box for box in range(3)])
# By a row's cells: its triads that have any, and the row itself if it has just one.
_TRIADS = np.array([1, 2, 4]) @ (_IN_BOX > 0)
_LONE = _NINE * (np.bitwise_count(_NINE) == 1)
# By a band's columns: the cells left to other bands, once a box has just one of them.
_UNCLAIMED = _BAND ^ (_IN_BOX * (np.bitwise_count(_IN_BOX) == 1)).sum(axis=0) * _DOWN
# By a band's triads: the cells of those that are part of some way to take one in each row and box.
_USABLE = np.zeros(512, np.int64)
for _boxes in permutations(range(3)):
    _way = sum(1 << 3 * row + box for row, box in enumerate(_boxes))
    _USABLE[_NINE & _way == _way] |= sum(7 << 9 * row + 3 * box for row, box in enumerate(_boxes))
# By a cell of a band: the others in its row and its box.
_PEERS = np.array(
    [(_ROW << cell // 9 * 9 | 7 * _DOWN << cell % 9 // 3 * 3) ^ 1 << cell for cell in range(27)]
)


def search(puzzles: Cells, goal: Goal, answers: NDArray[np.uint8], solutions: Cells) -> int:
    """Answer the first puzzles, and return how many. Only the last of them can be UNKNOWN."""
    puzzles, grids = puzzles[:_GUESSES_A_CALL], np.empty(_GRID * 82, np.int64)
    most, seconds = min(goal.steps, _MOST_GUESSES), len(puzzles) * _SECONDS_A_PUZZLE
    args = (read_only(puzzles), most, goal.stop_at, answers, solutions.ravel(), grids)
    done, guesses = _search(*args, seconds=seconds)
    goal.spend(guesses / _GUESSES_A_STEP)
    return done


@Kernel
def _search(
    puzzles: IntArray,
    most: int,
    stop_at: int,
    answers: IntArray,
    solutions: IntArray,
    grids: IntArray,
) -> tuple[int, int]:
    done = work = 0
    while 81 * done < len(puzzles) and work < _GUESSES_A_CALL:
        _set_up(grids, puzzles[81 * done : 81 * done + 81])
        answer, guesses = _count(grids, most, stop_at, solutions[81 * done : 81 * done + 81])
        answers[done] = answer
        done, work = done + 1, work + guesses + 1
        if answer == UNKNOWN:
            break
    return done, work


@helper
def _set_up(grid: IntArray, puzzle: IntArray) -> None:
    for word in range(27):
        grid[word], grid[_SEEN + word] = _BAND, 0
    for band in range(3):
        given = denied = 0
        for cell in range(27):
            given |= (puzzle[27 * band + cell] != 0) << cell
            denied |= (puzzle[27 * band + cell] > EXCLUDE) << cell
        given ^= denied
        for digit in range(9):
            grid[3 * digit + band] = _BAND ^ given
        grid[_OPEN + band] = _BAND ^ given
        while denied:
            cell = lowest_bit_index(denied)
            denied &= denied - 1
            grid[3 * (puzzle[27 * band + cell] - EXCLUDE - 1) + band] ^= 1 << cell
        while given:
            cell = lowest_bit_index(given)
            given &= given - 1
            word = 3 * (puzzle[27 * band + cell] - 1) + band
            grid[word] |= 1 << cell
            grid[_SEEN + word] |= _PEERS[cell]
    for word in range(27):
        grid[word] &= ~grid[_SEEN + word]
        grid[_SEEN + word] = -1


@helper
def _count(grids: IntArray, most: int, stop_at: int, solution: IntArray) -> tuple[int, int]:
    """The answer, and the guesses that it took. After the first grid come those still to try."""
    answer, guesses, top = NO_SOLUTION, 0, 0
    while True:
        if _deduce(grids):
            if grids[_OPEN] | grids[_OPEN + 1] | grids[_OPEN + 2]:
                if guesses == most:
                    return UNKNOWN, guesses
                guesses, top = guesses + 1, top + _GRID
                _guess(grids, grids[top : top + _GRID])
                continue
            answer += 1
            if answer == ONE:
                _write(grids, solution)
            if answer == stop_at:
                return answer, guesses
        if not top:
            return answer, guesses
        other = grids[top : top + _GRID]
        for word in range(_GRID):
            grids[word] = other[word]
        top -= _GRID


@helper
def _deduce(grid: IntArray) -> bool:
    """Until nothing more follows. Returns False at a contradiction."""
    while True:
        changed = 0
        for word in range(27):
            changed |= (grid[word] != grid[_SEEN + word]) << word
        if not changed:
            placed = _place_naked_singles(grid)
            if placed <= 0:
                return placed == 0
        while changed:
            if not _narrow(grid, lowest_bit_index(changed)):
                return False
            changed &= changed - 1


@helper
def _narrow(grid: IntArray, word: int) -> bool:
    """Locked candidates and hidden singles, for one digit in one band."""
    cells = grid[word]
    cells &= _USABLE[
        _TRIADS[cells & _ROW] | _TRIADS[cells >> 9 & _ROW] << 3 | _TRIADS[cells >> 18 & _ROW] << 6
    ]
    if not cells:
        return False
    top, middle, bottom = cells & _ROW, cells >> 9 & _ROW, cells >> 18 & _ROW
    band, unclaimed = word % 3, _UNCLAIMED[top | middle | bottom]
    for other in range(3):
        grid[word - band + other] &= unclaimed
    placed = _LONE[top] | _LONE[middle] << 9 | _LONE[bottom] << 18
    grid[_OPEN + band] &= ~placed
    for digit in range(9):
        grid[3 * digit + band] &= ~placed
    grid[word] = grid[_SEEN + word] = cells
    return True


@helper
def _candidates(grid: IntArray, band: int) -> tuple[int, int, int]:
    """The cells with at least one, at least two, and at least three."""
    one = two = three = 0
    for digit in range(9):
        cells = grid[3 * digit + band]
        three |= two & cells
        two |= one & cells
        one |= cells
    return one, two, three


@helper
def _place_naked_singles(grid: IntArray) -> int:
    """Returns how many there were, or -1 if a cell has no candidate."""
    placed = 0
    for band in range(3):
        one, two, _ = _candidates(grid, band)
        if one != _BAND:
            return -1
        singles = grid[_OPEN + band] & ~two
        while singles:
            cell = lowest_bit_index(singles)
            singles &= singles - 1
            for digit in range(9):
                word = 3 * digit + band
                grid[word] &= ~(_PEERS[cell] * (grid[word] >> cell & 1))
            placed += 1
    return placed


@helper
def _guess(grid: IntArray, other: IntArray) -> None:
    """Place a digit in `grid`, and rule it out in `other`."""
    band, cell = _cell_to_guess(grid)
    word = band
    while not grid[word] >> cell & 1:
        word += 3
    for each in range(_GRID):
        other[each] = grid[each]
    other[word] ^= 1 << cell
    grid[word] &= ~_PEERS[cell]


@helper
def _cell_to_guess(grid: IntArray) -> tuple[int, int]:
    """One with two candidates, if there is any, and as many open cells around it as may be."""
    best = -1
    for band in range(3):
        open_cells = grid[_OPEN + band]
        pairs = open_cells & ~_candidates(grid, band)[2]
        elsewhere = grid[_OPEN + (band + 1) % 3] | grid[_OPEN + (band + 2) % 3] << 27
        cells = pairs or open_cells & -open_cells
        while cells:
            cell = lowest_bit_index(cells)
            cells &= cells - 1
            around = bit_count(open_cells & _PEERS[cell])
            around += bit_count(elsewhere >> cell % 9 & (_DOWN | _DOWN << 27))
            best = max(best, (pairs != 0) << 12 | around << 7 | band << 5 | cell)
    return best >> 5 & 3, best & 31


@helper
def _write(grid: IntArray, solution: IntArray) -> None:
    for word in range(27):
        cells = grid[word]
        while cells:
            solution[27 * (word % 3) + lowest_bit_index(cells)] = word // 3 + 1
            cells &= cells - 1
