"""Submission, for both clients."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sudokuq.errors import MalformedJob, SubmitError
from sudokuq.models import JobLike, parse_job
from sudokuq.models.job import check_id
from sudokuq.store import jobs
from sudokuq.store.steps import Link, Op, Pause
from sudokuq.store.submissions import Submission, make_submission

# A script holds up all of Redis, so one takes only a few milliseconds' worth of jobs.
_JOBS_A_SCRIPT = 512
_BYTES_A_SCRIPT = 2**20


def submit(link: Link, job: JobLike, fields: Mapping[str, Any]) -> Op[str]:
    (job_id,) = yield from _send(link, [make_submission(parse_job(job, **fields))])
    return job_id


def submit_many(
    link: Link, many: Iterable[JobLike], ids: Sequence[str] | None, fields: Mapping[str, Any]
) -> Op[list[str]]:
    if isinstance(many, str | Mapping):
        raise MalformedJob("submit_many takes a list of jobs; for one job, use submit")
    many = list(many)
    if ids is not None and len(ids) != len(many):
        raise MalformedJob(f"there are {len(many)} jobs, but {len(ids)} ids")
    submissions = []
    for place, job in enumerate(many):
        if place and place % _JOBS_A_SCRIPT == 0:
            yield Pause(0)  # An event loop has other work too.
        try:
            job_id = None if ids is None else check_id(ids[place])
            submissions.append(make_submission(parse_job(job, **fields), job_id))
        except MalformedJob as error:
            raise MalformedJob(f"job {place}: {error}", f"/{place}{error.pointer}") from None
    return (yield from _send(link, submissions))


def accept(link: Link, submissions: Sequence[Submission]) -> Op[list[jobs.Receipt | SubmitError]]:
    """An outcome for each submission. If Redis fails midway, that is the outcome of the rest."""
    outcomes: list[jobs.Receipt | SubmitError] = []
    try:
        for group in _groups(submissions):
            outcomes += yield from jobs.accept(link, group)
    except SubmitError as error:
        outcomes += [error] * (len(submissions) - len(outcomes))
    return outcomes


def _send(link: Link, submissions: Sequence[Submission]) -> Op[list[str]]:
    outcomes = yield from accept(link, submissions)
    job_ids = [submission.id for submission in submissions]
    for outcome in outcomes:
        if isinstance(outcome, SubmitError):
            accepted = [kept.submission.id for kept in outcomes if isinstance(kept, jobs.Receipt)]
            raise type(outcome)(str(outcome), job_ids, accepted)
    return job_ids


def _groups(submissions: Sequence[Submission]) -> Iterator[Sequence[Submission]]:
    start = size = 0
    for stop, submission in enumerate(submissions, 1):
        size += submission.size
        if stop - start == _JOBS_A_SCRIPT or size >= _BYTES_A_SCRIPT or stop == len(submissions):
            yield submissions[start:stop]
            start, size = stop, 0
