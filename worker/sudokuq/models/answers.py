"""Models of the extra answers, such as a hint, that a job can ask for with `include`."""

import re
from collections.abc import Mapping
from math import nan
from typing import Any, Literal, TypeAlias, get_args

from pydantic import ConfigDict, Field

from sudokuq.core.board import SYMBOLS, cell_name
from sudokuq.core.techniques.catalog import Technique
from sudokuq.schema import Reply

Include: TypeAlias = Literal[
    "board",
    "job",
    "candidates",
    "mistakes",
    "wrong_marks",
    "score",
    "ambiguity",
    "culprits",
    "redundant",
    "canonical",
    "symmetry",
    "difficulty",
    "hint",
    "steps",
]
INCLUDES: tuple[Include, ...] = get_args(Include)
# Asking for any answer other than these also turns on the counting of solutions.
INCLUDES_WITHOUT_SOLVING = {"board", "job", "candidates", "canonical", "symmetry"}

Level: TypeAlias = Literal["easy", "medium", "hard", "expert", "extreme"]
LEVELS: tuple[Level, ...] = get_args(Level)
Symmetry: TypeAlias = Literal[
    "rotate_180",
    "rotate_90",
    "mirror_left_right",
    "mirror_top_bottom",
    "mirror_diagonal",
    "mirror_anti_diagonal",
]

_Cell: TypeAlias = tuple[int, int]
# Matches a number in a step's text that is a cell's value. It skips those that name a place, as in
# "r3c7" and "box 2".
_VALUE_IN_TEXT = re.compile(
    r"(?<![rc\d])(?<!box )(?<!row )(?<!column )(?<!region )(?<!diagonal )(?<!group )(?<!cage )\d+"
)


class Given(Reply):
    """A value in a cell: a given of the puzzle, or one that a step places or removes."""

    cell: _Cell
    value: int

    def with_symbols(self, symbols: str | None) -> str:
        """Return text such as "r3c7=5", with the value written in the alphabet `symbols`."""
        return f"{cell_name(*self.cell)}={(symbols or SYMBOLS)[self.value - 1]}"


class Ambiguity(Reply):
    """Where the solutions of a puzzle differ, and how to make the solution unique."""

    cells: list[_Cell] = Field(description="Every cell that is not the same in all solutions")
    repair: list[Given] = Field(
        description="Givens to add so that only one solution is left. Each of them is needed"
    )


class Score(Reply):
    """How a board has filled in its puzzle's blanks. Those not right or wrong are still blank."""

    blanks: int = Field(description="How many cells the puzzle leaves blank")
    right: int
    wrong: int


class Difficulty(Reply):
    """How hard a puzzle is for a person to solve."""

    technique: Technique = Field(description="The hardest solving technique that is needed")
    level: Level
    rating: float | None = Field(
        default=None, description="On Sudoku Explainer's scale. Null for `beyond`"
    )


class Step(Reply):
    """One deduction, which either places a value or removes candidates."""

    technique: Technique
    place: list[Given]
    remove: list[Given]
    because: list[_Cell] = Field(description="The cells of the pattern")
    text: str = Field(description="An explanation for the player, with values written as numbers")

    def with_symbols(self, symbols: str | None) -> str:
        """Return `text` with its values written in the alphabet `symbols`."""
        return _with_symbols(self.text, symbols)


class Hint(Reply):
    """A value that the player can fill in next, and the reason for it."""

    cell: _Cell
    value: int
    technique: Technique
    because: list[_Cell] = Field(description="Filled cells that, with any marks, force the value")
    text: str = Field(description="An explanation for the player, with values written as numbers")
    steps: list[Step] = Field(
        default=[], description="Those that the value needs, and its placement"
    )

    def with_symbols(self, symbols: str | None) -> str:
        """Return `text` with its values written in the alphabet `symbols`."""
        return _with_symbols(self.text, symbols)


def _with_symbols(text: str, symbols: str | None) -> str:
    return _VALUE_IN_TEXT.sub(lambda value: (symbols or SYMBOLS)[int(value[0]) - 1], text)


class Answers(Reply):
    """The extra answers. Each is present only if asked for, and is null if it does not apply."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    board: list[list[int]] | None = Field(
        default=None, description="The board as it was parsed, as rows of numbers"
    )
    job: dict[str, Any] | None = Field(
        default=None,
        description="The board with its `puzzle`, `marks`, `symbols` and `rules`, to draw it",
    )
    candidates: list[list[list[int]]] | None = Field(
        default=None,
        description="Rows of lists: for each blank cell, the values that would make no conflict",
    )
    mistakes: list[_Cell] | None = Field(
        default=None,
        description="For a puzzle with one solution: the filled cells that differ from it",
    )
    wrong_marks: list[_Cell] | None = Field(
        default=None,
        description="For a puzzle with one solution: the blank cells whose `marks` lack its value",
    )
    score: Score | None = Field(
        default=None,
        description="For a job with a `puzzle`, if that has one solution or the board is solved",
    )
    ambiguity: Ambiguity | None = Field(
        default=None, description="For a puzzle with many solutions: where they differ"
    )
    culprits: list[_Cell] | None = Field(
        default=None,
        description="For a puzzle with no solution: givens that together have no solution, "
        "but have one if any of them is removed",
    )
    redundant: list[_Cell] | None = Field(
        default=None,
        description="For a puzzle with one solution: each given that can be removed, "
        "on its own, without allowing a second solution",
    )
    canonical: str | None = Field(
        default=None,
        description="A form that stays the same when the puzzle is relabelled, turned or mirrored, "
        "and for a classic 9×9 puzzle also when its rows and columns are validly reordered",
    )
    symmetry: list[Symmetry] | None = Field(
        default=None, description="The rotations and reflections that keep the pattern of givens"
    )
    difficulty: Difficulty | None = Field(
        default=None,
        description="For a puzzle with one solution, up to 16×16, with no sums or constraints",
    )
    hint: Hint | None = Field(
        default=None, description="Like `difficulty`, if the board has a blank and no mistake"
    )
    steps: list[Step] | None = Field(
        default=None,
        description="Like `difficulty`, if the board has no mistake: the path to the solution",
    )
    unanswered: list[Include] | None = Field(
        default=None, description="The answers that are null because the solver's budget ran out"
    )


def share_of_score(score: Mapping[str, int] | None) -> float:
    """Return the share of the blanks that are right, given the fields of a Score, or else NaN."""
    if score is None:
        return nan
    return score["right"] / score["blanks"] if score["blanks"] else 1.0
