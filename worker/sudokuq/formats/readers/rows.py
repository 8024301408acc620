"""Turn the rows of a table into batch items. The CSV, Arrow and JSON readers all use this."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import repeat
from statistics import mode
from typing import Any

from pydantic_core import from_json

from sudokuq.core.board import SIZE_OF_LENGTH
from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import as_item
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.encoding import REPLACEMENT_CHARACTER
from sudokuq.formats.findings import Damaged, FoundBoard, Run, size_choice
from sudokuq.formats.fpuzzles import job_fields
from sudokuq.formats.merging import with_rules
from sudokuq.formats.names import flag_with
from sudokuq.formats.normalising import Normaliser
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import NamedPart, PartClassifier, Risk, labels_choice
from sudokuq.formats.parts.contents import holds_grid
from sudokuq.formats.readers.columns import Header
from sudokuq.formats.readers.givens import NO_COLUMN
from sudokuq.formats.readers.replies import as_reply
from sudokuq.formats.readers.values import (
    as_board,
    as_text,
    board_text,
    flat_text,
    is_link,
    size_of_first,
)
from sudokuq.formats.section import Kept


class RowReader:
    """Reads the rows of one table, given its header and a `sample` of its first rows.

    `noun` is what errors call a column, such as "key". `used` are the columns of the board and of
    its givens. `watched` are the other columns that must be checked in every row, in case they hold
    something that could change the verdict.
    """

    def __init__(
        self, header: Header, sample: Sequence[Sequence[Any]], options: ReadOptions, noun: str
    ) -> None:
        self.columns = columns = header.choose()
        self.classifier = PartClassifier(options, noun)
        self._link_classifier = PartClassifier(options, "key")
        self._names = {index: columns.name(index) for index in columns.others}
        self._all_names = [*dict.fromkeys([*columns.names, *self._names.values()])]
        self.watched = [index for index in columns.others if index not in columns.ignored]
        self._marks = next((each for each in self.watched if self._holds_marks(each, sample)), None)
        handled = (columns.board, columns.puzzle, columns.ref, self._marks, *columns.ignored)
        self.classifier.handled = {columns.name(index) for index in handled if index is not None}
        self.used = [index for index in (columns.board, columns.puzzle) if index is not None]
        texts = [flat_text(row[index]) for row in sample for index in self.used if index < len(row)]
        self.syntax = CellSyntax(options)
        self.normaliser = Normaliser(options, filter(self.syntax.resembles_board, texts))
        # If the user chose the boards but not the givens, a row with no givens is judged without
        # them.
        self._may_lack_givens = options.column is not None and options.puzzle_column is None
        self._is_free_text = options.extract
        if sample:
            self._check_sample(sample)

    @property
    def choices(self) -> dict[str, str]:
        """The entries of `Reading.choices` for this table, for `--explain`."""
        size = {} if self._is_free_text else size_choice(self.normaliser.size)
        return self.columns.choices | size | labels_choice(self.classifier)

    def _holds_marks(self, column: int, sample: Sequence[Sequence[Any]]) -> bool:
        """Whether a column has pencil marks, and not a pupil's marks under the same name."""
        values = (as_text(row[column]).strip() for row in sample if column < len(row))
        return self._names[column] == "marks" and next(filter(None, values), "[").startswith("[")

    def _check_sample(self, sample: Sequence[Sequence[Any]]) -> None:
        """Raise MalformedJob if another column holds grids, since that may be the one to judge.

        A row of the wrong width is passed over here, as its cells may have moved. It gets an error
        of its own later.
        """
        for index in self.columns.ignored:
            self.classifier.record_label(self._names[index])
        width = len(self.columns.names) or mode(map(len, sample))
        for row in sample:
            if len(row) >= width > self.columns.board and not any(row[width:]):
                others = [
                    (self._names[index], row[index]) for index in self.watched if index < width
                ]
                size = size_of_first([row[self.columns.board]], self.syntax, self.normaliser.size)
                for concern in self.classifier.concerns(others, size):
                    if concern.risk in (Risk.GRID, Risk.GRID_IN_TEXT, Risk.ANSWER):
                        raise self.classifier.error(concern, self._all_names)

    def read_many(self, lines: Sequence[int], column: Callable[[int], list[Any]]) -> Run | None:
        """Read many rows at once, or return None if any of them needs `read_row`.

        This is the fast path. `column(index)` returns the values of one column in these rows.
        """
        if self._marks is not None:
            return None
        columns = self.columns
        found = [self._plain_boards(column(index)) for index in self.used]
        if not (boards := found[0]) or not (puzzles := found[-1]):
            return None
        size = self.normaliser.size
        if not all(
            self.classifier.are_labels(self._names[index], column(index), size)
            for index in self.watched
        ):
            return None
        refs = [] if columns.ref is None else [*map(str.strip, _texts(column(columns.ref)))]
        kept = [_texts(column(index)) for index in columns.kept]
        if any(REPLACEMENT_CHARACTER in "".join(texts) for texts in (refs, *kept)):
            return None
        items = _plain_items(boards, [] if columns.puzzle is None else puzzles, refs)
        return Run(lines, items, [*zip(*kept, strict=True)])

    def read_row(
        self, line: int, cell: Callable[[int], Any], others: Sequence[NamedPart] | None = None
    ) -> FoundBoard | Damaged:
        """Read one row, in which `cell(index)` returns the value of a column.

        `others` are the named values to check beside the board, by default the watched columns.
        """
        board, puzzle = self.columns.board, self.columns.puzzle
        if puzzle is not None and self._may_lack_givens and not board_text(cell(puzzle)):
            puzzle = None
        try:
            judged = self._board(cell(board), board, "board")
            givens = None if puzzle is None else self._board(cell(puzzle), puzzle, "puzzle")
            item = _item(judged, givens, self._ref(cell))
            if self._marks is not None:
                item = _with_marks(item, cell(self._marks))
            if others := self.others(cell) if others is None else others:
                rules = self.classifier.rules_in(
                    others, self._size_of(judged), self._names.values()
                )
                item = with_rules(item, rules)
            return FoundBoard(line, item, kept=self._kept(cell))
        except MalformedJob as error:
            return self.damaged(line, error, cell)

    def others(self, cell: Callable[[int], Any]) -> list[NamedPart]:
        """Return the name and value of each watched column in one row."""
        return [(self._names[index], cell(index)) for index in self.watched]

    def _size_of(self, board: Any) -> int:
        """Return the size of a board, which is text, a list, or the job fields from a link."""
        if isinstance(board, str):
            return SIZE_OF_LENGTH.get(len(board), self.normaliser.size)
        cells = board["board"] if isinstance(board, dict) else board
        return size_of_first([cells], self.syntax, self.normaliser.size)

    def damaged(self, line: int, error: MalformedJob, cell: Callable[[int], Any]) -> Damaged:
        """Return the error for one row, with its ref unless a board has slipped into that
        column.
        """
        ref = self._ref(cell)
        return Damaged(
            line, error, None if self.normaliser.cell_run.search(ref) else ref, self._kept(cell)
        )

    def _ref(self, cell: Callable[[int], Any]) -> str:
        return "" if self.columns.ref is None else as_text(cell(self.columns.ref)).strip()

    def _kept(self, cell: Callable[[int], Any]) -> Kept:
        """Return a row's values in the columns that `--keep` names."""
        return tuple(as_text(cell(index)) for index in self.columns.kept)

    def _plain_boards(self, values: list[Any]) -> list[str] | None:
        """Return a column's boards if all are text that needs no normalising, or else None."""
        try:
            is_bare = len(values[0]) == self.normaliser.length
            texts = values if is_bare else [*map(str.strip, values)]
            return self.normaliser.plain_boards(texts)
        except TypeError:  # A null, a number or a list.
            return None

    def _board(self, value: object, column: int, field: str) -> Any:
        """Return the board in one cell of the table, or the job fields if the cell holds a link.

        Raises MalformedJob. `field` is the job field that the cell is for: "board" or "puzzle".
        """
        if self._is_free_text:
            return as_reply(value)
        if isinstance(value, list):
            return as_board(value, self.syntax)
        text = board_text(value)
        if self.normaliser.plain.fullmatch(text):
            return text
        if is_link(text):
            return job_fields(text, self._link_classifier)
        if self.syntax.resembles_board(text):
            return self.normaliser.normalise(text, field)
        found = (
            f"holds {as_text(value).strip()[:40]!r}, which is not a board" if text else "is empty"
        )
        if text.isascii() and text.isdigit():
            found += " (a spreadsheet drops leading zeros unless the column is text)"
        if holds_grid(text, self.normaliser.size, self.syntax):
            found += "; --extract takes a grid out of other text"
        elif self.columns.puzzle is not None:
            flag = flag_with("--column", self.columns.name(self.columns.puzzle))
            flag = flag if field == "board" else f"--puzzle-column {NO_COLUMN}"
            found += f"; {flag} judges the other column alone"
        raise MalformedJob(f"column {self.columns.title(column)} {found}", f"/{field}")


def _plain_items(boards: list[str], puzzles: list[str], refs: list[str]) -> list[Any]:
    """Return a batch item for each board. `puzzles` or `refs` is empty if there is no such
    column.
    """
    if not all(refs):
        return [*map(as_item, boards, puzzles or repeat(None), refs)]
    if puzzles and refs:
        rows = zip(boards, puzzles, refs, strict=True)
        return [{"board": board, "puzzle": puzzle, "ref": ref} for board, puzzle, ref in rows]
    if others := puzzles or refs:
        name = "puzzle" if puzzles else "ref"
        return [{"board": board, name: other} for board, other in zip(boards, others, strict=True)]
    return boards


def _item(board: Any, puzzle: Any, ref: str) -> Any:
    """Return the batch item for one row.

    If `board` or `puzzle` is a dict, it holds the job fields from a link, including its rules.
    """
    named = {"ref": ref} if ref else {}
    if isinstance(board, dict):
        return board | named
    if isinstance(puzzle, dict):
        return puzzle | {"board": board} | named
    return as_item(board, puzzle, ref)


def _with_marks(item: Any, value: Any) -> Any:
    """Add pencil marks, which a CSV file has as JSON. The job refuses any that are malformed."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = from_json(value.strip() or "null")
    fields = item if isinstance(item, dict) else {"board": item}
    return item if value is None else fields | {"marks": value}


def _texts(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) == {str} else [*map(as_text, values)]
