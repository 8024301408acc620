"""Read jobs as their records, and turn them into JSON only when the cost of that is known.

A record of two kilobytes can hold a verdict of a megabyte, which must not be built on the event
loop.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sudokuq.http.errors import PayloadTooLarge
from sudokuq.http.schemas import MAX_ECHOED_ID_LENGTH
from sudokuq.models import JobStatus
from sudokuq.models.gateway import Refusal
from sudokuq.operations import Emit, Operation
from sudokuq.store import jobs
from sudokuq.store.link import Link
from sudokuq.store.records import MAX_QUICK_BYTES, is_final, read_status, shared_part, unpacked_size
from sudokuq.store.waiting import Waiter, Watch, wait_for_all

MAX_REPLY_BYTES = 32 * 2**20


class StoredJob(NamedTuple):
    id: str
    record: bytes

    @property
    def is_large(self) -> bool:
        return unpacked_size(self.record) > MAX_QUICK_BYTES

    @property
    def has_ended(self) -> bool:
        return is_final(self.id, self.record)

    def status(self) -> JobStatus:
        return read_status(self.id, self.record)


def get(link: Link, job_id: str) -> Operation[StoredJob]:
    records = yield from jobs.read_records(link, [job_id])
    if job_id not in records:
        raise jobs.not_found(job_id)
    return StoredJob(job_id, records[job_id])


def wait(link: Link, job_id: str, timeout: float) -> Operation[StoredJob]:
    def ended() -> Operation[StoredJob | None]:
        job = yield from get(link, job_id)
        return job if job.has_ended else None

    waiter = Waiter(link, timeout)
    record = yield from waiter.for_signal(job_id)
    return StoredJob(job_id, record) if record else (yield from waiter.until(job_id, ended))


def wait_for_change(link: Link, earlier: StoredJob, timeout: float) -> Operation[StoredJob]:
    def changed() -> Operation[StoredJob | None]:
        job = yield from get(link, earlier.id)
        return None if job == earlier else job

    return Waiter(link, timeout).until(earlier.id, changed)


def wait_for_many(
    link: Link, job_ids: Sequence[str], timeout: float, needs_all: bool
) -> Operation[None]:
    """Wait until all of the jobs, or any, have ended or are not found. No record is kept."""
    if needs_all:
        yield from wait_for_all(link, job_ids, timeout, lambda *_: None, jobs.read_first_megabyte)
        return
    watch = Watch(link, job_ids, timeout, jobs.read_first_megabyte)
    while watch.pending and not (yield from watch.next()):
        pass


def watch(link: Link, job_ids: Sequence[str], timeout: float) -> Operation[None]:
    """Emit a list of the jobs that have ended, every so often. Raises WaitTimeout."""
    watch = Watch(link, job_ids, timeout, jobs.read_first_megabyte)
    while watch.pending:
        yield Emit([[_answer(*found) for found in (yield from watch.next())]])


def look_up(link: Link, job_ids: Sequence[str]) -> Operation[list[StoredJob | Refusal]]:
    """Return each job, or a refusal if it is not found. Raise PayloadTooLarge if they are many."""
    found: list[StoredJob | Refusal] = []
    size = 0
    while rest := job_ids[len(found) :]:
        records = yield from jobs.read_first_megabyte(link, rest)
        size += sum(len(record) for record in records if record)
        _check_size(size)
        found += map(_answer, rest, records)
    return found


def as_json(answer: StoredJob | Refusal) -> bytes:
    if isinstance(answer, Refusal):
        return Refusal.__pydantic_serializer__.to_json(answer)
    if shared := shared_part(answer.record):
        return b'{"id":"%b%b' % (answer.id.encode(), _json_after_id(shared))
    return JobStatus.__pydantic_serializer__.to_json(answer.status())


@lru_cache(maxsize=256)
def _json_after_id(record: bytes) -> bytes:
    return JobStatus.__pydantic_serializer__.to_json(read_status("", record))[len('{"id":"') :]


def list_as_json(answers: Sequence[StoredJob | Refusal]) -> memoryview:
    """Return the reply `{"jobs": [...]}`, holding only one job's status at a time."""
    # A status is longer than its record, so most replies that are too large are refused at once.
    stored = (each.record for each in answers if isinstance(each, StoredJob))
    _check_size(sum(unpacked_size(record) - len(record) for record in stored))
    reply = bytearray(b'{"jobs":[')
    for position, answer in enumerate(answers):
        reply += b"," * (position > 0) + as_json(answer)
        _check_size(len(reply))
    reply += b"]}"
    return memoryview(reply)


class Statuses:
    """The statuses of jobs, which are built anew each time that they are iterated over."""

    def __init__(self, stored: Sequence[StoredJob]) -> None:
        self._stored = stored

    def __iter__(self) -> Iterator[JobStatus]:
        return (job.status() for job in self._stored)


def _answer(job_id: str, record: bytes | None) -> StoredJob | Refusal:
    if record:
        return StoredJob(job_id, record)
    return Refusal.of(job_id[:MAX_ECHOED_ID_LENGTH], jobs.not_found(job_id))


def _check_size(size: int) -> None:
    if size > MAX_REPLY_BYTES:
        raise PayloadTooLarge(
            f"the reply would be over {MAX_REPLY_BYTES:,} bytes: ask for fewer jobs"
        )
