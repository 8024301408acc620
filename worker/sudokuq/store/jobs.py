"""What a producer does to the store: accept, read and cancel."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from sudokuq.errors import IdConflict, JobNotFound, QueueFull, SubmitError
from sudokuq.models import JobStatus
from sudokuq.models.job import JOB_ID
from sudokuq.store.keys import record_key
from sudokuq.store.records import read_status, status_of
from sudokuq.store.result_chunks import ResultChunk
from sudokuq.store.steps import Command, Link, Op, milliseconds
from sudokuq.store.submissions import Submission

_CHUNKS_A_READ = 8


class Receipt(NamedTuple):
    """A job is recorded: just now, or earlier, in which case `record` is its record."""

    submission: Submission
    at: int
    record: bytes | None

    def status(self) -> JobStatus:
        if self.record:
            return read_status(self.submission.id, self.record)
        fields = self.submission.fields
        record = {"state": "queued", "ref": fields.get("ref"), "attempts": 0, "submitted": self.at}
        if self.submission.chunks:
            record |= {"total": fields["boards"], "done": 0, "counts": {}, "check": fields["check"]}
        return status_of(self.submission.id, record)


def accept(link: Link, submissions: Sequence[Submission]) -> Op[list[Receipt | SubmitError]]:
    """Record and publish jobs in one step. Each is accepted or refused on its own."""
    limit = link.settings.queue_limit
    at, *answers = yield from link.run(
        "accept",
        {"limit": limit, "entries": [submission.fields for submission in submissions]},
        *(chunk for submission in submissions for chunk in submission.chunks),
    )
    outcomes: list[Receipt | SubmitError] = []
    for submission, answer in zip(submissions, answers, strict=True):
        if answer == b"new":
            outcomes.append(Receipt(submission, at, None))
        elif answer == b"conflict":
            outcomes.append(id_conflict(submission.id))
        else:
            outcomes.append(refusals(limit).get(answer) or Receipt(submission, at, answer))
    return outcomes


@lru_cache(maxsize=8)
def refusals(limit: int) -> Mapping[bytes, QueueFull]:
    """The error for each limit that admission can name. They are shared: raise a copy."""
    return {
        b"limit": QueueFull(f"the queue is full: its limit is {limit:,} boards; try again later"),
        b"memory": QueueFull("Redis has no room left for more results; try again later"),
        b"size": QueueFull(
            f"this can never fit in the queue's limit of {limit:,} boards and in Redis's memory: "
            "split the batch"
        ),
    }


def id_conflict(job_id: str) -> IdConflict:
    return IdConflict(f"the ID {job_id} already belongs to a different job")


def not_found(job_id: str) -> JobNotFound:
    return JobNotFound(f"job {job_id[:130]!r} was not found: it is unknown, or has expired")


def read(link: Link, job_ids: Sequence[str]) -> Op[list[JobStatus | None]]:
    return list((yield from read_lazily(link, job_ids)))


def read_lazily(link: Link, job_ids: Sequence[str]) -> Op[Iterator[JobStatus | None]]:
    """Fetch the records now, and build each status only when it is asked for."""
    # No job has the empty ID, which stands in for any that could not be a job's.
    keys = [record_key(job_id if JOB_ID.fullmatch(job_id) else "") for job_id in job_ids]
    texts = yield from link.call(Command(("MGET", *keys)))
    return (
        None if text is None else read_status(job_id, text)
        for job_id, text in zip(job_ids, texts, strict=True)
    )


def read_results(link: Link, job_id: str, offset: int) -> Op[tuple[JobStatus, list[ResultChunk]]]:
    """The status, and the next chunks that a reader at `offset` can have without a gap.

    Chunks end in any order, so a gap is rows still to come, unless the batch has ended.
    """
    args = {"id": job_id, "offset": offset, "parts": _CHUNKS_A_READ}
    found = JOB_ID.fullmatch(job_id) and (yield from link.run("rows", args))
    if not found:
        raise not_found(job_id)
    status, chunks = read_status(job_id, found[0]), []
    for chunk in map(ResultChunk.unpack, found[1]):
        if chunk.first > offset and not status.ended:
            break
        chunks.append(chunk)
        offset = chunk.stop
    return status, chunks


def cancel(link: Link, job_id: str) -> Op[JobStatus]:
    args = {"id": job_id, "ttl": milliseconds(link.settings.result_ttl)}
    text = JOB_ID.fullmatch(job_id) and (yield from link.run("cancel", args))
    if not text:
        raise not_found(job_id)
    return read_status(job_id, text)
