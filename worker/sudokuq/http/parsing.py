"""From a request's bytes to what the store accepts. These may run in another process."""

from pydantic_core import from_json

from sudokuq.errors import MalformedJob
from sudokuq.http.errors import NotJson
from sudokuq.http.schemas import BulkRequest, LookupRequest, Refusal
from sudokuq.models import ErrorInfo, parse_job
from sudokuq.models.job import ID_RULE, JOB_ID
from sudokuq.store.submissions import Submission, make_submission
from sudokuq.store.webhooks import check_notify


def parse_one(body: bytes, key: str | None, has_webhook: bool) -> Submission:
    job = check_notify(parse_job(parse_json(body)), has_webhook)
    if key is not None:
        key = parse_key(key)
        if job.id not in (None, key):
            raise MalformedJob("id and Idempotency-Key differ: give one of them", "/id")
    return make_submission(job, key)


def parse_key(header: str) -> str:
    key = header.strip('"')  # The header's standard quotes its value; most clients do not.
    if not JOB_ID.fullmatch(key):
        raise MalformedJob(f"Idempotency-Key stands for id, and {ID_RULE}")
    return key


def parse_bulk(body: bytes, has_webhook: bool) -> list[Submission | Refusal]:
    parsed: list[Submission | Refusal] = []
    for place, job in enumerate(BulkRequest.parse(parse_json(body)).jobs):
        try:
            parsed.append(make_submission(check_notify(parse_job(job), has_webhook)))
        except MalformedJob as error:
            job_id = job.get("id") if isinstance(job, dict) else None
            cause = ErrorInfo.of(MalformedJob(str(error), f"/jobs/{place}{error.pointer}"))
            parsed.append(
                Refusal(id=job_id[:128] if isinstance(job_id, str) else None, error=cause)
            )
    return parsed


def parse_lookup(body: bytes) -> list[str]:
    return LookupRequest.parse(parse_json(body)).ids


def parse_json(body: bytes) -> object:
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise NotJson(f"the body is not JSON in UTF-8: {error}") from None
