"""Read, cancel and forget a tenant's jobs."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sudokuq.errors import JobNotFound
from sudokuq.models import JobStatus, Results
from sudokuq.models.job import JOB_ID
from sudokuq.redis_io.steps import Command, Op
from sudokuq.store import coordinator, result_chunks
from sudokuq.store.keys import Partition
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.records import read_lines, read_status
from sudokuq.store.replicas import ended_since, has_ended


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
    sound = [job_id if JOB_ID.fullmatch(job_id) else "" for job_id in job_ids]
    groups = link.layout.group(sound, sound)
    commands = [(partition, _fetch(link, partition, ids)) for partition, ids in groups.items()]
    answers = yield from link.send(commands)
    if link.settings.replicas and any(ended_since(answer[-1], answer[:-1]) for answer in answers):
        answers = yield from link.send(commands, durably=True)
    texts: dict[str, bytes | None] = {}
    for ids, answer in zip(groups.values(), answers, strict=True):
        texts.update(zip(ids, answer, strict=False))
    return (
        None if (text := texts.get(job_id)) is None else read_status(job_id, text)
        for job_id in job_ids
    )


def read_results(link: Link, job_id: str, offset: int) -> Op[tuple[JobStatus, list[Results]]]:
    """The status, and the next chunks of results that a reader at `offset` can have without a gap.

    Tasks end in any order, so a gap is rows still to come, unless the batch has ended.
    """
    call = _about(link, job_id, offset=offset, replicas=link.settings.replicas)
    record, packed, confirmed = (yield from link.run("read_rows", call)).reply
    if link.settings.replicas and record:
        is_recent = ended_since(confirmed, [record]) if has_ended(record) else bool(packed)
        if is_recent:
            record, packed, _ = (yield from link.run("read_rows", call, durably=True)).reply
    if not record:
        raise not_found(job_id)
    status, chunks = read_status(job_id, record), []
    has_solutions = bool(status.counts and status.counts.solutions)
    lines = read_lines(record) if packed else None
    for each in packed:
        chunk = result_chunks.unpack(job_id, each, has_solutions)
        if chunk.places[0] > offset and not status.ended:
            break
        chunks.append(chunk if lines is None else replace(chunk, lines=lines))
        offset = chunk.places[-1] + 1
    return status, chunks


def cancel(link: Link, job_id: str) -> Op[JobStatus]:
    call = _about(link, job_id, ttl=milliseconds(link.settings.result_ttl))
    text, report = yield from link.run("cancel", call, durably=True)
    if not text:
        raise not_found(job_id)
    yield from coordinator.tell(link, [report])
    return read_status(job_id, text)


def forget(link: Link, job_id: str) -> Op[JobStatus]:
    """In two steps, so that each is safe to repeat."""
    status = yield from cancel(link, job_id)
    yield from link.run("forget", _about(link, job_id), durably=True)
    return status


def _fetch(link: Link, partition: Partition, job_ids: Sequence[str]) -> Command:
    """The records and, if that matters, up to when replicas have confirmed them."""
    start, replicas = partition.record(link.name("")), link.settings.replicas
    confirmed = [partition.confirmed(replicas)] if replicas else []
    return ("MGET", *[start + job_id for job_id in job_ids], *confirmed)


def _about(link: Link, job_id: str, **args: object) -> Call:
    if not JOB_ID.fullmatch(job_id):
        raise not_found(job_id)
    return Call(link.layout.partition_of(job_id), {"name": link.name(job_id), **args})
