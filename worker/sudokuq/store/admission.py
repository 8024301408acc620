"""Send submissions to Redis, which accepts or refuses each on its own. See lua/accept.lua."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from time import monotonic
from typing import NamedTuple, TypeAlias

from sudokuq.errors import QueueFull, SubmitError, Unavailable
from sudokuq.models import ErrorInfo, JobStatus
from sudokuq.models.status import State
from sudokuq.operations import Operation
from sudokuq.redis_io.layout import Partition
from sudokuq.redis_io.steps import Command
from sudokuq.store import coordinator
from sudokuq.store.durability import check_durable
from sudokuq.store.keys import key
from sudokuq.store.limits import Limits
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.memory_usage import with_memory_usage
from sudokuq.store.records import VERSION, read_status
from sudokuq.store.submissions import Submission

# Redis serves nobody else while a script runs, so each call gets only a few milliseconds of work.
_JOBS_PER_SCRIPT = 1024
_BYTES_PER_SCRIPT = 2**19
_CHUNK_COST = 2**10  # Making a chunk's task costs Redis about as much as reading this many bytes.
# An upload is sent in small pipelines, so that even a slow network answers each within the timeout.
_BYTES_PER_PIPELINE = 2**19
_UPLOAD_TTL_MILLISECONDS = 60_000  # This counts from an upload's latest chunk.
_MAX_UPLOAD_ATTEMPTS = 2  # A restart of Redis can lose one upload.


class Receipt(NamedTuple):
    """Says that a job is recorded. `earlier_record` is None if this very call has accepted it."""

    submission: Submission
    time: int  # In Unix milliseconds.
    earlier_record: bytes | None

    def record(self) -> bytes:
        # `record_end` is the record's JSON without these first fields, which the script writes.
        start = b'{"v":%d,"state":"queued","attempts":0,"submitted":%d,' % (VERSION, self.time)
        return self.earlier_record or start + self.submission.record_end

    def status(self) -> JobStatus:
        return read_status(self.submission.id, self.record())


class Outcome(NamedTuple):
    """How to end a Celery caller's job that must not run, as when it is malformed."""

    state: State
    error: ErrorInfo | None = None


Decision: TypeAlias = Receipt | SubmitError


def accept(link: Link, submissions: Sequence[Submission]) -> Operation[list[Decision]]:
    """Record jobs and queue their tasks, and return a receipt or an error for each.

    If Redis fails, the remaining jobs get that error.
    """
    decisions: list[Decision] = []
    try:
        for group in _groups(submissions):
            decisions += yield from _accept_group(link, group)
    except SubmitError as error:
        decisions += [error] * (len(submissions) - len(decisions))
    return decisions


def _groups(submissions: Sequence[Submission]) -> Iterator[Sequence[Submission]]:
    """Split the submissions into groups that are each small enough for one call of a script."""
    start = size = 0
    for stop, submission in enumerate(submissions, 1):
        # `record_end` is the part of the job's record that the client sends, as JSON.
        size += len(submission.record_end) + _CHUNK_COST * len(submission.chunks)
        if (
            stop - start == _JOBS_PER_SCRIPT
            or size >= _BYTES_PER_SCRIPT
            or stop == len(submissions)
        ):
            yield submissions[start:stop]
            start, size = stop, 0


def _accept_group(link: Link, submissions: Sequence[Submission]) -> Operation[list[Decision]]:
    yield from check_durable(link, link.layout.group([job.id for job in submissions], submissions))
    args = {"stream": True} if len(submissions) == 1 and link.stream.add_job() else {}
    decisions = yield from _AdmissionCall(link, "accept", args, submissions, durably=True).run()
    if link.pins is not None:
        for receipt in (each for each in decisions if isinstance(each, Receipt)):
            link.pins.replace(receipt.submission.id, receipt.record())
    return decisions


def adopt(
    link: Link, submission: Submission, caller: str, outcome: Outcome | None
) -> Operation[Decision]:
    """Accept a Celery caller's job, and note that the request `caller` awaits a reply."""
    args: dict[str, object] = {"caller": caller, "ttl": milliseconds(link.settings.result_ttl)}
    if outcome:
        args["outcome"] = {name: value for name, value in outcome._asdict().items() if value}
    # The message is deleted next. On a Cluster that is on another primary, so the job must be on
    # its replicas first. A single Redis's replicas get the two changes in order anyway.
    durably = link.layout.is_cluster
    return (yield from _AdmissionCall(link, "adopt", args, [submission], durably).run())[0]


class _AdmissionCall:
    """The state of one call of `accept` or `adopt`. A job is known by its index in the call.

    The script is run in rounds, until every job has a decision. A batch takes two rounds, because
    Redis asks for its boards only after finding that they would fit.
    """

    def __init__(
        self,
        link: Link,
        script: str,
        args: Mapping[str, object],
        submissions: Sequence[Submission],
        durably: bool,
    ) -> None:
        self._link, self._script, self._jobs, self._durably = link, script, submissions, durably
        tenant_limit = link.tenants.current.queue_limit(link.tenant)
        self._limits = Limits(link.settings.queue_limit, tenant_limit)
        self._args = {**args, "tenant": link.tenant}
        # This names the call's uploads of boards and, on a Cluster, the capacity that it reserves.
        needs_id = link.layout.is_cluster or any(job.chunks for job in submissions)
        self._id = secrets.token_hex(16) if needs_id else ""
        self._decisions: dict[int, Decision] = {}
        self._upload_attempts: dict[int, int] = {}
        self._reports: list[bytes | None] = []  # Partitions' backlogs, for the coordinator.

    def run(self) -> Operation[list[Decision]]:
        undecided = list(range(len(self._jobs)))
        try:
            while undecided:
                to_upload = yield from self._run_round(undecided)
                undecided = [index for index in undecided if index not in self._decisions]
                if to_upload:
                    yield from self._upload(to_upload)
        except SubmitError as error:
            if not self._decisions:
                # After Unavailable the jobs may have been accepted, so their reservation stays.
                if not isinstance(error, Unavailable):
                    yield from coordinator.send_reports(self._link, self._reports, self._id)
                raise
            self._decisions.update(dict.fromkeys(undecided, error))
        yield from coordinator.send_reports(self._link, self._reports, self._id)
        return [self._decisions[index] for index in range(len(self._jobs))]

    def _run_round(self, indexes: Sequence[int]) -> Operation[list[int]]:
        """Run the script for these jobs and note its decisions. Returns the batches to upload."""
        link, jobs = self._link, [self._jobs[index] for index in indexes]
        limits = self._args | self._limits.as_args()
        exceeded, held = yield from coordinator.reserve(link, self._id, limits, jobs, self._reports)
        refused = {index: limit for index, limit in zip(indexes, exceeded, strict=True) if limit}
        groups = link.layout.group([job.id for job in jobs], indexes)
        calls = []
        for partition, group in groups.items():
            calls.append(self._call(partition, group, refused, held))
            if link.layout.is_cluster:  # The next partition counts these jobs as held.
                held += sum(self._jobs[index].stored_bytes for index in group)
        measured = yield from with_memory_usage(link, calls)
        results = yield from link.run_each(self._script, measured, self._durably)
        self._reports = [result.report for result in results]

        to_upload, has_unused_capacity = [], False
        for group, result in zip(groups.values(), results, strict=True):
            time, replies, *handed = result.reply
            if any(handed):
                name, task_id = handed[0]
                link.known.handed = {name.decode(): (task_id.decode(), monotonic())}
            for index, reply in zip(group, replies, strict=True):
                job = self._jobs[index]
                if reply == b"new":
                    self._decisions[index] = Receipt(job, time, None)
                elif reply == b"upload":
                    to_upload.append(index)
                else:
                    error = self._limits.error_for(job, reply)
                    self._decisions[index] = error or Receipt(job, time, reply)
                    has_unused_capacity |= index not in refused
        if has_unused_capacity:
            # The coordinator reserved capacity for jobs that turned out not to need it, so the
            # jobs that it refused get another round.
            for index in refused:
                if isinstance(self._decisions[index], QueueFull):
                    del self._decisions[index]
        return to_upload

    def _call(
        self, partition: Partition, indexes: Sequence[int], refused: Mapping[int, str], held: int
    ) -> Call:
        link, jobs = self._link, [self._jobs[index] for index in indexes]
        args = self._args | {
            "names": [link.name(job.id) for job in jobs],
            "queues": [job.queue for job in jobs],
            "weights": [job.weight for job in jobs],
            "sizes": [job.size for job in jobs],
            "batches": [
                self._describe_batch(index) if job.chunks else False
                for index, job in zip(indexes, jobs, strict=True)
            ],
        }
        if not link.layout.is_cluster:
            args |= self._limits.as_args()
        else:
            args["held"] = {link.tenant: held}
        if any(job.priority != "normal" for job in jobs):
            args["priorities"] = [job.priority != "normal" and job.priority for job in jobs]
        if refused:
            args["refusals"] = [refused.get(index, False) for index in indexes]
        return Call(partition, args, [job.record_end for job in jobs])

    def _describe_batch(self, index: int) -> dict[str, object]:
        batch = self._jobs[index]
        return {
            "boards": batch.boards,
            "chunks": [chunk.boards for chunk in batch.chunks],
            "bytes": sum(len(chunk.text) for chunk in batch.chunks),
            "upload": f"{self._id}-{index}",
        }

    def _upload(self, indexes: Sequence[int]) -> Operation[None]:
        for index in indexes:
            self._upload_attempts[index] = self._upload_attempts.get(index, 0) + 1
            if self._upload_attempts[index] > _MAX_UPLOAD_ATTEMPTS:
                raise Unavailable("Redis keeps losing the boards that are sent to it")
        for commands in self._upload_pipelines(indexes):
            yield from self._link.send(commands)

    def _upload_pipelines(
        self, indexes: Sequence[int]
    ) -> Iterator[list[tuple[Partition, Command]]]:
        """Yield the commands that upload these batches' chunks, a pipeline at a time."""
        pipeline: list[tuple[Partition, Command]] = []
        size = 0
        for index in indexes:
            partition = self._link.layout.partition_of(self._jobs[index].id)
            upload, first_row = key(partition, "upload", f"{self._id}-{index}"), 0
            for chunk in self._jobs[index].chunks:
                if pipeline and size + len(chunk.text) > _BYTES_PER_PIPELINE:
                    yield pipeline
                    pipeline, size = [], 0
                pipeline += [
                    (partition, ("MULTI",)),
                    (partition, ("HSET", upload, first_row, chunk.text)),
                    (partition, ("PEXPIRE", upload, _UPLOAD_TTL_MILLISECONDS)),
                    (partition, ("EXEC",)),
                ]
                first_row, size = first_row + chunk.boards, size + len(chunk.text)
        if pipeline:
            yield pipeline
