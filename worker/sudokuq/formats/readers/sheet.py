"""Read grids that are laid out in a spreadsheet, with one Sudoku cell in each CSV cell.

    ,,,,
    ,1,,,4
    ,3,,,
    ,,1,,
    ,4,,,1

An empty cell is either a blank or part of a margin around the grid. Most of this module is about
telling which.
"""

import re
from collections.abc import Iterator, Sequence
from statistics import mode

from sudokuq.core.board import MIN_SIZE, SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.boilerplate import is_boilerplate
from sudokuq.formats.cell_syntax import MAX_ROW_CELLS, CellSyntax
from sudokuq.formats.findings import Damaged, FoundBoard, Reading, size_choice
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.delimited import DELIMITERS, Record, split_record
from sudokuq.formats.readers.grid_splitting import BLANK_LINE, TITLE, GridRow
from sudokuq.formats.readers.grids import GridReader, ParsedLine
from sudokuq.formats.readers.sizes import USUAL_SIZES, are_rows, highest_value
from sudokuq.formats.source import Source

# Prime sizes, which have no boxes and so are unlikely.
_PRIME_SIZES = {5, 7, 11, 13, 17, 19, 23}
# A list in a program's source, which has commas but is not a row of a sheet.
_LIST = re.compile(r"[\[{(].*,.*[\]})]")


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if most of the first lines are delimited rows of single cells."""
    syntax = CellSyntax(options)
    lines = [line for line in source.head if not is_boilerplate(line) or "\t" in line]
    delimiter = max(DELIMITERS, key="".join(lines).count)
    records = [_split(line, delimiter, syntax) for line in lines if not _LIST.search(line)]
    rows = [
        record
        for record in records
        if MIN_SIZE <= len(record) <= MAX_ROW_CELLS
        and not any(map(syntax.resembles_board, record))
        and syntax.are_mostly_cells([cell for cell in record if cell], letters=len(record) > 10)
    ]
    if options.column is not None or 2 * len(rows) <= len(lines) or not any(map(any, rows)):
        return None
    width = mode(map(len, rows))
    # A line of 16 or 25 cells may be a whole small board. High values show that it is a row.
    if width in SIZE_OF_LENGTH and options.format != "grid":
        high_rows = sum(highest_value(row) > SIZE_OF_LENGTH[width] for row in rows)
        is_large = not options.known_size and high_rows >= max(MIN_SIZE, sum(map(any, rows)) / 2)
        if not is_large and not are_rows(rows, width, options):
            return None  # Each line is a small board.
    size, margin = _size_and_margin(
        rows, width, options.known_size, has_top_margin=not any(rows[0])
    )
    boards = _SheetReader(options, size, delimiter, margin).read(source.lines())
    return Reading("grids, a cell a cell", boards, size_choice(size))


def _split(line: str, delimiter: str, syntax: CellSyntax) -> Record:
    """Return the cells of a line, with dots for the `--blanks`."""
    return split_record(syntax.replace_blanks(line), delimiter)


def _size_and_margin(
    rows: list[Record], width: int, size: int | None, has_top_margin: bool
) -> tuple[int, int]:
    """Return the size of the grids, and the number of empty columns to their left.

    `width` is the usual number of cells in a row, and `size` is the size from the options, if any.
    Raises MalformedJob if the layout is ambiguous.
    """
    filled = [row for row in rows if any(row)]
    full = [row for row in filled if len(row) == width]
    used = [index for row in full for index, cell in enumerate(row) if cell] or [0, width - 1]
    left, right = min(used), max(used) + 1
    # The grid is at least as large as the span of used columns, and as its highest value.
    min_size = max(MIN_SIZE, right - left, *map(highest_value, full))
    # Whether the empty columns on the left look like a margin, and not like blanks in the grid.
    has_left_margin = right not in USUAL_SIZES or len(filled) % min_size == 0 or left > right / 3
    if not size and len(filled) == 9 and right - left > 10 and max(map(highest_value, filled)) <= 9:
        raise MalformedJob("something stands beside the 9×9 grid: move it below, or give --size")
    if not size and left and min_size in USUAL_SIZES and has_left_margin:
        size = min_size
    elif not size:
        # Of the sizes that fit, prefer one that equals the number of rows, with or without the
        # empty ones.
        sizes = [n for n in range(max(min_size, right), width + 1) if n not in _PRIME_SIZES] or [
            width
        ]
        size, *others = [n for n in sizes if n in (len(filled), len(rows))] or sizes[:1]
        if others:
            choice = f"--size {size} or --size {others[0]}"
            raise MalformedJob(
                f"the sheet's empty edges may be margins or blanks: say which with {choice}"
            )
    margin = max(right - size, 0) if right - left <= size else 0
    if margin < left and margin + size < width and (margin or has_top_margin):
        raise MalformedJob("the grid's first or last column has no givens: put a 0 in it")
    return size, margin


class _SheetReader(GridReader):
    """A grid reader for delimited rows that start after `margin` empty columns."""

    advice_for_a_lost_row = "; if one has no givens, put a 0 in it"

    def __init__(self, options: ReadOptions, size: int, delimiter: str, margin: int) -> None:
        super().__init__(options, size)
        self._delimiter, self._margin = delimiter, margin

    def read_line(self, number: int, line: str) -> ParsedLine:
        """Classify one line, after removing its margins."""
        if self._delimiter not in line:
            return super().read_line(number, line)
        cells = _split(line, self._delimiter, self.syntax)
        if any(map(str.isalpha, line)):
            self.check_title(number, line)
            self.check_title(number, ": ".join(filter(None, cells)))  # A name beside its value.
        start, stop = self._margin, self._margin + self.size
        if not any(cells[:start] + cells[stop:]):
            cells = cells[start:stop]
        # A title is padded with empty cells too, so only the filled cells can tell it from a row.
        filled = [cell for cell in cells if cell]
        words = [cell for cell in filled if any(map(str.isalpha, cell))]
        non_cell_words = sum(
            not self.syntax.are_mostly_cells([word], self.size > 9) for word in words
        )
        if 2 * non_cell_words <= len(filled) or self._is_in_other_symbols(cells):
            return GridRow(number, cells)
        if len(filled) == len("".join(filled)) == self.size:
            return GridRow(number, cells, TITLE)  # Ambiguous: it may be a row of column names.
        whole = filter(self.syntax.is_whole_board, filled)
        return super().read_line(number, line) if any(whole) else TITLE

    def _is_in_other_symbols(self, cells: Sequence[str]) -> bool:
        """Whether cells look like a row in another alphabet: single characters, and some blanks."""
        return all(len(cell) < 2 for cell in cells) and not all(cells) and sum(map(bool, cells)) > 1

    def refine_paragraph(self, rows: list[GridRow]) -> Iterator[ParsedLine]:
        """Treat empty rows as margins, unless they complete a grid in exactly one way."""
        filled = [index for index, row in enumerate(rows) if any(row.cells)]
        if filled and len(filled) < self.size <= len(rows):
            earliest = max(filled[-1] + 1 - self.size, 0)
            if earliest == min(filled[0], len(rows) - self.size):
                yield from rows[earliest : earliest + self.size]
                return
        for line in super().refine_paragraph(rows):
            yield BLANK_LINE if isinstance(line, GridRow) and not any(line.cells) else line

    def join_rows(self, rows: list[GridRow]) -> FoundBoard | Damaged:
        """Join rows into a board, without the row and column numbers that pandas writes.

        No valid board can be mistaken for those.
        """
        corner, *across = rows[0].cells
        is_numbered = any(
            across == [str(n + index) for index in range(len(across))] for n in (0, 1)
        )
        if is_numbered and not corner and across == [row.cells[0] for row in rows[1:]]:
            rows = [GridRow(row.line, row.cells[1:]) for row in rows[1:]]
        return super().join_rows(rows)
