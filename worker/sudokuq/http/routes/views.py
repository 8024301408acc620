"""The routes that present verdicts to people: drawings, summaries and report files."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from sudokuq.http import parsing
from sudokuq.http.drawings import draw_body, draw_page
from sudokuq.http.problems import documented
from sudokuq.http.reports import stream_report
from sudokuq.http.routes.shared import (
    Offset,
    SubmittedAt,
    bodies_of,
    client_of,
    json_body,
    large_reply,
    share_of,
)
from sudokuq.http.schemas import DrawnPage, DrawnRow, JobSummary
from sudokuq.http.summaries import summarise

MAX_DRAWINGS = 24  # On one page.
_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/x-ndjson", "html": "text/html"}

router = APIRouter(prefix="/v1", tags=["views"], responses=documented(401, 422, 503))


@router.post(
    "/drawings",
    response_model=DrawnRow,
    responses=documented(400, 408, 413),
    openapi_extra=json_body("Job"),
)
async def draw_board(request: Request) -> Response:
    """Check one board against its rules and draw it. Nothing is queued or stored."""
    drawn = await bodies_of(request).parse(request, draw_body, is_slow=True, place="reply")
    return Response(drawn, media_type="application/json")


@router.get("/jobs/{id}/drawings", response_model=DrawnPage, responses=documented(404))
async def get_drawings(
    request: Request,
    id: str,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_DRAWINGS)] = 12,
    only: Literal["problems"] | None = None,
    submitted_at: SubmittedAt = None,
    step: Annotated[int | None, Query(ge=0, description="The step to draw, counted from 0")] = None,
) -> Response:
    """Describe a page of a job's rows in words, with drawings if the job has `include: ["job"]`."""
    return await large_reply(
        request, lambda client: draw_page(client.page(id, offset, limit, only, submitted_at), step)
    )


@router.post(
    "/summaries",
    response_model=JobSummary,
    responses=documented(400, 404, 408, 413),
    openapi_extra=json_body("LookupRequest"),
)
async def summarise_jobs(request: Request) -> Response:
    """Sum up jobs that have ended, as the command and the HTML report do."""
    job_ids = await bodies_of(request).parse(request, parsing.parse_lookup)
    client = client_of(request).pinning().for_threads()
    text = await summarise(client, share_of(request), request.user.tenant, job_ids)
    return Response(text, media_type="application/json")


@router.post(
    "/reports",
    response_class=Response,
    responses={
        200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}},
        **documented(400, 404, 408, 413),
    },
    openapi_extra=json_body("LookupRequest"),
)
async def write_report(
    request: Request, format: Literal["csv", "jsonl", "html"] = "csv"
) -> Response:
    """Download the rows of jobs that have ended, as `sudokuq result --output` writes them."""
    job_ids = await bodies_of(request).parse(request, parsing.parse_lookup)
    client = client_of(request).pinning().for_threads()
    return StreamingResponse(
        await stream_report(client, share_of(request), job_ids, f".{format}"),
        media_type=_MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="report.{format}"'},
    )
