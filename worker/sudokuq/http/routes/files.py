"""The routes under `/v1/files`: submit the boards of a file, or preview how it is read."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from sudokuq.errors import SubmitError
from sudokuq.http.files.batches import Uploader, preview_of, submissions_in
from sudokuq.http.files.query import FileQuery
from sudokuq.http.problems import documented
from sudokuq.http.routes.shared import IdempotencyKey, bodies_of, client_of, reply, traceparent_of
from sudokuq.http.schemas import FileJobs, FilePreview
from sudokuq.store.admission import Receipt
from sudokuq.store.ids import new_batch_id

# The routes read their own bodies, so the OpenAPI description of the body is given by hand.
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_FILE_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": _BYTES}}

_QueryParameters = Annotated[FileQuery, Query()]

router = APIRouter(
    prefix="/v1/files", tags=["files"], responses=documented(401, 408, 413, 422, 503)
)


@router.post(
    "",
    status_code=202,
    response_model=FileJobs,
    response_description="The jobs are recorded, and each will reach a final state",
    responses=documented(409, 429),
    openapi_extra=_FILE_BODY,
)
async def submit_file(
    request: Request, query: _QueryParameters, key: IdempotencyKey = None
) -> Response:
    """Submit the boards of any file that the command reads, as one batch or more."""
    client = client_of(request)
    key = new_batch_id() if key is None else key
    uploader = Uploader(key, client.max_boards(), client.has_webhook())
    reader = partial(submissions_in, query=query, uploader=uploader)
    contents, submissions = await bodies_of(request).read_file(request, query.name, reader)
    traceparent = traceparent_of(request)
    outcomes = await client.accept_many([batch.traced(traceparent) for batch in submissions])
    jobs = [outcome.status() for outcome in outcomes if isinstance(outcome, Receipt)]
    # One refused batch fails the request. The error lists every ID, and says what was accepted.
    for outcome in outcomes:
        if isinstance(outcome, SubmitError):
            refusal = outcome.with_job_ids([batch.id for batch in submissions])
            if jobs:
                boards = sum(job.progress.total for job in jobs if job.progress)
                refusal.args = (f"{boards:,} of {contents.boards:,} boards are in, but {outcome}",)
            raise refusal
    return reply(FileJobs(**dict(contents), jobs=jobs), 202)


@router.post("/preview", response_model=FilePreview, openapi_extra=_FILE_BODY)
async def preview_file(request: Request, query: _QueryParameters) -> Response:
    """Show how a file would be read, and its first board. Nothing is submitted."""
    reader = partial(preview_of, query=query)
    return reply(await bodies_of(request).read_file(request, query.name, reader))
