"""Read and cancel a tenant's jobs."""

import gc
from collections.abc import Iterator, Sequence

from sudokuq.errors import JobNotFound
from sudokuq.models import JobStatus
from sudokuq.models.job import JOB_ID
from sudokuq.store.keys import WHOLE
from sudokuq.store.link import Link, milliseconds
from sudokuq.store.records import read_status
from sudokuq.store.result_chunks import ResultChunk
from sudokuq.store.steps import Op


def not_found(job_id: str) -> JobNotFound:
    return JobNotFound(f"job {job_id[:130]!r} was not found: it is unknown, or has expired")


def read(link: Link, job_ids: Sequence[str]) -> Op[list[JobStatus | None]]:
    statuses = yield from read_lazily(link, job_ids)
    if not gc.isenabled():
        return list(statuses)
    # Statuses make no garbage, but every hundred would start the collector, and every ten thousand
    # its walk over the caller's whole heap. That costs more than building them.
    gc.disable()
    try:
        return list(statuses)
    finally:
        gc.enable()


def read_lazily(link: Link, job_ids: Sequence[str]) -> Op[Iterator[JobStatus | None]]:
    """Fetch the records now, and build each status only when it is asked for."""
    # No job has the empty ID, which stands in for any that could not be a job's.
    start = WHOLE.record(link.name(""))
    keys = [start + job_id if JOB_ID.fullmatch(job_id) else start for job_id in job_ids]
    texts = yield from link.call(("MGET", *keys))
    return (
        None if text is None else read_status(job_id, text)
        for job_id, text in zip(job_ids, texts, strict=True)
    )


def read_results(link: Link, job_id: str, offset: int) -> Op[tuple[JobStatus, list[ResultChunk]]]:
    """The status, and the next chunks of results that a reader at `offset` can have without a gap.

    Tasks end in any order, so a gap is rows still to come, unless the batch has ended.
    """
    args = {"name": link.name(job_id), "offset": offset}
    found = JOB_ID.fullmatch(job_id) and (yield from link.run("rows", args))
    if not found:
        raise not_found(job_id)
    record, packed = found
    status, chunks = read_status(job_id, record), []
    for chunk in map(ResultChunk.unpack, packed):
        if chunk.first > offset and not status.ended:
            break
        chunks.append(chunk)
        offset = chunk.stop
    return status, chunks


def cancel(link: Link, job_id: str) -> Op[JobStatus]:
    args = {"name": link.name(job_id), "ttl": milliseconds(link.settings.result_ttl)}
    text = JOB_ID.fullmatch(job_id) and (yield from link.run("cancel", args))
    if not text:
        raise not_found(job_id)
    return read_status(job_id, text)
