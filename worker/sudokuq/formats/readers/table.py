"""Read CSV and TSV files, and Markdown tables, that have a board in each row.

    id,puzzle,solution,rating
    mon,1004040000404001,1234341221434321,2

This module finds the delimiter and the header, and detects rows whose cells have shifted. `columns`
chooses the columns, and `rows` turns the rows into batch items.
"""

from collections.abc import Iterator
from itertools import chain
from statistics import mode

from sudokuq.core.board import MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.boilerplate import NO_VALUE, QQWING_FOOTER, is_boilerplate
from sudokuq.formats.cell_syntax import MAX_ROW_CELLS, CellSyntax
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Reading
from sudokuq.formats.names import normalise_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.columns import BOARD_NAMES, Header
from sudokuq.formats.readers.delimited import DELIMITERS, Record, Records, read_records
from sudokuq.formats.readers.lines import has_pairs
from sudokuq.formats.readers.rows import RowReader
from sudokuq.formats.readers.values import board_length, board_text
from sudokuq.formats.source import NumberedLines, Source

# A row of only these characters is skipped: it is empty, the line under a Markdown header, or a row
# of placeholder dashes.
_FILLER_CHARACTERS = " \t\xa0-:"
# A bare `#` is not a comment here, since it can start an ID or a spreadsheet's `#N/A`.
_COMMENT_STARTS = ("# ", "##", "//", "```")


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file is a table with boards in a column.

    A single column counts as a table only if the file's name or a flag says so.
    """
    # Spaces and colons separate columns only if --column is given.
    delimiters = DELIMITERS + ("|" if options.column is None else "| :")
    starts = [_TableStart(source.head, delimiter, options) for delimiter in delimiters]
    start = max(starts, key=_TableStart.likelihood)
    board_columns = len(start.header.board_columns)
    is_csv = options.format == "csv" or source.suffix in (".csv", ".tsv")
    may_hold_boards = start.is_wide and bool(start.header.candidates)
    has_known_header = start.known_names and (is_csv or may_hold_boards)
    expects_columns = start.header_line or options.needs_columns  # As with --ref-column or --keep.
    if not (
        options.column is not None
        or has_known_header
        or 1 < board_columns < MIN_SIZE  # Four or more side by side may be the rows of one board.
        or (board_columns == 1 and start.is_wide and expects_columns)
    ):
        return None
    is_unnamed = not (start.header_line or options.column or options.needs_columns)
    if is_unnamed and board_columns == 2 and has_pairs(source.sample, options):
        return None  # The line reader takes `puzzle,solution`, as it does `puzzle solution`.
    rows = RowReader(start.header, start.rows, options, noun="column")
    header = f"a header on line {start.header_line}" if start.header_line else "no header"
    form = f"a table with {header}, split at {start.delimiter!r}"
    return Reading(form, _TableReader(start, rows).read(source), rows.choices)


class _TableStart:
    """The first lines of a file, parsed as a table with one candidate delimiter.

    `header_line` is the header's line number, or 0 if there is none. `known_names` counts the
    header's names that suggest a board or that a flag gives. `rows` are the records below it, and
    `is_wide` says that at least half of them have several cells.
    """

    def __init__(self, head: list[str], delimiter: str, options: ReadOptions) -> None:
        self.delimiter, self._syntax = delimiter, CellSyntax(options)
        flags = filter(None, (options.column, options.puzzle_column, options.ref_column))
        self._wanted = BOARD_NAMES | set(map(normalise_name, flags))
        chunks = read_records(
            [NumberedLines(range(1, len(head) + 1), head)], delimiter, self._syntax
        )
        numbered = chain.from_iterable(chunks)
        records = {number: record for number, record in numbered if any(map(str.strip, record))}
        self.header_line = self._find_header(records)
        self.known_names = self._count_names(records.get(self.header_line, []))
        self.rows = [
            record
            for number, record in records.items()
            if number > self.header_line
            and (
                not is_boilerplate(record[0] or "-")
                or (self.known_names and self._boards_in(record))
            )
        ]
        self.is_wide = 2 * sum(len(row) > 1 for row in self.rows) >= max(len(self.rows), 1)
        self.header = Header(records.get(self.header_line, []), self.rows, options)

    def likelihood(self) -> tuple[int, ...]:
        """Return a sort key that is highest for the delimiter that fits the file best."""
        board_columns = len(self.header.board_columns)
        return 1 < board_columns < MIN_SIZE, self.known_names, self.is_wide, board_columns

    def _find_header(self, records: dict[int, Record]) -> int:
        """Return the line number of the header, or 0 if there is none.

        Of the lines above the first board, it is the one with most known names, or else the last.
        """
        first = next((number for number, row in records.items() if self._boards_in(row)), None)
        above = {n: self._count_names(row) for n, row in records.items() if not first or n < first}
        last = max(above, default=0)
        if first and last and sum(map(bool, records[last])) == len(records[first]) > 1:
            # The last line is as wide as the data, so a line of one word, such as "Sudoku", is a
            # title.
            above |= {n: 0 for n in above if sum(map(bool, records[n])) == 1}
        line = max(above, key=lambda number: (above[number], number), default=0)
        if not line or above[line]:
            return line
        # A header with no known name has to look like one: as wide as the rows, made of words, with
        # a name over each board, and with no board above it. Otherwise it is a row that has lost
        # its board.
        names, row = [*map(normalise_name, records[line])], records.get(first or 0, [])
        is_header = (
            len(names) == len(row)
            and all(name[:1].isalpha() for name in names if name)
            and all(
                names[index] and not NO_VALUE.search(records[line][index])
                for index in self._boards_in(row)
            )
            and not is_boilerplate(records[line][0] or "-")
            and not any(self._syntax.resembles_board(" ".join(records[index])) for index in above)
        )
        return line if is_header else 0

    def _count_names(self, record: Record) -> int:
        """Return how many of a record's cells are known column names."""
        return sum(normalise_name(cell) in self._wanted for cell in record)

    def _boards_in(self, record: Record) -> list[int]:
        """Return the columns in which a record has a whole board."""
        return [index for index, cell in enumerate(record) if board_length(cell, self._syntax)]


class _TableReader:
    """Reads the rows of a delimited file, and reports those whose cells may have shifted."""

    def __init__(self, start: _TableStart, rows: RowReader) -> None:
        self._start, self._rows, self._names = start, rows, start.header.names
        # `_width` is the header's number of cells, or else the usual one. `_full_width` is that of
        # an intact row, which is less if rows omit their last cells. Intact rows show in which
        # columns the boards belong.
        widths = [len(row) for row in start.rows] or [len(self._names)]
        self._width = len(self._names) or mode(widths)
        self._full_width = self._width if self._width in widths else min(mode(widths), self._width)
        positions = [
            self._board_positions(row) for row in start.rows if len(row) == self._full_width
        ]
        self._usual_positions = (
            mode(filter(None, positions)) if any(positions) else tuple(sorted(rows.used))
        )
        # A row needs this many cells to reach all the chosen columns.
        self._needed_width = max([*rows.used, rows.columns.ref or 0, *rows.columns.kept]) + 1
        # The number of columns that the header or the sample has.
        self._known_width = max([*rows.columns.others, self._needed_width - 1]) + 1

    def read(self, source: Source) -> Iterator[Found]:
        """Yield the boards, a whole chunk at a time where every row is ordinary."""
        for chunk in read_records(source.chunks(), self._start.delimiter, self._rows.syntax):
            is_below_header = chunk.numbers and chunk.numbers[0] > self._start.header_line
            columns = self._columns(chunk) if is_below_header else None
            if columns and (run := self._rows.read_many(chunk.numbers, columns.__getitem__)):
                yield run
                continue
            for number, record in chunk:
                if any(record) and not self._is_filler(number, record):
                    yield self._read_row(number, record)

    def _columns(self, chunk: Records) -> list[list[str]] | None:
        """Return a chunk's cells column by column, or None if a row's width needs a closer look."""
        if self._full_width == self._known_width and (columns := chunk.columns(self._known_width)):
            return columns
        records, widths = chunk.rows, set(map(len, chunk.rows))
        if min(widths) < self._needed_width or (
            widths != {self._full_width} and any(map(self._is_shifted, records))
        ):
            return None
        if widths != {self._known_width}:
            if any(any(record[self._known_width :]) for record in records):
                return None
            records = [
                [*record, *[""] * self._known_width][: self._known_width] for record in records
            ]
        return [*map(list, zip(*records, strict=True))]

    def _read_row(self, number: int, record: Record) -> FoundBoard | Damaged:
        """Read one row, which is an error if its cells may have shifted."""
        cell = [*record, *[""] * self._known_width].__getitem__
        more = [(str(index + 1), record[index]) for index in range(self._known_width, len(record))]
        # In a shifted row the other cells are under the wrong names, so they are not checked.
        is_shifted = self._is_shifted(record)
        found = self._rows.read_row(
            number, cell, [] if is_shifted else self._rows.others(cell) + more
        )
        if isinstance(found, Damaged) or not is_shifted:
            return found
        cause = f"restore a lost line break, or quote a cell with {self._start.delimiter!r}"
        if len(record) < self._width:
            cause = "a cell is missing, so its boards may be in the wrong columns"
        error = MalformedJob(f"the row has {len(record)} cells, not {self._width}: {cause}")
        return self._rows.damaged(number, error, cell)

    def _board_positions(self, record: Record) -> tuple[int, ...]:
        """Return the columns whose text is as long as a board, and made of a board's characters."""
        normaliser = self._rows.normaliser
        return tuple(
            index
            for index, cell in enumerate(record)
            if len(cell) >= normaliser.length
            and (normaliser.cell_run.search(cell) or normaliser.syntax.resembles_board(cell))
        )

    def _is_shifted(self, record: Record) -> bool:
        """Whether a delimiter or a line break, lost or stray, may have moved a board."""
        if "".join(record[self._width :]).strip():
            # The row is wider than the header. A board in any column but the first may have moved.
            if any(index > 0 for index in self._rows.used) and self._names:
                return True
        elif len(record) >= self._full_width:
            return False
        return self._board_positions(record) != self._usual_positions

    def _is_filler(self, number: int, record: Record) -> bool:
        """Whether a record is to be skipped: a title, an empty row, a comment or the header.

        The header may recur where two files were joined. Raises MalformedJob for a title that
        states a rule.
        """
        syntax, text = self._rows.syntax, "".join(record)
        is_header = [*map(normalise_name, record)] == self._names
        if not text.strip(_FILLER_CHARACTERS) or QQWING_FOOTER.match(text):
            return True
        if number < self._start.header_line and not is_boilerplate(text):
            self._rows.classifier.check_title(number, " ".join(record), self._rows.normaliser.size)
        if is_header or (number < self._start.header_line and not is_boilerplate(text)):
            # A field that is longer than any row of a grid may be a whole board, and is kept.
            return not any(len(c) > MAX_ROW_CELLS and syntax.resembles_board(c) for c in record)
        # A row with a board in the board's column is judged, even if it starts like a comment.
        # A board in the first column does not count, since the comment's mark is then part of it.
        boards = [board_text(record[index]) for index in self._rows.used if 0 < index < len(record)]
        is_above_header = number < self._start.header_line
        is_comment = is_above_header or record[0].lstrip().startswith(_COMMENT_STARTS)
        return is_comment and not any(map(syntax.resembles_board, boards))
