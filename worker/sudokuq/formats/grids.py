"""Grids, a row a line: bare, under titles, drawn with box lines, or as a sheet of cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from sudokuq.core.board import BLANKS, MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.cutting import BLANK_LINE, BOX_LINE, TITLE, GridRow, cut
from sudokuq.formats.lines import LineReader
from sudokuq.formats.marks import Marks, is_remark
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.packing import Damaged, Entry, Found
from sudokuq.formats.records import split_sheet_row
from sudokuq.formats.source import Text
from sudokuq.formats.spelling import FROM_ZERO, counts_from_zero

# How far the reader looks ahead for the gaps that show where grids start.
MAX_HELD_GRIDS = 1_000

_BOX_LINE = re.compile(r"(?=.*([-=\u2500-\u257f]|\*\*|__))[-=+*_.:'|!~\s\u2500-\u257f]+")
_STUB = re.compile(r"[\d.]+")


def is_box_line(line: str) -> bool:
    """A line of drawing. It may also be a row with no givens, if its dashes are blanks."""
    return _BOX_LINE.fullmatch(line) is not None and not re.search(r"\.\s*\.", line)


class GridReader:
    """Reads grids of mostly `size` rows. With a `delimiter`, each row is a record of cells."""

    def __init__(
        self, options: ReadOptions, head: Sequence[str], size: int, delimiter: str | None = None
    ) -> None:
        self._marks = Marks(options.symbols)
        self._size = size
        self._any_size = options.size is None
        self._delimiter = delimiter
        self._lines = LineReader(options, ())
        rows = [self._marks.row(line) or "" for line in head if not is_box_line(line)]
        self._blank = _usual_blank(row for row in rows if len(row) == size) or BLANKS[0]

    def read(self, text: Text) -> Iterator[Found]:
        held: list[GridRow] = []
        for found in self._rows_and_boards(text):
            if not isinstance(found, GridRow):
                yield from map(self._board, cut(held, self._size))
                yield found
                held = []
                continue
            held.append(found)
            if len(held) == MAX_HELD_GRIDS * self._size:
                *grids, held = cut(held, self._size)
                if not grids:
                    grids, held = [held], []
                yield from map(self._board, grids)
        yield from map(self._board, cut(held, self._size))

    def _rows_and_boards(self, text: Text) -> Iterator[GridRow | Found]:
        """Rows, each knowing the gap above it, and any boards that need no cutting."""
        gap = 0
        for paragraph in self._paragraphs(text):
            if isinstance(paragraph, int):
                gap = _widen(gap, paragraph)
            elif not isinstance(paragraph, list):
                yield paragraph
            elif self._is_grid_of_other_size(paragraph):
                yield self._entry(paragraph)
            else:
                for row in self._without_fillers(paragraph):
                    if isinstance(row, int):
                        gap = _widen(gap, row)
                    else:
                        yield row._replace(gap=gap) if gap else row
                        gap = 0

    def _paragraphs(self, text: Text) -> Iterator[list[GridRow] | Entry | Damaged | int]:
        rows: list[GridRow] = []
        last = GridRow(0, "")
        for number, line in text.lines():
            found = self._read_line(number, line)
            if found != BLANK_LINE:
                last = GridRow(number, line.strip(" "))
            if isinstance(found, GridRow):
                rows.append(found)
                if len(rows) < MAX_HELD_GRIDS * self._size:
                    continue
            yield from self._split_at_rules(rows)
            rows = []
            if not isinstance(found, GridRow):
                yield found
        yield from self._split_at_rules(rows)
        # A short number is a title only above a grid. At the end, it is a row that was cut off.
        if 2 * len(last.cells) <= self._size and _STUB.fullmatch("".join(last.cells)):
            problem = "the file ends in part of a row: it may have been cut short"
            yield Damaged(last.line, MalformedJob(problem, "/board"))

    def _split_at_rules(self, rows: list[GridRow]) -> Iterator[list[GridRow] | int]:
        """A line of dashes is a row with no givens if the rows around it have dashes for blanks."""
        blank = self._blank
        if any(row.gap for row in rows):
            blank = _usual_blank(row.cells for row in rows if not row.gap) or blank
        for is_rule, run in groupby(rows, lambda row: row.gap and row.cells[0] != blank):
            if is_rule:
                yield from (BOX_LINE for _ in run)
            else:
                yield [row._replace(gap=0) if row.gap else row for row in run]

    def _read_line(self, number: int, line: str) -> GridRow | Entry | Damaged | int:
        """A row, a whole board, or the kind of gap that the line is."""
        if self._delimiter and self._delimiter in line:
            return self._read_record(number, split_sheet_row(line, self._delimiter))
        if is_remark(line):
            return TITLE if line.strip() else BLANK_LINE
        cells = self._marks.row(line) or ""
        if is_box_line(line):
            # One that could be a row is marked, for `_split_at_rules` to settle.
            could_be_row = len(cells) == self._size and len(set(cells)) == 1
            return GridRow(number, cells, BOX_LINE) if could_be_row else BOX_LINE
        if cells:
            return GridRow(number, cells)
        return self._lines.read_line(number, line) or TITLE

    def _read_record(self, number: int, cells: list[str]) -> GridRow | int:
        if not any(cells[self._size :]):
            cells = cells[: self._size]
        # A title is padded with empty cells too, so only the others tell it from a row.
        filled = [cell for cell in cells if cell]
        words = sum(
            any(map(str.isalpha, cell)) and not self._marks.mostly([cell], self._size > 9)
            for cell in filled
        )
        return TITLE if 2 * words > len(filled) else GridRow(number, cells)

    def _is_grid_of_other_size(self, rows: list[GridRow]) -> bool:
        size = len(rows)
        return (
            self._any_size
            and size != self._size
            and MIN_SIZE <= size <= MAX_SIZE
            and all(len(row.cells) == size for row in rows)
        )

    def _without_fillers(self, rows: list[GridRow]) -> Iterable[GridRow | int]:
        """Turn into gaps the rows that belong to no grid: a sheet's margins, numbers as titles."""
        filled = [at for at, row in enumerate(rows) if any(row.cells)]
        if filled and len(filled) < self._size <= len(rows):
            # A sheet's empty rows have no givens, if there is just one way to make up the grid.
            earliest = max(filled[-1] + 1 - self._size, 0)
            if earliest == min(filled[0], len(rows) - self._size):
                return rows[earliest : earliest + self._size]
        kept: list[GridRow | int] = []
        for is_short, group in groupby(rows, lambda row: 2 * len(row.cells) <= self._size):
            run = list(group)
            if is_short and len(run) == 1:
                kept.append(TITLE)
            else:
                kept += [row if any(row.cells) else BLANK_LINE for row in run]
        return kept

    def _board(self, rows: list[GridRow]) -> Entry | Damaged:
        size, first, last = self._size, rows[0].line, rows[-1].line
        if len(rows) >= 1.5 * size:
            problem = (
                f"the {len(rows):,} rows on lines {first} to {last} do not make whole "
                f"{size}×{size} grids: put an empty line after each grid to find the damaged one"
            )
        elif len(rows) != size:
            problem = (
                f"the grid on lines {first} to {last} has {len(rows)} rows, "
                f"but a {size}×{size} board has {size}"
            )
            if self._delimiter and len(rows) < size:
                problem += "; if one has no givens, put a 0 in it"
        elif odd := next((row for row in rows if len(row.cells) != size), None):
            problem = f"the row on line {odd.line} has {len(odd.cells)} cells, not {size}"
        else:
            return self._entry(rows)
        return Damaged(first, MalformedJob(problem, "/board"))

    def _entry(self, rows: list[GridRow]) -> Entry | Damaged:
        if _is_labelled(rows):
            rows = [GridRow(row.line, row.cells[1:]) for row in rows[1:]]
        texts = [row.cells for row in rows if isinstance(row.cells, str)]
        if len(texts) == len(rows):
            return Entry(rows[0].line, self._marks.spell("".join(texts)))
        board = self._marks.spell([cell for row in rows for cell in row.cells])
        if counts_from_zero(board):
            return Damaged(rows[0].line, MalformedJob(f"board {FROM_ZERO}", "/board"))
        return Entry(rows[0].line, board)


def _usual_blank(rows: Iterable[Sequence[str]]) -> str | None:
    used = Counter(cell for row in rows for cell in row)
    blank = max(BLANKS + "-", key=used.__getitem__)
    return blank if used[blank] else None


def _is_labelled(rows: list[GridRow]) -> bool:
    """Whether a sheet numbers its rows and columns, as pandas does. No sound board looks so."""
    corner, *across = rows[0].cells
    if corner or across != [row.cells[0] for row in rows[1:]]:
        return False
    return any(across == [str(first + at) for at in range(len(across))] for first in (0, 1))


def _widen(gap: int, line: int) -> int:
    """Count each kind of line up to twice: more of them say no more."""
    return gap if gap // line % 3 == 2 else gap + line
