"""Choose the columns of a table that hold the boards, their givens and their refs."""

import re
import reprlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import Marks
from sudokuq.formats.names import plain_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.values import board_length, is_most_of_a_board

# Of two such columns, the earlier kind holds the givens and the later one is judged.
_KINDS = (
    {"puzzle", "puzzles", "quiz", "quizzes", "question", "questions"},
    {"board", "boards", "grid", "grids", "sudoku", "sudokus"},
    {"solution", "solutions", "answer", "answers"},
)
# These say as much, but only over a column that holds boards.
_WORDS = (
    {"puzzle", "givens", "clues", "problem", "input", "initial", "unsolved", "start", "mission"},
    {"value"},
    {"solution", "solved", "output", "target", "label", "answer"},
)
BOARD_NAMES = set[str]().union(*_KINDS)
NO_COLUMN = "none"
_BETWEEN_WORDS = re.compile(r"[\s_.]|(?:board|grid|state|string)$")


def kind_of(name: str) -> int | None:
    """Of `_KINDS`, for a plain name. That of a key inside an object is dotted: `reply.answer`."""
    words = set(_BETWEEN_WORDS.split(name))
    named = [kind for kind, names in enumerate(_KINDS) if name.rpartition(".")[2] in names]
    hinted = [kind for kind, names in enumerate(_WORDS) if words & names]
    return named[0] if named else hinted[0] if len(hinted) == 1 else None


class Columns(NamedTuple):
    """They count from 0. A table with no header has no `names`."""

    names: Sequence[str]
    board: int
    puzzle: int | None
    ref: int | None
    kept: list[int]

    @property
    def choices(self) -> dict[str, str]:
        puzzle, ref = (at is not None and _title(self.names, at) for at in (self.puzzle, self.ref))
        return {
            "--column": f"the boards are in column {_title(self.names, self.board)}",
            "--puzzle-column": f"their givens are in column {puzzle}" if puzzle else "no givens",
            "--ref-column": f"their refs are in column {ref}" if ref else "no refs",
        }

    def title(self, column: int) -> str:
        return _title(self.names, column)


class Header:
    """The names of a table's columns, and which of them hold boards in the first rows."""

    def __init__(self, names: Sequence[str], rows: Sequence[Sequence[Any]], marks: Marks) -> None:
        self.names = [*map(plain_name, names)]
        self._width = max(len(names), *map(len, rows), 0)
        counts: Counter[int] = Counter()
        for row in rows:
            lengths = [board_length(cell, marks) for cell in row]
            # An ID of 16 digits beside a 9×9 board is no board.
            least = 17 if max(lengths, default=0) >= 36 else 1
            counts.update(at for at, length in enumerate(lengths) if length >= least)
        self.holding = sorted(at for at, count in counts.items() if 2 * count >= len(rows))
        # With a telling name, one board is enough: the others may be damaged, and must be reported.
        telling = [at for at, name in enumerate(self.names) if kind_of(name) is not None]
        cells = ((at, row[at]) for row in rows for at in telling if at < len(row))
        self.likely = {*self.holding, *(at for at, c in cells if is_most_of_a_board(c, marks))}

    def choose(self, options: ReadOptions) -> Columns:
        """Raises MalformedJob, which names the flag, where the names leave it open."""
        puzzle = self._find(options.puzzle_column, "--puzzle-column")
        board = self._find(options.column, "--column")
        if board is None:
            board, givens = self._by_name(puzzle)
        else:
            givens = self._givens_for(board) if options.puzzle_column is None else None
        ref = self._find(options.ref_column, "--ref-column")
        if options.ref_column is None:
            ref = next(
                (self.names.index(name) for name in ("ref", "id") if name in self.names), None
            )
        kept = [self._place(name, "--keep") for name in options.keep]
        puzzle = givens if options.puzzle_column is None else puzzle
        return Columns(self.names, board, None if puzzle == board else puzzle, ref, kept)

    def _find(self, name: str | None, flag: str) -> int | None:
        is_none = flag != "--column" and name in ("", NO_COLUMN) and name not in self.names
        return None if name is None or is_none else self._place(name, flag)

    def _place(self, given: str, flag: str) -> int:
        name = plain_name(given)
        if (count := self.names.count(name)) > 1:
            raise MalformedJob(f"{count} columns are named {name!r}: give {flag} a number")
        if count or name in map(str, range(1, self._width + 1)):
            return self.names.index(name) if count else int(name) - 1
        known = ", ".join(map(reprlib.repr, self.names[:20])) or "no header"
        raise MalformedJob(f"{flag} {given!r} is not a column of this file, which has {known}")

    def _kind(self, column: int) -> int | None:
        name = "".join(self.names[column : column + 1])
        return kind_of(name) if name in BOARD_NAMES or column in self.likely else None

    def _by_name(self, puzzle: int | None) -> tuple[int, int | None]:
        """The column to judge, and the one with its givens."""
        named = {at for at, name in enumerate(self.names) if name in BOARD_NAMES}
        named = named & self.likely if len(named) > 2 else named
        found = sorted(named if len(named) > 1 else named | self.likely)
        found = [at for at in found if at != puzzle]
        kinds = {self._kind(at): at for at in found}
        if len(found) == 1:
            return found[0], None
        if not found and puzzle is not None:
            return puzzle, None
        if len(found) == len(kinds) == 2 and None not in kinds:
            givens, board = (kinds[kind] for kind in (0, 1, 2) if kind in kinds)
            return board, givens
        listed = " and ".join(_title(self.names, at) for at in (found or range(self._width))[:10])
        problem = "may each hold the boards" if found else "hold no boards at first"
        raise MalformedJob(
            f"columns {listed} {problem}: choose one with --column, "
            "and that of their givens with --puzzle-column"
        )

    def _givens_for(self, board: int) -> int | None:
        """The column of the earliest kind, if that is earlier than the board's own."""
        own = self._kind(board)
        for kind in (0, 1)[: 2 if own is None else own]:
            found = [at for at in sorted(self.likely) if at != board and self._kind(at) == kind]
            found = [at for at in found if self.names[at] in BOARD_NAMES] or found
            if len(found) > 1:
                listed = " and ".join(_title(self.names, at) for at in found[:10])
                raise MalformedJob(
                    f"columns {listed} may each hold the givens: give --puzzle-column"
                )
            if found:
                return found[0]
        return None


def _title(names: Sequence[str], column: int) -> str:
    return reprlib.repr("".join(names[column : column + 1]) or column + 1)
