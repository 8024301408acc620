"""Models of the result for one board: a verdict, or the error that prevented one."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from pydantic import ConfigDict, Field, GetJsonSchemaHandler, model_validator
from pydantic_core import CoreSchema, from_json

from sudokuq.core.board import Board, to_rows
from sudokuq.core.rules import Rule
from sudokuq.core.solutions import Solutions
from sudokuq.errors import IdConflict, MalformedJob, SudokuqError
from sudokuq.models.answers import Answers
from sudokuq.schema import UNLESS_NONE, Reply


class Conflict(Reply):
    """One value that breaks one rule, and the cells involved."""

    rule: Rule
    index: int | None = Field(description="Which row, box, cage, constraint and so on, from 0")
    value: int | None = Field(
        description="The value at fault, as its position in the alphabet from 1. For a sum, "
        "the total so far. Null if neither applies"
    )
    cells: list[tuple[int, int]] = Field(description="[row, column], counted from 0")


class _WithAnswers(Reply):
    """Gives a model the fields of Answers, but stores them as Pydantic's "extra" fields.

    Most verdicts have no extra answers, and this way an answer that was not asked for takes no time
    or memory. Reading it as an attribute gives None.
    """

    model_config = ConfigDict(extra="allow")

    def __getattr__(self, name: str) -> Any:
        if name in Answers.model_fields:
            return (self.__pydantic_extra__ or {}).get(name)
        return super().__getattr__(name)  # type: ignore[misc]

    @model_validator(mode="after")
    def _read_answers(self) -> Self:
        """Validate the extra fields as Answers, and drop any that this release does not know."""
        if extra := self.__pydantic_extra__:
            known = {
                name: answer for name, answer in Answers.model_validate(extra) if name in extra
            }
            self.model_fields_set.difference_update(extra.keys() - known)
            extra.clear()
            extra.update(known)
        if not extra:  # As `assemble` has it. To older versions of Pydantic, {} differs from None.
            object.__setattr__(self, "__pydantic_extra__", None)
        return self

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        """List the answers in the JSON schema as if they were ordinary fields."""
        reference = handler(schema)
        own_schema = handler.resolve_ref_schema(reference)
        answers = handler.resolve_ref_schema(handler(Answers.__pydantic_core_schema__))
        own_schema["properties"] |= answers["properties"]
        own_schema.pop("additionalProperties", None)
        return reference


# A type checker sees the answers as ordinary fields. At run time they are extra fields.
if TYPE_CHECKING:
    _Answered = Answers
else:
    _Answered = _WithAnswers


class Verdict(_Answered):
    """The judgement of a well-formed board, and the answers that its job asked for."""

    valid: bool = Field(
        description="The board has no conflict. This does not mean that it can be solved"
    )
    complete: bool = Field(description="The board has no blank")
    solved: bool = Field(description="Valid and complete")
    conflicts: list[Conflict]
    solutions: Solutions | None = Field(default=None, description="Set when `check` is `solutions`")
    solution: list[list[int]] | None = Field(
        default=None, description="Set when there is exactly one solution"
    )

    @property
    def is_problem(self) -> bool:
        """Whether it has a conflict, a wrong entry or mark, or was counted and is not unique."""
        # Reading an answer is slow, and most verdicts have none.
        is_wrong = self.model_extra and (
            self.mistakes or self.wrong_marks or (self.score and self.score.wrong)
        )
        return not self.valid or self.solutions not in (None, "one") or bool(is_wrong)

    @classmethod
    def of(cls, findings: "Findings", **more: object) -> Self:
        """Build a verdict from Findings. `more` has the fields that a subclass adds."""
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
"""A verdict as a plain tuple, which is much cheaper to make and to store than a Verdict.

Its items are the board's size, whether the board is complete, its conflicts, the number of
solutions, the unique solution, and the JSON of the extra answers ("" if there are none).
"""


def _conflict(
    size: int, rule: Rule, index: int | None, value: int | None, cells: list[int]
) -> Conflict:
    coordinates = _coordinates(size)
    pairs = [coordinates[cell] for cell in cells]
    return Conflict.assemble({"rule": rule, "index": index, "value": value, "cells": pairs})


@cache
def _coordinates(size: int) -> list[tuple[int, int]]:
    """Return the (row, column) of each cell number."""
    return [divmod(cell, size) for cell in range(size * size)]


class ErrorInfo(Reply):
    """Why a job or a board has no verdict."""

    code: str = Field(examples=["malformed"])
    message: str = Field(examples=["r3c7: 10 is out of range for a 9×9 board"])
    pointer: str | None = Field(default=None, description="A JSON Pointer", examples=["/board/2/6"])

    @property
    def is_refusal(self) -> bool:
        """Whether the caller's input was at fault, and not the service."""
        return self.code in (MalformedJob.code, IdConflict.code)

    @classmethod
    def of(cls, error: SudokuqError) -> Self:
        return cls(code=error.code, message=str(error), pointer=getattr(error, "pointer", None))


_Line = Annotated[int | None, Field(description="Set when the batch has `lines`", **UNLESS_NONE)]


class VerdictRow(Verdict):
    """The verdict on one board of a batch."""

    index: int = Field(description="The board's place in the batch, from 0")
    ref: str | None = None
    line: _Line = None

    @property
    def error(self) -> None:
        """Always None, so that a caller can test `row.error` on either kind of row."""


class ErrorRow(Reply):
    """The error for one board of a batch, which was malformed or could not be judged."""

    index: int = Field(description="The board's place in the batch, from 0")
    ref: str | None = None
    line: _Line = None
    error: ErrorInfo

    @property
    def valid(self) -> None:
        """Always None, so that a caller can test `row.valid` on either kind of row."""

    @property
    def is_problem(self) -> bool:
        return True


Row: TypeAlias = VerdictRow | ErrorRow


class Page(Reply):
    """One page of a batch's rows, in input order."""

    rows: list[Row]
    next: int | None = Field(
        description="The `offset` of the next page. Null past the last row of an ended batch"
    )
    submitted_at: datetime = Field(
        description="When the job was accepted. Pass it on, to get later pages of the same job only"
    )
