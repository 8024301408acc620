"""The routes under `/v1/jobs`, which submit, list, read and cancel jobs."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from sudokuq.client import AsyncClient
from sudokuq.errors import JobNotFound, QueueFull, SubmitError, Unavailable
from sudokuq.http import parsing
from sudokuq.http.errors import Forbidden, PayloadTooLarge
from sudokuq.http.problems import documented
from sudokuq.http.routes.shared import (
    IdempotencyKey,
    Offset,
    SubmittedAt,
    bodies_of,
    client_of,
    json_body,
    reply,
    traceparent_of,
    waits_of,
)
from sudokuq.http.schemas import MAX_ECHOED_ID_LENGTH, JobList, Refusal
from sudokuq.models import ErrorInfo, JobPage, JobStatus, Page
from sudokuq.models.status import State
from sudokuq.store.jobs import not_found
from sudokuq.store.listing import CURSOR, MAX_LISTED
from sudokuq.store.submissions import Submission

MAX_WAIT_SECONDS = 300
MAX_PAGE_ROWS = 10_000
MAX_REPLY_BYTES = 32 * 2**20

Wait = Annotated[
    float,
    Query(
        ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the job to end before replying"
    ),
]

router = APIRouter(prefix="/v1/jobs", tags=["jobs"], responses=documented(401, 422, 503))


@router.post(
    "",
    status_code=202,
    response_model=JobStatus,
    response_description="The job is recorded, and will end",
    responses={
        200: {"model": JobStatus, "description": "The job has ended"},
        202: {"headers": {"Location": {"schema": {"type": "string"}}}},
        **documented(400, 408, 409, 413, 429),
    },
    openapi_extra=json_body("Job"),
)
async def submit_job(request: Request, wait: Wait = 0, key: IdempotencyKey = None) -> Response:
    """Submit a board, or a batch of boards."""
    client = client_of(request)
    parser = partial(parsing.parse_one, key=key, has_webhook=client.has_webhook())
    submission = await bodies_of(request).parse(request, parser)
    status = (await client.accept(submission.traced(traceparent_of(request)))).status()
    if wait and not status.ended:
        client = client.pinning(status)
        # The job was accepted, so the caller must get its ID even if the wait fails.
        with suppress(Unavailable, JobNotFound):
            if ended := await _wait(request, client, status.id, wait):
                status = ended
            elif not waits_of(request).is_draining:
                status = await client.get(status.id)
    response = reply(status, 200 if status.ended else 202)
    response.headers["Location"] = f"/v1/jobs/{status.id}"
    return response


@router.get("", response_model=JobPage, responses=documented(403, 413))
async def list_jobs(
    request: Request,
    state: State | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_LISTED)] = 100,
    cursor: Annotated[
        str | None,
        Query(pattern=f"^({CURSOR.pattern})?$", description="The previous page's `next`"),
    ] = None,
) -> Response:
    """List the tenant's jobs, newest first.

    The list has all batches, all failed jobs, and the latest 1,000 other jobs.
    """
    if not request.user.may_see_ids:
        raise Forbidden(
            "with no token, jobs are listed only by a gateway on loopback, at localhost or "
            "127.0.0.1: set SUDOKUQ_API_TOKEN or SUDOKUQ_TENANTS_FILE"
        )
    page = await client_of(request).list_jobs(state, limit, cursor)

    async def statuses() -> AsyncIterator[JobStatus]:
        for status in page.jobs:
            yield status

    return await _job_list(statuses(), extra_fields=f',"next":{json.dumps(page.next)}')


@router.post(
    "/bulk",
    response_model=JobList,
    responses=documented(400, 408, 413, 429),
    openapi_extra=json_body("BulkRequest"),
)
async def submit_jobs(request: Request, key: IdempotencyKey = None) -> Response:
    """Submit many jobs. Each is accepted or refused on its own."""
    client = client_of(request)
    parser = partial(parsing.parse_bulk, key=key, has_webhook=client.has_webhook())
    parsed = await bodies_of(request).parse(request, parser)
    traceparent = traceparent_of(request)
    submissions = [each.traced(traceparent) for each in parsed if isinstance(each, Submission)]
    outcomes = await client.accept_many(submissions)
    refused = [outcome for outcome in outcomes if isinstance(outcome, QueueFull | Unavailable)]
    # If no job got in and all are worth retrying, fail the whole request, with a Retry-After.
    if refused and len(refused) == len(parsed):
        raise refused[0].with_job_ids([submission.id for submission in submissions])

    async def answers() -> AsyncIterator[JobStatus | Refusal]:
        in_order = iter(outcomes)
        for submission in parsed:
            if isinstance(submission, Refusal):
                yield submission
            elif isinstance(outcome := next(in_order), SubmitError):
                yield Refusal(id=submission.id, error=ErrorInfo.of(outcome))
            else:
                yield outcome.status()

    return await _job_list(answers())


@router.post(
    "/lookup",
    response_model=JobList,
    responses=documented(400, 408, 413),
    openapi_extra=json_body("LookupRequest"),
)
async def look_up_jobs(request: Request) -> Response:
    """Get the statuses of many jobs."""
    job_ids = await bodies_of(request).parse(request, parsing.parse_lookup)
    return await _job_list(
        status or Refusal(id=job_id[:MAX_ECHOED_ID_LENGTH], error=ErrorInfo.of(not_found(job_id)))
        async for job_id, status in client_of(request).look_up(job_ids)
    )


@router.get("/{id}", response_model=JobStatus, responses=documented(404))
async def get_job(request: Request, id: str, wait: Wait = 0) -> Response:
    """Get a job's status. With `wait`, the reply comes as soon as the job ends."""
    client = client_of(request).pinning() if wait else client_of(request)
    ended = await _wait(request, client, id, wait) if wait else None
    return reply(ended or await client.get(id))


@router.get("/{id}/results", response_model=Page, responses=documented(404))
async def get_results(
    request: Request,
    id: str,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ROWS)] = 1000,
    only: Literal["problems"] | None = None,
    submitted_at: SubmittedAt = None,
) -> Response:
    """Get a page of the rows of a batch that are ready, in input order.

    To read on, pass the reply's `next` as `offset`, with its `submitted_at`, until `next` is null.
    """
    page = await client_of(request).page(
        id, offset, limit, only_problems=only is not None, submitted_at=submitted_at
    )
    return reply(page)


@router.delete("/{id}", response_model=JobStatus, responses=documented(404))
async def cancel_job(
    request: Request,
    id: str,
    forget: Annotated[bool, Query(description="Also delete the job and its results")] = False,
) -> Response:
    """Cancel a job, unless it has ended."""
    client = client_of(request)
    return reply(await (client.forget(id) if forget else client.cancel(id)))


async def _wait(
    request: Request, client: AsyncClient, job_id: str, seconds: float
) -> JobStatus | None:
    """Return the job's status once it ends, or None if time runs out or the gateway shuts down."""
    async with waits_of(request).long_poll(request):
        return await client.wait(job_id, seconds)
    return None


async def _job_list(
    answers: AsyncIterable[JobStatus | Refusal], extra_fields: str = ""
) -> Response:
    """Return the response `{"jobs": [...]}`, with the JSON text `extra_fields` after the list.

    Items are serialised one at a time, so that a long list does not block the event loop.
    """
    items, size = [], 0
    async for answer in answers:
        items.append(answer.model_dump_json())
        size += len(items[-1])
        if size > MAX_REPLY_BYTES:
            raise PayloadTooLarge(
                f"the reply would be over {MAX_REPLY_BYTES:,} bytes: ask for fewer jobs"
            )
        await asyncio.sleep(0)
    return Response(f'{{"jobs":[{",".join(items)}]{extra_fields}}}', media_type="application/json")
