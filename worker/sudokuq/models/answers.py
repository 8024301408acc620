"""What a job can ask for with `include`."""

import re
from typing import Any, Literal, TypeAlias, get_args

from pydantic import ConfigDict, Field

from sudokuq.core.board import SYMBOLS, cell_name
from sudokuq.schema import Reply

Include: TypeAlias = Literal[
    "board",
    "job",
    "mistakes",
    "ambiguity",
    "culprits",
    "redundant",
    "canonical",
    "difficulty",
    "hint",
]
INCLUDES: tuple[Include, ...] = get_args(Include)
NEED_NO_COUNT = {"board", "job", "canonical"}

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
_VALUE = re.compile(r"(?<![rc])(?<!box )(?<!row )(?<!column )[1-9]")


class Given(Reply):
    cell: _Cell
    value: int

    def spelt(self, symbols: str | None) -> str:
        return f"{cell_name(*self.cell)}={(symbols or SYMBOLS)[self.value - 1]}"


class Ambiguity(Reply):
    cells: list[_Cell] = Field(description="Every cell that is not the same in all solutions")
    repair: list[Given] = Field(description="Givens that leave one solution. None is spare")


class Difficulty(Reply):
    technique: Technique = Field(description="The highest rung that is needed")
    level: Level


class Hint(Reply):
    cell: _Cell
    value: int
    technique: Technique
    because: list[_Cell] = Field(description="Filled cells that together force it")
    text: str = Field(description="For the player. It gives values as numbers")

    def spelt(self, symbols: str | None) -> str:
        """The text, with values in that alphabet."""
        return _VALUE.sub(lambda value: (symbols or SYMBOLS)[int(value[0]) - 1], self.text)


class Answers(Reply):
    """Each is there only if it was asked for, and null where it does not apply."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    board: list[list[int]] | None = Field(default=None, description="As it was read")
    job: dict[str, Any] | None = Field(
        default=None, description="The board with its `puzzle`, `symbols` and `rules`, to draw it"
    )
    mistakes: list[_Cell] | None = Field(
        default=None, description="With one solution: the filled cells that differ from it"
    )
    ambiguity: Ambiguity | None = Field(default=None, description="With many solutions")
    culprits: list[_Cell] | None = Field(
        default=None, description="With no solution: givens that have none, unless one is removed"
    )
    redundant: list[_Cell] | None = Field(
        default=None, description="With one solution: the givens that can each be removed alone"
    )
    canonical: str | None = Field(
        default=None, description="Classic 9×9: the same for a puzzle in any disguise"
    )
    difficulty: Difficulty | None = Field(default=None, description="Classic 9×9, one solution")
    hint: Hint | None = Field(default=None, description="The same, with a blank and no mistake")
    unanswered: list[Include] | None = Field(
        default=None, description="Those that are null because the budget ran out"
    )
