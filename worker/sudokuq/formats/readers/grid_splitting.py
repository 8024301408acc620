"""Split a sequence of rows into grids, so that a lost or extra row damages only its own grid.

Cutting after every ninth row would misalign all the grids after a lost one. So this module uses the
gaps between rows: box lines, empty lines and titles. A wider gap is more likely to lie between two
grids than between two bands of one grid. (A band is a row of boxes.)
"""

import pickle
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, pairwise
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, TypeAlias

from sudokuq.formats.findings import Damaged, FoundBoard, damaged

FIND_DAMAGE_ADVICE = "put an empty line after each grid to find the damaged one"
# How many grids' worth of rows are held in memory while looking for gaps.
MAX_HELD_GRIDS = 1_000

# A gap is the sum of the weights of the lines between two rows. It is a number in base 3, with one
# digit for each kind of line, so one line of a kind outweighs two of every lesser kind.
Gap: TypeAlias = int
BOX_LINE, BLANK_LINE, TITLE = 1, 3, 9


class GridRow(NamedTuple):
    """One row of a grid, with its line number and the gap above it."""

    line: int
    cells: Sequence[str]
    gap: Gap = 0


def split_into_grids(
    lines: Iterable[GridRow | Gap | FoundBoard | Damaged], size: int
) -> Iterator[list[GridRow] | FoundBoard | Damaged]:
    """Group a stream of rows and gaps into grids, each a list of rows.

    Boards and errors that are already complete pass through in order. A grid that does not have
    `size` rows is damaged, which is for the caller to report.
    """
    held: list[GridRow] = []
    gap = 0
    with closing(_UnconfirmedGrids(size)) as unconfirmed:
        for line in lines:
            if isinstance(line, Gap):
                count_of_this_kind = gap // line % 3
                if count_of_this_kind < 2:  # A third would carry into the next digit.
                    gap += line
            elif not isinstance(line, GridRow):
                yield from unconfirmed.flush_with(list(_split_rows(held, size)))
                yield line
                held = []
            else:
                held.append(line._replace(gap=gap) if gap else line)
                gap = 0
                if len(held) == MAX_HELD_GRIDS * size:
                    held = yield from _release(held, size, unconfirmed)
        yield from unconfirmed.flush_with(list(_split_rows(held, size)))


def _release(
    held: list[GridRow], size: int, unconfirmed: "_UnconfirmedGrids"
) -> Generator[list[GridRow] | Damaged, None, list[GridRow]]:
    """Make room when too many rows are held, and return the rows that must stay held.

    Grids whose ends are marked by gaps are yielded. With no gaps, they are added to `unconfirmed`.
    """
    last_gap = max(index for index, row in enumerate(held) if row.gap or not index)
    if last_gap and len(held) - last_gap > 2 * size:  # A run with no gaps starts there.
        yield from unconfirmed.flush_with(list(_split_rows(held[:last_gap], size)))
        return held[last_gap:]
    grids = list(_split_rows(held, size))
    rest = grids.pop() if len(grids) > 1 else []
    if last_gap:
        yield from unconfirmed.flush_with(grids)
    else:
        unconfirmed.add(grids)
    return rest


class _UnconfirmedGrids:
    """The grids of a long run of rows with no gaps, kept in a temporary file.

    A lost row would misalign all the grids after it, and shows only when the run ends in a partial
    grid. So none of them is yielded until then.
    """

    def __init__(self, size: int) -> None:
        self._size, self._first_line, self._count = size, 0, 0
        self._file = SpooledTemporaryFile(2**20)  # noqa: SIM115 (`close` closes it)

    def add(self, grids: list[list[GridRow]]) -> None:
        """Store further grids of the run."""
        self._first_line = self._first_line if self._count else grids[0][0].line
        self._count += 1
        pickle.dump(grids, self._file)

    def flush_with(self, grids: list[list[GridRow]]) -> Iterator[list[GridRow] | Damaged]:
        """Yield the stored grids, and then `grids`, whose first continues the stored run.

        If that grid is not whole, one error replaces it and all the stored grids.
        """
        if count := self._count:
            self._count = 0
            self._file.seek(0)
            if len(grids[0]) == self._size:
                yield from chain.from_iterable(pickle.load(self._file) for _ in range(count))
            else:
                where = f"lines {self._first_line} to {grids.pop(0)[-1].line}"
                yield damaged(
                    self._first_line, f"{where} do not make whole grids: {FIND_DAMAGE_ADVICE}"
                )
            self._file.seek(0)
        yield from grids

    def close(self) -> None:
        self._file.close()


def _split_rows(rows: list[GridRow], size: int) -> Iterator[list[GridRow]]:
    """Split rows into grids, leaving none out. A grid that does not have `size` rows is damaged.

    An even split is used if the gaps agree with it. Otherwise the rows are split at their widest
    gaps, recursively.
    """
    if not rows:
        return
    widest = max((row.gap for row in rows[1:]), default=0)
    even = [rows[start : start + size] for start in range(0, len(rows), size)]
    if len(rows) % size == 0 and (all(grid[0].gap for grid in even[1:]) or _drawn_alike(even)):
        yield from even
        return
    if widest >= TITLE and (grids := _with_titles_as_rows(rows, size)):
        yield from grids
        return
    segments = _split_at_gap(rows, widest) if widest else [rows]
    heights = list(map(len, segments))
    if _any_cut_is_a_guess(heights, size) or (len(rows) < 1.5 * size and size not in heights):
        yield rows
        return
    for segment in _join_segments(segments, size):
        yield from _split_rows(segment, size)


def _drawn_alike(grids: list[list[GridRow]]) -> bool:
    """Whether the grids all have the same gaps within them, and those make equal bands."""
    if len({tuple(row.gap for row in grid[1:]) for grid in grids}) > 1:
        return False
    edges = [0, *(index for index, row in enumerate(grids[0]) if index and row.gap), len(grids[0])]
    return len({stop - start for start, stop in pairwise(edges)}) == 1


def _any_cut_is_a_guess(heights: list[int], size: int) -> bool:
    """Whether splitting into segments of these heights could misplace the end of a grid.

    That is so if no gap marks the end of a grid, or if a grid may end where there is no gap.
    """
    if len(set(heights)) == 1:
        return len(heights) == 1 or 2 * heights[0] <= size
    # The commonest height that divides the size is taken for the height of a band.
    band = max((band for band in range(1, size) if size % band == 0), key=heights.count, default=1)
    is_banded = heights.count(band) >= max(heights.count(size), 2)
    # One row too many is a damaged band, but more are two bands with no gap between them.
    return is_banded and max(heights) >= min(2 * band, band + 2)


def _with_titles_as_rows(rows: list[GridRow], size: int) -> list[list[GridRow]] | None:
    """Split rows into grids, counting a title inside a grid as a row that was garbled.

    Returns None unless that accounts for every row, with a gap above each later grid.
    """
    grids: list[list[GridRow]] = []
    rows_left = 0
    for row in rows:
        if rows_left and row.gap >= TITLE:
            rows_left -= 1
        if not rows_left:
            if grids and not row.gap:
                return None
            grids.append([])
            rows_left = size
        grids[-1].append(row)
        rows_left -= 1
    return None if rows_left else grids


def _split_at_gap(rows: list[GridRow], gap: int) -> list[list[GridRow]]:
    """Split rows before each one that has exactly this gap above it."""
    starts = [0, *(index for index, row in enumerate(rows) if index and row.gap == gap), len(rows)]
    return [rows[start:stop] for start, stop in pairwise(starts)]


def _join_segments(segments: list[list[GridRow]], size: int) -> Iterator[list[GridRow]]:
    """Join adjacent segments that are shorter than a grid, while that brings them nearer to one."""
    grid = segments[0]
    for segment in segments[1:]:
        joined = len(grid) + len(segment)
        if len(segment) < size and joined < 1.5 * size and abs(joined - size) < size - len(grid):
            grid = grid + segment
        else:
            yield grid
            grid = segment
    yield grid
