"""Cut a run of rows into grids, so that a lost or extra row spoils only its own grid.

The evidence is the gaps between rows: a wider gap is likelier to lie between two grids than
between two bands of one.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

# What each kind of line adds to a gap. One of a kind outweighs two of each lesser kind.
BOX_LINE, BLANK_LINE, TITLE = 1, 3, 9


class GridRow(NamedTuple):
    line: int
    cells: Sequence[str]
    gap: int = 0


def cut(rows: list[GridRow], size: int) -> Iterator[list[GridRow]]:
    """Yield every row, in grids. One that has not `size` rows is damaged."""
    if not rows:
        return
    widest = max((row.gap for row in rows[1:]), default=0)
    if len(rows) % size == 0 and (not widest or all(row.gap for row in rows[size::size])):
        yield from (rows[start : start + size] for start in range(0, len(rows), size))
        return
    if widest >= TITLE and (grids := _with_titles_as_rows(rows, size)):
        yield from grids
        return
    pieces = _split(rows, widest) if widest else [rows]
    # Where all gaps are alike and none marks a grid, any cut would be a guess.
    no_evidence = len(set(map(len, pieces))) == 1 and (not widest or 2 * len(pieces[0]) <= size)
    if no_evidence or (len(rows) < 1.5 * size and size not in map(len, pieces)):
        yield rows
        return
    for piece in _gather(pieces, size):
        yield from cut(piece, size)


def _with_titles_as_rows(rows: list[GridRow], size: int) -> list[list[GridRow]] | None:
    """The grids, if they come out whole when words within one stand for a ruined row."""
    grids: list[list[GridRow]] = []
    room = 0
    for row in rows:
        if room and row.gap >= TITLE:
            room -= 1
        if not room:
            if grids and not row.gap:
                return None
            grids.append([])
            room = size
        grids[-1].append(row)
        room -= 1
    return None if room else grids


def _split(rows: list[GridRow], gap: int) -> list[list[GridRow]]:
    starts = [0, *(at for at, row in enumerate(rows) if at and row.gap == gap), len(rows)]
    return [rows[start:stop] for start, stop in pairwise(starts)]


def _gather(pieces: list[list[GridRow]], size: int) -> Iterator[list[GridRow]]:
    """Join pieces that are less than a grid, for as long as that brings them nearer to one."""
    grid = pieces[0]
    for piece in pieces[1:]:
        joined = len(grid) + len(piece)
        if len(piece) < size and joined < 1.5 * size and abs(joined - size) < size - len(grid):
            grid = grid + piece
        else:
            yield grid
            grid = piece
    yield grid
