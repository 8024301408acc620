"""The techniques by which people solve a classic puzzle, as a ladder of rungs.

A grid is a word for each cell with a bit for each candidate, and 0 where the cell is filled. Pairs,
triples, quads and fish are one technique in different *views*: 9 items with 9 places each, of which
k items that have just k places between them take those places from the others.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from sudokuq.core.board import Cells
from sudokuq.core.kernels import IntArray, Kernel, bit_count, helper, read_only

SINGLE, LOCKED, PAIR, X_WING, TRIPLE, SWORDFISH, XY_WING, XYZ_WING, QUAD, JELLYFISH = range(10)
BEYOND = 10
TO_THE_END, TO_A_SINGLE, PLACING_NOTHING = range(3)

_ROWS = np.arange(81).reshape(9, 9)
_BOXES = _ROWS.reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)
_ALL = np.concatenate([_BOXES, _ROWS, _ROWS.T])
HOUSES, HOUSE_NAMES = _ALL.ravel(), ("box", "row", "column")

_IS_IN = (_ALL[:, :, None] == np.arange(81)).any(axis=1)
_SEE = (_IS_IN.T @ _IS_IN) ^ np.eye(81, dtype=np.bool_)
_SEES, _PEERS = _SEE.ravel(), _SEE.nonzero()[1].copy()
# For each box and line that cross: their 3 cells, the box's other 6, and the line's other 6.
_CROSSINGS = np.concatenate(
    [
        np.stack([box & line, box & ~line, line & ~box]).nonzero()[1]
        for box, line in product(_IS_IN[:9], _IS_IN[9:])
        if (box & line).any()
    ]
)
# Each entry is 16 * cell + digit. Naked and hidden in each house, then fish by rows and columns.
_NAKED, _BY_ROWS = 16 * _ALL[:, :, None] + np.arange(9), 16 * _ROWS + np.arange(9)[:, None, None]
_VIEWS = np.concatenate([_NAKED, _NAKED.swapaxes(1, 2), _BY_ROWS, _BY_ROWS.swapaxes(1, 2)]).ravel()
_FIRST_FISH, _LAST_VIEW = 54, 72
_SIZES = np.array([0, 0, 2, 2, 3, 3, 0, 0, 4, 4])  # By rung.


class Climb(NamedTuple):
    """The highest rung used, the last grid, and the values and cells of that rung's last use."""

    rung: int
    candidates: list[int]
    values: int
    pattern: list[int]


def climb(board: Cells, how_far: int, highest: int = JELLYFISH) -> Climb:
    """Always use the lowest rung that makes progress. It is BEYOND once none does."""
    grid, notes, items = (
        np.empty(81, np.int64),
        np.zeros((BEYOND + 1, 4), np.int64),
        np.empty(9, np.int64),
    )
    seconds = 0.001 + 0.003 * highest
    rung = _climb(read_only(board), how_far, highest, grid, notes.ravel(), items, seconds=seconds)
    values, *bands = notes[rung].tolist()
    cells = sum(band << 27 * number for number, band in enumerate(bands))
    return Climb(
        rung, grid.tolist(), values, [at for at in range(cells.bit_length()) if cells >> at & 1]
    )


@Kernel
def _climb(
    board: IntArray, how_far: int, highest: int, grid: IntArray, notes: IntArray, items: IntArray
) -> int:
    """`notes` has four words for each rung: the values of its last pattern, and its cells."""
    blanks, needed = 81, SINGLE
    for cell in range(81):
        grid[cell] = 511
    for cell in range(81):
        if board[cell]:
            blanks -= _place(grid, cell, 1 << board[cell] - 1)
    while blanks:
        placed = 0 if how_far == PLACING_NOTHING else _singles(grid, how_far == TO_THE_END)
        if placed and how_far == TO_A_SINGLE:
            break
        if not placed:
            rung = LOCKED
            while rung <= highest and not _use(rung, grid, notes[4 * rung : 4 * rung + 4], items):
                rung += 1
            if rung > highest:
                return BEYOND
            needed = max(needed, rung)
        blanks -= placed
    return needed


@helper
def _use(rung: int, grid: IntArray, note: IntArray, items: IntArray) -> bool:
    """Rule out what the first pattern of this rung can. Returns whether there was one."""
    if rung == LOCKED:
        return _locked(grid, note)
    if rung in (XY_WING, XYZ_WING):
        return _wing(grid, note, 2 + rung - XY_WING)
    is_fish = rung in (X_WING, SWORDFISH, JELLYFISH)
    view = _FIRST_FISH if is_fish else 0
    stop = _LAST_VIEW if is_fish else _FIRST_FISH
    while view < stop and not _subset(grid, note, items, 81 * view, _SIZES[rung]):
        view += 1
    return view < stop


@helper
def _place(grid: IntArray, cell: int, bit: int) -> int:
    grid[cell] = 0
    for peer in range(20 * cell, 20 * cell + 20):
        grid[_PEERS[peer]] &= ~bit
    return 1


@helper
def _singles(grid: IntArray, may_place: bool) -> int:
    """Returns how many it met."""
    met = 0
    for house in range(0, 243, 9):
        once = twice = 0
        for at in range(house, house + 9):
            twice |= once & grid[HOUSES[at]]
            once |= grid[HOUSES[at]]
        for at in range(house, house + 9):
            bits = grid[HOUSES[at]]
            bit = bits & ~twice if bits & (bits - 1) else bits
            if bit:
                met += _place(grid, HOUSES[at], bit) if may_place else 1
    return met


@helper
def _start_note(note: IntArray, values: int) -> None:
    note[0], note[1], note[2], note[3] = values, 0, 0, 0


@helper
def _note_cell(note: IntArray, cell: int) -> None:
    note[1 + cell // 27] |= 1 << cell % 27


@helper
def _locked(grid: IntArray, note: IntArray) -> bool:
    """A value that a box has only where a line crosses it leaves that line, and the other way."""
    for first in range(0, len(_CROSSINGS), 15):
        shared = in_box = in_line = 0
        for at in range(first, first + 3):
            shared |= grid[_CROSSINGS[at]]
        for at in range(first + 3, first + 9):
            in_box, in_line = in_box | grid[_CROSSINGS[at]], in_line | grid[_CROSSINGS[at + 6]]
        locked = shared & (in_box ^ in_line)
        if locked:
            _start_note(note, locked & -locked)
            for at in range(first, first + 3):
                if grid[_CROSSINGS[at]] & note[0]:
                    _note_cell(note, _CROSSINGS[at])
            for at in range(first + 3, first + 15):
                grid[_CROSSINGS[at]] &= ~note[0]
            return True
    return False


@helper
def _subset(grid: IntArray, note: IntArray, items: IntArray, view: int, size: int) -> bool:
    few = 0
    for item in range(9):
        places = 0
        for place in range(9):
            entry = _VIEWS[view + 9 * item + place]
            places |= (grid[entry >> 4] >> (entry & 15) & 1) << place
        items[item] = places
        few |= (0 < bit_count(places) <= size) << item
    chosen = few
    while chosen:
        if bit_count(chosen) == size:
            taken = others = 0
            for item in range(9):
                taken |= items[item] * (chosen >> item & 1)
                others |= items[item] * (~chosen >> item & 1)
            if bit_count(taken) == size and taken & others:
                _take(grid, note, view, chosen, taken)
                return True
        chosen = chosen - 1 & few
    return False


@helper
def _take(grid: IntArray, note: IntArray, view: int, chosen: int, taken: int) -> None:
    _start_note(note, 0)
    for at in range(81):
        cell, bit = _VIEWS[view + at] >> 4, 1 << (_VIEWS[view + at] & 15)
        if taken >> at % 9 & 1 and grid[cell] & bit:
            if chosen >> at // 9 & 1:
                note[0] |= bit
                _note_cell(note, cell)
            else:
                grid[cell] ^= bit


@helper
def _wing(grid: IntArray, note: IntArray, size: int) -> bool:
    """A pivot of `size` candidates sees two cells of two, which have just one in common."""
    for pivot in range(81):
        for at in range(20 * pivot, 20 * pivot + 20 * (bit_count(grid[pivot]) == size)):
            first = _PEERS[at]
            for to in range(20 * pivot, at * (bit_count(grid[first]) == 2)):
                second = _PEERS[to]
                common, either = grid[first] & grid[second], grid[first] | grid[second]
                is_wing = bit_count(grid[second]) == 2 and bit_count(common) == 1
                is_wing &= grid[pivot] == (either if size == 3 else either ^ common)
                if is_wing and _clip(grid, common, first, second, pivot if size == 3 else first):
                    _start_note(note, common)
                    for cell in (pivot, first, second):
                        _note_cell(note, cell)
                    return True
    return False


@helper
def _clip(grid: IntArray, bit: int, first: int, second: int, third: int) -> bool:
    """Take a value from the cells that see all three. Returns whether any had it."""
    found = False
    for at in range(20 * first, 20 * first + 20):
        cell = _PEERS[at]
        if grid[cell] & bit and _SEES[81 * cell + second] and _SEES[81 * cell + third]:
            grid[cell], found = grid[cell] ^ bit, True
    return found
