"""The search for any size and any rules: singles, the bounds of cage sums, and guesses.

A grid is a word for each cell, with a bit for each candidate, value 1 in bit 0. A *house* is a
group of n cells, which holds every value. Lists of cells are kept flat: list i is from
`lists[i]` to `lists[i + 1]` in that same array.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.kernels import Kernel, Numbers, bit_count, helper, lowest_place, read_only
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import MANY, NO_SOLUTION, UNKNOWN

# Work is counted in the cells that passes look at. This much takes as long as SAT does to start.
_MOST_WORK = 2_000_000
_SECONDS_A_CELL = 1e-4
_SPREAD = 1 << 30  # On a cell whose value has been taken from its peers.


def search(
    rules: RuleSet, puzzles: Cells, steps: int, answers: NDArray[np.uint8], solutions: Cells
) -> int:
    """Answer the first puzzles, and return how many. Only the last of them can be UNKNOWN."""
    puzzles, length = puzzles[:1_000], rules.size**2
    grids = np.empty(length * (length + 1), np.int32)
    args = (read_only(puzzles), rules.size, min(steps, _MOST_WORK), answers, solutions.ravel())
    return _search(*args, grids, *_lists(rules), seconds=puzzles.size * _SECONDS_A_CELL)


@lru_cache(maxsize=16)
def _lists(rules: RuleSet) -> tuple[NDArray[np.uint32], ...]:
    """Each cell's peers, the houses, and the cages, each with its sum before its cells."""
    peers: list[set[int]] = [set() for _ in range(rules.size**2)]
    for group in rules.groups:
        for cell in group.cells:
            peers[cell].update(group.cells)
    return (
        _flat([sorted(cells - {cell}) for cell, cells in enumerate(peers)]),
        _flat([group.cells for group in rules.groups if len(group.cells) == rules.size]),
        _flat([(cage.total, *cage.cells) for cage in rules.sums]),
    )


def _flat(lists: Sequence[Sequence[int]]) -> NDArray[np.uint32]:
    bounds = accumulate(map(len, lists), initial=len(lists) + 1)
    return np.array([*bounds, *chain(*lists)], np.uint32)


@Kernel
def _search(
    puzzles: Numbers,
    size: int,
    most: int,
    answers: Numbers,
    solutions: Numbers,
    grids: Numbers,
    peers: Numbers,
    houses: Numbers,
    cages: Numbers,
) -> int:
    length, done, work = size * size, 0, 0
    while length * done < len(puzzles) and work < _MOST_WORK:
        for cell in range(length):
            value = puzzles[length * done + cell]
            grids[cell] = 1 << value - 1 if value else (1 << size) - 1
        solution = solutions[length * done : length * (done + 1)]
        answer, passes = _count(grids, size, most, solution, peers, houses, cages)
        answers[done] = answer
        done, work = done + 1, work + passes * (len(houses) + len(cages))
        if answer == UNKNOWN:
            break
    return done


@helper
def _count(
    grids: Numbers,
    size: int,
    most: int,
    solution: Numbers,
    peers: Numbers,
    houses: Numbers,
    cages: Numbers,
) -> tuple[int, int]:
    """The answer, and the passes that it took. Below the grid at `top` are those still to try."""
    length, most_passes = size * size, _MOST_WORK // (len(houses) + 4 * len(cages))
    answer, guesses, passes, top = NO_SOLUTION, 0, 0, 0
    while top >= 0:
        grid, changes = grids[top : top + length], 1
        while changes > 0:
            passes += 1
            changes = (
                _spread(grid, peers) or _place_hidden(grid, size, houses) or _bound(grid, cages)
            )
        cell = _cell_to_guess(grid) if changes == 0 else -1
        if cell >= 0:
            if guesses == most or passes > most_passes:
                return UNKNOWN, passes
            guesses, top = guesses + 1, top + length
            for each in range(length):
                grids[top + each] = grid[each]
            grids[top + cell] &= -grid[cell]
            grid[cell] &= grid[cell] - 1
            continue
        if changes == 0:
            answer += 1
            if answer == MANY:
                break
            for each in range(length):
                solution[each] = lowest_place(grid[each]) + 1
        top -= length
    return answer, passes


# Each of the three passes returns how many cells it changed, or -1 at a contradiction.


@helper
def _spread(grid: Numbers, peers: Numbers) -> int:
    """Take each new value from its cell's peers."""
    changes = 0
    for cell in range(len(grid)):
        bits = grid[cell]
        if bits & (bits - 1) == 0:
            if bits == 0 or bits == _SPREAD:
                return -1
            grid[cell] = bits | _SPREAD
            for place in range(peers[cell], peers[cell + 1]):
                grid[peers[place]] &= ~bits
            changes += 1
    return changes


@helper
def _place_hidden(grid: Numbers, size: int, houses: Numbers) -> int:
    """Place each value that has one cell left in a house."""
    changes = 0
    for house in range(houses[0] - 1):
        once = twice = placed = 0
        for place in range(houses[house], houses[house + 1]):
            bits = grid[houses[place]]
            placed |= bits * (bits >> 30)
            twice |= once & bits
            once |= bits
        if once & ~_SPREAD != (1 << size) - 1:
            return -1
        hidden = once & ~twice & ~placed
        if hidden:
            for place in range(houses[house], houses[house + 1]):
                own = grid[houses[place]] & hidden
                if own & (own - 1):
                    return -1
                if own:
                    grid[houses[place]] = own
                    changes += 1
    return changes


@helper
def _bound(grid: Numbers, cages: Numbers) -> int:
    """Keep the values of a cage's open cells with which the others could still make its sum."""
    changes = 0
    for cage in range(cages[0] - 1):
        cells, left = cages[cages[cage] + 1 : cages[cage + 1]], cages[cages[cage]] + 0
        open_cells = union = 0
        for place in range(len(cells)):
            bits = grid[cells[place]]
            if bits & _SPREAD:
                left -= lowest_place(bits) + 1
            else:
                open_cells, union = open_cells + 1, union | bits
        if not open_cells and left:
            return -1
        fitting = _fitting(union, open_cells - 1, left)
        for place in range(len(cells)):
            bits = grid[cells[place]]
            if bits & ~fitting and not bits & _SPREAD:
                grid[cells[place]] = bits & fitting
                changes += 1
    return changes


@helper
def _fitting(values: int, others: int, total: int) -> int:
    """Those of `values` beside which so many other ones, all different, may reach `total`."""
    fitting, untried = 0, values
    while untried and others < bit_count(values):
        bit = untried & -untried
        untried ^= bit
        rest, left = values ^ bit, total - lowest_place(bit) - 1
        if others == 1:
            fits = 0 < left < 30 and rest >> left - 1 & 1 != 0
        else:
            least = most = 0
            count = bit_count(rest)
            for rank in range(count):
                value = lowest_place(rest) + 1
                rest &= rest - 1
                least += value * (rank < others)
                most += value * (rank >= count - others)
            fits = least <= left <= most
        fitting |= bit * fits
    return fitting


@helper
def _cell_to_guess(grid: Numbers) -> int:
    """The first with the fewest candidates, or -1 if none is open."""
    best, fewest = -1, 32
    for cell in range(len(grid)):
        if not grid[cell] & _SPREAD and bit_count(grid[cell]) < fewest:
            best, fewest = cell, bit_count(grid[cell])
    return best
