"""Refuse the query parameters that FastAPI would silently ignore.

An ignored parameter, such as a misspelt one, could give the caller a verdict on a different
question from the one they asked. `app.py` runs this check before every route.
"""

from collections.abc import Iterator
from typing import Any, get_origin

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel

from sudokuq.errors import MalformedJob
from sudokuq.models import Job


async def check_parameters(request: Request) -> None:
    """Raise MalformedJob if a parameter is unknown, or is repeated though it is not a list."""
    route: APIRoute = request.scope["route"]
    if not request.scope["query_string"] or not route.path.startswith("/v1/"):
        return  # Browsers, probes and scrapers add parameters of their own.
    types, seen = dict(_declared_parameters(route)), set()
    for given, _ in request.query_params.multi_items():
        name = given.replace("-", "_")
        if name not in types:
            raise MalformedJob(f"unknown parameter {given[:40]!r}: {_advice(name, [*types])}")
        if name in seen and get_origin(types[name]) is not list:
            raise MalformedJob(f"the parameter {given!r} takes one value, but is given twice")
        seen.add(name)


def _declared_parameters(route: APIRoute) -> Iterator[tuple[str, Any]]:
    """Yield the name and type of each of a route's query parameters.

    A route may declare its parameters as one Pydantic model. Each field is then a parameter.
    """
    for parameter in route.dependant.query_params:
        kind = parameter.field_info.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from ((name, field.annotation) for name, field in kind.model_fields.items())
        else:
            yield parameter.alias, kind


def _advice(name: str, known: list[str]) -> str:
    """Return the part of the error message that says what to send instead of `name`."""
    takes = f"this route takes {', '.join(known) or 'none'}"
    if name == "solutions":
        return f'{takes}; to count solutions, give the job "check": "solutions"'
    return f"{takes}; a job's fields go in its JSON" if name in Job.model_fields else takes
