"""The shape of f-puzzles JSON, as far as it says anything about the rules."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.models.base import Request

# Drawing, words for people, and settings of programs.
_NO_RULES = {
    *("line", "rectangle", "circle", "text", "cage", "fogofwar", "foglight"),
    *("author", "ruleset", "solution", "size", "successmessage"),
    *("highlightconflicts", "disabledlogic", "truecandidatesoptions"),
}


def _cell(name: object) -> tuple[int, int]:
    if not (found := re.fullmatch(r"[Rr](\d\d?)[Cc](\d\d?)", str(name))):
        raise ValueError("must name a cell, as R1C1 does")
    return int(found[1]) - 1, int(found[2]) - 1


Cell = Annotated[tuple[int, int], PlainValidator(_cell)]
Number = Annotated[int | None, BeforeValidator(lambda value: None if value == "" else value)]


class _Part(Request):
    """Its other keys say how it looks."""

    model_config = ConfigDict(extra="ignore", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        """A null region is a cell in no region. Any other null is as good as nothing."""
        if not isinstance(fields, dict):
            return fields
        return {name: v for name, v in fields.items() if v is not None or name == "region"}


class Square(_Part):
    value: Number = None
    given: bool = False
    region: int | None = -1
    candidates: tuple[int, ...] = Field((), alias="givenPencilMarks")


class Clue(_Part):
    """In a cell, or outside the grid."""

    cell: Cell
    value: Number = None
    direction: str = ""


class Shape(_Part):
    cells: tuple[Cell, ...] = ()
    lines: tuple[list[Cell], ...] = ()
    value: Number = None
    values: tuple[int, ...] = ()
    clones: tuple[Cell, ...] = Field((), alias="cloneCells")


class Letter(_Part):
    cells: list[Cell]
    value: str = Field("", pattern="^[XVxv]?$")


class Document(_Part):
    title: Any = None
    grid: list[list[Square]] = Field(min_length=MIN_SIZE, max_length=MAX_SIZE)
    falling: bool = Field(False, alias="diagonal-")
    rising: bool = Field(False, alias="diagonal+")
    antiknight: bool = False
    antiking: bool = False
    disjointgroups: bool = False
    nonconsecutive: bool = False
    negative: tuple[str, ...] = ()

    odd: tuple[Clue, ...] = ()
    even: tuple[Clue, ...] = ()
    minimum: tuple[Clue, ...] = ()
    maximum: tuple[Clue, ...] = ()
    littlekillersum: tuple[Clue, ...] = ()
    sandwichsum: tuple[Clue, ...] = ()
    xsum: tuple[Clue, ...] = ()
    skyscraper: tuple[Clue, ...] = ()

    killercage: tuple[Shape, ...] = ()
    extraregion: tuple[Shape, ...] = ()
    clone: tuple[Shape, ...] = ()
    quadruple: tuple[Shape, ...] = ()
    difference: tuple[Shape, ...] = ()
    ratio: tuple[Shape, ...] = ()
    xv: tuple[Letter, ...] = ()

    arrow: tuple[Shape, ...] = ()
    thermometer: tuple[Shape, ...] = ()
    palindrome: tuple[Shape, ...] = ()
    renban: tuple[Shape, ...] = ()
    whispers: tuple[Shape, ...] = ()
    betweenline: tuple[Shape, ...] = ()
    regionsumline: tuple[Shape, ...] = ()
    entropicline: tuple[Shape, ...] = ()
    modularline: tuple[Shape, ...] = ()
    zipperline: tuple[Shape, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _refuse_other_rules(cls, fields: Any) -> Any:
        known = {field.alias or name for name, field in cls.model_fields.items()}
        for name, value in fields.items() if isinstance(fields, dict) else ():
            if value and name not in known and str(name).lower() not in _NO_RULES:
                raise lacking(str(name), "")
        return fields


def lacking(rule: str, pointer: str) -> MalformedJob:
    return MalformedJob(f"sudokuq does not have the rule {rule[:60]!r}", pointer)
