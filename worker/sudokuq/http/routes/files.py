"""The routes under `/v1/files`: submit the boards of a file, or preview how it is read."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.requests import ClientDisconnect

from sudokuq.errors import IdConflict, SubmitError
from sudokuq.http.files.batches import Uploader, preview_of, submissions_in
from sudokuq.http.files.query import FileQuery
from sudokuq.http.problems import documented
from sudokuq.http.routes.shared import (
    IdempotencyKey,
    bodies_of,
    client_of,
    reply,
    share_of,
    traceparent_of,
)
from sudokuq.http.schemas import FileJobs, FilePreview
from sudokuq.http.stored_jobs import StoredJob
from sudokuq.store.admission import Receipt
from sudokuq.store.ids import new_batch_id
from sudokuq.store.submissions import Submission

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
    await _check_is_wanted(request, submissions)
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


async def _check_is_wanted(request: Request, batches: Sequence[Submission]) -> None:
    """Raise an error if the sender has left, or if a part that it sent earlier was cancelled."""
    if await request.is_disconnected():
        raise ClientDisconnect
    if len(batches) == 1:
        return
    job_ids, client = [batch.id for batch in batches], client_of(request).for_threads()

    def find_states() -> set[str | None]:
        found = client.look_up(job_ids)
        return {job.status().state if isinstance(job, StoredJob) else None for job in found}

    # None stands for a batch that is not stored, and that this request would add.
    if {"cancelled", None} <= await share_of(request).in_thread(find_states):
        error = IdConflict("its job was cancelled, so the rest of the file was not submitted")
        raise error.with_job_ids(job_ids)


@router.post("/preview", response_model=FilePreview, openapi_extra=_FILE_BODY)
async def preview_file(request: Request, query: _QueryParameters) -> Response:
    """Show how a file would be read, and its first board. Nothing is submitted."""
    reader = partial(preview_of, query=query)
    return reply(await bodies_of(request).read_file(request, query.name, reader))
