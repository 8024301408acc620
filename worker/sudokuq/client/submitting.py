"""Submission, for both clients."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sudokuq.errors import MalformedJob, SubmitError
from sudokuq.models import Job, JobLike, parse_job
from sudokuq.models.job import check_id
from sudokuq.redis_io.steps import Op, Pause
from sudokuq.store import admission
from sudokuq.store.admission import Outcome, Receipt
from sudokuq.store.ids import new_ids
from sudokuq.store.link import Link
from sudokuq.store.submissions import Submission, make_submission
from sudokuq.store.webhooks import check_notify
from sudokuq.tracing import current_traceparent

# A script holds up all of Redis, so one takes only a few milliseconds' worth of jobs.
_JOBS_A_SCRIPT = 1024
_BYTES_A_SCRIPT = 2**19
_CHUNK_COST = 2**10  # In bytes. Making its task takes Redis about as long as reading these.


def submit(link: Link, job: JobLike, fields: Mapping[str, Any]) -> Op[str]:
    (job_id,) = yield from _send(link, [make_submission(_parse(link, job, fields))])
    return job_id


def submit_many(
    link: Link, many: Iterable[JobLike], ids: Sequence[str] | None, fields: Mapping[str, Any]
) -> Op[list[str]]:
    if isinstance(many, str | Mapping):
        raise MalformedJob("submit_many takes a list of jobs; for one job, use submit")
    many = list(many)
    if ids is not None and len(ids) != len(many):
        raise MalformedJob(f"there are {len(many)} jobs, but {len(ids)} ids")
    submissions, spare_ids = [], new_ids(len(many))
    like: Job | None = None  # Bare boards differ in nothing else, so `fields` are validated once.
    for place, job in enumerate(many):
        if place and place % _JOBS_A_SCRIPT == 0:
            yield Pause(0)  # An event loop has other work too.
        try:
            job_id = None if ids is None else check_id(ids[place])
            if isinstance(job, str) and "board" not in fields:
                parsed = like = like or _parse(link, job, fields)
                case = like.case_of(job)
            else:
                parsed, case = _parse(link, job, fields), None
            job_id = job_id or parsed.id or (spare_ids[place] if parsed.boards is None else None)
            submissions.append(make_submission(parsed, job_id, case))
        except MalformedJob as error:
            raise MalformedJob(f"job {place}: {error}", f"/{place}{error.pointer}") from None
    return (yield from _send(link, submissions))


def accept(link: Link, submissions: Sequence[Submission]) -> Op[list[Outcome]]:
    """An outcome for each submission. If Redis fails midway, that is the outcome of the rest."""
    outcomes: list[Outcome] = []
    try:
        for group in _groups(submissions):
            outcomes += yield from admission.accept(link, group)
    except SubmitError as error:
        outcomes += [error] * (len(submissions) - len(outcomes))
    return outcomes


def _parse(link: Link, job: JobLike, fields: Mapping[str, Any]) -> Job:
    """A producer that is given no tenants file cannot know of a webhook, and takes it on trust."""
    parsed = parse_job(job, **fields)
    if parsed.notify and link.settings.tenants_file:
        check_notify(parsed, link.has_webhook())
    return parsed


def _send(link: Link, submissions: Sequence[Submission]) -> Op[list[str]]:
    if traceparent := current_traceparent():
        submissions = [submission.traced(traceparent) for submission in submissions]
    outcomes = yield from accept(link, submissions)
    job_ids = [submission.id for submission in submissions]
    for outcome in outcomes:
        if isinstance(outcome, SubmitError):
            accepted = [kept.submission.id for kept in outcomes if isinstance(kept, Receipt)]
            raise outcome.about(job_ids, accepted)
    return job_ids


def _groups(submissions: Sequence[Submission]) -> Iterator[Sequence[Submission]]:
    start = size = 0
    for stop, submission in enumerate(submissions, 1):
        size += len(submission.record) + _CHUNK_COST * len(submission.chunks)
        if stop - start == _JOBS_A_SCRIPT or size >= _BYTES_A_SCRIPT or stop == len(submissions):
            yield submissions[start:stop]
            start, size = stop, 0
