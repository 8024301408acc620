"""What a worker does to the store: claim a task, and then finish or abandon it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from sudokuq.models import Results
from sudokuq.models.job import Priority
from sudokuq.models.status import WorkerStatus
from sudokuq.operations import Operation
from sudokuq.redis_io.layout import Partition
from sudokuq.store import coordinator, result_chunks
from sudokuq.store.keys import QUEUE, id_in, job_name, key, messages_key
from sudokuq.store.link import Call, Link, milliseconds
from sudokuq.store.memory_usage import with_memory_usage
from sudokuq.store.records import PackedOutcome
from sudokuq.store.stopwatch import Stopwatch

PARK_SECONDS = 0.25  # How long a process waits for another rule check to be handed to it.
_BYTES_ADDED_TO_OUTCOME = 64  # lua/finish.lua adds the attempts and two times.
_MAX_EMPTY_PARTITIONS = 8  # On a Cluster, one claim gives up after trying this many.
_MAX_DEAD_LETTER_BYTES = 4096


class Task(BaseModel, frozen=True, arbitrary_types_allowed=True):
    """A task that this worker has leased. lua/lib/tasks.lua describes the stored fields."""

    id: str
    token: str
    pool: str
    prefix: str  # That of the task's partition.
    tenant: str
    queue: str
    kind: Literal["jobs", "rows", "reply"]
    priority: Priority = "normal"
    failures: int
    reason: str = ""
    held: int = 0  # On a Cluster, the bytes that its tenant held when it was claimed.
    stopwatch: Stopwatch = Field(default_factory=Stopwatch)
    # For rows: the batch's rows from `start` to `stop`, in the chunk that begins at row `chunk`.
    chunk: int = 0
    start: int = 0
    stop: int = 0
    # For a reply: the ID of the `job`, its ended `record`, and the request of the Celery `caller`.
    job: str = ""
    record: str = ""
    caller: str = ""

    @property
    def partition(self) -> Partition:
        return Partition(self.prefix)


class Claimed(NamedTuple):
    """A task, with the record of each of its single jobs, or of its batch, by job ID."""

    task: Task
    records: dict[str, bytes]


class Finished(NamedTuple):
    """The reply of lua/finish.lua, whose header explains the values.

    On a Cluster, `next_step` covers only this partition, and `report` is the partition's backlog,
    for the coordinator.
    """

    status: Literal["stored", "stale", "stalled"]
    next_step: Literal["claim", "pause", "wait", "leave"]
    report: bytes | None


def claim(
    link: Link,
    token: str,
    queues: Sequence[str],
    message_from: str | None,
    assignments: coordinator.Assignments,
    busy_with: Sequence[Task] = (),
) -> Operation[Claimed | None]:
    """Lease the next task of `queues` in fair order, or return None if none is waiting.

    `message_from` is the queue from which the worker has just consumed a message, if any.
    `busy_with` has the long tasks that it holds, with the one that gives way last.
    """
    # Fair scheduling is separate for each pool: the workers of one queue, or those of both.
    args: dict[str, object] = {"token": token, "pool": queues[0] if len(queues) == 1 else "both"}
    if busy_with:
        args["busy_with"] = [
            task.model_dump(include={"tenant", "queue", "priority"}) for task in busy_with
        ]
    message = {"message_from": message_from} if message_from else {}
    for _ in range(_MAX_EMPTY_PARTITIONS):
        if not (assignment := (yield from assignments.next(link, args | message))):
            return None
        call = worker_call(link, assignment.partition, {**args, **message, **assignment.claim_args})
        reply, report = yield from link.run("claim", call)
        if reply:
            task, names, texts = reply
            records = {id_in(name.decode()): text for name, text in zip(names, texts, strict=True)}
            return Claimed(Task.model_validate_json(task), records)
        if not report:
            return None
        # The coordinator's view of this partition was out of date. The report has its true backlog.
        assignments.note_report(report, has_more_tasks=False)
        message = {}
    return None


def wait_for_handoff(
    link: Link, token: str, sources: Sequence[str]
) -> Operation[Claimed | str | None]:
    """Wait as a parked process (lua/lib/handoff.lua), and return the task that is handed to it.

    A message from one of `sources` ends the wait too, and then that source is returned. Without a
    task the process is still listed, until it claims.
    """
    partition = link.layout.coordinator
    lists = {messages_key(partition, source): source for source in sources}
    mailbox = key(partition, "mailbox", token)
    popped = yield from link.send_one(partition, "BRPOP", mailbox, *lists, str(PARK_SECONDS))
    if not popped or popped[0].decode() != mailbox:
        return lists[popped[0].decode()] if popped else None
    text, name, record = popped[1].split(b"\n", 2)
    task = Task.model_validate(from_json(text) | {"prefix": partition.prefix})
    return Claimed(task, {id_in(name.decode()): record})


def return_message(link: Link, source: str) -> Operation[None]:
    """Put a message that was taken, and will not be acted on, back at the head of its list."""
    partition = link.layout.coordinator
    yield from link.send_one(partition, "RPUSH", messages_key(partition, source), "")


def read_chunk(link: Link, task: Task, job_id: str) -> Operation[bytes | None]:
    """Return the chunk with a task's boards, which is too large to pass through a script."""
    chunks = key(task.partition, "chunks", job_name(task.tenant, job_id))
    return link.send_one(task.partition, "HGET", chunks, task.chunk)


def renew(link: Link, claimed: Claimed) -> Operation[bool]:
    """Extend the lease on a task, charge its time so far, and return whether it is still wanted."""
    task, records = claimed
    worked = milliseconds(task.stopwatch.lap())
    args = {"token": task.token, "worked": worked, "jobs": len(records)}
    is_wanted, report = yield from link.run("renew", worker_call(link, task.partition, args))
    yield from coordinator.send_reports(link, [report])
    yield from coordinator.renew_assignment(link, task.token)
    return bool(is_wanted)


def finish_jobs(
    link: Link, claimed: Claimed, outcomes: Mapping[str, PackedOutcome], may_park: bool = False
) -> Operation[Finished]:
    """Store the outcomes of single jobs, which are given by job ID."""
    task, records = claimed
    names = [job_name(task.tenant, job_id) for job_id in outcomes]
    growth = sum(
        _BYTES_ADDED_TO_OUTCOME + len(outcome.text) - len(records[job_id])
        for job_id, outcome in outcomes.items()
    )
    args = {
        "names": names,
        "growth": growth,
        "sizes": [each.open_size for each in outcomes.values()],
    }
    outlasts_wait = link.settings.timeout > 2 * PARK_SECONDS
    if may_park and outlasts_wait and task.queue == QUEUE and not link.layout.is_cluster:
        args |= {"park": milliseconds(PARK_SECONDS), "pool": task.pool}
    return _finish(link, task, args, *[each.text for each in outcomes.values()])


def finish_rows(link: Link, task: Task, results: Results) -> Operation[Finished]:
    """Store the results for a task's rows, or for as many of the first ones as were judged."""
    args = {"rows": len(results), "counts": results.tally()}
    return _finish(link, task, args, result_chunks.pack(results.starting_at(task.start)))


def finish_reply(link: Link, task: Task) -> Operation[Finished]:
    """End the task of replying to a Celery caller, once the reply has been sent."""
    if link.layout.is_cluster and link.settings.replicas:
        # The reply was written on the coordinator's primary, whose replicas must have it first.
        target = link.layout.coordinator
        yield from link.send([(target, ("DEL", target.unused_key))], durably=True)
    return (yield from _finish(link, task, {}))


def release(link: Link, task: Task) -> Operation[None]:
    """Put back a task that was interrupted through no fault of its own."""
    _, report = yield from link.run(
        "release", worker_call(link, task.partition, {"token": task.token})
    )
    yield from coordinator.send_reports(link, [report])


def abandon(link: Link, token: str, reason: str | None) -> Operation[bool]:
    """Give back the task that `token` holds, and return whether there was one.

    `reason` says why the task failed. None means that it is not at fault, and uses up no attempt.
    """
    if not (partition := (yield from coordinator.assigned_partition(link, token))):
        return False
    args = {"token": token, **({"reason": reason} if reason else {})}
    task_id, report = yield from link.run("abandon", worker_call(link, partition, args))
    yield from coordinator.send_reports(link, [report])
    return bool(task_id)


def heartbeat(link: Link, worker: WorkerStatus, alive_for: float | None) -> Operation[None]:
    """List the worker as alive for so many more seconds or, with None, take it off the list."""
    args = {"name": worker.name, "alive_for": alive_for is not None and milliseconds(alive_for)}
    yield from link.run("heartbeat", Call(link.layout.coordinator, args, [to_json(worker)]))


def add_dead_letter(link: Link, reason: str, content: bytes) -> Operation[None]:
    """Keep the start of something unreadable, for an operator to look at."""
    args, excerpt = {"reason": " ".join(reason.split())}, content[:_MAX_DEAD_LETTER_BYTES]
    yield from link.run("dead_letter", Call(link.layout.partitions[0], args, [excerpt]))


def worker_call(
    link: Link, partition: Partition, args: Mapping[str, object], *values: bytes
) -> Call:
    """Return a call with `args`, and with the settings that every script of a worker is given."""
    settings = link.settings
    shared_args = {
        "ttl": milliseconds(settings.result_ttl),
        "lease": milliseconds(settings.lease),
        "max_attempts": settings.max_attempts,
        "memory_patience": milliseconds(settings.memory_patience),
    }
    return Call(partition, {**shared_args, **args}, values)


def _finish(
    link: Link, task: Task, args: Mapping[str, object], *values: bytes
) -> Operation[Finished]:
    worked = milliseconds(task.stopwatch.lap())
    args = {**args, "token": task.token, "task": task.id, "worked": worked}
    if task.held:
        args["held"] = {task.tenant: task.held}
    (call,) = yield from with_memory_usage(link, [worker_call(link, task.partition, args, *values)])
    (status, next_step), report = yield from link.run("finish", call)
    return Finished(status.decode(), next_step.decode(), report)
