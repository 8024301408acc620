"""Read, cancel and forget a tenant's jobs."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from sudokuq.errors import JobNotFound
from sudokuq.models import JobStatus, Results
from sudokuq.models.job import JOB_ID
from sudokuq.operations import Operation, Sleep
from sudokuq.redis_io.layout import Partition
from sudokuq.redis_io.steps import Command
from sudokuq.schema import no_garbage_collection
from sudokuq.store import coordinator, result_chunks
from sudokuq.store.keys import key
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.records import read_lines, read_status, time_in
from sudokuq.store.replicas import any_ended_since, confirmed_key, has_ended, has_replicas

IDS_PER_READ, _MAX_BYTES_PER_READ = 512, 2**20
_MAX_UNPACKED_BYTES = 4 * 2**20  # Chunks of results can be a hundred times their stored size.


def not_found(job_id: str) -> JobNotFound:
    return JobNotFound(f"job {job_id[:130]!r} was not found: it is unknown, or has expired")


def read(link: Link, job_ids: Sequence[str]) -> Operation[list[JobStatus | None]]:
    """Return the status of each job, or None where it is not found."""
    records = yield from read_records(link, job_ids)
    with no_garbage_collection():
        return [read_status(each, records[each]) if each in records else None for each in job_ids]


def read_records(
    link: Link, job_ids: Sequence[str], after: Sequence[tuple[Partition, Command]] = ()
) -> Operation[dict[str, bytes]]:
    """Return the text of the record of each job that is found, by its ID.

    Any commands in `after` are run first, in the same round trip.
    """
    link.stream.end()
    # An invalid ID is replaced by the empty one, which is never found.
    valid_ids = [job_id if JOB_ID.fullmatch(job_id) else "" for job_id in job_ids]
    groups = link.layout.group(valid_ids, valid_ids)
    commands = [
        (partition, _read_command(link, partition, ids)) for partition, ids in groups.items()
    ]
    replies = (yield from link.send([*after, *commands]))[len(after) :]
    # A failover could undo an outcome that replicas lack, so read again and wait for them.
    if link.settings.replicas and any(any_ended_since(reply[-1], reply[:-1]) for reply in replies):
        replies = yield from link.send(commands, durably=True)
    return {
        job_id: text
        for ids, reply in zip(groups.values(), replies, strict=True)
        for job_id, text in zip(ids, reply, strict=False)
        if text is not None and (link.pins is None or link.pins.match(job_id, text))
    }


def read_first_records(link: Link, job_ids: Sequence[str]) -> Operation[list[bytes | None]]:
    """Return the records of the first few hundred jobs. A job that is not found has None."""
    job_ids = job_ids[:IDS_PER_READ]
    records = yield from read_records(link, job_ids)
    return [records.get(job_id) for job_id in job_ids]


def read_first_megabyte(link: Link, job_ids: Sequence[str]) -> Operation[list[bytes | None]]:
    """Like `read_first_records`, but stop at about a megabyte. That takes one more round trip."""
    if len(job_ids) == 1:
        return (yield from read_first_records(link, job_ids))
    job_ids = [job_id if JOB_ID.fullmatch(job_id) else "" for job_id in job_ids[:IDS_PER_READ]]
    groups = link.layout.group(job_ids, job_ids)
    calls = [Call(each, {"names": [*map(link.name, group)]}) for each, group in groups.items()]
    results = yield from link.run_each("record_sizes", calls)
    size_of: dict[str, int] = {}
    for group, result in zip(groups.values(), results, strict=True):
        size_of.update(zip(group, result.reply, strict=True))
    sizes = (size_of[job_id] for job_id in job_ids)
    fitting = bisect_left([*accumulate(sizes)], _MAX_BYTES_PER_READ) + 1
    return (yield from read_first_records(link, job_ids[:fitting]))


def read_results(
    link: Link, job_id: str, offset: int
) -> Operation[tuple[JobStatus, list[Results]]]:
    """Return a job's status, and the next chunks of its results from row `offset` on.

    Tasks end in any order, so the chunks stop at the first gap, unless the batch has ended.
    """
    record, has_rows, packed = yield from _read_rows(link, job_id, offset)
    if not record or (link.pins is not None and not link.pins.match(job_id, record)):
        raise not_found(job_id)
    status, chunks = read_status(job_id, record), []
    if not status.progress:  # A single job has no chunks. Any here were an earlier batch's.
        return status, []
    if status.progress.done and not has_rows:
        raise JobNotFound(
            f"the rows of job {job_id} are gone, though its counts are left: Redis has evicted "
            "them. Forget the job, and submit it again"
        )
    has_solutions = bool(status.counts and status.counts.solutions)
    # These are the boards' line numbers in the submitter's file, if it gave any.
    lines = read_lines(record) if packed else None
    bytes_left = _MAX_UNPACKED_BYTES
    for each in packed:
        chunk = result_chunks.unpack(job_id, each, has_solutions)
        if chunk.batch_indexes[0] > offset and not status.ended:
            break
        chunks.append(chunk if lines is None else replace(chunk, lines=lines))
        offset = chunk.batch_indexes[-1] + 1
        if (bytes_left := bytes_left - chunk.variable_bytes) < 0:
            break
    return status, chunks


def cancel(link: Link, job_id: str) -> Operation[bytes]:
    """Cancel the job unless it has ended, and return its record."""
    call = _job_call(link, job_id, ttl=milliseconds(link.settings.result_ttl))
    text, report = yield from link.run("cancel", call, durably=True)
    if not text:
        raise not_found(job_id)
    yield from coordinator.send_reports(link, [report])  # A Cluster partition's new backlog.
    return bytes(text)


def forget(link: Link, job_id: str) -> Operation[bytes]:
    """Cancel the job and delete it, and return its last record.

    These are two scripts, so that each is safe to repeat.
    """
    text = yield from cancel(link, job_id)
    submitted = time_in(text, "submitted")
    if time_in(text, "finished") == submitted:
        yield Sleep(0.001)  # The next job with this ID must be accepted in a later millisecond.
    call = _job_call(link, job_id, submitted=submitted)
    _, report = yield from link.run("forget", call, durably=True)
    yield from coordinator.send_reports(link, [report])
    return text


def _read_rows(link: Link, job_id: str, offset: int) -> Operation[tuple[bytes, int, list[bytes]]]:
    """Return the first three parts of the reply of lua/read_rows.lua, once replicas have them."""
    call = _job_call(link, job_id, offset=offset, replicas=link.settings.replicas)
    record, has_rows, packed, confirmed = (yield from link.run("read_rows", call)).reply
    # `confirmed` is the time up to which replicas have everything. Anything later waits for them.
    if link.settings.replicas and record and has_replicas(confirmed):
        may_be_unconfirmed = any_ended_since(confirmed, [record]) if has_ended(record) else packed
        if may_be_unconfirmed:
            record, has_rows, packed, _ = (
                yield from link.run("read_rows", call, durably=True)
            ).reply
    return record, has_rows, packed


def _read_command(link: Link, partition: Partition, job_ids: Sequence[str]) -> Command:
    """Return an MGET of the records and, with replicas, of the time up to which they confirmed."""
    start = key(partition, "job", link.name(""))
    confirmed = [confirmed_key(link, partition)] if link.settings.replicas else []
    return ("MGET", *[start + job_id for job_id in job_ids], *confirmed)


def _job_call(link: Link, job_id: str, **args: object) -> Call:
    """Return the call of a script about one job. Raises JobNotFound for an invalid ID."""
    if not JOB_ID.fullmatch(job_id):
        raise not_found(job_id)
    return Call(link.layout.partition_of(job_id), {"name": link.name(job_id), **args})
