"""Models of the extra answers, such as a hint, that a job can ask for with `include`."""

import re
from collections.abc import Mapping
from math import nan
from typing import Any, Literal, TypeAlias, get_args

from pydantic import ConfigDict, Field

from sudokuq.core.board import SYMBOLS, cell_name
from sudokuq.schema import Reply

Include: TypeAlias = Literal[
    "board",
    "job",
    "mistakes",
    "score",
    "ambiguity",
    "culprits",
    "redundant",
    "canonical",
    "difficulty",
    "hint",
]
INCLUDES: tuple[Include, ...] = get_args(Include)
# Asking for any answer other than these also turns on the counting of solutions.
INCLUDES_WITHOUT_SOLVING = {"board", "job", "canonical"}

# Human solving techniques, easiest first. "beyond" means that the others are not enough.
Technique: TypeAlias = Literal[
    "single",
    "locked_candidates",
    "pair",
    "x_wing",
    "triple",
    "swordfish",
    "xy_wing",
    "xyz_wing",
    "quad",
    "jellyfish",
    "beyond",
]
TECHNIQUES: tuple[Technique, ...] = get_args(Technique)
Level: TypeAlias = Literal["easy", "medium", "hard", "expert", "extreme"]
LEVELS: tuple[Level, ...] = get_args(Level)

_Cell: TypeAlias = tuple[int, int]
# Matches a digit in a hint's text that is a cell's value. It skips the digits that name a place,
# as in "r3c7", "box 2", "row 4" and "column 5".
_VALUE_IN_HINT = re.compile(r"(?<![rc])(?<!box )(?<!row )(?<!column )[1-9]")


class Given(Reply):
    """A value that is filled in as part of the puzzle."""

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


class Hint(Reply):
    """A value that the player can fill in next, and the reason for it."""

    cell: _Cell
    value: int
    technique: Technique
    because: list[_Cell] = Field(description="Filled cells that together force the value")
    text: str = Field(description="An explanation for the player, with values written as numbers")

    def with_symbols(self, symbols: str | None) -> str:
        """Return `text` with its values written in the alphabet `symbols`."""
        return _VALUE_IN_HINT.sub(lambda value: (symbols or SYMBOLS)[int(value[0]) - 1], self.text)


class Answers(Reply):
    """The extra answers. Each is present only if asked for, and is null if it does not apply."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    board: list[list[int]] | None = Field(
        default=None, description="The board as it was parsed, as rows of numbers"
    )
    job: dict[str, Any] | None = Field(
        default=None,
        description="The board with its `puzzle`, `symbols` and `rules`: enough to draw it",
    )
    mistakes: list[_Cell] | None = Field(
        default=None,
        description="For a puzzle with one solution: the filled cells that differ from it",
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
        description="For a classic 9×9 puzzle: a form that stays the same when the puzzle is "
        "relabelled, transposed, or has its rows and columns validly reordered",
    )
    difficulty: Difficulty | None = Field(
        default=None, description="For a classic 9×9 puzzle with one solution"
    )
    hint: Hint | None = Field(
        default=None,
        description="For a classic 9×9 puzzle with one solution, "
        "if the board has a blank and no mistake",
    )
    unanswered: list[Include] | None = Field(
        default=None, description="The answers that are null because the solver's budget ran out"
    )


def share_of_score(score: Mapping[str, int] | None) -> float:
    """Return the share of the blanks that are right, given the fields of a Score, or else NaN."""
    if score is None:
        return nan
    return score["right"] / score["blanks"] if score["blanks"] else 1.0
