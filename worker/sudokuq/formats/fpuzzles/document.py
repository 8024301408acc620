"""The shape of f-puzzles JSON, as far as it says anything about the rules."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.names import flag_with
from sudokuq.models.rules import MAX_CONSTRAINTS
from sudokuq.schema import Request


def _cell(name: object) -> tuple[int, int]:
    if not (found := re.fullmatch(r"[Rr](\d\d?)[Cc](\d\d?)", str(name))):
        raise ValueError("must name a cell, as R1C1 does")
    return int(found[1]) - 1, int(found[2]) - 1


Cell = Annotated[tuple[int, int], PlainValidator(_cell)]
Number = Annotated[int | None, BeforeValidator(lambda value: None if value == "" else value)]
T = TypeVar("T")
_Some = Annotated[tuple[T, ...], Field(max_length=MAX_CONSTRAINTS)]
_Cells = Annotated[tuple[Cell, ...], Field(max_length=MAX_SIZE**2)]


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
    cells: _Cells = ()
    lines: _Some[_Cells] = ()
    value: Number = None
    values: tuple[int, ...] = ()
    clones: _Cells = Field((), alias="cloneCells")
    unique: bool = True


class Letter(_Part):
    cells: list[Cell]
    value: str = Field("", pattern="^[XVxv]?$")


class Document(_Part):
    title: Any = None
    size: int | None = None
    grid: list[list[Square]] = Field(min_length=MIN_SIZE, max_length=MAX_SIZE)
    falling: bool = Field(False, alias="diagonal-")
    rising: bool = Field(False, alias="diagonal+")
    antiknight: bool = False
    antiking: bool = False
    disjointgroups: bool = False
    nonconsecutive: bool = False
    negative: tuple[str, ...] = ()

    odd: _Some[Clue] = ()
    even: _Some[Clue] = ()
    minimum: _Some[Clue] = ()
    maximum: _Some[Clue] = ()
    littlekillersum: _Some[Clue] = ()
    sandwichsum: _Some[Clue] = ()
    xsum: _Some[Clue] = ()
    skyscraper: _Some[Clue] = ()

    killercage: _Some[Shape] = ()
    extraregion: _Some[Shape] = ()
    clone: _Some[Shape] = ()
    quadruple: _Some[Shape] = ()
    difference: _Some[Shape] = ()
    ratio: _Some[Shape] = ()
    xv: _Some[Letter] = ()

    arrow: _Some[Shape] = ()
    thermometer: _Some[Shape] = ()
    palindrome: _Some[Shape] = ()
    renban: _Some[Shape] = ()
    whispers: _Some[Shape] = ()
    betweenline: _Some[Shape] = ()
    regionsumline: _Some[Shape] = ()
    entropicline: _Some[Shape] = ()
    modularline: _Some[Shape] = ()
    zipperline: _Some[Shape] = ()


def lacking(rule: str, pointer: str = "", can_be_ignored: bool = False) -> MalformedJob:
    remedy = f": give {flag_with('--ignore', rule[:80])} to judge it without" * can_be_ignored
    return MalformedJob(f"sudokuq does not have the rule {rule[:80]!r}{remedy}", pointer)
