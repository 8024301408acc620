"""Enumerate small grids."""

from functools import cache
from itertools import permutations

from tests.support import naive
from tests.support.cases import squarest_box


@cache
def all_grids(puzzle):
    """Every solution under the classic rules, row by row."""
    size, grids = len(puzzle), [[]]
    for givens in puzzle:
        rows = [
            r
            for r in permutations(range(1, size + 1))
            if all(g in (0, x) for g, x in zip(givens, r, strict=True))
        ]
        grids = [
            [*grid, list(row)]
            for grid in grids
            for row in rows
            if all(a != b for above in grid for a, b in zip(above, row, strict=True))
        ]
    return [grid for grid in grids if not naive.conflicts(grid, squarest_box(size))]
