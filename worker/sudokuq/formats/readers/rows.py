"""Make batch items of a table's rows, whatever kind of file they come from."""

from collections.abc import Callable, Sequence
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.advice import UNDECODED
from sudokuq.formats.block import Kept
from sudokuq.formats.candidates import as_item
from sudokuq.formats.findings import Damaged, Entry, Run, sized
from sudokuq.formats.fpuzzles import job_fields
from sudokuq.formats.marks import Marks
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.columns import NO_COLUMN, Columns
from sudokuq.formats.readers.values import as_board, as_text, board_text, flat_text, is_link
from sudokuq.formats.spelling import Speller


class RowReader:
    """The rows in `sample` show how large the boards are."""

    def __init__(
        self, columns: Columns, sample: Sequence[Sequence[Any]], options: ReadOptions
    ) -> None:
        self.columns = columns
        self.used = [at for at in (columns.board, columns.puzzle) if at is not None]
        texts = [flat_text(row[at]) for row in sample for at in self.used if at < len(row)]
        self.marks = Marks(options)
        self.speller = Speller(options, filter(self.marks.resembles_board, texts))
        self.choices = columns.choices | sized(self.speller.size)
        # Givens that nobody asked for hold only the boards that have them.
        self._may_lack_givens = options.column is not None and options.puzzle_column is None

    def run(self, lines: Sequence[int], column: Callable[[int], list[Any]]) -> Run | None:
        """Read rows column by column, unless one of them needs a closer look."""
        columns = self.columns
        found = [self._plain(column(at)) for at in self.used]
        if not (boards := found[0]) or not (puzzles := found[-1]):
            return None
        refs = [] if columns.ref is None else [*map(str.strip, _texts(column(columns.ref)))]
        kept = [_texts(column(at)) for at in columns.kept]
        if any(UNDECODED in "".join(texts) for texts in (refs, *kept)):
            return None
        items: list[Any] = boards
        if columns.puzzle is not None:
            items = [{"board": b, "puzzle": p} for b, p in zip(boards, puzzles, strict=True)]
        elif refs:
            items = [{"board": board} for board in boards]
        for item, ref in zip(items, refs, strict=False):
            if ref:
                item["ref"] = ref
        return Run(lines, items, [*zip(*kept, strict=True)])

    def entry(self, line: int, cell: Callable[[int], Any]) -> Entry | Damaged:
        board, puzzle = self.columns.board, self.columns.puzzle
        if puzzle is not None and self._may_lack_givens and not board_text(cell(puzzle)):
            puzzle = None
        try:
            judged = self._board(cell(board), board, "board")
            givens = None if puzzle is None else self._board(cell(puzzle), puzzle, "puzzle")
            return Entry(line, _item(judged, givens, self._ref(cell)), kept=self._kept(cell))
        except MalformedJob as error:
            return self.damaged(line, error, cell)

    def damaged(self, line: int, error: MalformedJob, cell: Callable[[int], Any]) -> Damaged:
        ref = self._ref(cell)
        return Damaged(
            line, error, None if self.speller.stretch.search(ref) else ref, self._kept(cell)
        )

    def _ref(self, cell: Callable[[int], Any]) -> str:
        return "" if self.columns.ref is None else as_text(cell(self.columns.ref)).strip()

    def _kept(self, cell: Callable[[int], Any]) -> Kept:
        return tuple(as_text(cell(at)) for at in self.columns.kept)

    def _plain(self, values: list[Any]) -> list[str] | None:
        try:
            is_bare = len(values[0]) == self.speller.length
            texts = values if is_bare else [*map(str.strip, values)]
            return self.speller.plain_boards(texts)
        except TypeError:  # A null, a number or a list.
            return None

    def _board(self, value: object, column: int, field: str) -> Any:
        if isinstance(value, list):
            return as_board(value, self.marks)
        text = board_text(value)
        if plain := self.speller.plain_boards([text]):
            return plain[0]
        if is_link(text):
            return job_fields(text)
        if self.marks.resembles_board(text):
            return self.speller.spell(text, field)
        found = (
            f"holds {as_text(value).strip()[:40]!r}, which is not a board" if text else "is empty"
        )
        if text.isascii() and text.isdigit():
            found += " (a spreadsheet drops leading zeros unless the column is text)"
        if self.columns.puzzle is not None:
            is_board, puzzles = field == "board", self.columns.title(self.columns.puzzle)
            flag = f"--column {puzzles}" if is_board else f"--puzzle-column {NO_COLUMN}"
            found += f"; {flag} judges the other column alone"
        raise MalformedJob(f"column {self.columns.title(column)} {found}", f"/{field}")


def _item(board: Any, puzzle: Any, ref: str) -> Any:
    """A link has become the fields of a job, which bring its rules."""
    named = {"ref": ref} if ref else {}
    if isinstance(board, dict):
        return board | named
    return (
        puzzle | {"board": board} | named
        if isinstance(puzzle, dict)
        else as_item(board, puzzle, ref)
    )


def _texts(values: list[Any]) -> list[str]:
    return values if set(map(type, values)) == {str} else [*map(as_text, values)]
