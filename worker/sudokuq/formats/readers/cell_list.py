"""Read boards that are written with one cell on each line, row by row: 81 lines for 9×9."""

from collections.abc import Iterator
from itertools import starmap

from sudokuq.formats.boilerplate import is_boilerplate
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.findings import Damaged, FoundBoard, Reading, damaged, size_choice
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.grid_splitting import BLANK_LINE, TITLE, GridRow, split_into_grids
from sudokuq.formats.readers.grids import ParsedLine
from sudokuq.formats.readers.lines import LineReader
from sudokuq.formats.readers.sizes import USUAL_SIZES, are_single_cells, cell_on, highest_value
from sudokuq.formats.source import Source


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if nearly every line holds one cell, or if `--format cells` is given."""
    syntax = CellSyntax(options)
    if not options.format and not are_single_cells(source.sample, syntax):
        return None
    cells = [cell for line in source.sample if (cell := cell_on(line, syntax))]
    # The highest value may be a typo, so the second highest sets the minimum size.
    top_two = sorted(highest_value([cell]) for cell in cells)[-2:]
    sizes = [size for size in USUAL_SIZES if size >= min(top_two, default=0)]
    # Prefer a size that makes whole boards. There may be none, as the sample can end mid-board.
    fitting = [size for size in sizes if len(cells) % size**2 == 0]
    size = options.known_size or (fitting or sizes)[0]
    return Reading("a cell a line", _read(source, LineReader(options), size), size_choice(size))


def _read(source: Source, line_reader: LineReader, size: int) -> Iterator[FoundBoard | Damaged]:
    """Yield the boards. `line_reader` reads any line that holds a whole board.

    Each cell is passed to the grid splitter as a row, and a board as a grid of `size**2` rows.
    """

    def read_line(number: int, line: str) -> ParsedLine:
        if is_boilerplate(line):
            return TITLE if line.strip() else BLANK_LINE
        cell = cell_on(line, line_reader.normaliser.syntax)
        return GridRow(number, cell) if cell else line_reader.board_on(number, line) or TITLE

    for cells in split_into_grids(starmap(read_line, source.lines()), size**2):
        if not isinstance(cells, list):
            yield cells
        elif len(cells) == size**2:
            yield FoundBoard(
                cells[0].line,
                line_reader.normaliser.syntax.normalise([str(cell.cells) for cell in cells]),
            )
        else:
            count = f"lines {cells[0].line} to {cells[-1].line} hold {len(cells):,} cells"
            yield damaged(
                cells[0].line, f"{count}, but a {size}×{size} board has {size**2} (--size)"
            )
