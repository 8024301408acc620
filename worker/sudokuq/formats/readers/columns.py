"""Choose the columns of a table that hold the boards, their givens and their refs.

Flags decide first, then the names in the header, and then the contents of the first rows. With the
header `id,puzzle,solution`, the solution is judged, the puzzle gives its givens, and the id is its
ref.
"""

import re
import reprlib
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.names import flag_with, normalise_name
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.parts.classifier import PartClassifier, Risk
from sudokuq.formats.parts.reply_names import names_a_reply, names_thinking
from sudokuq.formats.parts.rule_names import CAGE_NAMES, REGION_NAMES, name_letters
from sudokuq.formats.readers.givens import NO_COLUMN, unnamed_givens
from sudokuq.formats.readers.replies import prompt_column, reply_column
from sudokuq.formats.readers.values import board_length, is_most_of_a_board, size_of_first

# The roles that a column's name can suggest. If a table has columns in two roles, the one with the
# lower role holds the givens and the one with the higher role is judged.
_PUZZLE, _BOARD, _SOLUTION = range(3)
# The names for each role, in that order.
_NAMES_BY_ROLE = (
    {"puzzle", "puzzles", "quiz", "quizzes", "question", "questions"},
    {"board", "boards", "grid", "grids", "sudoku", "sudokus"},
    {"solution", "solutions", "answer", "answers"},
)
# Words that suggest each role, but only in the name of a column that does hold boards.
_HINTS_BY_ROLE = (
    {"puzzle", "givens", "clues", "problem", "input", "initial", "unsolved", "start", "mission"},
    {"value"},
    {"solution", "solved", "output", "target", "label", "answer"},
)
BOARD_NAMES = set[str]().union(*_NAMES_BY_ROLE)
# In the name of a column of known correct answers, which is unlikely to be the one to judge.
_REFERENCE = re.compile("truth|gold|reference|expected|correct")
# Splits a name into words, so that `start_grid` and `startgrid` both yield `start`.
_BETWEEN_WORDS = re.compile(r"[\s_.]|(?:board|grid|state|string)$")


def role_of(name: str) -> int | None:
    """Return the role that a column's normalised name suggests, or None.

    The name of a key inside a JSON object is dotted, as in `reply.answer`.
    """
    words = set(_BETWEEN_WORDS.split(name))
    named = [role for role, names in enumerate(_NAMES_BY_ROLE) if name.rpartition(".")[2] in names]
    hinted = [role for role, names in enumerate(_HINTS_BY_ROLE) if words & names]
    if named:
        return named[0]
    return hinted[0] if len(hinted) == 1 else None


class Columns(NamedTuple):
    """The chosen columns of a table, as indexes from 0. `names` is empty if there is no header.

    `kept` are the columns that `--keep` and `--by` name. `others` are all but the board, the puzzle
    and the ref, and `ignored` are those among the others that a flag says to skip.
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
        puzzle, ref = (
            index is not None and _title(self.names, index) for index in (self.puzzle, self.ref)
        )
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
        self.names, self._rows, self._options = [*map(normalise_name, names)], rows, options
        self._width, syntax = max(len(names), *map(len, rows), 0), CellSyntax(options)
        self._classifier, self._syntax = PartClassifier(options, "column"), syntax
        counts: Counter[int] = Counter()
        for row in rows:
            lengths = [board_length(cell, syntax) for cell in row]
            # Beside a board of 6×6 or more, 16 digits are an ID and not a 4×4 board.
            min_length = 17 if max(lengths, default=0) >= 36 else 1
            counts.update(index for index, length in enumerate(lengths) if length >= min_length)
        self.board_columns = sorted(
            index for index, count in counts.items() if 2 * count >= len(rows)
        )
        # Under a suggestive name, one board is enough: the others may be damaged, and must be
        # reported.
        suggestive = [index for index, name in enumerate(self.names) if role_of(name) is not None]
        cells = ((index, row[index]) for row in rows for index in suggestive if index < len(row))
        self.candidates = {
            *self.board_columns,
            *(index for index, cell in cells if is_most_of_a_board(cell, syntax)),
        }
        self.candidates -= {
            index for index in self.candidates if self._is_ignored(index) or self._is_layout(index)
        }

    def choose(self) -> Columns:
        """Return the chosen columns.

        Raises MalformedJob, naming the flag to give, if the choice is ambiguous.
        """
        options = self._options
        puzzle = self._optional_column(options.puzzle_column, "--puzzle-column")
        board = self._optional_column(options.column, "--column")
        if options.extract:
            board, givens = self._choose_replies(board)
        elif board is None:
            board, givens = self._choose_by_name(puzzle)
        else:
            givens = self._givens_for(board) if options.puzzle_column is None else None
        ref = self._optional_column(options.ref_column, "--ref-column")
        if options.ref_column is None:
            ref = next(
                (self.names.index(name) for name in ("ref", "id") if name in self.names), None
            )
        kept = [self._column_named(name, "--keep") for name in options.keep]
        if options.by in self.names or (options.by and options.by_needs_column):
            kept.append(self._column_named(options.by or "", "--by"))
        puzzle = givens if options.puzzle_column is None else puzzle
        others = [index for index in range(self._width) if index not in (board, puzzle, ref)]
        ignored = {index for index in others if self._is_ignored(index)}
        # Once the user has chosen the givens, any other column of givens is irrelevant.
        if options.puzzle_column is not None:
            ignored |= {index for index in others if self._role(index) == _PUZZLE}
        if options.extract:  # One column of chats may hold both the replies and their puzzles.
            ignored |= {index for index in others if _is_model_text(_name(self.names, index))}
            return Columns(self.names, board, puzzle, ref, kept, others, ignored)
        if options.column is not None and options.puzzle_column is None and puzzle is None:
            names = {index: _name(self.names, index) for index in others if index not in ignored}
            puzzle = unnamed_givens(self._rows, board, names, self._syntax)
            others = [index for index in others if index != puzzle]
        puzzle = None if puzzle == board else puzzle
        return Columns(self.names, board, puzzle, ref, kept, others, ignored)

    def _choose_replies(self, board: int | None) -> tuple[int, int | None]:
        """Return the column of replies, unless that is `board`, and the column of their puzzles."""
        columns = filterfalse(self._is_ignored, range(self._width))
        names = {index: _name(self.names, index) for index in columns if not self._is_layout(index)}
        board = reply_column(names) if board is None else board
        if self._options.puzzle_column is not None:
            return board, None
        # Another model's replies may be unfinished, and would then look like puzzles.
        names = {
            index: name
            for index, name in names.items()
            if index == board or name == "messages" or not _is_model_text(name)
        }
        return board, prompt_column(names, self._rows, board, self._syntax)

    def _is_ignored(self, column: int) -> bool:
        return any(map(self._classifier.is_ignored, (_name(self.names, column), str(column + 1))))

    def _is_layout(self, column: int) -> bool:
        """Whether a column is named for regions or cages, which can look like boards."""
        return name_letters(_name(self.names, column)) in CAGE_NAMES | REGION_NAMES

    def _optional_column(self, name: str | None, flag: str) -> int | None:
        """Return the column that a flag names, or None if the flag is absent or says `none`."""
        is_none = flag != "--column" and name in ("", NO_COLUMN) and name not in self.names
        return None if name is None or is_none else self._column_named(name, flag)

    def _column_named(self, given: str, flag: str) -> int:
        """Return the column with a given name, or number from 1. Raises MalformedJob."""
        name = normalise_name(given)
        if (count := self.names.count(name)) > 1:
            raise MalformedJob(f"{count} columns are named {name!r}: give {flag} a number")
        if count or name in map(str, range(1, self._width + 1)):
            return self.names.index(name) if count else int(name) - 1
        known = ", ".join(map(reprlib.repr, self.names[:20])) or "no header"
        raise MalformedJob(f"{flag} {given!r} is not a column of this file, which has {known}")

    def _role(self, column: int) -> int | None:
        """Return a column's role, or None if its name and contents suggest none."""
        name = "".join(self.names[column : column + 1])
        return role_of(name) if name in BOARD_NAMES or column in self.candidates else None

    def _choose_by_name(self, puzzle: int | None) -> tuple[int, int | None]:
        """Return the column to judge and the column of its givens, when there is no `--column`.

        `puzzle` is the column that `--puzzle-column` names. Raises MalformedJob if it is ambiguous.
        """
        named = {index for index, name in enumerate(self.names) if name in BOARD_NAMES}
        named -= {*filter(self._is_ignored, named)}
        named = named & self.candidates if len(named) > 2 else named
        found = sorted(named if len(named) > 1 else named | self.candidates)
        found = [index for index in found if index != puzzle]
        by_role = {self._role(index): index for index in found}
        if len(found) == 1:
            return found[0], None
        if not found and puzzle is not None:
            return puzzle, None
        if len(found) == len(by_role) == 2 and None not in by_role:
            givens, board = (
                by_role[role] for role in (_PUZZLE, _BOARD, _SOLUTION) if role in by_role
            )
            return board, givens
        raise self._ambiguity_error(found)

    def _ambiguity_error(self, found: list[int]) -> MalformedJob:
        """Return the error for a table whose column names do not say which one to judge."""
        # If the answers are inside prose, the only plain grids may be the reference solutions.
        # Suggesting one of those for --column would mislead, so report the prose first.
        for row in self._rows:
            cells = [(_name(self.names, index), cell) for index, cell in enumerate(row)]
            size = size_of_first(
                [row[index] for index in self.board_columns if index < len(row)], self._syntax
            )
            for concern in self._classifier.concerns(cells, size):
                if concern.risk in (Risk.GRID_IN_TEXT, Risk.MAP):
                    return self._classifier.error(concern, self.names)
        listed = " and ".join(
            _title(self.names, index) for index in (found or range(self._width))[:10]
        )
        if not found:
            return MalformedJob(f"columns {listed} hold no boards at first: give --column")
        unknown = [index for index in found if self._role(index) is None]
        answers = [index for index in unknown if not _REFERENCE.search(_name(self.names, index))]
        example = flag_with("--column", _name(self.names, (answers or found)[-1]))
        return MalformedJob(
            f"columns {listed} may each hold the boards: choose one, as with {example}, "
            "and that of their givens with --puzzle-column"
        )

    def _givens_for(self, board: int) -> int | None:
        """Return the column of givens for the column that `--column` names, or None.

        That is the candidate with the lowest role, provided that it is lower than the board's.
        """
        board_role = self._role(board)
        for role in range(_SOLUTION if board_role is None else board_role):
            found = [
                index
                for index in sorted(self.candidates)
                if index != board and self._role(index) == role
            ]
            found = [index for index in found if self.names[index] in BOARD_NAMES] or found
            if len(found) > 1:
                listed = " and ".join(_title(self.names, index) for index in found[:10])
                example = flag_with("--puzzle-column", _name(self.names, found[0]))
                raise MalformedJob(
                    f"columns {listed} may each hold the givens: choose one, as with {example}"
                )
            if found:
                return found[0]
        return None


def _is_model_text(name: str) -> bool:
    return names_a_reply(name) or names_thinking(name)


def _title(names: Sequence[str], column: int) -> str:
    """Return a column's name or number, quoted and shortened for a message."""
    return reprlib.repr("".join(names[column : column + 1]) or column + 1)


def _name(names: Sequence[str], column: int) -> str:
    """Return what a flag calls a column: its name if that is unique, or else its number."""
    name = "".join(names[column : column + 1])
    return name if name and names.count(name) == 1 else str(column + 1)
