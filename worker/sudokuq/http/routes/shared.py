"""What the routes share."""

from typing import Annotated, Any

from fastapi import Header, Query, Request, Response
from pydantic import BaseModel

from sudokuq.http.bodies import Bodies
from sudokuq.http.client import GatewayClient
from sudokuq.http.openapi import ref
from sudokuq.http.waits import Waits
from sudokuq.models.job import MAX_BATCH
from sudokuq.tracing import current_traceparent

Offset = Annotated[int, Query(ge=0, le=MAX_BATCH, description="An input index")]
IdempotencyKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="The first job's ID. The next has `.2` added"),
]


def json_body(model: str) -> dict[str, Any]:
    """Routes read their own bodies, so FastAPI has to be told what those are."""
    schema = ref(model)
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def reply(model: BaseModel, status: int = 200) -> Response:
    """The model is valid already, so FastAPI need not check it again."""
    return Response(model.model_dump_json(), status, media_type="application/json")


def client_of(request: Request) -> GatewayClient:
    """The caller's own client, which can reach no other tenant's jobs."""
    client: GatewayClient = request.app.state.client
    return client.for_tenant(request.user.tenant)


def traceparent_of(request: Request) -> str | None:
    return current_traceparent(request.headers.get("traceparent"))


def waits_of(request: Request) -> Waits:
    waits: Waits = request.app.state.waits
    return waits


def bodies_of(request: Request) -> Bodies:
    bodies: Bodies = request.app.state.bodies
    return bodies
