"""What all models share, and how Pydantic's complaints become ours."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sudokuq.errors import MalformedJob

_LONGEST_NAME = 40
_set = object.__setattr__


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


WholeNumber = Annotated[int, Field(strict=True, ge=-(2**53), le=2**53), BeforeValidator(_whole)]
"""5 or 5.0, but not 5.5, "5" or true."""
CellField = Annotated[
    tuple[WholeNumber, WholeNumber], Field(description="[row, column], counted from 0")
]


class Request(BaseModel):
    """Input. An unknown field is refused: it is usually a misspelt one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate `data`, raising MalformedJob for the first thing wrong with it."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise _as_malformed(error) from None

    def given_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic's own copy would skip validation and keep what was parsed from old fields."""
        copy = self.model_validate({**self.given_fields(), **(update or {})})
        return copy.__deepcopy__() if deep else copy


class Reply(BaseModel):
    """Output. An unknown field is ignored: it comes from a newer release."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    @classmethod
    def assemble(cls, fields: dict[str, Any]) -> Self:
        """Make a reply of `fields`, which are all of its fields, in order and of the right types.

        This is for replies that come by the thousand. It takes half the time of validating or of
        `model_construct`, and a third of the memory, since all share one `model_fields_set`.
        """
        reply = object.__new__(cls)
        _set(reply, "__dict__", fields)
        _set(reply, "__pydantic_fields_set__", _field_names(cls))
        _set(reply, "__pydantic_extra__", None)
        _set(reply, "__pydantic_private__", None)
        return reply


@cache
def _field_names(model: type[Reply]) -> set[str]:
    return set(model.model_fields)


def _as_malformed(error: ValidationError) -> MalformedJob:
    first = error.errors(include_url=False, include_input=False)[0]
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, MalformedJob):
        return cause
    path = [str(step)[:_LONGEST_NAME] for step in first["loc"]]
    if "constraints" in path:  # After a constraint's number, Pydantic names its type.
        del path[path.index("constraints") + 2 : path.index("constraints") + 3]
    if first["type"].startswith("union_tag"):
        path.append("type")
    pointer = "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in path)
    name = ".".join(path)
    if first["type"] in ("extra_forbidden", "invalid_key"):
        return MalformedJob(f"unknown field {name!r}", pointer)
    if first["type"] in ("model_type", "model_attributes_type"):
        return MalformedJob(f"{name or 'this'} must be a JSON object", pointer)
    if first["type"].startswith("union_tag"):
        types = first["ctx"].get("expected_tags", "").replace("'", "")
        return MalformedJob(
            f"{name} must be one of {types}" if types else f"{name} is missing", pointer
        )
    problem = (
        str(cause) if cause else first["msg"].replace("tuple", "list").replace("Tuple", "List")
    )
    return MalformedJob(f"{name or 'job'}: {problem[0].lower()}{problem[1:]}", pointer)
