"""Read grids that have one row on each line: plain, under titles, or drawn with box lines.

    Grid 01
    1 . | . 4
    3 . | . .
    ----+----
    . 1 | . .
    4 . | . 1

Each line is first classified as a row, a gap between rows, or a whole board. Then `grid_splitting`
groups the rows into grids.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, starmap
from typing import TypeAlias

from sudokuq.core.board import BLANKS, MAX_SIZE, MIN_SIZE
from sudokuq.core.box_drawing import is_box_line
from sudokuq.errors import MalformedJob
from sudokuq.formats.boilerplate import is_boilerplate
from sudokuq.formats.findings import Damaged, FoundBoard, Reading, damaged, size_choice
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.grid_splitting import (
    BLANK_LINE,
    BOX_LINE,
    FIND_DAMAGE_ADVICE,
    TITLE,
    Gap,
    GridRow,
    split_into_grids,
)
from sudokuq.formats.readers.lines import LineReader
from sudokuq.formats.readers.sizes import grid_size
from sudokuq.formats.source import Source

# What one line of the file turns out to be.
ParsedLine: TypeAlias = GridRow | Gap | FoundBoard | Damaged

# A paragraph is a run of rows on consecutive lines. A longer one is handled in several goes.
_MAX_PARAGRAPH_ROWS = 10_000
# Digits and dots, which may be the start of a row.
_PARTIAL_ROW = re.compile(r"[\d.]+")
# A word in hex or base 64, which is captured, after an optional name such as `md5:`.
_CHECKSUM = re.compile(r"\s*(?:[A-Za-z][\w-]{1,11}\s*[:= ]\s*)?([A-Za-z\d+/]+={0,2})\s*")
# A row of a Markdown table with nothing in its cells.
_EMPTY_ROW = re.compile(r"\s*\|[|\s]*")


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the first lines are the rows of grids."""
    if not (size := grid_size(source.sample, options)):
        return None
    boards = GridReader(options, size, source.sample).read(source.lines())
    return Reading("grids, a row a line", boards, size_choice(size))


class GridReader:
    """Reads grids that mostly have `size` rows, and any one-line boards between them.

    `sample` holds the file's first lines, which show how it writes blanks and spaces its cells.
    """

    advice_for_a_lost_row = ""

    def __init__(self, options: ReadOptions, size: int, sample: Sequence[str] = ()) -> None:
        self.size, self._allows_other_sizes = size, options.size is None
        self._line_reader, self._last = LineReader(options), (0, "")
        self.syntax = self._line_reader.normaliser.syntax
        rows = [line for line in sample if len(self._cells(line)) == size and not is_box_line(line)]
        self._blank = _usual_blank(map(self._cells, rows)) or BLANKS[0]
        # A word is skipped as a checksum if it has the length of a common digest, in hex or base
        # 64, and no row or board in this file could have that length.
        is_spaced = 2 * sum(" " in row.strip() for row in rows) > len(rows)
        lengths = {24, 28, 32, 40, 44, 56, 128} | ({8, 64} if size > 9 else set())
        self._checksum_lengths = lengths - {size} | ({16} if size > 9 and is_spaced else set())

    def read(self, lines: Iterable[tuple[int, str]]) -> Iterator[FoundBoard | Damaged]:
        """Yield the boards in some numbered lines."""
        resolved = self._resolve_ambiguous_rows(starmap(self._read_in_context, lines))
        for found in split_into_grids(resolved, self.size):
            yield self._checked_board(found) if isinstance(found, list) else found
        # A short number is a title only above a grid. At the end, it is a row that was cut off.
        number, last = self._last
        is_short = 2 * len(last) <= self.size and len(last) not in self._checksum_lengths
        if is_short and _PARTIAL_ROW.fullmatch(last):
            yield damaged(number, "the file ends in part of a row: it may have been cut short")

    def read_line(self, number: int, line: str) -> ParsedLine:
        """Classify one line.

        A line that is ambiguous becomes a `GridRow` whose `gap` is what the line would otherwise
        be: BOX_LINE or TITLE. `_resolve_ambiguous_rows` decides later.
        """
        if is_boilerplate(line):
            return TITLE if line.strip() else BLANK_LINE
        if (word := _CHECKSUM.fullmatch(line)) and len(word[1]) in self._checksum_lengths:
            return TITLE
        cells = self._cells(line)
        if cells and len(cells) != self.size:  # `board_on` checks the titles with no cells.
            self.check_title(number, line)
        if is_box_line(line):
            # A line of `size` dashes may be a row with no givens.
            could_be_row = len(cells) == self.size and len(set(cells)) == 1
            return GridRow(number, cells, BOX_LINE) if could_be_row else BOX_LINE
        if len(cells) == self.size or (cells and not self._line_reader.is_setting(line)):
            return GridRow(number, cells)
        if found := self._line_reader.board_on(number, line):
            return found
        cells = self.syntax.cells(line)
        return GridRow(number, cells, TITLE) if len(cells) == self.size else TITLE

    def check_title(self, number: int, line: str) -> None:
        """Raise MalformedJob if a line that holds no board states a rule."""
        if not self._line_reader.normaliser.cell_run.search(line):
            self._line_reader.classifier.check_title(number, line, self.size)

    def join_rows(self, rows: list[GridRow]) -> FoundBoard | Damaged:
        """Join the rows of one grid into a board."""
        texts = [row.cells for row in rows if isinstance(row.cells, str)]
        cells = "".join(texts) if len(texts) == len(rows) else [c for r in rows for c in r.cells]
        try:
            return FoundBoard(rows[0].line, self._line_reader.normaliser.normalise_cells(cells))
        except MalformedJob as error:
            return Damaged(rows[0].line, error)

    def _cells(self, line: str) -> Sequence[str]:
        """Return the cells of a line that resembles a row, or else no cells."""
        return self.syntax.row(line) or ""

    def _read_in_context(self, number: int, line: str) -> ParsedLine:
        """Classify a line in the light of the one above, and remember the last non-empty line."""
        above = self._last[1] if self._last[0] == number - 1 else ""
        if line.strip():
            self._last = number, line.strip(" ")
        if _EMPTY_ROW.fullmatch(line) and "|" not in above and not is_box_line(above):
            return BOX_LINE  # It is the empty header that a Markdown table requires.
        return self.read_line(number, line)

    def _resolve_ambiguous_rows(self, lines: Iterable[ParsedLine]) -> Iterator[ParsedLine]:
        """Decide whether each ambiguous line is a row or a gap, from the rows next to it.

        A line of dashes is a row if its neighbours use dashes as blanks. Words as long as a row are
        rows in another alphabet if there are more than two together, or if they complete a grid.
        """
        for paragraph in _paragraphs(lines):
            if not isinstance(paragraph, list):
                yield paragraph
                continue
            blank = self._blank
            if any(row.gap for row in paragraph):
                blank = _usual_blank(row.cells for row in paragraph if not row.gap) or blank
            resolved: list[ParsedLine] = []
            for gap, group in groupby(paragraph, lambda row: row.gap):
                run = list(group)
                if gap == BOX_LINE:
                    resolved += [row._replace(gap=0) if blank in row.cells else gap for row in run]
                elif gap == TITLE:
                    are_rows = len(run) > 2 or len(paragraph) == self.size
                    resolved += [row._replace(gap=0) if are_rows else gap for row in run]
                else:
                    resolved += run
            for part in _paragraphs(resolved):
                yield from self.refine_paragraph(part) if isinstance(part, list) else [part]

    def refine_paragraph(self, rows: list[GridRow]) -> Iterator[ParsedLine]:
        """Yield a paragraph's rows, with a short row that stands alone turned into a title.

        A paragraph that is a square of another size is yielded as a board, unless `--size` is
        given.
        """
        size = len(rows)
        is_square = MIN_SIZE <= size <= MAX_SIZE and all(len(row.cells) == size for row in rows)
        if is_square and self._allows_other_sizes and size != self.size:
            yield self.join_rows(rows)
            return
        for is_short, group in groupby(rows, lambda row: 2 * len(row.cells) <= self.size):
            run = list(group)
            yield from [TITLE] if is_short and len(run) == 1 else run

    def _checked_board(self, rows: list[GridRow]) -> FoundBoard | Damaged:
        """Return the board that some rows make, or the error if their number or length is wrong."""
        size, where = self.size, f"on lines {rows[0].line} to {rows[-1].line}"
        if len(rows) >= 1.5 * size:
            problem = f"the {len(rows):,} rows {where} do not make whole {size}×{size} grids"
            problem += f": {FIND_DAMAGE_ADVICE}"
        elif len(rows) != size:
            problem = f"the grid {where} has {len(rows)} rows, but a {size}×{size} board has {size}"
            problem += self.advice_for_a_lost_row if len(rows) < size else ""
        elif wrong_row := next((row for row in rows if len(row.cells) != size), None):
            problem = (
                f"the row on line {wrong_row.line} has {len(wrong_row.cells)} cells, not {size}"
            )
        else:
            return self.join_rows(rows)
        return damaged(rows[0].line, problem)


def _paragraphs(
    lines: Iterable[ParsedLine],
) -> Iterator[list[GridRow] | Gap | FoundBoard | Damaged]:
    """Gather consecutive rows into lists, and pass everything else through."""
    rows: list[GridRow] = []
    for line in lines:
        if rows and (not isinstance(line, GridRow) or len(rows) == _MAX_PARAGRAPH_ROWS):
            yield rows
            rows = []
        if isinstance(line, GridRow):
            rows.append(line)
        else:
            yield line
    if rows:
        yield rows


def _usual_blank(rows: Iterable[Sequence[str]]) -> str | None:
    """Return the character that the rows use most for a blank, or None if they have no blanks."""
    used = Counter(cell for row in rows for cell in row)
    blank = max(BLANKS + "-", key=used.__getitem__)
    return blank if used[blank] else None
