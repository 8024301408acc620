"""Work out the size of a file's boards where the length of a line does not settle it."""

from collections.abc import Sequence
from statistics import mode

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH, SYMBOLS, symbol_values
from sudokuq.errors import MalformedJob
from sudokuq.formats.options import ReadOptions

_VALUES = {**symbol_values(SYMBOLS), **{str(value): value for value in range(MAX_SIZE + 1)}}
_BOXLESS = {5, 7, 11, 13, 17, 19, 23}


def are_rows(lines: Sequence[Sequence[str]], width: int, options: ReadOptions) -> bool:
    """Whether lines of 16 or 25 cells are the rows of a large grid, or each a small board."""
    small = SIZE_OF_LENGTH[width]
    if size := options.known_size:
        return size == width
    too_high = sum(_highest(line) > small for line in lines)
    if 2 * len(lines) > width and 4 * too_high > len(lines):
        return True
    if len(lines) == width:
        raise MalformedJob(
            f"{width} rows of {width} cells may be one {width}×{width} board or {width} "
            f"{small}×{small} boards: say which with --size {width} or --size {small}"
        )
    return False


def sheet_size(records: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """The size of a sheet, whose last columns and rows may be margins or have no givens."""
    if size := options.known_size:
        return size
    width = mode(map(len, records))
    filled = [record for record in records if any(record)]
    rows = [record for record in filled if len(record) == width]
    used = max((at + 1 for row in rows for at, cell in enumerate(row) if cell), default=width)
    needed = max(used, MIN_SIZE, *map(_highest, rows))
    sizes = [size for size in range(needed, width + 1) if size not in _BOXLESS] or [width]
    fitting = [size for size in sizes if size in (len(filled), len(records))]
    if len(fitting) > 1:
        raise MalformedJob(
            f"the sheet's empty edges may be margins or blanks: say which with "
            f"--size {fitting[0]} or --size {fitting[1]}"
        )
    return (fitting or sizes)[0]


def _highest(cells: Sequence[str]) -> int:
    return max((_VALUES.get(cell, 0) for cell in cells), default=0)
