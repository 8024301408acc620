"""The OpenAPI document, in the forms of which code generators make working clients."""

import json
from typing import Any, TypeAlias

from pydantic.json_schema import models_json_schema

from sudokuq.http.schemas import BulkRequest, LookupRequest, Problem
from sudokuq.models import Job

Schema: TypeAlias = dict[str, Any]

_REFS = "#/components/schemas/"


def ref(name: str) -> Schema:
    return {"$ref": _REFS + name}


def complete(document: dict[str, Any]) -> None:
    """Add the token, and the bodies that routes read for themselves."""
    models = [(Job, "validation"), (LookupRequest, "validation"), (Problem, "serialization")]
    _, bodies = models_json_schema(models, ref_template=_REFS + "{model}")  # type: ignore[arg-type]
    schemas = document["components"]["schemas"]
    schemas |= {**bodies["$defs"], "BulkRequest": BulkRequest.model_json_schema()}
    _name_unions(schemas)
    for schema in schemas.values():
        _simplify(schema)
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]


def _name_unions(schemas: dict[str, Schema]) -> None:
    """A generator needs a name for each union, and at most one kind of list in it."""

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
    schemas["Refusal"]["additionalProperties"] = False  # Or a failed job's status would be one too.

    spellings = [{"type": "string"}, {"type": "array", "items": ref("CellOrRow")}]
    schemas["Board"] = {"oneOf": spellings}
    cells = [{"type": kind} for kind in ("number", "string", "null")]
    schemas["CellOrRow"] = {"anyOf": [*cells, {"type": "array", "items": {}}]}
    for model in ("Job", "BatchItem"):
        for name in ("board", "puzzle"):
            field(model, name).update(_or_null("Board"))
    field("Rules", "regions").update(_or_null("Board"))
    schemas["BoardOrItem"] = {"oneOf": [*spellings, ref("BatchItem")]}
    field("Job", "boards")["anyOf"][0]["items"] = ref("BoardOrItem")
    field("Job", "puzzles")["anyOf"][0]["items"] = _or_null("Board")
    field("BulkRequest", "jobs")["items"] = ref("Job")


def _or_null(name: str) -> Schema:
    return {"anyOf": [ref(name), {"type": "null"}]}


def _simplify(schema: Schema) -> None:
    for ours, standard in (("ge", "minimum"), ("le", "maximum")):
        if ours in schema:  # Pydantic's words for a bound that is checked after a validator.
            schema[standard] = schema.pop(ours)
    if pair := schema.pop("prefixItems", None):
        schema["items"] = pair[0]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    # A generator takes a field with a default to be always there, and so to be required.
    if (default := schema.pop("default", None)) not in (None, [], False):
        words = filter(None, [schema.get("description"), f"By default {json.dumps(default)}"])
        schema["description"] = ". ".join(words)
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for each in filter(None, inner):
        _simplify(each)
