"""Find a table's header, and the columns that hold what to judge."""

import reprlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sudokuq.core.board import MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import NO_VALUE, Marks, is_remark
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.records import DELIMITERS, Record, read_records
from sudokuq.formats.source import Page

# Of two such columns, the earlier kind holds the givens and the later one is judged.
_KINDS = (
    {"puzzle", "puzzles", "quiz", "quizzes", "question", "questions"},
    {"board", "boards", "grid", "grids", "sudoku", "sudokus"},
    {"solution", "solutions", "answer", "answers"},
)
_BOARD_NAMES = set[str]().union(*_KINDS)
_REF_NAMES = ("ref", "id")


class Columns(NamedTuple):
    """How a table is laid out. Columns count from 0; with no header, `header_line` is 0."""

    delimiter: str
    header_line: int
    names: list[str]
    board: int
    puzzle: int | None
    ref: int | None
    first_rows: list[Record]


def names_of(record: Record) -> list[str]:
    return [cell.strip(" \t\ufeff\xa0\"'#").casefold() for cell in record]


def cell_text(record: Record, column: int) -> str:
    """A cell, without the `'...` or `="..."` that keeps it text in a spreadsheet."""
    return record[column].strip().lstrip("=").strip("\"'") if column < len(record) else ""


def find_columns(head: list[str], options: ReadOptions, is_csv: bool) -> Columns | None:
    """Return None for what is no table. A lone column is one only if the file `is_csv`."""
    views = [_View(head, delimiter, options) for delimiter in DELIMITERS + "|"]
    view = max(views, key=lambda view: (view.named, view.is_wide, len(view.holding)))
    if options.column is not None:
        return view.columns(view.chosen(options.column))
    if view.named and (is_csv or (view.is_wide and view.holding)):
        return view.columns(*view.by_name())
    # Four or more side by side are the rows of one board.
    if 1 < len(view.holding) < MIN_SIZE:
        raise view.undecided(view.holding)
    if len(view.holding) == 1 and view.names and view.is_wide:
        return view.columns(view.holding[0])
    return None


class _View:
    """The start of a file, as it reads with one delimiter."""

    def __init__(self, head: list[str], delimiter: str, options: ReadOptions) -> None:
        self._delimiter = delimiter
        self._marks = Marks(options.symbols)
        self._wanted = _BOARD_NAMES | set(names_of([options.column] if options.column else []))
        records = {
            number: record
            for page in read_records([Page(range(1, len(head) + 1), head)], delimiter, self._marks)
            for number, record in zip(*page, strict=True)
            if any(map(str.strip, record))
        }
        self._header_line = self._find_header(records)
        self.names = names_of(records.get(self._header_line, []))
        self.named = self._count_names(self.names)
        self._rows = [
            record
            for number, record in records.items()
            if number > self._header_line
            and (not is_remark(record[0] or "-") or (self.named and self._boards_in(record)))
        ]
        self.is_wide = 2 * sum(len(row) > 1 for row in self._rows) >= max(len(self._rows), 1)
        self.holding = self._columns_of_boards()

    def columns(self, board: int, puzzle: int | None = None) -> Columns:
        ref = next((self.names.index(name) for name in _REF_NAMES if name in self.names), None)
        return Columns(
            self._delimiter, self._header_line, self.names, board, puzzle, ref, self._rows
        )

    def chosen(self, column: str) -> int:
        (name,) = names_of([column])
        matches = [at for at, other in enumerate(self.names) if other == name]
        if len(matches) > 1:
            raise MalformedJob(f"{len(matches)} columns are named {name!r}: give --column a number")
        if matches:
            return matches[0]
        width = max(map(len, self._rows), default=0)
        if name in map(str, range(1, width + 1)):
            return int(name) - 1
        known = ", ".join(map(reprlib.repr, self.names[:20])) or "no header"
        raise MalformedJob(f"--column {column!r} is not a column of this file, which has {known}")

    def by_name(self) -> tuple[int, int | None]:
        """The column to judge, and the one with its givens."""
        kinds = [[at for at, name in enumerate(self.names) if name in kind] for kind in _KINDS]
        named = [at for columns in kinds for at in columns]
        if len(named) > 2 or max(map(len, kinds)) > 1:
            raise self.undecided(sorted(named))
        if len(named) == 2:
            return named[1], named[0]
        if set(self.holding) - set(named):
            raise self.undecided(sorted({*named, *self.holding}))
        return named[0], None

    def undecided(self, columns: Sequence[int]) -> MalformedJob:
        names = [*self.names, *[""] * (max(columns) + 1)]
        listed = " and ".join(reprlib.repr(names[at] or at + 1) for at in columns[:10])
        return MalformedJob(
            f"columns {listed} may each hold the boards: choose one with --column, "
            "or head two of them puzzle and solution"
        )

    def _find_header(self, records: dict[int, Record]) -> int:
        """Of the lines above the first board, the one with most known names, else the last."""
        above: dict[int, int] = {}
        for number, record in records.items():
            if self._boards_in(record):
                break
            above[number] = self._count_names(names_of(record))
        else:
            record = []
        line = max(above, key=lambda number: (above[number], number), default=0)
        if not line or above[line]:
            return line
        # A header of unknown names has to look like one: alone, as wide as the rows, and words,
        # with a name over each board. Otherwise it is a row that has lost its board.
        names = names_of(records[line])
        boards = self._boards_in(record)
        is_header = (
            len(names) == len(record)
            and all(name[:1].isalpha() for name in names if name)
            and all(names[at] and not NO_VALUE.search(records[line][at]) for at in boards)
            and not is_remark(records[line][0] or "-")
            and not any(self._marks.resembles_board(" ".join(records[at])) for at in above)
        )
        return line if is_header else 0

    def _count_names(self, names: list[str]) -> int:
        return sum(name in self._wanted for name in names)

    def _boards_in(self, record: Record) -> dict[int, str]:
        texts = {at: cell_text(record, at) for at in range(len(record))}
        return {at: text for at, text in texts.items() if self._marks.is_whole_board(text)}

    def _columns_of_boards(self) -> list[int]:
        """The columns that mostly hold boards. An ID of 16 digits beside a 9×9 board is none."""
        counts: Counter[int] = Counter()
        for row in self._rows:
            boards = self._boards_in(row)
            longest = max(map(len, boards.values()), default=0)
            counts.update(at for at, text in boards.items() if len(text) != 16 or longest < 36)
        return sorted(at for at, count in counts.items() if 2 * count >= len(self._rows))
