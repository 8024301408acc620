"""The model of a job's `rules` field, and its conversion to the core's RuleSet."""

from collections.abc import Sequence
from functools import lru_cache
from math import isqrt
from typing import Annotated

from pydantic import BeforeValidator, Field, StrictBool

from sudokuq.constraints import AnyConstraint
from sudokuq.core.board import MAX_SIZE, MAX_TEXT
from sudokuq.core.rules import RuleSet, build_rules, errors_at
from sudokuq.errors import MalformedJob
from sudokuq.schema import CellField, Request, WholeNumber

MAX_GROUPS = 1_000
MAX_CAGES = 625  # One for each cell of a 25×25 board.
MAX_CONSTRAINTS = 2_000
MAX_CONSTRAINT_CELLS = 5_000  # Listed by all the constraints together.
MAX_NO_UNMARKED = 4  # Each of these constraints covers the whole board, though it lists no cells.
_MAX_LABEL_LENGTH = 32

_CellList = Annotated[tuple[CellField, ...], Field(max_length=MAX_SIZE)]
_BoxSide = Annotated[WholeNumber, Field(ge=1, le=MAX_SIZE)]


def _labels(spelling: object) -> tuple[str, ...]:
    """Return a region label for each cell, from a string, a flat list or a list of rows."""
    if not isinstance(spelling, str | list | tuple) or len(spelling) > MAX_TEXT:
        raise ValueError("must be a string or a list with a label for each cell")
    if isinstance(spelling, str):
        return tuple("".join(spelling.split()))
    size = len(spelling)
    rows = ["".join(row.split()) if isinstance(row, str) else row for row in spelling]
    has_rows = size <= MAX_SIZE and all(
        isinstance(row, str | list | tuple) and len(row) == size for row in rows
    )
    return tuple(map(_label, [label for row in rows for label in row] if has_rows else spelling))


def _label(label: object) -> str:
    """Return one label as text, so that 1, 1.0 and "1" name the same region."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if type(label) not in (int, str) or len(text := str(label)) > _MAX_LABEL_LENGTH:
        raise ValueError("needs a whole number or a short string for each cell, in even rows")
    return text


Regions = Annotated[
    tuple[str, ...],
    BeforeValidator(_labels, json_schema_input_type=str | list[int | str] | list[list[int | str]]),
]


class Cage(Request):
    """Cells that may not repeat a value and, if `sum` is given, must add up to it."""

    cells: _CellList
    sum: WholeNumber | None = None


class Rules(Request):
    """The shape of the boxes, and any variants."""

    box: tuple[_BoxSide, _BoxSide] | None = Field(
        default=None, description="[rows, columns] of a box"
    )
    diagonal: StrictBool = Field(default=False, description="No repeat on either long diagonal")
    anti_knight: StrictBool = Field(default=False, description="No repeat a knight's move apart")
    anti_king: StrictBool = Field(default=False, description="No repeat a king's move apart")
    no_blanks: StrictBool = Field(default=False, description="A blank is a conflict")
    regions: Regions | None = Field(
        default=None, description="Jigsaw regions, which replace the boxes: a label for each cell"
    )
    groups: tuple[_CellList, ...] = Field(
        default=(),
        max_length=MAX_GROUPS,
        description="More lists of cells that may not repeat a value",
    )
    cages: tuple[Cage, ...] = Field(default=(), max_length=MAX_CAGES, description="Killer cages")
    constraints: tuple[AnyConstraint, ...] = Field(
        default=(), max_length=MAX_CONSTRAINTS, description="Lines, dots, arrows and other clues"
    )

    @property
    def board_size(self) -> int | None:
        """The size of board that the regions or the boxes are for, if there are any."""
        if self.regions is not None:
            return isqrt(len(self.regions))
        return self.box[0] * self.box[1] if self.box else None

    @property
    def max_conflict_cells(self) -> int:
        """An estimate of the most cells that the variants can list in one board's conflicts.

        The judge uses it to limit how many boards it checks at once.
        """
        # These rules apply to every cell, and can put each cell in several conflicts.
        whole_board_rules = self.anti_knight + self.anti_king + _count_no_unmarked(self.constraints)
        lists = [
            *self.groups,
            *(c.cells for c in self.cages),
            *(c.listed_cells for c in self.constraints),
        ]
        return 4 * MAX_SIZE**2 * whole_board_rules + sum(map(len, lists))


@lru_cache(maxsize=32)
def rule_set(rules: Rules | None, size: int) -> RuleSet:
    """Return the RuleSet for these rules on a board of this size. Raises MalformedJob.

    The cache gives equal rules the same RuleSet object, so they also share whatever is cached for
    it.
    """
    if rules is None:
        return build_rules(size)
    _check_constraints(rules.constraints, size)
    return build_rules(
        size,
        box=rules.box,
        regions=rules.regions,
        diagonal=rules.diagonal,
        anti_knight=rules.anti_knight,
        anti_king=rules.anti_king,
        no_blanks=rules.no_blanks,
        groups=rules.groups,
        cages=[(cage.sum, cage.cells) for cage in rules.cages],
        constraints=rules.constraints,
    )


def _count_no_unmarked(constraints: Sequence[AnyConstraint]) -> int:
    return sum(each.type == "no_unmarked" for each in constraints)


def _check_constraints(constraints: Sequence[AnyConstraint], size: int) -> None:
    """Raise MalformedJob if the constraints exceed a limit, or if one does not fit this size."""
    if (cells := sum(len(each.listed_cells) for each in constraints)) > MAX_CONSTRAINT_CELLS:
        message = f"constraints list {cells:,} cells; the limit is {MAX_CONSTRAINT_CELLS:,}"
        raise MalformedJob(message, "/rules/constraints")
    if _count_no_unmarked(constraints) > MAX_NO_UNMARKED:
        message = f"constraints have more than {MAX_NO_UNMARKED} of no_unmarked: join their `of`"
        raise MalformedJob(message, "/rules/constraints")
    for number, constraint in enumerate(constraints):
        with errors_at(f"constraints/{number}"):
            constraint.check_fits(size)
