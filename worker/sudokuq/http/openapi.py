"""Complete the OpenAPI document that FastAPI generates.

The document lacks the request bodies, and has constructs from which code generators make broken
clients. This module adds the former and rewrites the latter. `make interop` tests the result.
"""

import json
from typing import Any, TypeAlias

from pydantic.json_schema import models_json_schema

from sudokuq.http.schemas import BulkRequest, LookupRequest
from sudokuq.models import Job
from sudokuq.models.gateway import Problem

Schema: TypeAlias = dict[str, Any]

_REFS = "#/components/schemas/"


def ref(name: str) -> Schema:
    """Return a reference to the schema of that name in the document's components."""
    return {"$ref": _REFS + name}


def complete(document: dict[str, Any]) -> None:
    """Add bearer authentication and the missing bodies to `document`, and simplify its schemas.

    FastAPI does not know the request bodies, because the routes read and parse those themselves.
    """
    models = [(Job, "validation"), (LookupRequest, "validation"), (Problem, "serialization")]
    _, bodies = models_json_schema(models, ref_template=_REFS + "{model}")  # type: ignore[arg-type]
    schemas = document["components"]["schemas"]
    schemas |= {**bodies["$defs"], "BulkRequest": BulkRequest.model_json_schema()}
    del schemas["Answers"]  # A verdict lists their fields as its own.
    _name_unions(schemas)
    for schema in schemas.values():
        _simplify(schema)
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]  # The empty choice makes the token optional.


def _name_unions(schemas: dict[str, Schema]) -> None:
    """Replace inline unions with references to named schemas.

    Code generators need a name for each union, and cannot handle two array types in one union.
    """

    def field(model: str, name: str) -> Schema:
        found: Schema = schemas[model]["properties"][name]
        return found

    for model, name, union in (
        ("JobList", "jobs", "StatusOrRefusal"),
        ("Page", "rows", "Row"),
        ("Rules", "constraints", "Constraint"),
    ):
        choices = field(model, name)["items"]
        schemas[union] = {key.replace("anyOf", "oneOf"): value for key, value in choices.items()}
        field(model, name)["items"] = ref(union)
    schemas["DrawnRow"]["properties"]["row"] = ref("Row")
    # Without this, a failed job's status, which also has `id` and `error`, would match Refusal.
    schemas["Refusal"]["additionalProperties"] = False

    # A board is a string, an array of cells or an array of rows. The two arrays become one type.

    board_forms = [{"type": "string"}, {"type": "array", "items": ref("CellOrRow")}]
    schemas["Board"] = {"oneOf": board_forms}
    cells = [{"type": kind} for kind in ("number", "string", "null")]
    schemas["CellOrRow"] = {"anyOf": [*cells, {"type": "array", "items": {}}]}
    for model in ("Job", "BatchItem"):
        for name in ("board", "puzzle"):
            field(model, name).update(_or_null("Board"))
    field("Rules", "regions").update(_or_null("Board"))
    schemas["BoardOrItem"] = {"oneOf": [*board_forms, ref("BatchItem")]}
    field("Job", "boards")["anyOf"][0]["items"] = ref("BoardOrItem")
    field("Job", "puzzles")["anyOf"][0]["items"] = _or_null("Board")
    field("BulkRequest", "jobs")["items"] = ref("Job")


def _or_null(name: str) -> Schema:
    return {"anyOf": [ref(name), {"type": "null"}]}


def _simplify(schema: Schema) -> None:
    """Rewrite a schema, and those nested in it, with keywords that code generators understand."""
    # Pydantic writes `ge` and `le` for a bound that is checked after a validator.
    for pydantic_name, standard_name in (("ge", "minimum"), ("le", "maximum")):
        if pydantic_name in schema:
            schema[standard_name] = schema.pop(pydantic_name)
    # A tuple, such as a cell's row and column, becomes an array of its first item's type.
    if item_types := schema.pop("prefixItems", None):
        schema["items"] = item_types[0]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    # Generators treat a field with a default as required, so defaults move into the description.
    if (default := schema.pop("default", None)) not in (None, [], False):
        sentences = filter(None, [schema.get("description"), f"By default {json.dumps(default)}"])
        schema["description"] = ". ".join(sentences)
    nested = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for each in filter(None, nested):
        _simplify(each)
