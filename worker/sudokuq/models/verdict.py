"""What is said about one board: a verdict, or an error."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from pydantic import ConfigDict, Field, GetJsonSchemaHandler, model_validator
from pydantic_core import CoreSchema, from_json

from sudokuq.core.board import Board, to_rows
from sudokuq.core.rules import Rule
from sudokuq.core.solutions import Solutions
from sudokuq.errors import IdConflict, MalformedJob, SudokuqError
from sudokuq.models.answers import Answers
from sudokuq.schema import Reply


class Conflict(Reply):
    """One value that breaks one rule, and the cells involved."""

    rule: Rule
    index: int | None = Field(description="Which row, box, cage, constraint and so on, from 0")
    value: int | None = Field(
        description="The symbol's place in the alphabet, or a sum's total so far, or null"
    )
    cells: list[tuple[int, int]] = Field(description="[row, column], counted from 0")


class _WithAnswers(Reply):
    """Answers are Pydantic's extra fields, so those that nobody asked for take no time or room."""

    model_config = ConfigDict(extra="allow")

    def __getattr__(self, name: str) -> Any:
        if name in Answers.model_fields:
            return (self.__pydantic_extra__ or {}).get(name)
        return super().__getattr__(name)  # type: ignore[misc]

    @model_validator(mode="after")
    def _read_answers(self) -> Self:
        if extra := self.__pydantic_extra__:
            known = {name: v for name, v in Answers.model_validate(extra) if name in extra}
            self.model_fields_set.difference_update(extra.keys() - known)
            extra.clear()
            extra.update(known)
        return self

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        reference = handler(schema)
        own = handler.resolve_ref_schema(reference)
        answers = handler.resolve_ref_schema(handler(Answers.__pydantic_core_schema__))
        own["properties"] |= answers["properties"]
        own.pop("additionalProperties", None)
        return reference


if TYPE_CHECKING:
    _Answered = Answers
else:
    _Answered = _WithAnswers


class Verdict(_Answered):
    """The judgement of a well-formed board, and the answers that its job asked for."""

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
        """It breaks a rule, has a mistake, or was counted and has not exactly one solution."""
        return not self.valid or self.solutions not in (None, "one") or bool(self.mistakes)

    @classmethod
    def of(cls, findings: "Findings", **more: object) -> Self:
        size, complete, conflicts, solutions, solution, answers = findings
        fields = {
            "valid": not conflicts,
            "complete": complete,
            "solved": complete and not conflicts,
            "conflicts": [_conflict(size, *each) for each in conflicts] if conflicts else [],
            "solutions": solutions,
            "solution": solution and to_rows(solution),
            **more,
        }
        return cls.model_validate(fields | from_json(answers)) if answers else cls.assemble(fields)


FlatConflict: TypeAlias = tuple[Rule, int | None, int | None, list[int]]
"""A Conflict as a plain tuple: (rule, index, value, cells), with cells numbered row by row."""

Findings: TypeAlias = tuple[int, bool, Sequence[FlatConflict], Solutions | None, Board | None, str]
"""A verdict as it is stored: the size, whether it is complete, conflicts, solutions, solution, and
the JSON of any answers."""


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


_Line = Annotated[
    int | None,
    Field(exclude_if=lambda line: line is None, description="Set when the batch has `lines`"),
]


class VerdictRow(Verdict):
    """The verdict on one board of a batch."""

    index: int = Field(description="The board's place in the batch, from 0")
    ref: str | None = None
    line: _Line = None

    @property
    def error(self) -> None:
        """Lets a reader test `row.error` on either kind of row."""


class ErrorRow(Reply):
    """A board of a batch that was malformed, or that failed."""

    index: int = Field(description="The board's place in the batch, from 0")
    ref: str | None = None
    line: _Line = None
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
