"""The command's flags, as the parameters that go with a file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from sudokuq.core.board import MAX_SIZE, MIN_SIZE
from sudokuq.errors import MalformedJob
from sudokuq.formats import FORMATS, ReadOptions
from sudokuq.formats.flags import job_fields, parse_rules, read_options
from sudokuq.formats.readers.json_nodes import parse
from sudokuq.models.job import MAX_REF
from sudokuq.schema import Request

_Switch = Annotated[bool, BeforeValidator(lambda value: True if value == "" else value)]
_Format = Annotated[Literal[FORMATS], BeforeValidator(str.lower)]  # type: ignore[valid-type]


class FileQuery(Request):
    name: str = Field(
        default="",
        max_length=MAX_REF,
        description="The file's name. Its ending helps to tell its form, and it is the jobs' `ref`",
    )
    format: _Format | None = Field(default=None, description="How to read the file")
    size: int | None = Field(default=None, ge=MIN_SIZE, le=MAX_SIZE, description="Cells in a row")
    column: str | None = Field(default=None, description="The column or key of the boards")
    puzzle_column: str | None = Field(default=None, description="That of their givens, or `none`")
    ref_column: str | None = Field(default=None, description="That of their refs, or `none`")
    ignore: list[str] = Field(default=[], description="Columns or keys that are only labels")
    records: str | None = Field(default=None, description="Only this JSON list, or this sheet")
    blanks: list[str] = Field(default=[], description="More marks for a blank, such as `X,?`")
    symbols: str | None = Field(default=None, description="The alphabet, in order")
    box: str | None = Field(default=None, description="Rows and columns of a box, such as `2x3`")
    no_blanks: _Switch = Field(default=False, description="A board that is not full is invalid")
    rules: str | None = Field(default=None, description="Variant rules, as JSON")
    solutions: _Switch = Field(default=False, description="Also count solutions")
    include: list[str] = Field(default=[], description="More answers, such as `hint,job`")
    budget: int | None = Field(default=None, ge=1, description="The solver's work on each board")
    notify: _Switch = Field(default=False, description="Call the webhook as each job ends")

    def for_reading(self) -> ReadOptions:
        return read_options({**dict(self), "keep": ()})

    def for_jobs(self) -> dict[str, Any]:
        try:
            rules = parse_rules(parse(self.rules).value) if self.rules else {}
        except MalformedJob as error:
            raise MalformedJob(f"--rules: {error}") from None
        return job_fields(dict(self), rules)

    @model_validator(mode="before")
    @classmethod
    def _spelt_as_flags_too(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name.replace("-", "_"): value for name, value in given.items()}
