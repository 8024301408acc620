"""What is said about one board: a verdict, or an error."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self, TypeAlias

from pydantic import Field

from sudokuq.core.board import Board, to_rows
from sudokuq.core.conflicts import FlatConflict
from sudokuq.core.rules import Rule
from sudokuq.core.solutions import Solutions
from sudokuq.errors import IdConflict, MalformedJob, SudokuqError
from sudokuq.models.base import Reply


class Conflict(Reply):
    """One value that breaks one rule, and the cells involved."""

    rule: Rule
    index: int | None = Field(description="Which row, box, cage, constraint and so on, from 0")
    value: int | None = Field(
        description="The symbol's place in the alphabet, or a sum's total so far, or null"
    )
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


Findings: TypeAlias = tuple[int, bool, Sequence[FlatConflict], Solutions | None, Board | None]
"""A verdict as it is stored: the size, whether it is complete, conflicts, solutions, solution."""


def verdict_fields(findings: Findings) -> dict[str, Any]:
    size, complete, conflicts, solutions, solution = findings
    return {
        "valid": not conflicts,
        "complete": complete,
        "solved": complete and not conflicts,
        "conflicts": [_conflict(size, *conflict) for conflict in conflicts] if conflicts else [],
        "solutions": solutions,
        "solution": solution and to_rows(solution),
    }


def _conflict(
    size: int, rule: Rule, index: int | None, value: int | None, cells: list[int]
) -> Conflict:
    at = _places(size)
    fields = {"rule": rule, "index": index, "value": value, "cells": [at[cell] for cell in cells]}
    return Conflict.assemble(fields)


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
