"""Hand submissions to Redis, which accepts or refuses each on its own."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from sudokuq.errors import IdConflict, QueueFull, SubmitError, Unavailable
from sudokuq.models import ErrorInfo, JobStatus
from sudokuq.models.status import State
from sudokuq.store.keys import WHOLE
from sudokuq.store.link import Link, milliseconds
from sudokuq.store.records import VERSION, read_status
from sudokuq.store.steps import Command, Op
from sudokuq.store.submissions import Submission

# Redis answers after each trip, so the timeout is for silence however slow the link is.
_BYTES_A_TRIP = 2**19
_UPLOAD_KEPT = 60_000  # Milliseconds from its latest trip.
_MOST_UPLOADS = 2  # A restart of Redis can lose one.


class Receipt(NamedTuple):
    """A job is recorded: just now, or earlier, in which case `record` is its record."""

    submission: Submission
    at: int
    record: bytes | None

    def status(self) -> JobStatus:
        start = b'{"v":%d,"state":"queued","attempts":0,"submitted":%d,' % (VERSION, self.at)
        return read_status(self.submission.id, self.record or start + self.submission.record)


class Ending(NamedTuple):
    """How a job ends that is never to run."""

    state: State
    error: ErrorInfo | None = None


Outcome: TypeAlias = Receipt | SubmitError


def accept(link: Link, submissions: Sequence[Submission]) -> Op[list[Outcome]]:
    """Record jobs and queue their tasks. For each job that is one step."""
    return _admit(link, "accept", {}, submissions)


def adopt(link: Link, submission: Submission, caller: str, ending: Ending | None) -> Op[Outcome]:
    """Accept a Celery caller's job, and note that `caller` is owed a reply."""
    args: dict[str, object] = {"caller": caller, "ttl": milliseconds(link.settings.result_ttl)}
    if ending:
        args["ending"] = {name: value for name, value in ending._asdict().items() if value}
    return (yield from _admit(link, "adopt", args, [submission]))[0]


def _admit(
    link: Link, script: str, args: Mapping[str, object], submissions: Sequence[Submission]
) -> Op[list[Outcome]]:
    """A batch takes two rounds: Redis asks for its boards only if it would accept them."""
    limits = _Limits(link.settings.queue_limit, link.tenants.current.queue_limit(link.tenant))
    args = {**args, **limits.as_args(), "tenant": link.tenant}
    upload = secrets.token_hex(16)
    outcomes: dict[int, Outcome] = {}
    todo = dict(enumerate(submissions))
    try:
        for uploads in count():
            records = [job.record for job in todo.values()]
            at, answers = yield from link.run(script, args | _columns(link, todo, upload), *records)
            for (place, job), answer in zip(todo.items(), answers, strict=True):
                if answer == b"new":
                    outcomes[place] = Receipt(job, at, None)
                elif answer != b"upload":
                    outcomes[place] = limits.refusal(job, answer) or Receipt(job, at, answer)
            todo = {place: job for place, job in todo.items() if place not in outcomes}
            if not todo:
                break
            if uploads == _MOST_UPLOADS:
                raise Unavailable("Redis keeps losing the boards that are sent to it")
            for trip in _trips(link, todo, upload):
                yield from link.call(("MULTI",), *trip, ("EXEC",))
    except SubmitError as error:
        if not outcomes:
            raise
        outcomes.update(dict.fromkeys(todo, error))
    return [outcomes[place] for place in range(len(submissions))]


def _columns(link: Link, jobs: Mapping[int, Submission], upload: str) -> dict[str, object]:
    """What lua/lib/admission.lua reads of the submissions."""
    return {
        "names": [link.name(job.id) for job in jobs.values()],
        "queues": [job.queue for job in jobs.values()],
        "weights": [job.weight for job in jobs.values()],
        "batches": [
            bool(job.chunks)
            and {
                "boards": job.boards,
                "chunks": [chunk.boards for chunk in job.chunks],
                "bytes": sum(len(chunk.text) for chunk in job.chunks),
                "upload": f"{upload}-{place}",
            }
            for place, job in jobs.items()
        ],
    }


def _trips(link: Link, batches: Mapping[int, Submission], upload: str) -> Iterator[list[Command]]:
    trip: list[Command] = []
    size = 0
    for place, batch in batches.items():
        key, first = WHOLE.upload(f"{upload}-{place}"), 0
        for chunk in batch.chunks:
            if trip and size + len(chunk.text) > _BYTES_A_TRIP:
                yield trip
                trip, size = [], 0
            trip += [("HSET", key, first, chunk.text), ("PEXPIRE", key, _UPLOAD_KEPT)]
            first, size = first + chunk.boards, size + len(chunk.text)
    yield trip


class _Limits(NamedTuple):
    queue_limit: int
    tenant_limit: int | None

    def as_args(self) -> dict[str, int]:
        return {name: limit for name, limit in self._asdict().items() if limit}

    def refusal(self, job: Submission, answer: bytes) -> SubmitError | None:
        """The error that admission's answer stands for, if it is not a record."""
        if answer == b"conflict":
            return IdConflict(f"the ID {job.id} already belongs to a different job")
        if answer in (b"queue", b"tenant"):
            limit = self.tenant_limit if answer == b"tenant" else self.queue_limit
            whose = "this tenant's" if answer == b"tenant" else "its"
            cause = f"the queue is full: {whose} limit is {limit:,} boards"
            never_fits = job.boards > min(self.as_args().values())
        elif answer in (b"memory", b"size"):
            cause, never_fits = "Redis has no room left for more work", answer == b"size"
        else:
            return None
        advice = "this can never fit: split the batch" if never_fits else "try again later"
        error = QueueFull(f"{cause}; {advice}")
        error.is_tenants_limit, error.never_fits = answer == b"tenant", never_fits
        return error
