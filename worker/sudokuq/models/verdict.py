"""What is said about one board: a verdict, or an error."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, Self, TypeAlias

from pydantic import Field

from sudokuq.core.board import to_rows
from sudokuq.core.check import Clash
from sudokuq.core.rules import Rule
from sudokuq.core.solutions import Count, Solutions
from sudokuq.errors import IdConflict, MalformedJob, SudokuqError
from sudokuq.models.base import Reply


class Conflict(Reply):
    """One value that breaks one rule, and the cells involved."""

    rule: Rule
    index: int | None = Field(description="Which row, column, box, cage and so on, from 0")
    value: int = Field(description="The symbol's place in the alphabet; for `cage_sum`, the total")
    cells: list[tuple[int, int]] = Field(description="[row, column], counted from 0")


class Verdict(Reply):
    """The judgement of a well-formed board."""

    valid: bool = Field(description="No conflict. It does not say that the board can be solved")
    complete: bool = Field(description="No blank")
    solved: bool = Field(description="Valid and complete")
    conflicts: list[Conflict]
    solutions: Solutions | None = Field(default=None, description="Set when `check` is `solutions`")
    solution: list[list[int]] | None = Field(
        default=None, description="Set when there is exactly one"
    )

    @property
    def is_problem(self) -> bool:
        """It breaks a rule, or its solutions were counted and are not exactly one."""
        return not self.valid or self.solutions not in (None, "one")


class Findings(NamedTuple):
    """What the core found. Workers store this; only a reader pays for building a Verdict."""

    size: int
    complete: bool
    clashes: Sequence[Clash]
    counted: Count | None = None

    def verdict(self) -> Verdict:
        size, complete, clashes, counted = self
        solutions, solution = counted or (None, None)
        return Verdict.assemble(
            {
                "valid": not clashes,
                "complete": complete,
                "solved": complete and not clashes,
                "conflicts": conflicts_of(clashes, size) if clashes else [],
                "solutions": solutions,
                "solution": solution and to_rows(solution),
            }
        )


def conflicts_of(clashes: Iterable[Clash], size: int) -> list[Conflict]:
    at = _places(size)
    return [
        Conflict.assemble(
            {"rule": rule, "index": number, "value": value, "cells": [at[cell] for cell in cells]}
        )
        for rule, number, value, cells in clashes
    ]


@cache
def _places(size: int) -> list[tuple[int, int]]:
    return [divmod(cell, size) for cell in range(size * size)]


class ErrorInfo(Reply):
    """Why a job or a board has no verdict."""

    code: str = Field(examples=["malformed"])
    message: str = Field(examples=["r3c7: 10 is out of range for a 9×9 board"])
    pointer: str | None = Field(default=None, description="A JSON Pointer", examples=["/board/2/6"])

    @property
    def is_refusal(self) -> bool:
        """The input was at fault, not the service."""
        return self.code in (MalformedJob.code, IdConflict.code)

    @classmethod
    def of(cls, error: SudokuqError) -> Self:
        return cls(code=error.code, message=str(error), pointer=getattr(error, "pointer", None))


class VerdictRow(Verdict):
    """The verdict on one board of a batch."""

    index: int = Field(description="The board's place in the batch, from 0")
    ref: str | None = None

    @property
    def error(self) -> None:
        """Lets a reader test `row.error` on either kind of row."""


class ErrorRow(Reply):
    """A board of a batch that was malformed, or that failed."""

    index: int = Field(description="The board's place in the batch, from 0")
    ref: str | None = None
    error: ErrorInfo

    @property
    def valid(self) -> None:
        """Neither valid nor invalid. Lets a reader test `row.valid` on either kind of row."""

    @property
    def is_problem(self) -> bool:
        return True


Row: TypeAlias = VerdictRow | ErrorRow


class Page(Reply):
    """Some rows of a batch, in input order."""

    rows: list[Row]
    next: int | None = Field(description="The next offset; null past the end of an ended batch")
