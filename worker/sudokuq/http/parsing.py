"""From a request's bytes to what the store accepts. These may run in another process."""

from pydantic_core import from_json

from sudokuq.errors import MalformedJob
from sudokuq.http.errors import NotJson
from sudokuq.http.idempotency import id_for_key
from sudokuq.http.schemas import BulkRequest, LookupRequest, Refusal
from sudokuq.models import ErrorInfo, parse_job
from sudokuq.store.submissions import Submission, make_submission
from sudokuq.store.webhooks import check_notify


def parse_one(body: bytes, key: str | None, has_webhook: bool) -> Submission:
    job = check_notify(parse_job(parse_json(body)), has_webhook)
    job_id = job.id if key is None else id_for_key(key)
    if job.id not in (None, job_id):
        raise MalformedJob("id and Idempotency-Key differ: give one of them", "/id")
    return make_submission(job, job_id)


def parse_bulk(body: bytes, key: str | None, has_webhook: bool) -> list[Submission | Refusal]:
    """A job with no ID of its own gets one from the key and its place in the list."""
    parsed: list[Submission | Refusal] = []
    for place, job in enumerate(BulkRequest.parse(parse_json(body)).jobs):
        keyed_id = None if key is None else id_for_key(key, place + 1)
        try:
            checked = check_notify(parse_job(job), has_webhook)
            parsed.append(make_submission(checked, checked.id or keyed_id))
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
