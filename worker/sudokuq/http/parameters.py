"""Refuse query parameters that a route would drop. One that is misspelt could change a verdict."""

from collections.abc import Iterator
from typing import Any, get_origin

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel

from sudokuq.errors import MalformedJob
from sudokuq.models import Job


async def check_parameters(request: Request) -> None:
    """Raise MalformedJob for an unknown parameter, or for a second value where one is taken."""
    route: APIRoute = request.scope["route"]
    if not request.scope["query_string"] or not route.path.startswith("/v1/"):
        return  # Browsers, probes and scrapers add parameters of their own.
    types, seen = dict(_declared(route)), set()
    for given, _ in request.query_params.multi_items():
        name = given.replace("-", "_")
        if name not in types:
            raise MalformedJob(f"unknown parameter {given[:40]!r}: {_advice(name, [*types])}")
        if name in seen and get_origin(types[name]) is not list:
            raise MalformedJob(f"the parameter {given!r} takes one value, but is given twice")
        seen.add(name)


def _declared(route: APIRoute) -> Iterator[tuple[str, Any]]:
    """Yield the name and type of each parameter. A model stands for its fields."""
    for parameter in route.dependant.query_params:
        kind = parameter.field_info.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield from ((name, field.annotation) for name, field in kind.model_fields.items())
        else:
            yield parameter.alias, kind


def _advice(name: str, known: list[str]) -> str:
    takes = f"this route takes {', '.join(known) or 'none'}"
    if name == "solutions":
        return f'{takes}; to count solutions, give the job "check": "solutions"'
    return f"{takes}; a job's fields go in its JSON" if name in Job.model_fields else takes
