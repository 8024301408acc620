"""Define Pydantic models for the keys of f-puzzles JSON that affect the rules.

{"size": 9, "grid": [[{"value": 5, "given": true}, {}, ...], ...],
 "thermometer": [{"lines": [["R1C1", "R1C2", "R1C3"]]}]}
"""

import re
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats.names import flag_with
from sudokuq.models.rules import MAX_CONSTRAINTS
from sudokuq.schema import Request


def _parse_cell(name: object) -> tuple[int, int]:
    """Parse a cell name such as `R1C1` to a row and a column that count from 0."""
    if not (found := re.fullmatch(r"[Rr](\d\d?)[Cc](\d\d?)", str(name))):
        raise ValueError("must name a cell, as R1C1 does")
    return int(found[1]) - 1, int(found[2]) - 1


NamedCell = Annotated[tuple[int, int], PlainValidator(_parse_cell)]
# f-puzzles writes an empty string for a clue with no number.
Number = Annotated[int | None, BeforeValidator(lambda value: None if value == "" else value)]
T = TypeVar("T")
_BoundedList = Annotated[tuple[T, ...], Field(max_length=MAX_CONSTRAINTS)]
_NamedCells = Annotated[tuple[NamedCell, ...], Field(max_length=MAX_SIZE**2)]


class _FpuzzlesModel(Request):
    """The base of these models. It ignores unknown keys, since `keys.py` checks those for rules."""

    model_config = ConfigDict(extra="ignore", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        """Treat null as an absent key, except for `region`, where null means "in no region"."""
        if not isinstance(fields, dict):
            return fields
        return {name: v for name, v in fields.items() if v is not None or name == "region"}


class Square(_FpuzzlesModel):
    """One cell of the grid. A `region` of -1, the default, means the cell's ordinary box."""

    value: Number = None
    given: bool = False
    region: int | None = -1
    candidates: tuple[int, ...] = Field((), alias="givenPencilMarks")


class Clue(_FpuzzlesModel):
    """A clue at one position, which is a cell of the grid or a position just outside it."""

    cell: NamedCell
    value: Number = None
    direction: str = ""


class Shape(_FpuzzlesModel):
    """A clue that covers several cells: a cage, a line, a dot between cells, and so on."""

    cells: _NamedCells = ()
    lines: _BoundedList[_NamedCells] = ()
    value: Number = None
    values: tuple[int, ...] = ()
    clones: _NamedCells = Field((), alias="cloneCells")
    unique: bool = True


class Letter(_FpuzzlesModel):
    """An X or a V between two cells, which says that they add up to 10 or to 5."""

    cells: list[NamedCell]
    value: str = Field("", pattern="^[XVxv]?$")


class Document(_FpuzzlesModel):
    """A whole puzzle. Its fields are named after the keys of the JSON.

    `negative` lists the kinds of clue that are all given, so that the absence of one is a clue too.
    """

    title: Any = None
    size: int | None = None
    grid: list[list[Square]] = Field(min_length=MIN_SIZE, max_length=MAX_SIZE)
    falling_diagonal: bool = Field(False, alias="diagonal-")
    rising_diagonal: bool = Field(False, alias="diagonal+")
    antiknight: bool = False
    antiking: bool = False
    disjointgroups: bool = False
    nonconsecutive: bool = False
    negative: tuple[str, ...] = ()

    odd: _BoundedList[Clue] = ()
    even: _BoundedList[Clue] = ()
    minimum: _BoundedList[Clue] = ()
    maximum: _BoundedList[Clue] = ()
    littlekillersum: _BoundedList[Clue] = ()
    sandwichsum: _BoundedList[Clue] = ()
    xsum: _BoundedList[Clue] = ()
    skyscraper: _BoundedList[Clue] = ()

    killercage: _BoundedList[Shape] = ()
    extraregion: _BoundedList[Shape] = ()
    clone: _BoundedList[Shape] = ()
    quadruple: _BoundedList[Shape] = ()
    difference: _BoundedList[Shape] = ()
    ratio: _BoundedList[Shape] = ()
    xv: _BoundedList[Letter] = ()

    arrow: _BoundedList[Shape] = ()
    thermometer: _BoundedList[Shape] = ()
    palindrome: _BoundedList[Shape] = ()
    renban: _BoundedList[Shape] = ()
    whispers: _BoundedList[Shape] = ()
    betweenline: _BoundedList[Shape] = ()
    regionsumline: _BoundedList[Shape] = ()
    entropicline: _BoundedList[Shape] = ()
    modularline: _BoundedList[Shape] = ()
    zipperline: _BoundedList[Shape] = ()


def unsupported_rule(rule: str, pointer: str = "", can_be_ignored: bool = False) -> MalformedJob:
    """Return the error for a rule that sudokuq does not support."""
    flag = flag_with("--ignore", rule[:80])
    remedy = f": give {flag} to judge it without" if can_be_ignored else ""
    return MalformedJob(f"sudokuq does not have the rule {rule[:80]!r}{remedy}", pointer)
