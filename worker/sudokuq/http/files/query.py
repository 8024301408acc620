"""The query parameters that go with an uploaded file.

Apart from `name`, they are the command's flags, and are built from the table in `formats/flags.py`.
"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model, model_validator

from sudokuq.formats.flags import Flag, flags_of
from sudokuq.models.job import MAX_REF_LENGTH
from sudokuq.schema import Request

# A switch with no value, as in `?solutions`, is on.
_Switch = Annotated[bool, BeforeValidator(lambda value: True if value == "" else value)]


class _BaseQuery(Request):
    """The part of the query that does not come from the table."""

    name: str = Field(
        default="",
        max_length=MAX_REF_LENGTH,
        description="The file's name. Its extension helps to tell its format, "
        "and the name is the jobs' `ref`",
    )

    @model_validator(mode="before")
    @classmethod
    def _accept_hyphens(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Accept `no-blanks`, as the command spells it, as well as `no_blanks`."""
        return {name.replace("-", "_"): value for name, value in given.items()}


def _field_for(flag: Flag) -> Any:
    """Return the type and the Pydantic field for one row of the table."""
    match flag.type:
        case "switch":
            return _Switch, Field(False, description=flag.help)
        case "text" | "json":
            return str | None, Field(None, description=flag.help)
        case "list":
            return list[str], Field([], description=flag.help)
        case "integer":
            return int | None, Field(None, ge=flag.minimum, le=flag.maximum, description=flag.help)
        case "choice":
            choice: Any = Annotated[Literal[tuple(flag.choices)], BeforeValidator(str.lower)]
            return choice | None, Field(None, description=flag.help)


if TYPE_CHECKING:  # A type checker cannot use a class that is made at run time.
    FileQuery = _BaseQuery
else:
    FileQuery = create_model(
        "FileQuery",
        __base__=_BaseQuery,
        __module__=__name__,  # So that a query can be pickled for the process that reads the file.
        **{flag.name: _field_for(flag) for flag in flags_of("gateway")},
    )
