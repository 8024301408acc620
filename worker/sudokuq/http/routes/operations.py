"""The routes for operators: the service's status, health checks and Prometheus metrics."""

from fastapi import APIRouter, Request, Response

from sudokuq.errors import Unavailable
from sudokuq.http import metrics
from sudokuq.http.errors import Forbidden
from sudokuq.http.problems import documented
from sudokuq.http.routes.shared import bodies_of, client_of, reply, waits_of
from sudokuq.http.schemas import Health, Limits
from sudokuq.http.waits import STOPPING
from sudokuq.models import ServiceStatus

router = APIRouter(tags=["operations"])


@router.get("/v1/status", response_model=ServiceStatus, responses=documented(401, 422, 503))
async def get_status(request: Request) -> Response:
    """Get the state of the queues, workers and tenants. A tenant's token sees no other tenant."""
    caller, status = request.user, await client_of(request).status()
    if not caller.is_operator:
        status = status.seen_by(caller.tenant)
    if not caller.may_see_ids:  # Dead letters can contain job IDs.
        status = status.model_copy(update={"set_aside": []})
    return reply(status)


@router.get("/v1/limits", responses=documented(401, 422))
async def get_limits(request: Request) -> Limits:
    """Get this gateway's limit on the size of a request."""
    return Limits(max_body=bodies_of(request).max_body)


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", responses=documented(503), openapi_extra={"security": []})
async def check_alive(request: Request) -> Health:
    """Check that the gateway needs no restart, which it does only if Redis refuses its login."""
    await request.app.state.client.check_login()
    return Health()


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=documented(503), openapi_extra={"security": []})
async def check_ready(request: Request) -> Health:
    """Check that a job could be accepted now. If not, `detail` names the cause."""
    if waits_of(request).is_draining:
        raise Unavailable(STOPPING)
    await request.app.state.client.check_ready()
    return Health()


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **documented(401, 403, 503)},
)
async def get_metrics(request: Request) -> Response:
    """Get Prometheus metrics for the whole deployment."""
    if not request.user.is_operator:
        raise Forbidden(
            "the metrics cover all tenants, so they need SUDOKUQ_METRICS_TOKEN or SUDOKUQ_API_TOKEN"
        )
    return Response(
        metrics.render(await client_of(request).status()), media_type=metrics.MEDIA_TYPE
    )
