"""Choose the columns of a table that hold the boards, their givens and their refs.

Flags decide first, then the names in the header, and then the contents of the first rows. With the
header `id,puzzle,solution`, the solution is judged, the puzzle gives its givens, and the id is its
ref.
"""

import re
import reprlib
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import Marks
from sudokuq.formats.names import flag_with, plain_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts import Parts, Risk
from sudokuq.formats.parts.rule_names import CAGE_NAMES, REGION_NAMES, squeezed
from sudokuq.formats.readers.givens import NO_COLUMN, unnamed_givens
from sudokuq.formats.readers.values import board_length, is_most_of_a_board, size_of_first

# The roles that a column's name can suggest. If a table has columns in two roles, the one with the
# lower role holds the givens and the one with the higher role is judged.
_PUZZLE, _BOARD, _SOLUTION = range(3)
# The names for each role, in that order.
_KINDS = (
    {"puzzle", "puzzles", "quiz", "quizzes", "question", "questions"},
    {"board", "boards", "grid", "grids", "sudoku", "sudokus"},
    {"solution", "solutions", "answer", "answers"},
)
# Words that suggest each role, but only in the name of a column that does hold boards.
_WORDS = (
    {"puzzle", "givens", "clues", "problem", "input", "initial", "unsolved", "start", "mission"},
    {"value"},
    {"solution", "solved", "output", "target", "label", "answer"},
)
BOARD_NAMES = set[str]().union(*_KINDS)
# In the name of a column of known correct answers, which is unlikely to be the one to judge.
_REFERENCE = re.compile("truth|gold|reference|expected|correct")
# Splits a name into words, so that `start_grid` and `startgrid` both yield `start`.
_BETWEEN_WORDS = re.compile(r"[\s_.]|(?:board|grid|state|string)$")


def kind_of(name: str) -> int | None:
    """Return the role that a column's normalised name suggests, or None.

    The name of a key inside a JSON object is dotted, as in `reply.answer`.
    """
    words = set(_BETWEEN_WORDS.split(name))
    named = [kind for kind, names in enumerate(_KINDS) if name.rpartition(".")[2] in names]
    hinted = [kind for kind, names in enumerate(_WORDS) if words & names]
    if named:
        return named[0]
    return hinted[0] if len(hinted) == 1 else None


class Columns(NamedTuple):
    """The chosen columns of a table, as indexes from 0. `names` is empty if there is no header.

    `kept` are the columns that `--keep` names. `others` are all but the board, the puzzle and the
    ref, and `ignored` are those among the others that a flag says to skip.
    """

    names: Sequence[str]
    board: int
    puzzle: int | None
    ref: int | None
    kept: list[int]
    others: list[int]
    ignored: set[int]

    @property
    def choices(self) -> dict[str, str]:
        """The entries of `Reading.choices` that report these columns, for `--explain`."""
        puzzle, ref = (at is not None and _title(self.names, at) for at in (self.puzzle, self.ref))
        return {
            "--column": f"the boards are in column {_title(self.names, self.board)}",
            "--puzzle-column": f"their givens are in column {puzzle}" if puzzle else "no givens",
            "--ref-column": f"their refs are in column {ref}" if ref else "no refs",
        }

    def title(self, column: int) -> str:
        """Return a column's name or number, quoted and shortened for a message."""
        return _title(self.names, column)

    def name(self, column: int) -> str:
        """Return what a flag calls a column: its name if that is unique, or else its number."""
        return _name(self.names, column)


class Header:
    """Chooses a table's columns from their names and from a sample of the rows.

    `board_columns` hold a whole board in at least half of the sample. `candidates` are the columns
    that may be chosen: those, and any column that has a suggestive name and one board, less the
    ones that are ignored or are named for cages or regions.
    """

    def __init__(
        self, names: Sequence[str], rows: Sequence[Sequence[Any]], options: ReadOptions
    ) -> None:
        self.names, self._rows, self._options = [*map(plain_name, names)], rows, options
        self._width, marks = max(len(names), *map(len, rows), 0), Marks(options)
        self._parts, self._marks = Parts(options, "column"), marks
        counts: Counter[int] = Counter()
        for row in rows:
            lengths = [board_length(cell, marks) for cell in row]
            # Beside a board of 6×6 or more, 16 digits are an ID and not a 4×4 board.
            least = 17 if max(lengths, default=0) >= 36 else 1
            counts.update(at for at, length in enumerate(lengths) if length >= least)
        self.holding = sorted(at for at, count in counts.items() if 2 * count >= len(rows))
        # Under a suggestive name, one board is enough: the others may be damaged, and must be
        # reported.
        telling = [at for at, name in enumerate(self.names) if kind_of(name) is not None]
        cells = ((at, row[at]) for row in rows for at in telling if at < len(row))
        self.likely = {*self.holding, *(at for at, c in cells if is_most_of_a_board(c, marks))}
        self.likely -= {at for at in self.likely if self._is_ignored(at) or self._is_layout(at)}

    def choose(self) -> Columns:
        """Return the chosen columns.

        Raises MalformedJob, naming the flag to give, if the choice is ambiguous.
        """
        options = self._options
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
        others = [at for at in range(self._width) if at not in (board, puzzle, ref)]
        ignored = {at for at in others if self._is_ignored(at)}
        # Once the user has chosen the givens, any other column of givens is irrelevant.
        if options.puzzle_column is not None:
            ignored |= {at for at in others if self._kind(at) == _PUZZLE}
        if options.column is not None and options.puzzle_column is None and puzzle is None:
            names = {at: _name(self.names, at) for at in others if at not in ignored}
            puzzle = unnamed_givens(self._rows, board, names, self._marks)
            others = [at for at in others if at != puzzle]
        puzzle = None if puzzle == board else puzzle
        return Columns(self.names, board, puzzle, ref, kept, others, ignored)

    def _is_ignored(self, column: int) -> bool:
        return any(map(self._parts.is_ignored, (_name(self.names, column), str(column + 1))))

    def _is_layout(self, column: int) -> bool:
        """Whether a column is named for regions or cages, which can look like boards."""
        return squeezed(_name(self.names, column)) in CAGE_NAMES | REGION_NAMES

    def _find(self, name: str | None, flag: str) -> int | None:
        """Return the column that a flag names, or None if the flag is absent or says `none`."""
        is_none = flag != "--column" and name in ("", NO_COLUMN) and name not in self.names
        return None if name is None or is_none else self._place(name, flag)

    def _place(self, given: str, flag: str) -> int:
        """Return the column with a given name, or number from 1. Raises MalformedJob."""
        name = plain_name(given)
        if (count := self.names.count(name)) > 1:
            raise MalformedJob(f"{count} columns are named {name!r}: give {flag} a number")
        if count or name in map(str, range(1, self._width + 1)):
            return self.names.index(name) if count else int(name) - 1
        known = ", ".join(map(reprlib.repr, self.names[:20])) or "no header"
        raise MalformedJob(f"{flag} {given!r} is not a column of this file, which has {known}")

    def _kind(self, column: int) -> int | None:
        """Return a column's role, or None if its name and contents suggest none."""
        name = "".join(self.names[column : column + 1])
        return kind_of(name) if name in BOARD_NAMES or column in self.likely else None

    def _by_name(self, puzzle: int | None) -> tuple[int, int | None]:
        """Return the column to judge and the column of its givens, when there is no `--column`.

        `puzzle` is the column that `--puzzle-column` names. Raises MalformedJob if it is ambiguous.
        """
        named = {at for at, name in enumerate(self.names) if name in BOARD_NAMES}
        named -= {*filter(self._is_ignored, named)}
        named = named & self.likely if len(named) > 2 else named
        found = sorted(named if len(named) > 1 else named | self.likely)
        found = [at for at in found if at != puzzle]
        kinds = {self._kind(at): at for at in found}
        if len(found) == 1:
            return found[0], None
        if not found and puzzle is not None:
            return puzzle, None
        if len(found) == len(kinds) == 2 and None not in kinds:
            givens, board = (kinds[kind] for kind in (_PUZZLE, _BOARD, _SOLUTION) if kind in kinds)
            return board, givens
        raise self._choice_among(found)

    def _choice_among(self, found: list[int]) -> MalformedJob:
        """Return the error for a table whose column names do not say which one to judge."""
        # If the answers are inside prose, the only plain grids may be the reference solutions.
        # Suggesting one of those for --column would mislead, so report the prose first.
        for row in self._rows:
            cells = [(_name(self.names, at), cell) for at, cell in enumerate(row)]
            size = size_of_first([row[at] for at in self.holding if at < len(row)], self._marks)
            for concern in self._parts.concerns(cells, size):
                if concern.risk in (Risk.GRID_IN_TEXT, Risk.MAP):
                    return self._parts.error(concern)
        listed = " and ".join(_title(self.names, at) for at in (found or range(self._width))[:10])
        if not found:
            return MalformedJob(f"columns {listed} hold no boards at first: give --column")
        unknown = [at for at in found if self._kind(at) is None]
        answers = [at for at in unknown if not _REFERENCE.search(_name(self.names, at))]
        example = flag_with("--column", _name(self.names, (answers or found)[-1]))
        return MalformedJob(
            f"columns {listed} may each hold the boards: choose one, as with {example}, "
            "and that of their givens with --puzzle-column"
        )

    def _givens_for(self, board: int) -> int | None:
        """Return the column of givens for the column that `--column` names, or None.

        That is the candidate with the lowest role, provided that it is lower than the board's.
        """
        own = self._kind(board)
        for kind in range(_SOLUTION if own is None else own):
            found = [at for at in sorted(self.likely) if at != board and self._kind(at) == kind]
            found = [at for at in found if self.names[at] in BOARD_NAMES] or found
            if len(found) > 1:
                listed = " and ".join(_title(self.names, at) for at in found[:10])
                example = flag_with("--puzzle-column", _name(self.names, found[0]))
                raise MalformedJob(
                    f"columns {listed} may each hold the givens: choose one, as with {example}"
                )
            if found:
                return found[0]
        return None


def _title(names: Sequence[str], column: int) -> str:
    """Return a column's name or number, quoted and shortened for a message."""
    return reprlib.repr("".join(names[column : column + 1]) or column + 1)


def _name(names: Sequence[str], column: int) -> str:
    """Return what a flag calls a column: its name if that is unique, or else its number."""
    name = "".join(names[column : column + 1])
    return name if name and names.count(name) == 1 else str(column + 1)
