"""Join the rows of a block into grids.

Rows make a grid only if they are written alike, and their number comes out even. So a grid that is
cut short is not completed from the digits around it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, count, groupby
from operator import attrgetter
from string import ascii_uppercase
from typing import TypeAlias

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH, SYMBOLS, symbol_values
from sudokuq.core.extraction.rows import RowFinder
from sudokuq.core.extraction.shapes import Row

Grid: TypeAlias = str | list[str]
"""The cells of a grid, row by row, as `board.py` parses them."""

# The ways to label rows or columns, each as long as the largest grid needs.
_LABELS = (
    [*map(str, range(1, MAX_SIZE + 1))],
    [*map(str, range(MAX_SIZE))],
    [*ascii_uppercase],
    [*SYMBOLS],
)
_BULLETS = ({"-"}, {"*"})


def grids_in(block: list[Row], finder: RowFinder, size: int | None) -> Iterator[Grid]:
    """Yield the grids in a block, the last one first. With a `size`, yield only those of it."""
    for rows in _tables(_without_full_stop(block)):
        for cells in chain.from_iterable(map(_squares, _trimmings(rows))):
            if size in (None, SIZE_OF_LENGTH[len(cells)]):
                yield finder.normalise(cells)
        for row in reversed(rows):
            for grid in map(finder.normalise, _whole_grids(row, finder)):
                found_size = SIZE_OF_LENGTH[len(grid)]
                # Only its values tell a 6×6 grid from the first four rows of a 9×9 one.
                if found_size == size or (size is None and _is_in_range(grid, found_size)):
                    yield grid


def _without_full_stop(block: list[Row]) -> list[Row]:
    """Remove a dot that makes a block's last row longer than the one before it."""
    if len(block) > 1 and block[-1].cells[len(block[-2].cells) :] == ".":
        last = block[-1]
        return [*block[:-1], last._replace(cells=last.cells[:-1], text=last.text.strip()[:-1])]
    return block


def _tables(block: list[Row]) -> Iterator[list[Row]]:
    """Split a block into the runs of rows that may be one grid, and yield the last one first."""
    stop = len(block)
    for _, run in groupby(reversed([*map(_look, block, count())])):
        start = stop - len([*run])
        alike, stop = block[start:stop], start
        yield from [alike] if alike[0].paragraph == alike[-1].paragraph else _paragraphs(alike)


def _paragraphs(rows: list[Row]) -> Iterator[list[Row]]:
    """Yield each paragraph, the last one first. Short ones are joined, as they may be bands."""
    longest_band = len(rows[0].cells) // 2 + 1
    paragraphs = [[*paragraph] for _, paragraph in groupby(rows, attrgetter("paragraph"))]
    for is_long, group in groupby(reversed(paragraphs), lambda each: len(each) > longest_band):
        run = [*group]
        yield from run if is_long else [[*chain.from_iterable(reversed(run))]]


def _look(row: Row, position: int) -> object:
    """Return a value that is equal for rows that are written alike, or are labelled in turn."""
    cells, text, _, label, _ = row
    if label is not None:
        return len(cells), label - position
    text = text.strip(" ,|\"'")
    return len(cells), "," in text, len(text) > len(cells)


def _trimmings(rows: list[Row]) -> Iterator[list[Row]]:
    """Yield the rows with and without a header, and with and without the ends that touch prose."""
    if len(rows) < MIN_SIZE:
        return
    first, last = rows[0], rows[-1]
    if _are_labels(first.cells) or _are_labels(first.cells[1:]):
        yield rows[1:]
    yield rows
    if first.is_beside_prose:
        yield rows[1:]
    if last.is_beside_prose:
        yield rows[:-1]
        if first.is_beside_prose:
            yield rows[1:-1]


def _squares(rows: list[Row]) -> Iterator[Sequence[str]]:
    """Yield the cells of the last square in the rows, which may have one column too many."""
    width = len(rows[0].cells)
    if MIN_SIZE <= width <= MAX_SIZE and len(rows) % width == 0 and _are_even(rows[-width:]):
        yield _join([row.cells for row in rows[-width:]])
    size = width - 1
    if MIN_SIZE <= size <= min(len(rows), MAX_SIZE) and _are_even(rows[-size:]):
        last_rows = [row.cells for row in rows[-size:]]
        firsts, is_all = [cells[0] for cells in last_rows], len(rows) == size
        if _are_labels(firsts) or (is_all and set(firsts) in _BULLETS):
            yield _join([cells[1:] for cells in last_rows])
        elif is_all and all(cells[-1] == "." for cells in last_rows):
            yield _join([cells[:-1] for cells in last_rows])


def _whole_grids(row: Row, finder: RowFinder) -> Iterator[Sequence[str]]:
    """Yield the grids that are written on one line, as all of a row or as one word of it."""
    if len(row.cells) < MIN_SIZE**2:
        return
    words = finder.words(row.text)
    if len(set(map(len, words[:-1]))) == 1 and len(words[0]) >= MIN_SIZE:  # A word for each row.
        words[-1] = words[-1].removesuffix(".") if len(words[-1]) > len(words[0]) else words[-1]
        if len(words[-1]) == len(words[0]) and len(cells := "".join(words)) in SIZE_OF_LENGTH:
            yield cells
    # Words of unequal lengths are not one grid, though their cells may add up to one.
    elif len(words) > 1 and (isinstance(row.cells, list) or len(set(map(len, words))) == 1):
        yield from [row.cells] if len(row.cells) in SIZE_OF_LENGTH else ()
    for word in reversed(words):
        # In prose, dots that come only at the end are not blanks.
        is_full = row.is_beside_prose and "." not in word.rstrip(".")
        readings = [word.rstrip(".")] if is_full else [word, word.removesuffix(".")]
        yield from [cells for cells in readings if len(cells) in SIZE_OF_LENGTH][:1]


def _are_labels(cells: Sequence[str]) -> bool:
    return any(labels[: len(cells)] == [*cells] for labels in _LABELS if labels[0] == cells[0])


def _are_even(rows: list[Row]) -> bool:
    """Whether any empty lines come at regular intervals, as they do between bands."""
    if rows[0].paragraph == rows[-1].paragraph:
        return True
    return len(set(Counter(row.paragraph for row in rows).values())) == 1


def _is_in_range(grid: Grid, size: int) -> bool:
    values = symbol_values(SYMBOLS[:size])
    return all(cell in values or (cell.isdecimal() and int(cell) <= size) for cell in set(grid))


def _join(rows: list[Sequence[str]]) -> Sequence[str]:
    texts = [row for row in rows if isinstance(row, str)]
    return "".join(texts) if len(texts) == len(rows) else [*chain.from_iterable(rows)]
