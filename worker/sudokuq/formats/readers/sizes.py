"""Work out whether lines are the rows of grids, and of what size.

The text readers share these tests, which look only at a sample of a file's first lines.
"""

from collections import Counter
from collections.abc import Sequence

from sudokuq.core.board import MAX_SIZE, MIN_SIZE, SIZE_OF_LENGTH, SYMBOLS, symbol_values
from sudokuq.core.box_drawing import is_box_line
from sudokuq.core.notation import plain_notation
from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.line_parts import find_board

USUAL_SIZES = (4, 6, 9, 12, 16, 25)

# The value of each way to write a cell: as a symbol, or as a number.
_VALUES = {**symbol_values(SYMBOLS), **{str(value): value for value in range(MAX_SIZE + 1)}}


def grid_size(lines: Sequence[str], options: ReadOptions) -> int | None:
    """Return the size of the grids whose rows these lines are, or None if they are not rows."""
    syntax = CellSyntax(options)
    rows = [row for line in lines if not is_box_line(line) and (row := syntax.row(line))]
    widths = Counter(len(row) for row in rows if MIN_SIZE <= len(row) <= MAX_SIZE)
    if not (width := max(widths, key=lambda width: (widths[width], width), default=0)):
        return None
    if options.format == "grid":
        is_grid = True
    elif width in SIZE_OF_LENGTH:
        is_grid = are_rows(rows, width, options)
    else:  # They are rows if there are enough for half a grid, or else fragments.
        boards = sum(find_board(line, syntax) is not None for line in lines) - len(rows)
        is_grid = widths[width] >= width or (2 * widths[width] >= width and len(rows) > boards)
    return (options.known_size or width) if is_grid else None


def are_rows(lines: Sequence[Sequence[str]], width: int, options: ReadOptions) -> bool:
    """Whether lines of 16 or 25 cells are the rows of a large grid, and not each a small board.

    They are rows if there are enough for over half a grid, and over a quarter of them have a value
    too high for a small board. Raises MalformedJob if both readings fit.
    """
    small = SIZE_OF_LENGTH[width]
    if size := options.known_size:
        return size == width
    if 2 * len(lines) > width:
        lines_too_high = sum(highest_value(line) > small for line in lines)
        if 4 * lines_too_high > len(lines):
            return True
    if len(lines) == width:
        raise MalformedJob(
            f"{width} rows of {width} cells may be one {width}×{width} board or {width} "
            f"{small}×{small} boards: say which with --size {width} or --size {small}"
        )
    return False


def are_single_cells(lines: Sequence[str], syntax: CellSyntax) -> bool:
    """Whether nearly every line holds one cell, and there are enough of them for a board."""
    return sum(bool(cell_on(line, syntax)) for line in lines) >= max(MIN_SIZE**2, 0.9 * len(lines))


def cell_on(line: str, syntax: CellSyntax) -> str | None:
    """Return the cell on a line that holds exactly one, or else None."""
    words = syntax.words(plain_notation(syntax.replace_blanks(line)))
    return words[0] if len(words) == 1 and len(words[0]) <= 2 else None


def highest_value(cells: Sequence[str]) -> int:
    """Return the highest value among cells. A blank or an unknown symbol counts as 0."""
    return max((_VALUES.get(cell, 0) for cell in cells), default=0)
